// Words, and the senses of each.

const LISTED_WORDS = 200;
const LITTLE_TEXT =
  content.littleText &&
  "These documents are too few to tell senses apart reliably, so most words keep one. More text helps, and so does training with --encoder.";
const words = content.words.map(([text, uses, senses = []], index) => ({
  text,
  uses,
  senses,
  index,
}));
const wordsByText = new Map(words.map((word) => [word.text, word]));

/** An ambiguous word's senses as the log leaves them: their labels, numbers and names. */
const senseNames = (word) =>
  edited(
    "sense",
    word.senses.map(([number, name, named]) => ({
      id: `${word.text}#${number}`,
      number,
      name,
      named,
    })),
  );

/** The word that a link names: as it is spelt, or else in any letter case and as a sense's label. */
function findWord(key) {
  const text = key.replace(/#\d+$/, "");
  const exact = wordsByText.get(key) ?? wordsByText.get(text.normalize().toLowerCase());
  return exact ?? words.find((word) => (word.folded ??= fold(word.text)) === fold(text));
}

/** The exact word first, then those that start with the query, then those that hold it. */
function searchWords(query, typed = query) {
  const groups = [[], [], [], []];
  for (const word of words) {
    const at = (word.folded ??= fold(word.text)).indexOf(query);
    if (at >= 0)
      groups[word.text === typed ? 0 : word.folded === query ? 1 : at ? 3 : 2].push(word);
  }
  return groups.flat();
}

/** Words as links to their pages. A stop word, which can be a substitute, has none. */
function chips(list, label) {
  const chip = (text) => {
    const word = wordsByText.get(text) ?? wordsByText.get(text.replaceAll(" ", "_"));
    return make(
      word ? "a" : "span",
      { href: word && link("senses", word.text), dir: "auto" },
      spaced(text),
    );
  };
  return make("p", { class: "chips", role: "group", "aria-label": label }, list.map(chip));
}

/** An automatic name, such as "lead (zinc, iron)", where the word itself goes without saying. */
const briefly = (word, name) =>
  spaced(name).startsWith(`${spaced(word.text)} (`) && name.endsWith(")")
    ? name.slice(word.text.length + 2, -1)
    : name;

function wordRow(word) {
  const senses = senseNames(word);
  const name = make(
    "span",
    {},
    make("b", { dir: "auto" }, spaced(word.text)),
    senses.length > 1 &&
      make("small", {}, senses.map((sense) => briefly(word, sense.name)).join(" | ")),
  );
  const cells = [senses.length || 1, whole(word.uses)].map((text) => make("span", {}, text));
  return make("a", { href: link("senses", word.text) }, name, cells);
}

const wordPicker = new Picker("word", "Search for a word", ["Senses", "Uses"], (query) => {
  const found = query
    ? searchWords(query, wordPicker.search.value.trim().normalize().toLowerCase())
    : words;
  const order = content.ambiguous ? "Most ambiguous first" : "Most frequent first";
  const rows = found.slice(0, LISTED_WORDS).map(wordRow);
  if (!found.length) {
    rows.push(make("p", {}, "No such word. Stop words and rare words are not in the vocabulary."));
  } else if (found.length > LISTED_WORDS) {
    rows.push(make("p", {}, `Search to find the other ${whole(found.length - LISTED_WORDS)}.`));
  }
  return [query ? count(found.length, "word") : order, ...rows];
});

/** The best of each list, then the second best of each, and so on, without repeats. */
function inTurn(lists) {
  const longest = Math.max(...lists.map((list) => list.length));
  const items = Array.from({ length: longest }, (_, at) => lists.map((list) => list[at])).flat();
  return [...new Set(items.filter((item) => item !== undefined))];
}

function senseCard(word, sense, senses) {
  const pooled = (field) => inTurn(sense.parts.map((one) => one[field]));
  const listed = (field, title) => {
    const list = pooled(field).slice(0, 10);
    return list.length > 0 && [make("h4", {}, title), chips(list, title)];
  };
  const sentence = ([before, use, after]) =>
    make("p", { class: "use", dir: "auto" }, before, make("mark", {}, use), after);
  const editing =
    word.senses.length > 0 &&
    editor(
      "sense",
      sense,
      senses.filter((one) => one !== sense),
      { hide: false },
    );
  const labels = sense.parts.map((one) => one.id).join(" + ");
  const confidence = sense.parts.length === 1 && sense.confidence;
  return make(
    "section",
    { class: "sense", style: `--sense: ${colour(sense.number)}` },
    editing && [
      make("h3", { dir: "auto" }, sense.name),
      make(
        "div",
        { class: "heading" },
        note(
          isolated(labels),
          ` · ${percent(sense.uses / (word.uses || 1), 0)} · ${count(sense.uses, "use")}`,
          confidence ? ` · confidence\u00a0${confidence.toFixed(2)}` : null,
        ),
        editing.tools,
      ),
      editing.slot,
    ],
    listed("substitutes", "Could be replaced by"),
    listed("context", "Often near"),
    pooled("examples").map(sentence),
  );
}

/** Topics against all uses and each sense, from each sense's pairs of a topic and a share. */
function topicTable(senses, field) {
  const all = {
    brief: "All uses",
    parts: senses.flatMap((sense) => sense.parts).filter((one) => one[field]),
  };
  const columns = [all, ...(senses.length > 1 && field !== "wordTopics" ? senses : [])];
  const rows = shown("topics")
    .map((topic) => ({
      topic,
      values: columns.map(({ parts }) => topicShare(topic, parts, field, "count")),
    }))
    .sort((a, b) => Math.max(...b.values) - Math.max(...a.values))
    .filter(
      ({ values }, at) =>
        at < Math.max(6, columns.length) && Math.max(...values) >= (at ? 0.03 : 1e-9),
    )
    .sort((a, b) => b.values[0] - a.values[0]);
  const cell = (value, at) =>
    make(
      "td",
      { style: `--share: ${value}; --sense: ${at ? colour(columns[at].number) : "var(--muted)"}` },
      value < 0.005 ? "–" : percent(value, 0),
    );
  const line = ({ topic, values }) =>
    make(
      "tr",
      {},
      make(
        "th",
        { scope: "row", title: topic.name },
        make("a", { href: link("topics", topic.id) }, isolated(topic.name)),
      ),
      values.map(cell),
    );
  const head = make(
    "tr",
    {},
    ["Topic", ...columns.map(({ brief }) => brief)].map((name) =>
      make("th", { scope: "col", dir: "auto" }, name),
    ),
  );
  return make(
    "div",
    { class: "wide" },
    make("table", { class: "mix" }, make("thead", {}, head), make("tbody", {}, rows.map(line))),
  );
}

function usesMap(senses) {
  return fitted(240, (width) => {
    const [x, y] = plane(width, 240, 8);
    const clouds = senses.map((sense) => {
      const points = sense.parts.flatMap((one) => one.points);
      const dots = points.map(([a, b]) => shape("circle", { cx: x(a), cy: y(b), r: 3.5 }));
      const text = `${sense.name}: ${count(points.length, "sampled use")}`;
      return shape(
        "g",
        { class: "cloud", role: "img", fill: colour(sense.number), ...tipped(text) },
        dots,
      );
    });
    return walkable(canvas(width, 240, "Map of uses", clouds));
  });
}

function weightBars(senses) {
  const rows = senses.map(({ brief: name, number, parts }) => {
    const values = parts
      .flatMap((one) => one.points.map((point) => point[2]))
      .sort((a, b) => a - b);
    const [low, value, high] = [0.25, 0.5, 0.75].map(
      (place) => values[Math.floor(place * values.length)],
    );
    return {
      name,
      value,
      low,
      high,
      colour: colour(number),
      cells: [`${percent(low, 0)} to ${percent(high, 0)}`],
    };
  });
  return bars(rows, { digits: 0, top: 1, headers: ["Sense", "", "Median", "Middle half"] });
}

function diagnostics(senses) {
  return make(
    "section",
    { class: "diagnostics" },
    heading("h3", "Behind the senses", [
      "Checks on the models, which ",
      make("a", { href: link("training") }, "Method"),
      " explains.",
    ]),
    make(
      "div",
      { class: "pair" },
      part(
        "Map of uses",
        "Each dot is a use. Well-separated colours are distinct senses.",
        usesMap(senses),
      ),
      part(
        "How far the context decides (μ)",
        "The neighbours’ part in what the topic model, HCT, takes a use to be about.",
        weightBars(senses),
      ),
    ),
    make(
      "details",
      {},
      make("summary", {}, "A second opinion on the topics (ζ)"),
      note(
        "The neural model, JTW, estimates the topics around each use in its own way, so its figures differ from those above.",
      ),
      topicTable(senses, "zeta"),
    ),
  );
}

/** A word's senses in full, as the model has them; none if the file had no room for them. */
async function packedSenses(word) {
  const pack = content.wordPacks[Math.floor(word.index / content.packSize)];
  return pack ? (await unpack(pack))[word.index % content.packSize] : [];
}

async function wordPage(word) {
  const own = await packedSenses(word);
  const senses = edited(
    "sense",
    own.map((sense) => ({ ...sense, id: `${word.text}#${sense.number}` })),
  );
  for (const sense of senses) {
    sense.uses = sum(sense.parts.map((one) => one.count));
    sense.brief = briefly(word, sense.name);
  }
  const cards = senses
    .map((sense) => senseCard(word, sense, senses))
    .filter((card) => card.childNodes.length);
  const contrasts = ["label", content.senseUnit].map((by) => {
    const finding = details.shares[by]?.senses?.find((one) => one.word === word.text);
    return finding && senseFindingCard(finding, by, false);
  });
  const facts = [count(senses.length || word.senses.length || 1, "sense"), count(word.uses, "use")];
  if (!own.length) facts.push("no room for more in this file: see “sensetopic senses”");
  return make(
    "article",
    { id: "word", class: "card" },
    heading("h2", isolated(spaced(word.text)), facts.join(" · ")),
    LITTLE_TEXT && make("p", { class: "notice" }, LITTLE_TEXT),
    make("div", { class: "senses" }, cards),
    contrasts.some(Boolean) && make("div", { class: "senses" }, contrasts),
    senses.length > 0 &&
      make(
        "div",
        { id: "word-topics" },
        part(
          "Topics",
          "The share of its uses that falls in each topic.",
          topicTable(senses, own[0].topics ? "topics" : "wordTopics"),
        ),
      ),
    senses.length > 1 && own.every((sense) => sense.points) && diagnostics(senses),
  );
}

async function wordsView(key) {
  const word = key ? findWord(key) : words[0];
  if (word) {
    const address = link("senses", word.text);
    const article = await wordPage(word);
    return { address, page: () => wordPicker.show(address, article) };
  }
  const near = searchWords(fold(key).slice(0, 4))
    .slice(0, 8)
    .map((one) => one.text);
  const page = notFound(
    `“${key}”`,
    "It is not in the vocabulary, which leaves out stop words and rare words.",
  );
  if (near.length) page.append(part("Similar spellings", "", chips(near, "Similar spellings")));
  return { page: wordPicker.show(null, page) };
}
