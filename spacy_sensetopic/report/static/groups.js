// Themes and topics: their lists and their pages.

const SHOWN_WORDS = 12;
const SHOWN_EXAMPLES = 4;
const SHOWN_LABELS = 12;
const WORD = /([\p{L}\p{M}\p{N}]+)/u;

/** Bars of a series by label. Many labels go by share, unless their own order means something. */
function labelBars(series, { chosen, brief = false, fill } = {}) {
  const documents = series.documents ?? labelColumn.documents;
  const rows = labelColumn.names.map((name, at) => ({
    name,
    value: series.shares[at],
    low: series.low?.[at],
    high: series.high?.[at],
    colour: fill,
    faint: documents[at] < FEW,
    current: labelColumn.keys[at] === chosen,
    cells: brief ? [] : [interval(series, at), whole(documents[at])],
  }));
  const many = rows.length > (labelColumn.ordered ? SHOWN_LABELS : 7);
  if (many) rows.sort((a, b) => a.faint - b.faint || b.value - a.value);
  if (brief) return bars(many ? rows.slice(0, 5) : rows);
  const table = bars(rows, {
    headers: [capital(labelColumn.name), "", "Share", "95% interval", "Documents"],
  });
  return [table, shortened([...table.tBodies[0].rows], SHOWN_LABELS, "label")];
}

const unitMenu = (unit, address) =>
  units.length > 1 &&
  menu(
    "unit",
    "By",
    units.map((one) => [one, one]),
    unit,
    address,
  );

function valuesTable(column, series) {
  const row = (tag, ...cells) =>
    make(
      "tr",
      {},
      cells.map((cell) => make(tag, {}, cell)),
    );
  const rows = column.titles.map((title, at) =>
    row("td", title, percent(series.shares[at]), interval(series, at), whole(column.documents[at])),
  );
  const head = row("th", capital(column.unit), "Share", "95% interval", "Documents");
  return make(
    "details",
    {},
    make("summary", {}, "Show as a table"),
    make("table", { class: "values" }, head, rows),
  );
}

function quote({ text, expanded, source = [], share }, words) {
  const marked = (whole) =>
    whole
      .split(WORD)
      .map((piece) => (words.has(piece.toLowerCase()) ? make("mark", {}, piece) : piece));
  const body = make("p", { dir: "auto" }, marked(text));
  const toggle = ({ target }) => {
    const open = target.ariaExpanded !== "true";
    body.replaceChildren(...marked(open ? expanded : text));
    Object.assign(target, { ariaExpanded: open, textContent: open ? "Read less" : "Read more" });
  };
  const facts = [...source, share != null && `${percent(share, 0)} in this topic`].filter(Boolean);
  const footer = make(
    "footer",
    {},
    facts.map((fact, at) => [at > 0 && " · ", isolated(fact)]),
    expanded ? button("Read more", toggle, { class: "plain", "aria-expanded": "false" }) : null,
  );
  return make("blockquote", {}, body, footer.childNodes.length > 0 && footer);
}

/** A topic's excerpts, best first. A theme has its own examples, then the excerpts that are in it. */
function examplesOf(kind, item, words) {
  const ids = item.members;
  const found = details.excerpts.filter((one) =>
    ids.includes(kind === "topics" ? one.topic : one.theme),
  );
  if (kind === "themes") {
    const telling = ({ text }) =>
      [...new Set(text.toLowerCase().split(WORD))].filter((word) => words.has(word)).length;
    const scores = new Map(found.map((one) => [one, telling(one)]));
    found.sort((a, b) => scores.get(b) - scores.get(a));
  }
  const labelled = new Map(found.map((one) => [one.text, one]));
  const own = item.parts
    .flatMap((one) => one.examples ?? [])
    .map((text) => labelled.get(text) ?? { text });
  const distinct = new Map();
  for (const one of [...own, ...found]) if (!distinct.has(one.text)) distinct.set(one.text, one);
  return [...distinct.values()].map((one) => (kind === "topics" ? one : { ...one, share: null }));
}

