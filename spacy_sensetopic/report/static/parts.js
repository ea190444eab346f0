// The small parts that the views share.

import { link } from "./data.js";
import { html } from "./dom.js";
import { count, spaced } from "./format.js";
import { wordsByText } from "./items.js";

const MORE = 24; // Rows that one press of a button reveals.

export const note = (...children) => html`<p class="note">${children}</p>`;
export const notice = (text) => !!text && html`<p class="notice">${text}</p>`;
export const heading = (title, text, ...tools) =>
  html`<div class="heading"><div>${title}${!!text && note(text)}</div>${tools}</div>`;

/** A section, whose id is its title in lower case with hyphens. */
export const part = (title, text, body, tools) => html`
  <section id=${title.toLowerCase().replaceAll(" ", "-")}>
    ${heading(html`<h3>${title}</h3>`, text, tools)}${body}
  </section>`;

export const notFound = (what, ...advice) => html`
  <article class="card" role="alert"><h2>Not found: <bdi>${what}</bdi></h2>${advice}</article>`;

/** Hide all but the first `shown` rows, and return a button for some more. */
export function shortened(rows, shown, noun) {
  const rest = rows.slice(shown);
  if (rest.length < 2) return null;
  for (const row of rest) row.hidden = true;
  const text = () => `Show ${count(Math.min(rest.length, MORE), `more ${noun}`)}`;
  const reveal = ({ target }) => {
    const next = rest.splice(0, MORE);
    for (const row of next) row.hidden = false;
    Object.assign(next[0], { tabIndex: -1 }).focus({ preventScroll: true });
    Object.assign(target, { textContent: text(), hidden: !rest.length, value: +target.value + 1 });
  };
  return html`<button class="more" onclick=${reveal}>${text()}</button>`;
}

/** Words as links to their pages, perhaps with a score. A stop word has no page. */
export function chips(list, label) {
  const chip = (entry) => {
    const [text, score] = [entry].flat();
    const word = wordsByText.get(text) ?? wordsByText.get(text.replaceAll(" ", "_"));
    return html`<a href=${word && link("senses", word.text)} dir="auto">
      ${spaced(text)}${score != null && html`<small> ${score.toFixed(1)}</small>`}</a>`;
  };
  return html`<p class="chips" role="group" aria-label=${label}>${list.map(chip)}</p>`;
}
