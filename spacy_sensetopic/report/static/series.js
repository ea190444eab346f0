// Charts of shares by label or period: of a theme, code or topic, or of all a word's senses.

import { content } from "./data.js";
import { html } from "./dom.js";
import { capital, FEW, interval, joined, percent, whole } from "./format.js";
import { lines } from "./lines.js";
import { part, shortened } from "./parts.js";
import { counted, verdict } from "./shares.js";
import { bars, heatmap } from "./tables.js";

const SHOWN_ROWS = 12;

export const timeChart = ({ name: label, series, lead }, unit, small) =>
  lines({ label, axis: content.columns[unit], series, documents: lead.documents, small });

/** A row for each group. Many labels go by share, unless their own order means something. */
export function groupRows(lead, by, choices) {
  const { keys, names, ordered } = content.columns[by];
  const rows = names.map((name, at) => ({
    at,
    name,
    href: choices?.address({ [by === "label" ? by : "period"]: keys[at] }),
    current: choices?.places(by).includes(at),
    value: lead.values[at],
    low: lead.low?.[at],
    high: lead.high?.[at],
    colour: lead.colour,
    faint: lead.documents[at] < FEW,
    extra: [lead.counts ? counted(lead, [at]) : whole(lead.documents[at])],
  }));
  if (by === "label" && rows.length > (ordered ? SHOWN_ROWS : 7))
    rows.sort((a, b) => b.current - a.current || a.faint - b.faint || b.value - a.value);
  return rows.filter(({ at }) => lead.documents[at]);
}

function groupTable({ kind, series, lead }, by, choices) {
  const [rows, corner] = [groupRows(lead, by, choices), capital(content.columns[by].name)];
  if (series.length === 1) {
    for (const row of rows) row.extra.push(interval(lead, row.at));
    const counts = kind === "topics" && lead.counts ? "Largest in" : "Documents";
    return bars({ rows, headers: [corner, "", "Share", counts, "95% interval"] });
  }
  for (const row of rows) {
    const tip = (one) => joined(one.name, percent(one.values[row.at]), interval(one, row.at));
    row.cells = series.map((one) => ({ value: one.values[row.at], tip: tip(one) }));
    row.extra = [`${row.faint ? "only " : ""}${whole(lead.documents[row.at])}`];
  }
  return heatmap({ corner, columns: series, rows, extra: ["Documents"], digits: 0 });
}

/** What was `compared` by a column, in words and figures, and over time as a chart too. */
export function sharesPart(compared, by, choices, measure, tools) {
  if (!compared) return null;
  const text = `${capital(measure)}. ${verdict(compared, by)}`;
  const table = groupTable(compared, by, choices);
  const rows = [...table.querySelectorAll("tbody tr")];
  if (by === "label")
    return part(`By ${content.columns.label.name}`, text, [
      table,
      shortened(rows, SHOWN_ROWS, "row"),
    ]);
  const chart = html`<div>${timeChart(compared, by)}<p class="note">The shading is the 95%
    interval. Larger dots have more documents, and faint ones under ten.</p></div>`;
  const folded = html`<details><summary>Show as a table</summary></details>`;
  if (rows.length <= SHOWN_ROWS)
    return part("Over time", text, html`<div class="pair">${chart}${table}</div>`, tools);
  folded.append(table);
  return part("Over time", text, [chart, folded], tools);
}