function examplesPart(kind, item, chosen, address) {
  const words = new Set(item.words.slice(0, SHOWN_WORDS).flatMap((word) => word.split(/[_ ]/)));
  const all = examplesOf(kind, item, words);
  if (!all.length) return null;
  const quotes = all
    .filter((one) => chosen == null || one.label === chosen)
    .map((one) => quote(one, words));
  const options = (labelColumn?.keys ?? []).flatMap((key, at) => {
    const size = all.filter((one) => one.label === key).length;
    return size || key === chosen ? [[key, `${labelColumn.names[at]} (${size})`]] : [];
  });
  const filter =
    options.length > 0 &&
    menu("label", capital(labelColumn.name), [["", "all"], ...options], chosen ?? "", (key) =>
      address(key || null),
    );
  return make(
    "section",
    { id: "examples" },
    heading("h3", "Typical documents", "", filter),
    quotes.length
      ? quotes
      : note(`None with this ${labelColumn.name} is typical enough to have been kept.`),
    shortened(quotes, SHOWN_EXAMPLES, "document"),
  );
}

/** A topic's mean share of `parts`, whose `field` has [number, share] pairs, weighted by `size`. */
function topicShare(topic, parts, field, size) {
  const own = (one) =>
    sum(one[field].filter(([id]) => topic.members.includes(id)).map(([, share]) => share));
  const weight = (one) => one[size] || 1e-9;
  return sum(parts.map((one) => own(one) * weight(one))) / sum(parts.map(weight));
}

function themeParts(theme, themes) {
  const rows = shown("topics")
    .map((topic) => ({
      name: topic.name,
      href: link("topics", topic.id),
      value: topicShare(topic, theme.parts, "topics", "share"),
    }))
    .sort((a, b) => b.value - a.value)
    .filter(({ value }, at) => at < 5 && value > 0);
  return make(
    "div",
    { class: "pair" },
    make(
      "div",
      {},
      part("Telling words", "", chips(theme.words.slice(0, SHOWN_WORDS), "Telling words")),
      part("Topics", "What its documents are made of.", bars(rows, { digits: 0 })),
    ),
    part(
      "Map",
      "Each dot is a document. Similar ones lie close together.",
      documentMap(themes, 250, theme),
    ),
  );
}

function topicParts(topic, topics) {
  const rows = topic.words
    .slice(0, SHOWN_WORDS)
    .map((word, at) => ({
      name: spaced(word),
      href: link("senses", word),
      value: topic.weights[at],
    }));
  const themes = shown("themes")
    .map((theme) => ({ theme, share: topicShare(topic, theme.parts, "topics", "share") }))
    .filter(({ share }) => share >= 0.05)
    .sort((a, b) => b.share - a.share)
    .slice(0, 4)
    .map(({ theme, share }) =>
      make(
        "a",
        { href: link("themes", theme.id), style: `--sense: ${themeColour(theme.id)}` },
        isolated(theme.name),
        ` · ${percent(share, 0)}`,
      ),
    );
  return make(
    "div",
    { class: "pair" },
    make(
      "div",
      {},
      part("Top words", "Each word’s share of the topic.", bars(rows)),
      themes.length > 0 &&
        part(
          "Themes",
          "Where it is common, with its share of their documents.",
          make("p", { class: "chips" }, themes),
        ),
    ),
    part("Map", "Similar topics lie close together. Area is size.", topicMap(topics, 350, topic)),
  );
}

/** The item that a link names, by its number, a number merged into it, or its name. */
function findItem(items, key) {
  const named = (one) => fold(one.name) === fold(key);
  if (/^\d+$/.test(key) && byMember(items).has(+key)) return byMember(items).get(+key);
  return items.find(named) ?? items.find((item) => item.parts.some(named));
}

