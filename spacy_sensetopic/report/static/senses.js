// Words, and the senses of each.

import { among, readChoices } from "./choices.js";
import { content, details, labels, link, unpack } from "./data.js";
import { html } from "./dom.js";
import { editor } from "./edits.js";
import { count, fold, inTurn, joined, percent, spaced, sum, whole } from "./format.js";
import { sensesOf, shown, topicShare, words, wordsByText } from "./items.js";
import { chips, heading, note, notFound, notice, part } from "./parts.js";
import { picker } from "./picker.js";
import { quoteList, quotesOf, usesOf } from "./quotes.js";
import { scatter } from "./scatter.js";
import { sharesPart } from "./series.js";
import { compareAll, compareWord } from "./shares.js";
import { bars, heatmap } from "./tables.js";

const LISTED_WORDS = 200;
const SHOWN_USES = 12;
const SHOWN_TOPICS = 6;
export const LITTLE_TEXT =
  content.littleText && "These documents are too few to tell senses apart reliably.";

/** A word's senses in full. Each has the `fitted` ones that it is made of, if the file had room. */
export async function fullSenses(word) {
  const pack = content.wordPacks[Math.floor(word.index / content.packSize)];
  const all = pack ? (await unpack(pack))[word.index % content.packSize] : {};
  return (word.senses.length ? sensesOf(word) : [{ members: [0], key: {} }]).map((sense) => {
    const fitted = sense.members.map((number) => all[number]).filter(Boolean);
    return { ...sense, fitted, uses: quotesOf(fitted), size: sum(fitted.map((one) => one.size)) };
  });
}

const inOrder = (uses) => uses.toSorted((a, b) => (a.date ?? "").localeCompare(b.date ?? ""));

function senseCard(word, sense, senses, choices) {
  const { fitted, key } = sense;
  // These lists describe all the uses, so they give way once only some are chosen.
  const listed = (title, list) =>
    !choices.any && list.length > 0 && html`<h4>${title}</h4>${chips(list.slice(0, 10), title)}`;
  // A confidence, and the score of a collocation, belong to one fitted sense.
  const { near, confidence } = fitted.length === 1 && fitted[0];
  const unscored = inTurn(fitted.map((one) => one.near.map(([text]) => text)));
  const facts = joined(
    sense.members.map((number) => `${word.text}#${number}`).join(" + "),
    percent(sense.size / (word.uses || 1), 0),
    count(sense.size, "use"),
    confidence && `confidence\u00a0${confidence.toFixed(2)}`,
  );
  const { tools, slot } = !!sense.id && editor("sense", sense, senses);
  const title = html`<h3 dir="auto">${sense.name}</h3>`;
  return html`
    <section id=${`sense-${sense.number}`} class="sense"
      style=${`--sense: ${key.colour ?? "var(--accent)"}`}>
      ${tools && [heading(title, html`<bdi>${facts}</bdi>`, tools), slot]}
      ${listed("Could be replaced by", inTurn(fitted.map((one) => one.substitutes)))}
      ${listed(near?.[0]?.length > 1 ? "Often near, with logDice" : "Often near", near ?? unscored)}
      ${quoteList(inOrder(sense.uses), choices, SHOWN_USES)}
    </section>`;
}

/** Topics against all uses and each sense. */
function topicTable(senses, field) {
  const all = { name: "All uses", fitted: senses.flatMap((sense) => sense.fitted) };
  const each = senses.map(({ key, fitted }) => ({ ...key, fitted }));
  const columns = senses.length > 1 ? [all, ...each] : [all];
  const topics = shown("topics").map((topic) => {
    const values = columns.map(({ fitted }) => topicShare(topic, fitted, field));
    const cells = values.map((value) => ({ value }));
    return { name: topic.name, href: link("topics", topic.id), cells, most: Math.max(...values) };
  });
  const main = topics.filter(({ most }) => most >= 0.03).sort((a, b) => b.most - a.most);
  const rows = main.slice(0, Math.max(SHOWN_TOPICS, columns.length));
  return heatmap({ corner: "Topic", columns, rows, digits: 0 });
}

function diagnostics(senses) {
  const pointsOf = (sense) => sense.fitted.flatMap((one) => one.points);
  const groups = senses.map((sense) => ({ ...sense.key, points: pointsOf(sense) }));
  const rows = groups.map(({ points, ...key }) => {
    const weights = points.map((point) => point[2]).sort((a, b) => a - b);
    const [low, value, high] = [1, 2, 3].map((quarter) => weights[(quarter * weights.length) >> 2]);
    return { ...key, value, low, high, extra: [`${percent(low, 0)} to ${percent(high, 0)}`] };
  });
  const map = scatter({ label: "Map of uses", height: 240, groups });
  const weights = bars({ rows, digits: 0, top: 1, headers: ["", "", "Median", "Middle half"] });
  return html`
    <details class="diagnostics">
      <summary>Behind the senses: the checks that Method explains</summary>
      <div class="pair">
        ${part("Map of uses", "Well-separated colours are distinct senses.", map)}
        ${part("How far the context decides (μ)", "", weights)}
      </div>
      ${part("A second opinion on the topics (ζ)", "", topicTable(senses, "zeta"))}
    </details>`;
}

