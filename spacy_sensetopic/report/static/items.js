// Themes, codes, topics and senses as the log leaves them.
//
// Each of the model's items lists the `fitted` ones that it is made of. What can be added up is
// always added up here, so an edit gives the same figures before and after it is applied.

import { content } from "./data.js";
import { edited } from "./edits.js";
import { inTurn, sum } from "./format.js";

const TOP_WORDS = 30;

export const fittedOf = (item) => item.parts.flatMap((one) => one.fitted);
const hue = (id) => `oklch(${[60, 70, 52][id % 3]}% 0.135 ${(255 + 137.5 * id) % 360})`;

/** The mean of `value` over fitted items, weighted by their sizes. */
function mean(fitted, value) {
  const weight = (one) => one.size || 1e-9;
  return sum(fitted.map((one) => value(one) * weight(one))) / sum(fitted.map(weight));
}

/** A topic's share of some fitted themes or senses, whose `field` has shares by topic number. */
export const topicShare = (topic, fitted, field = "topics") =>
  mean(fitted, (one) => sum(topic.members.map((id) => one[field][id] ?? 0)));

/** A topic's top words with their probabilities, the likeliest first. */
export function topicWords(topic) {
  if (topic.members.length === 1) return topic.fitted[0].weights.slice(0, TOP_WORDS);
  const fitted = fittedOf(topic).map((one) => ({ ...one, weights: new Map(one.weights) }));
  const words = new Set(fitted.flatMap((one) => [...one.weights.keys()]));
  const weight = (word) => mean(fitted, (one) => one.weights.get(word) ?? one.floor);
  return [...words]
    .map((word) => [word, weight(word)])
    .sort((a, b) => b[1] - a[1])
    .slice(0, TOP_WORDS);
}

/** All the "themes", "codes" or "topics", the hidden ones too, largest first. */
export function allOf(kind) {
  const items = edited(kind.slice(0, -1), content[kind]);
  for (const item of items) {
    item.share = sum(fittedOf(item).map((one) => one.size));
    item.colour = kind === "topics" ? "#5b9bdc" : hue(item.id);
    item.words =
      kind === "topics"
        ? topicWords(item).map(([word]) => word)
        : inTurn(item.parts.map((one) => one.words));
    if (item.parts.length > 1) item.quality = null;
  }
  return items.sort((a, b) => b.share - a.share || a.id - b.id);
}

export const shown = (kind) => allOf(kind).filter((item) => !item.hidden);

export const words = content.words.map((word, index) => ({ senses: [], ...word, index }));
export const wordsByText = new Map(words.map((word) => [word.text, word]));

/** A word's senses, unless it has one and no name. A `key` stands for each in charts. */
export function sensesOf(word) {
  if (!word.senses.length) return [];
  const own = word.senses.map((sense) => ({ ...sense, id: `${word.text}#${sense.number}` }));
  return edited("sense", own).map((sense) => {
    // In an automatic name, such as "lead (zinc, iron)", the word itself goes without saying.
    const brief = (!sense.named && sense.name.match(/^[^(]+ \((.+)\)$/)?.[1]) || sense.name;
    const colour = content.colours[sense.number % content.colours.length];
    return { ...sense, key: { name: brief, colour } };
  });
}
