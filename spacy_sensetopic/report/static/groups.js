// Themes, codes and topics: their lists and their pages.

import { among, groupNames, readChoices } from "./choices.js";
import { content, details, labels, link, units } from "./data.js";
import { html } from "./dom.js";
import { editor } from "./edits.js";
import { capital, count, fold, joined, percent, spaced, sum, whole } from "./format.js";
import { allOf, fittedOf, shown, topicShare, topicWords } from "./items.js";
import { chips, heading, note, notFound, notice, part } from "./parts.js";
import { picker } from "./picker.js";
import { quoteList, quotesOf, wordPattern } from "./quotes.js";
import { scatter } from "./scatter.js";
import { sharesPart } from "./series.js";
import { compareItem, counted, together } from "./shares.js";
import { bars } from "./tables.js";

const SHOWN_WORDS = 12;
const SHOWN_EXAMPLES = 4;
const QUALITY = { themes: "stability", codes: "F1", topics: "coherence" };
export const COUNTED = {
  themes: "are in the theme",
  codes: "have the code",
  topics: "have it as their largest topic",
};
export const MEASURE = {
  themes: "the share of documents in the theme",
  codes: "the share of documents with the code",
  topics: "the topic’s mean share of a document",
};

/** The map of documents by theme, or of topics. With `chosen`, the others fade. */
export function itemMap(kind, height, chosen, choices) {
  const groups = shown(kind).map(({ id, name, share, colour, members, fitted }) => {
    const lit = !chosen || id === chosen.id;
    const href = choices?.address({}, id) ?? link(kind, id);
    const group = { name: `${name}: ${percent(share)}`, href, caption: lit && name };
    group.colour = lit ? colour : "#d3d9e2";
    if (kind === "topics") return { ...group, points: [fitted[0].place], share };
    return { ...group, points: members.flatMap((member) => details.map[member]) };
  });
  groups.sort((a, b) => !!a.caption - !!b.caption);
  return scatter({ label: `Map of ${kind}`, height, groups });
}

/** The topics of a theme; or a topic's words, and the themes that have most of it. */
function makeUp(kind, item) {
  const mix = (of, share) => {
    const rows = shown(of).map((one) => ({ ...one, href: link(of, one.id), value: share(one) }));
    const main = rows.filter(({ value }) => value >= 0.03).sort((a, b) => b.value - a.value);
    return main.length > 0 && bars({ rows: main.slice(0, 5), digits: 0 });
  };
  if (kind === "themes") {
    const topics = mix("topics", (topic) => topicShare(topic, fittedOf(item)));
    return part("Its topics", "What its documents are made of.", topics);
  }
  const row = ([word, value]) => ({ name: spaced(word), href: link("senses", word), value });
  const rows = topicWords(item).slice(0, SHOWN_WORDS).map(row);
  const themes = mix("themes", (theme) => topicShare(item, fittedOf(theme)));
  return [
    part("Top words", "Each word’s share of the topic.", bars({ rows })),
    themes && part("Its themes", "Its share of their documents.", themes),
  ];
}

/** How many of the chosen documents have the item; or of all, if none are chosen. */
function answers(kind, item, choices) {
  const sentence = (figure, which, rest) =>
    html`<p class="answer"><b>${figure}</b> documents ${which} ${COUNTED[kind]}.</p>${rest}`;
  const all = `${whole(item.share * item.base)} of ${whole(item.base)}`;
  if (!choices.any) return item.base > 0 && sentence(all);
  return ["label", choices.unit].map((by) => {
    const [{ lead } = {}, places] = [compareItem(kind, item, by), choices.places(by)];
    if (!lead?.counts || !places.length) return null;
    const whose = by === "label" ? `with ${labels.name}` : `of the ${by}`;
    const blank = sum(places.map((at) => content.columns[by].blank[at]));
    const rest = blank > 0 && note(`That leaves out ${whole(blank)} with no known word.`);
    return sentence(counted(lead, places), `${whose} ${groupNames(by, places)}`, rest);
  });
}

