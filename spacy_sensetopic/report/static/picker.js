// A searchable list of links beside the page of the one that is open.

import { html } from "./dom.js";
import { fold } from "./format.js";

/** The list is one stop for Tab, and is walked with the arrow keys. */
export function picker(name, prompt) {
  let state;
  const links = () => [...list.querySelectorAll("a")];
  const step = (event, target) => {
    event.preventDefault();
    target?.focus();
    if (target?.href) location.replace(target.href);
  };
  const refill = () => {
    const { caption, rows } = state.find(fold(search.value), search.value.trim());
    status.textContent = caption;
    list.replaceChildren(...(rows.length ? rows : [html`<p>Nothing has that.</p>`]));
    const current = links().find((one) => one.getAttribute("href") === state.choices.address());
    for (const one of links()) one.tabIndex = one === (current ?? list.firstChild) ? 0 : -1;
    if (current) current.ariaCurrent = "true";
    return current;
  };
  const typed = () => {
    refill();
    list.scrollTop = 0;
  };
  const searchKey = (event) => {
    const [first] = event.isComposing ? [] : links();
    if (event.key === "Enter") first?.click();
    if (event.key === "ArrowDown") step(event, first);
  };
  const listKey = (event) => {
    const [all, at] = [links(), links().indexOf(event.target)];
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: all.length - 1 }[event.key];
    if (to !== undefined) step(event, to < 0 ? search : all[to]);
  };
  const search = html`<input id="search" type="search" placeholder=${prompt} aria-label=${prompt}
    autocomplete="off" autocapitalize="off" oninput=${typed} onkeydown=${searchKey}>`;
  const list = html`<div id=${`${name}-list`} class="list" onkeydown=${listKey}></div>`;
  const [status, tools, titles] = html`<span role="status"></span><span></span><span></span>`;
  const frame = html`
    <div class="split">
      <aside class="card">
        <div class="controls">${search}${tools}</div>
        <div class="columns">${status}${titles}</div>${list}
      </aside>
      <article></article>
    </div>`;

  /** `find(query)` gives a caption and the rows, of which the open one is kept in sight. */
  return ({ article, orders, title, ...rest }) => {
    state = rest;
    const current = refill();
    tools.replaceChildren(state.choices.menu("order", "By", orders));
    titles.textContent = title;
    frame.lastChild.replaceWith(article);
    requestAnimationFrame(() => {
      const [row, box] = [current, list].map((one) => one?.getBoundingClientRect());
      if (row)
        list.scrollTop += Math.min(row.top - box.top, 0) + Math.max(row.bottom - box.bottom, 0);
    });
    return frame;
  };
}
