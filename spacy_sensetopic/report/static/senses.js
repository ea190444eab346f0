const LISTED_WORDS = 200;
const words = content.words.map(([text, uses, size, mainTopics], index) => (
  { text, uses, size, mainTopics, index, senses: content.senses[index] }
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
  if (word.size > 1 && word.senses) {
    const hints = word.senses.map(([, context]) => context.slice(0, word.size > 2 ? 1 : 2));
    name.append(make("small", {}, hints.map((hint) => hint.join(", ")).join(" | ")));
  }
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

function showWord(key) {
  const word = (openWord = words.find(({ text }) => text === key) ?? openWord);
  wordPicker.select(link("senses", word.text));
  byId("word-name").textContent = word.text;
  const facts = [count(word.size, "sense"), count(word.uses, "use")];
  if (!word.senses) facts.push("this file had no room for more; see the command sensetopic senses");
  byId("word-facts").textContent = facts.join(" · ");
  // A word too rare to cluster has neither context words nor examples.
  const described = word.senses?.some(([, context, examples]) => context.length + examples.length);
  const cards = described ? word.senses.map((sense, number) => senseCard(word, sense, number)) : [];
  byId("senses-of-word").replaceChildren(...cards);
  byId("word-topics").replaceChildren(...topicLinks(word));

  const figures = unpack(content.wordPacks, word.index);
  const model = document.querySelector("[name=model]:checked").value;
  draw("plot-scatter", figures.then((own) => own.scatter));
  draw("plot-weights", figures.then((own) => own.weights));
  draw("plot-bars", figures.then((own) => own[model]));
}

for (const choice of document.querySelectorAll("[name=model]")) {
  choice.addEventListener("change", () => showWord(openWord.text));
}
