// What differs between labels or periods.

const LISTED_FINDINGS = 12;
const HEATMAP_CELLS = 6_000; // More than these take seconds to lay out.
const KIND_NAMES = { themes: "themes", topics: "topics", senses: "word senses" };
const SENSE_KEY =
  "Each chart shows one sense’s share of a word’s uses. Faint marks rest on under ten documents.";
/** Senses are compared by the label, and by one unit of time. */
const forSenses = (by) => (by === "label" ? by : content.senseUnit);

const copiesNotice = () =>
  content.copies > 0 &&
  make(
    "p",
    { class: "notice" },
    `${whole(content.copies)} of the ${count(content.documents, "document")} repeat an earlier one, so differences look surer than they are. Training with --distinct counts each text once.`,
  );

/** Themes or topics with their series by a column: clear differences first, the largest leading. */
function findings(kind, column) {
  const found = shown(kind).map((item) => ({ kind, item, series: seriesOf(kind, item, column) }));
  const strength = ({ series }) => (series.merged ? 9 : 2 * isClear(series) + (series.effect ?? 0));
  return found.filter(({ series }) => series).sort((a, b) => strength(b) - strength(a));
}

function findingCard({ kind, item, series }, by) {
  const column = content.columns[by];
  const href = link(kind, item.id, { unit: by === "label" || by === content.unit ? null : by });
  const fill = kind === "themes" && themeColour(item.id);
  return make(
    "section",
    { class: "finding" },
    make("h3", {}, make("a", { href }, isolated(item.name))),
    note(verdict(column, series)),
    by === "label"
      ? labelBars(series, { brief: true, fill })
      : timeChart(column, { ...series, colour: fill }, { small: true, label: item.name }),
  );
}

/** A word's senses by a column, as the log leaves them; none once they are all merged. */
function senseSeries(finding) {
  const senses = edited("sense", finding.senses);
  const series = senses.map(({ name, number, parts }) => {
    const shares = parts[0].shares.map((share, at) =>
      share === null ? null : sum(parts.map((one) => one.shares[at])),
    );
    const own = parts.length === 1 ? parts[0] : { shares, merged: true };
    return {
      ...own,
      name,
      colour: colour(number),
      documents: finding.documents,
      q: finding.q,
      leads: parts.some((one) => one.id === finding.lead),
    };
  });
  return series.length > 1 ? series : [];
}

/** The sense that differs most between the groups, as a share of the word's uses. */
function senseFindingCard(finding, by, title = true) {
  const [column, lead] = [content.columns[by], senseSeries(finding).find((one) => one.leads)];
  if (!lead) return null;
  const name = make("a", { href: link("senses", finding.word) }, isolated(spaced(finding.word)));
  return make(
    "section",
    { class: "finding" },
    make("h3", {}, title ? name : by === "label" ? `By ${column.name}` : "Over time"),
    note(
      "The sense ",
      make("b", {}, isolated(lead.name)),
      `. ${(title ? verdict : tested)(column, lead)}`,
    ),
    by === "label"
      ? labelBars(lead, { brief: title, fill: lead.colour })
      : timeChart(column, lead, { small: title, label: lead.name }),
  );
}

function cardGrid(cards, limit = LISTED_FINDINGS) {
  return [make("div", { class: "findings" }, cards), shortened(cards, limit, "chart")];
}

function compareSenses(by) {
  const { senses, testedWords } = details.shares[by];
  const cards = senses.map((finding) => senseFindingCard(finding, by)).filter(Boolean);
  const found = cards.length
    ? `These differ clearly, the largest difference first. ${SENSE_KEY}`
    : "None differs clearly.";
  return [
    note(`The senses of ${count(testedWords, "word")} were compared. ${found}`),
    LITTLE_TEXT && make("p", { class: "notice" }, LITTLE_TEXT),
    cardGrid(cards),
  ];
}

function compareItems(kind, by) {
  const [found, column] = [findings(kind, by), content.columns[by]];
  const clear = found.filter(({ series }) => isClear(series)).length;
  const lead = found.some(({ series }) => series.q != null)
    ? `${clear} of the ${found.length} ${kind} differ${clear === 1 ? "s" : ""} clearly. The largest differences come first. `
    : "";
  if (by !== "label") {
    return [note(lead, lead && TIME_KEY), cardGrid(found.map((one) => findingCard(one, by)))];
  }
  const rows = found
    .slice(0, Math.floor(HEATMAP_CELLS / column.names.length))
    .map(({ item, series }) => ({
      name: item.name,
      address: (at) => link(kind, item.id, { label: column.keys[at] || null }),
      series,
      overall: series.overall,
      cells: [
        percent(series.overall),
        series.effect?.toFixed(2) ?? "–",
        isClear(series) ? make("b", {}, qValue(series)) : qValue(series),
      ],
    }));
  const measure =
    kind === "themes"
      ? "the share of that column’s documents in the theme"
      : "the topic’s mean share of that column’s documents";
  const key = [
    make("span", { class: "swatch more" }, "above"),
    " or ",
    make("span", { class: "swatch less" }, "below"),
  ];
  return [
    note(
      lead,
      `A cell is ${measure}, coloured where it is `,
      key,
      " the share in all. Under each heading is its number of documents. Choose a cell to read some of them. ",
      make("a", { href: link("training") }, "Method"),
      " explains the effect and q.",
    ),
    heatmap(column, rows, capital(kind.slice(0, -1)), ["All", "Effect", "q"]),
    rows.length < found.length &&
      note(`The other ${whole(found.length - rows.length)} have their shares on their own pages.`),
  ];
}

function compareView(_, asked) {
  const usual = labelColumn ? "label" : content.unit;
  const wanted = Object.hasOwn(content.columns, asked.by) ? asked.by : usual;
  const columnFor = (kind) => (kind === "senses" ? forSenses(wanted) : wanted);
  const kinds = Object.keys(KIND_NAMES).filter((kind) => details.shares[columnFor(kind)]?.[kind]);
  const of = kinds.includes(asked.of) ? asked.of : kinds[0];
  const by = columnFor(of);
  const columns = Object.entries(content.columns)
    .filter(([key]) => details.shares[key][of])
    .map(([key, column]) => [key, column.name]);
  const menus = make(
    "div",
    { class: "tools" },
    menu(
      "of",
      "Compare",
      kinds.map((kind) => [kind, KIND_NAMES[kind]]),
      of,
      (value) => link("shares", "", { of: value, by }),
    ),
    menu("by", "by", columns, by, (value) => link("shares", "", { of, by: value })),
  );
  const page = make(
    "article",
    { id: "compare", class: "card" },
    heading("h2", `${capital(KIND_NAMES[of])} by ${content.columns[by].name}`, "", menus),
    copiesNotice(),
    of === "senses" ? compareSenses(by) : compareItems(of, by),
    content.limits && make("p", { class: "note footnote" }, content.limits),
  );
  return { address: link("shares", "", { of, by }), page };
}
