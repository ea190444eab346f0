"use strict";
// What the views share. Text reaches the page only through `make` and `textContent`, never as HTML.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);

const whole = (number) => number.toLocaleString("en");
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
const link = (view, key) => `#${view}/${encodeURIComponent(String(key).toWellFormed?.() ?? key)}`;
// A search ignores letter case and accents, and finds the phrase new_york as "new york".
const fold = (text) =>
  text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replaceAll("_", " ").trim();

function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const opened = new Map();

/** The details of the `index`-th topic or word, from its gzipped pack. */
async function unpack(packs, index) {
  const pack = packs[Math.floor(index / content.packSize)];
  if (pack === undefined) return {};
  if (!opened.has(pack)) {
    const bytes = Uint8Array.from(atob(pack), (character) => character.charCodeAt(0));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    opened.set(pack, new Response(stream).json());
  }
  return (await opened.get(pack))[index % content.packSize] ?? {};
}

// Plotly comes last in the file, so that the text shows before it is parsed.
const loaded = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
const latest = new Map();

/** Draw a figure, or the promise of one. Without a figure, its frame is hidden. */
async function draw(id, figure) {
  const plot = byId(id);
  const frame = plot.closest("figure");
  latest.set(id, figure);
  const spec = await figure;
  if (latest.get(id) !== figure) return null;
  frame.hidden = !spec;
  if (!spec) return null;
  plot.style.height = `${spec.layout.height}px`;
  plot.setAttribute("role", "img");
  plot.setAttribute("aria-label", frame.querySelector("h2, h3").textContent);
  await loaded;
  await new Promise((resolve) => setTimeout(resolve));
  if (latest.get(id) !== figure || !plot.offsetWidth) return null;
  const { data, layout } = structuredClone(spec);
  // Dragging would zoom, and so keep a finger from scrolling the page.
  Object.assign(layout, { width: plot.offsetWidth, dragmode: false });
  return Plotly.react(plot, data, layout, { displayModeBar: false, showTips: false });
}

/** A searchable list of links, which is one stop for Tab and is walked with the arrow keys. */
class Picker {
  constructor(search, list, fill) {
    Object.assign(this, { search, list, fill, href: null });
    search.addEventListener("input", () => this.refill());
    search.addEventListener("keydown", (event) => {
      const first = list.querySelector("a");
      if (!first || event.isComposing) return;
      if (event.key === "Enter") first.click();
      if (event.key === "ArrowDown") this.step(event, first);
    });
    list.addEventListener("keydown", (event) => {
      const links = [...list.querySelectorAll("a")];
      const at = links.indexOf(event.target);
      const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key];
      if (to !== undefined) this.step(event, to < 0 ? search : links[to]);
    });
    list.addEventListener("click", (event) => {
      const detail = list.closest(".split").querySelector("article");
      const stacked = detail.offsetLeft === list.closest("aside").offsetLeft;
      if (stacked && event.target.closest("a")) detail.scrollIntoView();
    });
    this.refill();
  }

  step(event, target) {
    event.preventDefault();
    target?.focus();
    if (target?.href) location.replace(target.href);
  }

  refill() {
    this.list.replaceChildren(...this.fill(fold(this.search.value)));
    this.list.scrollTop = 0;
    this.mark(this.href);
  }

  /** Mark the link to `href` as the open one, and return it. */
  mark(href) {
    this.href = href;
    const links = [...this.list.querySelectorAll("a")];
    const current = links.find((item) => item.getAttribute("href") === href);
    for (const item of links) {
      item.tabIndex = item === (current ?? links[0]) ? 0 : -1;
      item.ariaCurrent = item === current ? "true" : null;
    }
    return current;
  }

  select(href) {
    const row = this.mark(href)?.getBoundingClientRect();
    const box = this.list.getBoundingClientRect();
    if (!row) return;
    this.list.scrollTop += Math.min(row.top - box.top, 0) + Math.max(row.bottom - box.bottom, 0);
  }
}
