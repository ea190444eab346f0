// The first page: what the documents are about, and what differs most among them.

import { columnFor, findingCard } from "./compare.js";
import { content, link } from "./data.js";
import { html } from "./dom.js";
import { count, percent, spaced, sum } from "./format.js";
import { itemMap } from "./groups.js";
import { sensesOf, shown, words } from "./items.js";
import { heading, note, notice, part } from "./parts.js";
import { quote } from "./quotes.js";
import { fullSenses } from "./senses.js";
import { compareAll } from "./shares.js";
import { bars } from "./tables.js";

const OVERVIEW_ROWS = 20;
const ROW_OF_CARDS = 4;
const SHOWN_MEANINGS = 3;
const FEWEST_THEMES = 6; // Fewer say too little by themselves, so the topics follow them.
const FEWEST_FINDINGS = 3; // Likewise for themes that differ.

const onward = (text, href) => html`<a class="onward" href=${href}>${text} →</a>`;
const cardRow = (cards) => html`<div class="findings four">${cards}</div>`;
const section = (title, text, body, tools) =>
  html`<section class="card">${heading(html`<h2>${title}</h2>`, text, tools)}${body}</section>`;

function summary(kind, title) {
  const items = shown(kind);
  const rows = items.map((one) => ({ ...one, value: one.share, href: link(kind, one.id) }));
  const rest = 1 - sum(items.map((item) => item.share));
  const text = [
    `The share of the ${kind === "topics" ? "words" : "documents"} for`,
    rows.length > OVERVIEW_ROWS && ` the ${OVERVIEW_ROWS} largest of`,
    ` ${count(items.length, kind.slice(0, -1))}.`,
    kind === "themes" && rest >= 0.005 && ` ${percent(rest, 0)} are in none.`,
    kind !== "codes" && " On the map, similar ones lie close together.",
  ];
  const chart = bars({ rows: rows.slice(0, OVERVIEW_ROWS) });
  const map = kind !== "codes" && itemMap(kind, rows.length > 15 ? 500 : 380);
  const body = html`<div class="pair lead"><div>${chart}</div>${map}</div>`;
  return section(title, text, body, onward(`All ${kind}`, link(kind)));
}

/** The codes, themes and senses that differ most by a column; with few themes, the topics too. */
function highlights(by, verb) {
  if (!compareAll("topics", by).some(({ lead }) => lead.tested)) return null;
  const clear = (kind) => compareAll(kind, columnFor(kind, by)).filter(({ lead }) => lead.clear);
  const kinds = ["codes", "themes"];
  if (clear("themes").length < FEWEST_FINDINGS) kinds.push("topics");
  if (!content.littleText) kinds.push("senses");
  const rows = kinds.map((kind) => {
    const leading = clear(kind).slice(0, ROW_OF_CARDS);
    const cards = leading.map((one) => findingCard(one, columnFor(kind, by)));
    const more = onward("Compare all", link("shares", "", { of: kind, by }));
    return cards.length > 0 && part(`The ${kind} that ${verb} most`, "", cardRow(cards), more);
  });
  const body = rows.some(Boolean) ? rows : note("Nothing does, beyond what chance would explain.");
  return section(`What ${verb}s by ${content.columns[by].name}`, "", body);
}

async function meaningsCard(word) {
  const senses = await fullSenses(word);
  const meaning = ({ key, uses }) => html`<div class="meaning" style=${`--sense: ${key.colour}`}>
    <bdi>${key.name}</bdi>${uses[0] && quote(uses[0])}</div>`;
  const rest = senses.length - SHOWN_MEANINGS;
  return html`
    <section class="finding">
      <h3><a href=${link("senses", word.text)} dir="auto">${spaced(word.text)}</a></h3>
      ${senses.slice(0, SHOWN_MEANINGS).map(meaning)}${rest > 0 && note(`and ${rest} more`)}
    </section>`;
}

export async function overviewView() {
  const themes = shown("themes").length;
  // Senses from too little text stay on the words' own pages, under a warning.
  const split = words.slice(0, content.littleText ? 0 : content.ambiguous);
  const clearest = split.filter((word) => sensesOf(word).length > 1).slice(0, 2 * ROW_OF_CARDS);
  const cards = cardRow(await Promise.all(clearest.map(meaningsCard)));
  const all = onward("All words", link("senses"));
  const page = html`
    <div class="stack">
      ${notice(content.unquoted)}
      ${summary(themes ? "themes" : "topics", "What the documents are about")}
      ${themes > 0 && themes < FEWEST_THEMES && summary("topics", "The topics within them")}
      ${shown("codes").some((one) => one.share) && summary("codes", "What they mention")}
      ${highlights("label", "differ")}${highlights(content.unit, "change")}
      ${clearest.length > 0 && section("Words with several meanings", "", cards, all)}
    </div>`;
  return { address: link("overview"), page: () => page };
}
