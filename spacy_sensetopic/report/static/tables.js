// Charts that are tables, with every value written out.

import { html, walkable } from "./dom.js";
import { percent } from "./format.js";

const rowName = ({ name, href }, tabindex) => html`
  <th scope="row" title=${name}><a href=${href} tabindex=${tabindex} dir="auto">${name}</a></th>`;
const minor = (texts) => texts?.map((text) => html`<td class="minor">${text}</td>`);

/** Rows of { name, value }, which may have an href, a colour, low, high, faint and `extra` cells. */
export function bars({ rows, headers, digits = 1, top }) {
  const reach = (row) => Math.max(row.value ?? 0, (!row.faint && row.high) || 0);
  top ??= Math.max(1e-9, ...rows.map(reach));
  const along = (value) => `${100 * Math.min(value / top, 1)}%`;
  const whisker = ({ low, high }) => html`
    <span class="whisker" style=${`left: ${along(low)}; right: calc(100% - ${along(high)})`}></span>`;
  const line = (row) => html`
    <tr class=${row.faint && "faint"} aria-current=${row.current && "true"}>
      ${rowName(row)}
      <td class="track"><div style=${row.colour && `--series: ${row.colour}`}>
        <span style=${`width: ${along(row.value ?? 0)}`}></span>${row.low != null && whisker(row)}
      </div></td>
      <td>${percent(row.value, digits)}</td>${minor(row.extra)}
    </tr>`;
  const head = html`<tr>${headers?.map((text) => html`<th scope="col">${text}</th>`)}</tr>`;
  return html`<table class="bars"><thead>${head}</thead><tbody>${rows.map(line)}</tbody></table>`;
}

/**
 * Rows of { name, href, cells, extra } under columns of { name, href, current }.
 * A cell has a `value`, and may have an href, a note and a tip. It is tinted by how far it lies
 * from its row's `overall` share; without one, it is a bar in its column's `colour`.
 */
export function heatmap({ corner, columns, rows, extra = [], digits = 1 }) {
  const head = ({ name, href, current }) => html`
    <th scope="col" title=${name} aria-sort=${current && "descending"}>
      <a href=${href} dir="auto">${name}</a>
    </th>`;
  const cell = ({ overall, name }, { value, note, href, tip }, column) => {
    // Four times the usual share, or a quarter of it, gets the full colour.
    const ratio = Math.log2((value + overall / 10) / (overall * 1.1)) / 2 || 0;
    const strength = (Math.min(Math.abs(ratio), 1) * (column.faint ? 25 : 100)).toFixed();
    const tint = `color-mix(in srgb, var(${ratio > 0 ? "--more" : "--less"}) ${strength}%, white)`;
    const bar = `--share: ${value}; --sense: ${column.colour ?? "var(--muted)"}`;
    const style = value != null && (overall == null ? bar : `background: ${tint}`);
    const text = `${name}\n${tip ?? `${column.name}: ${percent(value, digits)}`}`;
    return html`<td class="cell"><a class="tip" href=${href} style=${style} aria-label=${text}>
      ${percent(value, digits)}<small>${note}</small></a></td>`;
  };
  const line = (row) => html`
    <tr aria-current=${row.current && "true"}>${rowName(row, -1)}
      ${row.cells.map((one, at) => cell(row, one, columns[at]))}${minor(row.extra)}</tr>`;
  const more = extra.map((text) => html`<th scope="col" class="minor">${text}</th>`);
  const table = html`
    <table class="heatmap">
      <thead><tr><th scope="col">${corner}</th>${columns.map(head)}${more}</tr></thead>
      <tbody>${rows.map(line)}</tbody>
    </table>`;
  return html`<div class="wide">${walkable(table, columns.length)}</div>`;
}