function wordPage(word, senses, choices) {
  // What is quoted for other reasons shows the word too, though in no known sense.
  const own = new Set(senses.flatMap((sense) => sense.uses.map((one) => one.text)));
  const others = usesOf(word.text).filter(({ text }) => !own.has(text));
  if (senses.length === 1) senses[0].uses.push(...others.splice(0));
  const quotes = others.length > 0 && quoteList(inOrder(others), choices, SHOWN_USES);
  const shares = (by) =>
    sharesPart(compareWord(word, by), by, choices, "each sense’s share of uses");
  const [first] = senses[0].fitted;
  const facts = joined(count(senses.length, "sense"), count(word.uses, "use"));
  const topics = first && topicTable(senses, "topics");
  return html`
    <article id="word" class="card">
      ${heading(html`<h2 dir="auto">${spaced(word.text)}</h2>`, facts)}${notice(LITTLE_TEXT)}
      ${notice(!first && "This file had no room for more: see “sensetopic senses”.")}
      ${shares(choices.unit)}${!content.unquoted && choices.controls()}
      <div class="senses">${senses.map((sense) => senseCard(word, sense, senses, choices))}</div>
      ${quotes && part("Other uses", "These are quoted elsewhere in the report.", quotes)}
      ${shares("label")}
      ${topics && part("Its topics", "The share of its uses that falls in each topic.", topics)}
      ${senses.length > 1 && first?.points && diagnostics(senses)}
    </article>`;
}

/** The exact word first, then those that start with the query, hold it, or have such a sense. */
function searchWords(list, query, typed = query) {
  const [groups, text] = [[[], [], [], [], []], query.replace(/#\d*$/, "")];
  for (const word of list) {
    word.folded ??= fold(word.text);
    const at = word.folded.indexOf(text);
    if (at >= 0) groups[word.text === typed ? 0 : word.folded === text ? 1 : at ? 3 : 2].push(word);
    else if (sensesOf(word).some(({ name }) => fold(name).includes(query))) groups[4].push(word);
  }
  return groups.flat();
}

/** The word that a link names: as it is spelt, or else in any letter case. */
const findWord = (text) =>
  wordsByText.get(text) ?? words.find((one) => fold(one.text) === fold(text));

function ordered(order) {
  if (order === "uses") return words.toSorted((a, b) => b.uses - a.uses);
  const differing = order && compareAll("senses", order === "change" ? content.senseUnit : order);
  return order ? [...new Set([...differing.map((one) => one.item), ...words])] : words;
}

const show = picker("word", "Word or sense");

export async function wordsView(key, query) {
  const order = among(query, "order", ["uses", "change", "label"]);
  const choices = readChoices("senses", query, content.senseUnit, { order });
  const orders = [["", "ambiguity"], "uses"];
  if (details.shares[content.senseUnit]?.senses) orders.push("change");
  if (details.shares.label?.senses) orders.push(["label", labels.name]);
  const [list, [, text, number]] = [ordered(order), key.match(/^(.*?)(?:#(\d+))?$/s)];
  const word = key ? (wordsByText.get(key) ?? findWord(text)) : list[0];
  choices.key = word?.text ?? key;
  const row = (one) => {
    const names = sensesOf(one).map((sense) => sense.key.name);
    return html`<a href=${choices.address({}, one.text)}>
      <span><b dir="auto">${spaced(one.text)}</b><small>${names.join(" | ")}</small></span>
      <span>${whole(one.uses)}</span></a>`;
  };
  const find = (folded, typed) => {
    const found = folded ? searchWords(list, folded, typed.normalize().toLowerCase()) : list;
    const start = found.length > LISTED_WORDS ? `The first ${LISTED_WORDS} of ` : "";
    return {
      caption: start + count(found.length, "word"),
      rows: found.slice(0, LISTED_WORDS).map(row),
    };
  };
  const missing = () => {
    const near = searchWords(words, fold(key).slice(0, 4)).map((one) => one.text);
    const why = note("It is not in the vocabulary, which leaves out stop words and rare words.");
    return notFound(`“${key}”`, why, chips(near.slice(0, 8), "Similar spellings"));
  };
  const article = word ? wordPage(word, await fullSenses(word), choices) : missing();
  const page = () => show({ find, choices, title: "Uses", orders, article });
  const target = number ? `sense-${number}` : choices.any && "choices";
  return { address: word && choices.address(), title: word && spaced(word.text), page, target };
}
