"use strict";
// What the views share. Text reaches the page only through `make` and `textContent`, never as HTML.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);

const whole = (number) => number.toLocaleString("en");
const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, digits = 1) => (share == null ? "–" : `${(100 * share).toFixed(digits)}%`);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const colour = (number) => content.colours[number % content.colours.length];
// A search ignores letter case and accents, and finds the phrase new_york as "new york".
const fold = (text) =>
  text
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replaceAll("_", " ")
    .trim();
const spaced = (word) => word.replaceAll("_", " ");

/** The address of a view, of one thing in it, and of the choices made there. */
function link(view, key = "", choices = {}) {
  const name = encodeURIComponent(String(key).toWellFormed?.() ?? key);
  const query = new URLSearchParams(Object.entries(choices).filter(([, value]) => value != null));
  return `#${view}${name && "/"}${name}${query.toString() && "?"}${query}`;
}

/** Set attributes, or listeners such as `onclick`, and add children. Absent ones are left out. */
function fill(element, attributes, children) {
  const given = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (given(value)) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(given));
  return element;
}
const make = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const isolated = (text) => make("bdi", {}, text);
const note = (...children) => make("p", { class: "note" }, ...children);
const button = (text, onclick, more = {}) =>
  make("button", { type: "button", onclick, ...more }, text);
const heading = (tag, title, text, ...tools) =>
  make(
    "div",
    { class: "heading" },
    make("div", {}, make(tag, {}, title), text && note(text)),
    ...tools,
  );
const part = (title, text, ...children) =>
  make("section", {}, heading("h3", title, text), ...children);

/** A labelled menu of [value, text] pairs. Choosing one goes to `address(value)`. */
function menu(id, label, options, chosen, address) {
  const onchange = (event) => (location.hash = address(event.target.value));
  const items = options.map(([value, text]) =>
    make("option", { value, selected: value === chosen }, text),
  );
  return make("label", { class: "menu" }, label, make("select", { id, onchange }, items));
}

function notFound(what, ...advice) {
  const title = make("h2", {}, "Not found: ", isolated(what));
  return make("article", { class: "card", role: "alert" }, title, note(...advice));
}

const opened = new Map();

/** The value in a gzipped pack. */
function unpack(pack) {
  if (!opened.has(pack)) {
    const text = atob(pack);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    opened.set(pack, new Response(stream).json());
  }
  return opened.get(pack);
}

/** The attributes of a mark whose value shows on hover or focus, and is read aloud. */
const tipped = (text) => ({ "data-tip": "", "aria-label": text });

function showTip({ target }) {
  const [tip, mark] = [byId("tip"), target.closest?.("[data-tip]")];
  tip.hidden = !mark;
  if (!mark) return;
  tip.textContent = mark.getAttribute("aria-label");
  const [box, width] = [mark.getBoundingClientRect(), tip.offsetWidth];
  const left = Math.min(box.left + (box.width - width) / 2, document.body.clientWidth - width - 6);
  const above = box.top - tip.offsetHeight - 6;
  tip.style.left = `${Math.max(left, 6) + scrollX}px`;
  tip.style.top = `${(above < 0 ? box.bottom + 6 : above) + scrollY}px`;
}
for (const type of ["pointerover", "focusin"]) addEventListener(type, showTip);

/** Make a chart one stop for Tab, whose marks are walked with the arrow keys. */
function walkable(chart, columns = 1) {
  const marks = [...chart.querySelectorAll("[data-tip]")];
  marks.forEach((mark, at) => mark.setAttribute("tabindex", at ? -1 : 0));
  chart.addEventListener("keydown", (event) => {
    const at = marks.indexOf(event.target);
    const steps = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns };
    const to = { Home: 0, End: marks.length - 1 }[event.key] ?? at + steps[event.key];
    if (at < 0 || event.altKey || Number.isNaN(to)) return;
    event.preventDefault();
    if (!marks[to]) return;
    marks[at].setAttribute("tabindex", -1);
    marks[to].setAttribute("tabindex", 0);
    marks[to].focus();
  });
  return chart;
}

/** A searchable list of links, which is one stop for Tab and is walked with the arrow keys. */
class Picker {
  /** `find(query)` gives a caption and the rows. */
  constructor(name, prompt, columns, find, ...tools) {
    const plain = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };
    const search = make("input", {
      type: "search",
      placeholder: prompt,
      "aria-label": prompt,
      ...plain,
    });
    const list = make("div", { id: `${name}-list`, class: "list" });
    const caption = make("span", { role: "status" });
    const aside = make(
      "aside",
      { class: "card", style: `--columns: ${columns.length}` },
      make(
        "div",
        { class: "controls", onchange: () => tools.length && this.refill() },
        search,
        tools,
      ),
      make(
        "div",
        { class: "columns" },
        caption,
        columns.map((text) => make("span", {}, text)),
      ),
      list,
    );
    const frame = make("div", { class: "split" }, aside, make("article"));
    Object.assign(this, { search, list, caption, find, frame, href: null });
    search.addEventListener("input", () => {
      this.refill();
      list.scrollTop = 0;
    });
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
      const stacked = frame.lastChild.offsetLeft === aside.offsetLeft;
      if (stacked && event.target.closest("a")) frame.lastChild.scrollIntoView();
    });
  }

  step(event, target) {
    event.preventDefault();
    target?.focus();
    if (target?.href) location.replace(target.href);
  }

  refill() {
    const rows = this.find(fold(this.search.value));
    const html = rows.map((row) => row.outerHTML ?? row).join("");
    // The rows stay unless they differ, since one of them may be in mid-click or hold the focus.
    if (html !== this.html) {
      this.caption.textContent = rows.shift();
      this.list.replaceChildren(...rows);
    }
    this.html = html;
    const links = [...this.list.querySelectorAll("a")];
    this.current = links.find((item) => item.getAttribute("href") === this.href);
    for (const item of links) {
      item.tabIndex = item === (this.current ?? links[0]) ? 0 : -1;
      item.ariaCurrent = item === this.current ? "true" : null;
    }
  }

  /** The list, with the link to `href` marked and in sight, beside that thing's own page. */
  show(href, article) {
    this.href = href;
    this.refill();
    this.frame.lastChild.replaceWith(article);
    requestAnimationFrame(() => {
      const [row, box] = [this.current, this.list].map((one) => one?.getBoundingClientRect());
      if (row)
        this.list.scrollTop +=
          Math.min(row.top - box.top, 0) + Math.max(row.bottom - box.bottom, 0);
    });
    return this.frame;
  }
}
