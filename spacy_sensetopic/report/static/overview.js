// The first page: what the documents are about, and what differs most among them.

const OVERVIEW_ROWS = 20;
const ROW_OF_CARDS = 4;
const SHOWN_MEANINGS = 3;
const REACH = 30; // Characters on each side of a quoted use.
const FEWEST_THEMES = 6; // Fewer say too little by themselves, so the topics follow them.

const onward = (text, href) => make("a", { class: "onward", href }, `${text} →`);

function cardRow(cards, ...titles) {
  const grid = make("div", { class: "findings four" }, cards);
  return make("section", { class: "card" }, heading("h2", ...titles), grid);
}

function summaryCard(kind, id, title) {
  const [items, themed] = [shown(kind), kind === "themes"];
  const rows = items.slice(0, OVERVIEW_ROWS).map((item) => ({
    name: item.name,
    value: item.share,
    href: link(kind, item.id),
    colour: themed && themeColour(item.id),
  }));
  const rest = 1 - sum(items.map((item) => item.share));
  const text = [
    themed
      ? `The documents fall into ${count(items.length, "theme")}${rest >= 0.005 ? `; ${percent(rest, 0)} are in none` : ""}. `
      : `The text mixes ${count(items.length, "topic")}, shown by their share of its words. `,
    rows.length < items.length && `These are the ${rows.length} largest. `,
    `On the map, each ${themed ? "dot is a document" : "circle is a topic"}, and similar ones lie close together.`,
  ];
  const chart = (themed ? documentMap : topicMap)(items, Math.max(rows.length * 25, 380));
  return make(
    "section",
    { id, class: "card" },
    heading("h2", title, text, onward(`All ${kind}`, link(kind))),
    make("div", { class: "pair lead" }, make("div", {}, bars(rows)), chart),
  );
}

/** The themes that differ most by a column, or else the topics; and the words whose senses do. */
function highlights(by, verb) {
  const column = content.columns[by];
  if (!column || !findings("topics", by).some(({ series }) => series.q != null)) return null;
  const clear = (kind) => findings(kind, by).filter(({ series }) => isClear(series));
  const of = clear("themes").length >= Math.min(clear("topics").length || 1, 3) ? "themes" : "topics";
  const cards = clear(of)
    .slice(0, ROW_OF_CARDS)
    .map((one) => findingCard(one, by));
  const text = cards.length
    ? `The ${of} that differ most, as a share of ${of === "themes" ? "the documents" : "a document"}, with 95% intervals.`
    : "No theme or topic differs by more than chance would explain.";
  const more = (kind) => onward("Compare all", link("shares", "", { of: kind, by }));
  const senses = ((!content.littleText && details.shares[forSenses(by)]?.senses) || [])
    .filter((finding) => senseSeries(finding).length)
    .slice(0, ROW_OF_CARDS)
    .map((finding) => senseFindingCard(finding, forSenses(by)));
  const row = cardRow(cards, `What ${verb} by ${column.name}`, text, more(of));
  if (senses.length)
    row.append(
      heading("h3", `Words whose meaning ${verb}`, SENSE_KEY, more("senses")),
      make("div", { class: "findings four" }, senses),
    );
  return row;
}

/** A use with the few words on either side of it. */
function snippet([before, use, after]) {
  const start = before.length > REACH ? `…${before.slice(-REACH).replace(/^\S*\s/, "")}` : before;
  const end = after.length > REACH ? `${after.slice(0, REACH).replace(/\s\S*$/, "")}…` : after;
  return make("small", { dir: "auto" }, start, make("mark", {}, use), end);
}

async function meaningsCard(word) {
  const own = await packedSenses(word);
  const example = (number) => own.find((one) => one.number === number)?.examples.slice(0, 1) ?? [];
  const meaning = ({ name, number }) =>
    make(
      "p",
      { class: "meaning", style: `--sense: ${colour(number)}` },
      isolated(briefly(word, name)),
      example(number).map(snippet),
    );
  const title = make("a", { href: link("senses", word.text) }, isolated(spaced(word.text)));
  const senses = senseNames(word);
  const rest = senses.length - SHOWN_MEANINGS;
  return make(
    "section",
    { class: "finding" },
    make("h3", {}, title),
    senses.slice(0, SHOWN_MEANINGS).map(meaning),
    rest > 0 && make("small", {}, `and ${rest} more`),
  );
}

async function overviewView() {
  const themes = shown("themes").length;
  // Senses from too little text stay on the words' own pages, under a warning.
  const ambiguous = words
    .slice(0, content.littleText ? 0 : content.ambiguous)
    .filter((word) => senseNames(word).length > 1)
    .slice(0, 2 * ROW_OF_CARDS);
  const page = make(
    "div",
    { class: "stack" },
    summaryCard(themes ? "themes" : "topics", "summary", "What the documents are about"),
    themes > 0 && themes < FEWEST_THEMES && summaryCard("topics", null, "The topics within them"),
    copiesNotice(),
    highlights("label", "differs"),
    highlights(content.unit, "changes"),
    ambiguous.length > 0 &&
      cardRow(
        await Promise.all(ambiguous.map(meaningsCard)),
        "Words with several meanings",
        "Each meaning is named by words that could stand in its place, or that come with it.",
        onward("All words", link("senses")),
      ),
  );
  return { address: link("overview"), page };
}
