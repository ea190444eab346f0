// Building elements. Only a template's fixed parts are read as markup, so a value is always text.

export const byId = (id) => document.getElementById(id);

const templates = new WeakMap();
const given = (value) => value != null && value !== false;

/** A value's place is kept by a comment or, after `name=`, by an attribute that holds the name. */
function parse(strings, wrapper) {
  const holed = strings.map((text, at) => {
    if (at === strings.length - 1) return text;
    const attribute = text.replace(/([\w-]+)=$/, `data-${at}="$1"`);
    return attribute === text ? `${text}<!--${at}-->` : attribute;
  });
  const markup = holed.join("").replace(/(^|>)\n\s*|\n\s*(?=<|$)/g, "$1");
  const template = document.createElement("template");
  template.innerHTML = wrapper ? `<${wrapper}>${markup}</${wrapper}>` : markup;
  return wrapper ? template.content.firstChild : template.content;
}

function build(strings, values, wrapper) {
  if (!templates.has(strings)) templates.set(strings, parse(strings, wrapper));
  const root = document.importNode(templates.get(strings), true);
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_COMMENT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  for (const node of nodes) {
    if (!node.dataset) node.replaceWith(...[values[node.data]].flat(Infinity).filter(given));
    for (const [at, name] of Object.entries(node.dataset ?? {})) {
      if (!/^\d+$/.test(at)) continue;
      delete node.dataset[at];
      if (typeof values[at] === "function") node.addEventListener(name.slice(2), values[at]);
      else if (given(values[at])) node.setAttribute(name, values[at]);
    }
  }
  return root.childNodes.length === 1 ? root.firstChild : [...root.childNodes];
}

/** An element, or a list of nodes. Values that are null or false are left out. */
export const html = (strings, ...values) => build(strings, values);
export const svg = (strings, ...values) => build(strings, values, "svg");

/** A mark of the class "tip" shows its aria-label on hover or focus. */
function showTip({ target }) {
  const [tip, mark] = [byId("tip"), target.closest?.(".tip")];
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
export function walkable(chart, columns = 1) {
  const marks = [...chart.querySelectorAll(".tip")];
  for (const mark of marks) mark.tabIndex = mark === marks[0] ? 0 : -1;
  chart.addEventListener("keydown", (event) => {
    const at = marks.indexOf(event.target);
    const steps = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns };
    const to = { Home: 0, End: marks.length - 1 }[event.key] ?? at + steps[event.key];
    if (at < 0 || event.altKey || Number.isNaN(to)) return;
    event.preventDefault();
    if (!marks[to]) return;
    [marks[at].tabIndex, marks[to].tabIndex] = [-1, 0];
    marks[to].focus();
  });
  return chart;
}

/** A chart whose `draw(width, height)` gives its shapes, again whenever its width changes. */
export function fitted(height, label, draw) {
  const box = html`<div class="chart" style=${`height: ${height}px`}></div>`;
  let drawn = 0;
  new ResizeObserver(() => {
    if (!box.clientWidth || box.clientWidth === drawn) return;
    drawn = box.clientWidth;
    const shapes = draw(drawn, box.clientHeight);
    box.replaceChildren(walkable(html`<svg role="group" aria-label=${label}>${shapes}</svg>`));
  }).observe(box);
  return box;
}
