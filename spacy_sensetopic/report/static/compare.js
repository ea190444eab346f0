// What differs between labels or periods.

import { among, groupNames, readChoices } from "./choices.js";
import { content, details, labels, link } from "./data.js";
import { html } from "./dom.js";
import { capital, FEW, interval, joined, percent, whole } from "./format.js";
import { COUNTED, MEASURE } from "./groups.js";
import { heading, note, notice, shortened } from "./parts.js";
import { LITTLE_TEXT } from "./senses.js";
import { groupRows, timeChart } from "./series.js";
import { compareAll, counted, finding, qValue, together, verdict } from "./shares.js";
import { bars, heatmap } from "./tables.js";

const SHOWN_CARDS = 12;
const MOST_CARDS = 200;
const HEATMAP_CELLS = 6_000; // More than these take seconds to lay out.

/** Senses are compared by the label, and by one unit of time. */
export const columnFor = (kind, by) =>
  kind === "senses" && by !== "label" ? content.senseUnit : by;

/** A small chart of what was `compared`, with its count in the period at `places`, if any. */
export function findingCard(compared, by, places = []) {
  const [{ kind, key, name, lead }, { keys, titles }] = [compared, content.columns[by]];
  const choices = by === "label" ? {} : { unit: by, period: keys[places[0]] };
  const size =
    places.length > 0 && lead.counts && `${counted(lead, places)} in ${titles[places[0]]}. `;
  const rows = by === "label" && groupRows(lead, by).slice(0, keys.length > 12 ? 5 : 12);
  return html`
    <section class="finding">
      <h3><a href=${link(kind, key, choices)} dir="auto">${name}</a></h3>
      ${note(size, (lead.clear ? finding : verdict)(compared, by))}
      ${rows ? bars({ rows }) : timeChart(compared, by, true)}
    </section>`;
}

/** A column for each label, and first one for those chosen, if there are several. */
function labelTable(kind, found, choices) {
  const [places, all] = [choices.places("label"), [...labels.keys.keys()]];
  const groups = [...(places.length > 1 ? [places] : []), ...all.map((at) => [at])];
  const only = (group) => ({ label: group.map((at) => labels.keys[at]) });
  const columns = groups.map((group) => ({
    name: groupNames("label", group),
    href: choices.address(only(group)),
    current: `${group}` === `${places}`,
    faint: together(found[0].lead, group).size < FEW,
  }));
  const rows = found.slice(0, HEATMAP_CELLS / groups.length).map(({ key, name, lead }) => {
    const cells = groups.map((group, at) => {
      const range = group.length === 1 && interval(lead, group[0]);
      const [value, href] = [together(lead, group).share, link(kind, key, only(group))];
      const note = lead.counts && counted(lead, group);
      return { value, note, href, tip: joined(columns[at].name, percent(value), range, note) };
    });
    const [overall, href] = [together(lead, all).share, link(kind, key, only(places))];
    return { name, href, overall, cells, extra: [percent(overall), qValue(lead)] };
  });
  const rest = found.length - rows.length;
  return html`
    <p class="note">A cell has ${MEASURE[kind]}, and how many ${COUNTED[kind]}. Its colour says
      that it is <span class="swatch more">above</span> or <span class="swatch less">below</span> the
      share in all. Choose a cell to read some of its documents.</p>
    ${heatmap({ corner: capital(kind.slice(0, -1)), columns, rows, extra: ["All", "q"] })}
    ${rest > 0 && note(`The other ${whole(rest)} have their shares on their own pages.`)}`;
}

function comparison(kind, by, choices) {
  const [found, places] = [compareAll(kind, by), kind === "senses" ? [] : choices.places(by)];
  const [tested, clear] = ["tested", "clear"].map((flag) => found.filter(({ lead }) => lead[flag]));
  const share = ({ lead }) => together(lead, places).share;
  if (places.length) found.sort((a, b) => share(b) - share(a));
  const which = kind === "senses" ? "words with enough uses" : kind;
  const text = note(
    tested.length > 0 && `${clear.length} of the ${tested.length} ${which} differ clearly. `,
    places.length ? "The commonest in your choice" : "The largest differences",
    " come first. Faint marks rest on under ten documents.",
  );
  const controls = kind === "senses" ? notice(LITTLE_TEXT) : choices.controls(by === "label");
  if (by === "label" && kind !== "senses")
    return [text, controls, labelTable(kind, found, choices)];
  const charted = kind === "senses" ? clear.slice(0, MOST_CARDS) : found;
  const cards = charted.map((one) => findingCard(one, by, places));
  const more = shortened(cards, SHOWN_CARDS, "chart");
  return html`${text}${controls}<div class="findings">${cards}</div>${more}`;
}

export function compareView(_, query) {
  const wanted =
    among(query, "by", Object.keys(content.columns)) ?? (labels ? "label" : content.unit);
  const has = (kind, by = columnFor(kind, wanted)) => details.shares[by]?.[kind];
  const kinds = ["themes", "codes", "topics", "senses"].filter((kind) => has(kind));
  const of = among(query, "of", kinds) ?? kinds[0];
  const by = columnFor(of, wanted);
  const choices = readChoices("shares", query, by, { of, by });
  const columns = Object.keys(content.columns).filter((key) => has(of, key));
  const named = columns.map((key) => [key, content.columns[key].name]);
  const title = `${capital(of)} by ${content.columns[by].name}`;
  const menus = [choices.menu("of", "Compare", kinds), choices.menu("by", "by", named)];
  const page = html`
    <article id="comparison" class="card">
      ${heading(html`<h2>${title}</h2>`, "", html`<div class="tools">${menus}</div>`)}
      ${comparison(of, by, choices)}
      <p class="note footnote">${content.columns[by].note}</p>
    </article>`;
  return { address: choices.address(), title, page: () => page };
}
