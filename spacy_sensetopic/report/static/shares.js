// Themes and topics as the log leaves them, and their shares by label or period.

let details; // Shares, contrasts, excerpts and the map of documents, once their pack is open.
const COMMON = 2; // Where something is common is this much more telling than where it is rare.
const labelColumn = content.columns.label;
const units = Object.keys(content.columns).filter((name) => name !== "label");
const themeColour = (id) => `oklch(${[60, 70, 52][id % 3]}% 0.135 ${(255 + 137.5 * id) % 360})`;

/** The "themes" or "topics" that are shown, largest first. */
function shown(kind) {
  const items = edited(kind.slice(0, -1), content[kind]);
  for (const item of items) {
    const { parts } = item;
    item.share = sum(parts.map((one) => one.share));
    item.members = parts.flatMap((one) => one.members);
    if (parts.length === 1) continue;
    const weights = new Map();
    for (const { words, weights: own, share } of parts) {
      const add = (word, at) =>
        weights.set(
          word,
          (weights.get(word) ?? 0) + ((own?.[at] ?? 1 / (at + 1)) * share) / item.share,
        );
      words.forEach(add);
    }
    item.words = [...weights.keys()].sort((a, b) => weights.get(b) - weights.get(a));
    Object.assign(item, { weights: item.words.map((word) => weights.get(word)), coherence: null });
  }
  return items.sort((a, b) => b.share - a.share);
}

/** From each of the model's unedited numbers to the item that it is shown as. */
const byMember = (items) => new Map(items.flatMap((item) => item.members.map((id) => [id, item])));

/** An item's shares by a column. Those of a merge add up, but its intervals and test do not. */
function seriesOf(kind, item, column) {
  const own = item.parts.map(({ id }) => details.shares[column]?.[kind]?.[id]);
  if (own.length === 1 || !own[0]) return own[0];
  const shares = own[0].shares.map((share, at) =>
    share === null ? null : sum(own.map((one) => one.shares[at])),
  );
  return { shares, overall: sum(own.map((one) => one.overall)), merged: true };
}

const isClear = (series) => series.q != null && series.q < 0.05;
const qValue = ({ q }) => (q == null ? "–" : q < 0.001 ? "< 0.001" : q.toFixed(3));
const stated = (series) =>
  `(q ${series.q < 0.001 ? "" : "= "}${qValue(series)})`.replaceAll(" ", "\u00a0");

/** The place of the label whose interval lies furthest from the rest, as a span of one. */
function outstandingLabel({ low, high }, sizes, split) {
  const margin = (at) => {
    const [, rest] = split(at, at);
    return Math.max(COMMON * (low[at] - rest), rest - high[at]);
  };
  const least = Math.max(...sizes) < FEW ? 1 : FEW;
  const [at] = [...sizes.keys()]
    .filter((one) => sizes[one] >= least)
    .sort((a, b) => margin(b) - margin(a));
  return [at, at];
}

/** The first and last of the run of periods that explains most of the variance in the shares. */
function outstandingSpan(sizes, split) {
  const known = [...sizes.keys()].filter((at) => sizes[at]);
  let best = { score: -1 };
  for (const [place, first] of known.entries())
    for (const last of known.slice(place)) {
      const [own, rest, weight] = split(first, last);
      const score = weight * (own - rest) ** 2 * (own > rest ? COMMON : 1);
      if (score > best.score) best = { score, first, last };
    }
  return [best.first, best.last];
}

/** Whether the groups differ, and the label or the run of periods that stands out, in words. */
function verdict(column, series) {
  if (series.merged)
    return "Intervals and the test return once this merge is applied to the model.";
  if (series.q == null) return "";
  if (!isClear(series)) return `No clear difference ${stated(series)}.`;
  const { shares } = series;
  const sizes = (series.documents ?? column.documents).map((size, at) =>
    shares[at] == null ? 0 : size,
  );
  const running = (values) => values.reduce((all, one, at) => [...all, all[at] + one], [0]);
  const [counts, totals] = [sizes, sizes.map((size, at) => size * shares[at])].map(running);
  const split = (first, last) => {
    const [size, total] = [counts, totals].map((sums) => sums[last + 1] - sums[first]);
    const others = counts.at(-1) - size;
    return [total / size, Math.abs(totals.at(-1) - total) / others, size * others];
  };
  const [first, last] = column.unit
    ? outstandingSpan(sizes, split)
    : outstandingLabel(series, sizes, split);
  const [own, rest] = split(first, last);
  const ends = column.unit === "week" ? column.names : column.titles;
  const [one, other] = [ends[first], ends[last]];
  const run = column.unit === "week" ? "in the weeks of" : "from";
  const single = { label: "for", day: "on" }[column.unit ?? "label"] ?? "in";
  const where = first === last ? `${single} ${column.titles[first]}` : `${run} ${one} to ${other}`;
  return `${own > rest ? "Higher" : "Lower"} ${where}: ${percent(own)}, against ${percent(rest)} in the rest.`;
}

const tested = (column, series) =>
  verdict(column, series) + (isClear(series) ? ` A clear difference ${stated(series)}.` : "");
