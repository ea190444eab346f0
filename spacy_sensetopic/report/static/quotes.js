// Quotations. Each has its source, and the places of its label and periods in their columns.

import { content, details } from "./data.js";
import { html } from "./dom.js";
import { inTurn, spaced } from "./format.js";
import { note, shortened } from "./parts.js";

const OPENING = 200; // Characters of a passage that show until it is expanded.
const REACH = 50; // The same on each side of a word's use.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** A pattern for any of these words or phrases, in any letter case. */
export function wordPattern(words) {
  const literal = (word) => spaced(word).replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  const letter = UNSPACED.test(words[0]) ? "\\p{N}" : "[\\p{L}\\p{M}\\p{N}]";
  return new RegExp(`(?<!${letter})(${words.map(literal).join("|") || "(?!)"})(?!${letter})`, "iu");
}

/** The quotations of some fitted items, in turn. */
export function quotesOf(fitted) {
  const spans = new Map(inTurn(fitted.map((one) => one.quotes)).map(([at, ...span]) => [at, span]));
  return [...spans].map(([at, span]) => ({ ...details.quotes[at], span: span.length > 0 && span }));
}

/** The uses of a word in all that the report quotes, each as a quotation with a `span`. */
export function usesOf(word) {
  const pattern = wordPattern([word]);
  return details.quotes.flatMap((one) => {
    const found = one.text.match(pattern);
    return found ? [{ ...one, span: [found.index, found.index + found[0].length] }] : [];
  });
}

const ending = (text, size) =>
  text.length > size + 15 ? `…${text.slice(-size).replace(/^\S*\s/, "")}` : text;
const opening = (text, size) =>
  text.length > size + 15 ? `${text.slice(0, size).replace(/\s\S*$/, "")}…` : text;

/** A quotation, with its `span` or else the matches of a pattern marked. It starts out short. */
export function quote({ text, span, source }, pattern) {
  const first = pattern ? text.search(pattern) : 0;
  const cut = (whole) => {
    const lead =
      first > OPENING - REACH ? ending(text.slice(0, first), REACH) + text.slice(first) : text;
    if (!span) return (whole ? text : opening(lead, OPENING)).split(pattern);
    const [before, after] = [text.slice(0, span[0]), text.slice(span[1])];
    const reach = whole ? Infinity : REACH;
    return [ending(before, reach), text.slice(...span), opening(after, reach)];
  };
  const marked = (whole) =>
    cut(whole).map((piece, at) => (at % 2 ? html`<mark>${piece}</mark>` : piece));
  const body = html`<p dir="auto">${marked(false)}</p>`;
  const toggle = ({ target }) => {
    const open = target.ariaExpanded !== "true";
    body.replaceChildren(...marked(open));
    Object.assign(target, { ariaExpanded: open, textContent: open ? "Read less" : "Read more" });
  };
  const facts = source.map((fact, at) => html`${at > 0 && " · "}<bdi>${fact}</bdi>`);
  const more = html`<button aria-expanded="false" onclick=${toggle}>Read more</button>`;
  return html`
    <blockquote>${body}<footer>${facts}${body.textContent !== text && more}</footer></blockquote>`;
}

/** Those with one of the chosen labels and in the chosen period, or else why there are none. */
export function quoteList(all, choices, shown, pattern) {
  const fits = ({ places }, by) =>
    !choices.places(by).length || choices.places(by).includes(places[by]);
  const chosen = all.filter((one) => fits(one, "label") && fits(one, choices.unit));
  const quotes = chosen.map((one) => quote(one, pattern));
  if (quotes.length) return [quotes, shortened(quotes, shown, "example")];
  return note(content.unquoted ?? "The report quotes only a part of the text, and none such.");
}
