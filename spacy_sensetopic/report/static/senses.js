const LISTED_WORDS = 200;
const words = content.words.map(([text, uses, size, mainTopics, hint], index) => (
  { text, uses, size, mainTopics, hint, index }
));
let openWord = words[0];

/** The exact word first, then those that start with the query, then those that hold it. */
function findWords(query) {
  if (!query) return words.slice(0, content.ambiguous || words.length);
  const typed = byId("word-search").value.trim().normalize().toLowerCase();
  const groups = [[], [], [], []];
  for (const word of words) {
    const at = (word.folded ??= fold(word.text)).indexOf(query);
    if (at < 0) continue;
    groups[word.text === typed ? 0 : word.folded === query ? 1 : at ? 3 : 2].push(word);
  }
  return groups.flat();
}

function wordRow(word) {
  const name = make("span", {}, make("b", { dir: "auto" }, word.text));
  if (word.hint) name.append(make("small", {}, word.hint));
  const cells = [word.size, whole(word.uses)].map((text) => make("span", {}, text));
  return make("a", { href: link("senses", word.text) }, name, ...cells);
}

const wordPicker = new Picker(byId("word-search"), byId("word-list"), (query) => {
  const found = findWords(query);
  const order = content.ambiguous ? "Most ambiguous first" : "Most frequent first";
  byId("word-count").textContent = query ? count(found.length, "word") : order;
  const rows = found.slice(0, LISTED_WORDS).map(wordRow);
  if (!found.length) {
    rows.push(make("p", {}, "No such word. Stop words and rare words are not in the vocabulary."));
  } else if (found.length > LISTED_WORDS) {
    rows.push(make("p", {}, `Search to find the other ${whole(found.length - LISTED_WORDS)}.`));
  }
  return rows;
});

function senseCard(word, [uses, context, examples], number) {
  const share = `${percent(uses / (word.uses || 1))} · ${count(uses, "use")}`;
  const chips = context.map((other) => make("a", { href: link("senses", other) }, other));
  return make(
    "section",
    { class: "sense", style: `--sense: ${content.colours[number % content.colours.length]}` },
    make("h3", {}, make("bdi", {}, `${word.text}#${number}`), make("span", {}, share)),
    make("p", { class: "chips", role: "group", "aria-label": "Context words" }, ...chips),
    ...examples.map(([before, use, after]) =>
      make("p", { dir: "auto" }, before, make("mark", {}, use), after),
    ),
  );
}

function topicLinks(word) {
  const links = [];
  for (let at = 0; at < word.mainTopics.length; at += 2) {
    const [number, share] = word.mainTopics.slice(at, at + 2);
    const name = make("bdi", {}, topics[number].label);
    links.push(make("a", { href: link("topics", number) }, `${number} · `, name, ` · ${share}%`));
  }
  return links;
}

async function showWord(key) {
  const word = (openWord = words.find(({ text }) => text === key) ?? openWord);
  wordPicker.select(link("senses", word.text));
  const details = await unpack(content.wordPacks, word.index);
  if (word !== openWord) return;

  byId("word-name").textContent = word.text;
  const facts = [count(word.size, "sense"), count(word.uses, "use")];
  if (!details.senses) facts.push("no room for more in this file: see “sensetopic senses”");
  byId("word-facts").textContent = facts.join(" · ");
  const cards = (details.senses ?? []).map((sense, number) => senseCard(word, sense, number));
  byId("senses-of-word").replaceChildren(...cards);
  byId("word-topics").replaceChildren(...topicLinks(word));
  draw("plot-scatter", details.scatter);
  draw("plot-weights", details.weights);
  draw("plot-bars", details[document.querySelector("[name=model]:checked").value]);
}

for (const choice of document.querySelectorAll("[name=model]")) {
  choice.addEventListener("change", () => showWord(openWord.text));
}
