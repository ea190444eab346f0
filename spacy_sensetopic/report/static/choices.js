// What a reader has chosen in a view: labels, a period, an order. It is all in the address.

import { content, labels, link } from "./data.js";
import { html } from "./dom.js";
import { capital } from "./format.js";
import { shortened } from "./parts.js";

const SHOWN_LABELS = 12;

/** The value of a choice if it is among the valid ones, or else null. */
export const among = (query, name, valid) => valid.find((one) => one === query.get(name)) ?? null;

/** The names of the groups at some places in a column, such as "1 or 2". */
export const groupNames = (by, places) =>
  places.map((at) => content.columns[by].names[at]).join(" or ");

/** Any number of labels, one period of `unit`, and the view's own `more` choices. */
export function readChoices(view, query, unit, more) {
  const label = labels?.keys.filter((key) => query.getAll("label").includes(key)) ?? [];
  const periods = unit === "label" ? null : content.columns[unit];
  const values = { ...more, label, period: among(query, "period", periods?.keys ?? []) };

  /** The address of another key in the view, or of other choices. The rest are carried over. */
  const address = (changes, key = choices.key) => link(view, key, { ...values, ...changes });

  /** The places in a column of the chosen labels or period. */
  const places = (by) =>
    (by === "label" ? label : [values.period])
      .map((key) => content.columns[by]?.keys.indexOf(key))
      .filter((at) => at >= 0);

  /** A menu for the choice `name`. Its options are values, or pairs of a value and a text. */
  function menu(name, title, options, chosen = values[name]) {
    const go = ({ target }) => location.assign(address({ [name]: target.value || null }));
    const option = ([value, text = value]) =>
      html`<option value=${value} selected=${value === chosen}>${text}</option>`;
    const items = options.map((one) => option([one].flat()));
    const select = html`<select id=${name} onchange=${go}>${items}</select>`;
    return options.length > 1 && html`<label class="menu">${title}${select}</label>`;
  }

  function labelButtons() {
    const buttons = labels.keys.map((key, at) => {
      const others = labels.keys.filter((one) => label.includes(one) !== (one === key));
      return html`<button id=${`label-${at}`} aria-pressed=${`${label.includes(key)}`} dir="auto"
        onclick=${() => location.assign(address({ label: others }))}>${labels.names[at]}</button>`;
    });
    const unchosen = buttons.filter((one) => one.ariaPressed === "false");
    return html`<div class="tools" role="group" aria-label=${capital(labels.name)}>
      ${capital(labels.name)}${buttons}${shortened(unchosen, SHOWN_LABELS, "label")}</div>`;
  }

  /** A button for each label, and a menu of the periods. */
  function controls(withLabels = true) {
    const options = [
      ["", "all"],
      ...(periods?.keys ?? []).map((one, at) => [one, periods.names[at]]),
    ];
    return html`<div id="choices">
      ${withLabels && labels && labelButtons()}${menu("period", capital(unit), options)}</div>`;
  }

  const any = label.length > 0 || values.period != null;
  const choices = { key: "", unit, any, address, places, menu, controls };
  return choices;
}
