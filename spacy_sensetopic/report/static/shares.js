// Shares by label or period, and what they show, in words. Tests and intervals come from the model.

import { content, details } from "./data.js";
import { pending } from "./edits.js";
import { capital, FEW, percent, spaced, sum, whole } from "./format.js";
import { sensesOf, shown, words } from "./items.js";

const CLEAR = 0.05; // The q-value below which a difference is called clear.
const COMMON = 2; // Where something is common is this much more telling than where it is rare.

/** The series of some items together. Their shares and counts add up, but not their intervals. */
function pooled({ documents, items }, numbers, changed) {
  const own = numbers.map((number) => items[number]);
  const add = (field) =>
    own[0][field]?.map((one, at) => (one == null ? null : sum(own.map((part) => part[field][at]))));
  const q = Math.min(...own.map((one) => one.q ?? Infinity));
  // One correction covers all the tests, so any regrouping moves every q-value a little.
  const regrouped = pending(/^(merge|hide|show)/);
  return {
    ...(own.length === 1 && !changed && own[0]),
    documents,
    values: add("values"),
    counts: add("counts"),
    tested: q <= 1,
    clear: q < CLEAR,
    awaited: changed || (regrouped && q > CLEAR / 2 && q < 2 * CLEAR),
    q: regrouped || q > 1 ? null : q,
  };
}

/** An item's one series by a column, with `values` and `counts` for its groups, if any. */
export function compareItem(kind, item, by) {
  const found = details.shares[by]?.[kind];
  if (!found) return;
  const ids = item.parts.map(({ id }) => id);
  const lead = pooled(found, ids, ids.length > 1 || item.parts[0].hidden !== item.hidden);
  if (item.hidden) Object.assign(lead, { tested: false, clear: false, awaited: false });
  lead.colour = item.colour;
  // Once topics are merged, a document's largest topic may be another.
  lead.rough = kind === "topics" && pending(/^merge_topics/);
  return { kind, item, key: item.id, name: item.name, series: [lead], lead };
}

/** The same with a series for each of a word's senses. The `lead` is that which differs most. */
export function compareWord(word, by) {
  const found = details.shares[by]?.senses?.[word.index];
  const senses = found ? sensesOf(word) : [];
  if (senses.length < 2) return null;
  const series = senses.map(({ key, parts }) => {
    const numbers = parts.map(({ number }) => number);
    return { ...pooled(found, numbers, senses.length < word.senses.length), ...key, counts: null };
  });
  const [lead] = series.toSorted((a, b) => outstanding(b, by).score - outstanding(a, by).score);
  return { kind: "senses", item: word, key: word.text, name: spaced(word.text), series, lead };
}

/** All of a kind: clear differences first, then those that were tested, each led by the largest. */
export function compareAll(kind, by) {
  const found =
    kind === "senses"
      ? Object.keys(details.shares[by]?.senses ?? {}).map((at) => compareWord(words[at], by))
      : shown(kind).map((item) => compareItem(kind, item, by));
  const strength = ({ lead }) => 8 * lead.clear + 4 * lead.tested + outstanding(lead, by).score;
  const scored = found.filter(Boolean).map((one) => ({ ...one, strength: strength(one) }));
  return scored.sort((a, b) => b.strength - a.strength);
}

/** The share, count and documents of the groups at some places, taken together. */
export function together({ values, counts, documents }, places) {
  const known = places.filter((at) => values[at] != null);
  const size = sum(known.map((at) => documents[at]));
  const share = size ? sum(known.map((at) => values[at] * documents[at])) / size : null;
  return { share, size, count: counts && sum(known.map((at) => counts[at])) };
}

/** Such as "52 of 161". */
export function counted(series, places) {
  const { count, size } = together(series, places);
  return size ? `${series.rough ? "about " : ""}${whole(count)} of ${whole(size)}` : "–";
}

/** The label, or the run of periods, that explains most of the variance in a series. */
function outstanding({ values, documents }, by) {
  const sizes = documents.map((size, at) => (values[at] == null ? 0 : size));
  const [all, total] = [sum(sizes), sum(sizes.map((size, at) => size * values[at]))];
  const least = Math.min(FEW, Math.max(...sizes));
  let best = { score: 0 };
  for (const first of sizes.keys()) {
    let [size, part] = [0, 0];
    for (let last = first; last < (by === "label" ? first + 1 : sizes.length); last++) {
      [size, part] = [size + sizes[last], part + sizes[last] * values[last]];
      if (!sizes[first] || !sizes[last] || size < least || size === all) continue;
      const [own, rest] = [part / size, Math.abs(total - part) / (all - size)];
      const explained = ((own - rest) ** 2 * size * (all - size)) / (total * (all - total) || 1);
      // Rounded, so that a tie goes the same way however the shares were added up.
      const score = +(explained * (own > rest ? COMMON : 1)).toPrecision(4);
      if (score > best.score) best = { score, first, last, own, rest };
    }
  }
  return best;
}

export const qValue = ({ q }) => (q == null ? "–" : q < 0.001 ? "<\u00a00.001" : q.toFixed(3));

/** The label or the run of periods that stands out, in a sentence. */
export function finding({ series, lead }, by) {
  const { first, last, own, rest } = outstanding(lead, by);
  if (own === undefined) return "";
  const { names, titles } = content.columns[by];
  const [run, ends] = by === "week" ? ["in the weeks of", names] : ["from", titles];
  const single = `${{ label: "for", day: "on" }[by] ?? "in"} ${titles[first]}`;
  const where = first === last ? single : `${run} ${ends[first]} to ${ends[last]}`;
  const figures = `${percent(own)}, against ${percent(rest)} in the rest`;
  const subject = series.length > 1 ? `“${lead.name}” is ` : "";
  return capital(`${subject}${own > rest ? "higher" : "lower"} ${where}: ${figures}.`);
}

/** Whether the groups differ, and how. */
export function verdict(compared, by) {
  const { q, clear, tested, awaited } = compared.lead;
  const found = clear ? `${finding(compared, by)} ` : "";
  if (awaited) return `${found}It is tested once your changes are applied to the model.`;
  if (!tested) return compared.kind === "senses" ? "There are too few uses to compare." : "";
  const stated = q == null ? "" : ` (q\u00a0${q < 0.001 ? "" : "=\u00a0"}${qValue({ q })})`;
  return `${found}${clear ? "A" : "No"} clear difference${stated}.`;
}
