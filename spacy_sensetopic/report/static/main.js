// Opens the view that the address names, and keeps the reader's place and focus.
//
// A view takes a key and a query. It gives its `page`, its own `address` and `title`, and perhaps
// the id of a `target` at which a link to it opens.

import { compareView } from "./compare.js";
import { content, details, link, unpack } from "./data.js";
import { byId, html } from "./dom.js";
import { showChanges } from "./edits.js";
import { count, joined } from "./format.js";
import { listView } from "./groups.js";
import { shown } from "./items.js";
import { lines } from "./lines.js";
import { overviewView } from "./overview.js";
import { note, notFound } from "./parts.js";
import { wordsView } from "./senses.js";

const KINDS = ["themes", "codes", "topics"];
const TAB_NAMES = { __proto__: null, words: "senses", method: "training", compare: "shares" };

function methodView() {
  const curve = (chart) =>
    html`<section class="card"><h2>${chart.label}</h2>${note(chart.text)}${lines(chart)}</section>`;
  const page = html`
    <div class="stack">
      <div class="stack halves">${byId("prose").content.cloneNode(true)}</div>
      <div class="stack thirds">${details.curves.map(curve)}</div>
    </div>`;
  return { address: link("training"), page: () => page };
}

const views = { __proto__: null, overview: overviewView, senses: wordsView, training: methodView };
for (const kind of KINDS) if (content[kind].length) views[kind] = listView(kind);
if (Object.keys(content.columns).length) views.shares = compareView;

const [main, tabs] = [document.querySelector("main"), [...document.querySelectorAll("nav a")]];
const all = (selector) => [...main.querySelectorAll(selector)];
const places = new Map(); // By entry of the history, where the reader left it.
let open = {}; // The entry, view and key that are on the screen.
let visits = 0;

function currentPlace() {
  const focused = document.activeElement;
  return {
    top: scrollY,
    presses: all("button.more").map((button) => +button.value),
    unfolded: all("details").map((one) => one.open),
    focus: focused.id,
    href: focused.getAttribute("href"),
    within: focused.closest("[id]")?.id,
  };
}

/** Unfold what was unfolded, and go to the same place. */
function restore({ top, presses, unfolded }) {
  for (const [at, one] of all("details").entries()) one.open = unfolded[at];
  for (const [at, button] of all("button.more").entries())
    for (let press = 0; press < presses[at]; press++) button.click();
  scrollTo(0, top);
}

/** Focus what had the focus, if the new page has it too, or else the page's heading. */
function refocus({ focus, href, within }) {
  const links = [...(byId(within) ?? main).querySelectorAll("a[href]")];
  const same = byId(focus) ?? links.find((one) => one.getAttribute("href") === href);
  const visible = same?.checkVisibility() && same;
  (visible || Object.assign(main.querySelector("h2"), { tabIndex: -1 })).focus({
    preventScroll: true,
  });
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

async function route() {
  const visit = ++visits;
  main.ariaBusy = true;
  const [, asked, key = "", query] = location.hash.match(/^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/);
  const typed = asked.toLowerCase() || "overview";
  const name = TAB_NAMES[typed] ?? typed;
  const unknown = () => ({
    page: () => notFound(`“${decoded(asked)}”`, note("Choose a tab above.")),
  });
  Object.assign(details, await unpack(content.details));
  const found = await (views[name] ?? unknown)(decoded(key), new URLSearchParams(query));
  if (visit !== visits) return;

  const [before, left] = [open, currentPlace()];
  places.set(before.entry, left);
  const page = found.page();
  if (page.parentNode !== main) main.replaceChildren(page);
  const { entry = Math.random(), place = null } = history.state ?? {};
  history.replaceState({ entry }, "", found.address ?? location.href);
  open = { entry, name, key: location.hash.split("?")[0] };

  const tab = tabs.find((one) => one.dataset.view === name);
  for (const one of tabs) one.ariaCurrent = one === tab ? "page" : null;
  if (found.address) tab.href = found.address; // A tab returns to what it showed.
  document.title = joined(
    found.title,
    name !== "overview" && tab?.textContent,
    byId("title").textContent,
  );
  const totals = KINDS.map(
    (kind) => shown(kind).length && count(shown(kind).length, kind.slice(0, -1)),
  );
  const vocabulary = count(content.words.length, "distinct word");
  byId("totals").textContent = joined(count(content.documents, "document"), ...totals, vocabulary);
  showChanges();
  byId("tip").hidden = true;

  // Back returns to the place, and a new choice keeps it. Anything else opens at what it names.
  const returned = places.get(entry) ?? place;
  if (returned || open.key === before.key) restore(returned ?? left);
  else {
    const article = key && main.querySelector(".split > article");
    const target = (name !== before.name && byId(found.target)) || article;
    if (name !== before.name || !target) scrollTo(0, 0);
    const top = target ? target.getBoundingClientRect().top : 0;
    if (top < 0 || top > innerHeight / 3) target.scrollIntoView();
  }
  if (before.entry && !tabs.includes(document.activeElement))
    refocus(returned ?? (name === before.name ? left : {}));
  main.ariaBusy = false;
}

for (const tab of tabs) tab.hidden = !views[tab.dataset.view];
history.scrollRestoration = "manual";
for (const type of ["hashchange", "edit"]) addEventListener(type, route);
addEventListener("pagehide", () =>
  history.replaceState({ ...history.state, place: currentPlace() }, ""),
);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") byId("tip").hidden = true;
  if (event.key !== "/" || !byId("search") || event.target.matches("input")) return;
  event.preventDefault();
  byId("search").select();
});
route();