function itemPage(kind, item, items, choices) {
  const noun = kind.slice(0, -1);
  const address = (more) => link(kind, item.id, { ...choices, ...more });
  const alike = (other) => other.words.filter((word) => item.words.includes(word)).length;
  const others = items.filter((one) => one !== item).sort((a, b) => alike(b) - alike(a));
  const { tools, slot } = editor(noun, item, others, {
    describe: (one) => `${one.name} (${noun} ${one.id})`,
  });
  const facts = [
    `${capital(noun)} ${item.members.join(" + ")}`,
    kind === "themes"
      ? `${percent(item.share)} of the documents`
      : `${percent(item.share)} of the words`,
    item.coherence != null && `coherence ${item.coherence.toFixed(2)}`,
  ];
  const measure =
    kind === "themes"
      ? "The share of documents in this theme."
      : "This topic’s mean share of a document.";
  const unit = choices.unit ?? content.unit;
  const [byLabel, byTime] = ["label", unit].map((column) => seriesOf(kind, item, column));
  const time = content.columns[unit];
  const fill = kind === "themes" && themeColour(item.id);
  return make(
    "article",
    { id: noun, class: "card", style: fill && `--sense: ${fill}` },
    make(
      "div",
      { class: "heading" },
      make(
        "div",
        {},
        make("h2", { dir: "auto" }, item.name),
        note(facts.filter(Boolean).join(" · ")),
      ),
      tools,
    ),
    slot,
    (kind === "themes" ? themeParts : topicParts)(item, items),
    examplesPart(kind, item, choices.label, (label) => address({ label })),
    byLabel &&
      make(
        "div",
        { id: "by-label" },
        part(
          `By ${labelColumn.name}`,
          `${measure} ${tested(labelColumn, byLabel)}`,
          labelBars(byLabel, { chosen: choices.label, fill }),
        ),
      ),
    byTime &&
      make(
        "section",
        { id: "over-time" },
        heading(
          "h3",
          "Over time",
          `${measure} ${tested(time, byTime)}`,
          unitMenu(unit, (value) => address({ unit: value })),
        ),
        timeChart(time, { ...byTime, colour: fill }),
        byTime.low && note(TIME_KEY),
        valuesTable(time, byTime),
      ),
  );
}

const ORDERS = {
  size: (a, b) => b.share - a.share,
  name: (a, b) => a.name.localeCompare(b.name),
  number: (a, b) => a.id - b.id,
  coherence: (a, b) => (b.coherence ?? -2) - (a.coherence ?? -2),
};

/** The view of "themes" or "topics". */
function listView(kind) {
  const noun = kind.slice(0, -1);
  const orders = Object.keys(ORDERS).filter((name) => kind === "topics" || name !== "coherence");
  const order = make(
    "select",
    { "aria-label": `Order of ${kind}` },
    orders.map((value) => make("option", { value }, `By ${value}`)),
  );
  const rows = (query) => {
    const items = shown(kind);
    const found = items.filter(
      (one) => `${one.id}` === query || fold([one.name, ...one.words].join("\n")).includes(query),
    );
    const row = ({ id, name, words, share }) =>
      make(
        "a",
        { href: link(kind, id), title: name },
        make(
          "span",
          {},
          make("span", { class: "number" }, id),
          isolated(name),
          make("small", { dir: "auto" }, words.slice(0, 6).map(spaced).join(", ")),
          make("i", {
            class: "bar",
            style: `--share: ${share / items[0].share}; ${kind === "themes" ? `background: ${themeColour(id)}` : ""}`,
          }),
        ),
        make("span", {}, percent(share)),
      );
    const none = make("p", {}, `No ${noun} has that in its name or top words.`);
    return [
      count(found.length, noun),
      ...(found.length ? found.sort(ORDERS[order.value]).map(row) : [none]),
    ];
  };
  const picker = new Picker(noun, `Filter ${kind}`, ["Size"], rows, order);
  return (key, asked) => {
    const items = shown(kind);
    const item = key ? findItem(items, key) : items[0];
    if (!item) {
      const hidden = /^\d+$/.test(key) && +key < content.numbered[kind];
      const page = hidden
        ? make(
            "article",
            { class: "card" },
            make("h2", {}, `${capital(noun)} ${key} is hidden`),
            note("It is left out of the lists and charts. Undoing that edit brings it back."),
          )
        : notFound(
            `${noun} “${key}”`,
            `No ${noun} has that number or name. Choose one from the list.`,
          );
      return { page: picker.show(null, page) };
    }
    const choices = {
      label: labelColumn?.keys.includes(asked.label) ? asked.label : null,
      unit: units.includes(asked.unit) ? asked.unit : null,
    };
    const page = picker.show(link(kind, item.id), itemPage(kind, item, items, choices));
    return { address: link(kind, item.id, choices), page };
  };
}