function itemPage(kind, item, items, choices) {
  const [noun, words] = [kind.slice(0, -1), item.words.slice(0, SHOWN_WORDS)];
  const alike = (other) => other.words.filter((word) => item.words.includes(word)).length;
  const alikeFirst = items.toSorted((a, b) => alike(b) - alike(a));
  const { tools, slot } = kind !== "codes" && editor(noun, item, alikeFirst);
  const facts = joined(
    kind === "codes" ? "Code" : `${capital(noun)} ${item.members.join(" + ")}`,
    item.share > 0 && `${percent(item.share)} of the ${kind === "topics" ? "words" : "documents"}`,
    item.quality != null && `${QUALITY[kind]} ${item.quality.toFixed(2)}`,
  );
  const quotes = quoteList(quotesOf(fittedOf(item)), choices, SHOWN_EXAMPLES, wordPattern(words));
  const shares = (by, menu) =>
    sharesPart(compareItem(kind, item, by), by, choices, MEASURE[kind], menu);
  const map = () =>
    part("Map", "Similar ones lie close together.", itemMap(kind, 300, item, choices));
  return html`
    <article id=${noun} class="card" style=${`--sense: ${item.colour}`}>
      ${heading(html`<h2 dir="auto">${item.name}</h2>`, facts, tools)}${slot}
      ${notice(item.hidden && `This ${noun} is hidden, and left out of the charts and results.`)}
      ${chips(words, "Telling words")}${choices.controls()}${answers(kind, item, choices)}
      <div class="pair">${part("Typical documents", "", quotes)}${shares("label")}</div>
      ${shares(choices.unit, choices.menu("unit", "By", units, choices.unit))}
      ${kind !== "codes" && html`<div class="pair"><div>${makeUp(kind, item)}</div>${map()}</div>`}
    </article>`;
}

/** Those whose name or words hold every word of the query; failing that, whose examples do. */
function matching(items, query) {
  const holds = (text) => query.split(/[\s,]+/).every((word) => fold(text).includes(word));
  const found = items.filter((one) => `${one.id}` === query || holds(`${one.name} ${one.words}`));
  const quoting = (one) => quotesOf(fittedOf(one)).some(({ text }) => holds(text));
  return found.length ? found : items.filter(quoting);
}

/** The item that a link names, by its number, a number merged into it, or its name. */
function findItem(items, key) {
  const named = (one) => fold(one.name) === fold(key);
  const numbered = /^\d+$/.test(key) && items.find((one) => one.members.includes(+key));
  return numbered || items.find(named) || items.find((one) => one.parts.some(named));
}

/** The view of "themes", "codes" or "topics". With labels chosen, its list counts those. */
export function listView(kind) {
  const noun = kind.slice(0, -1);
  const show = picker(noun, `Filter ${kind}`);
  const orders = {
    size: (a, b) => b.size - a.size,
    name: (a, b) => a.name.localeCompare(b.name),
    number: (a, b) => a.id - b.id,
    [QUALITY[kind]]: (a, b) => (b.quality ?? -2) - (a.quality ?? -2),
  };
  return (key, query) => {
    const [unit, order] = [among(query, "unit", units), among(query, "order", Object.keys(orders))];
    const choices = readChoices(kind, query, unit ?? content.unit, { unit, order });
    const [items, places] = [allOf(kind), choices.places("label")];
    let title = "Size";
    for (const one of items) {
      const lead = places.length > 0 && compareItem(kind, one, "label")?.lead;
      [one.size, one.figure] = [one.share, percent(one.share)];
      if (!lead?.counts) continue;
      one.size = together(lead, places).count;
      one.figure = `${lead.rough ? "about " : ""}${whole(one.size)}`;
      title = `With ${labels.name} ${groupNames("label", places)}`;
    }
    items.sort((a, b) => a.hidden - b.hidden || orders[order ?? "size"](a, b));
    const item = key ? findItem(items, key) : items[0];
    choices.key = item?.id ?? key;
    const most = Math.max(...items.map((one) => one.size));
    const row = ({ id, name, words, hidden, size, figure, colour }) => html`
      <a href=${choices.address({}, id)} title=${name} class=${hidden && "concealed"}>
        <span><span class="number">${id}</span><bdi>${name}</bdi>
          <small dir="auto">${words.slice(0, 6).map(spaced).join(", ")}</small>
          <i class="bar" style=${`--share: ${size / most}; --sense: ${colour}`}></i></span>
        <span>${hidden ? "hidden" : figure}</span>
      </a>`;
    const find = (typed) => {
      const found = matching(items, typed);
      return {
        caption: count(found.filter((one) => !one.hidden).length, noun),
        rows: found.map(row),
      };
    };
    const article = item
      ? itemPage(kind, item, items, choices)
      : notFound(`${noun} “${key}”`, note(`No ${noun} has that number or name.`));
    const page = () => show({ find, choices, title, orders: Object.keys(orders), article });
    const target = unit && !choices.any && "over-time";
    return { address: item && choices.address(), title: item?.name, page, target };
  };
}
