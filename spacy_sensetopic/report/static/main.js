// The address names all that is open, such as #topics/3?unit=week, so that Back, reloading and
// links work. A view takes a key and the choices, and gives its page and that page's own address.

const CURVES = {
  likelihood: [
    "HCT: log-likelihood",
    "How well the topics fit the latest texts. It should rise and level off.",
    "Sweep",
  ],
  loss: [
    "JTW: loss",
    "The cost of rebuilding a word and its context from its vector. Lower is better.",
    "Step",
  ],
  kl: [
    "JTW: KL divergence",
    "How much a vector says about its word. Near zero, the model has collapsed.",
    "Step",
  ],
};

function methodView() {
  const prose = make("div", { class: "stack halves" }, byId("method").content.cloneNode(true));
  prose.querySelector("#coverage").textContent = content.coverage;
  const curves = Object.entries(details.curves).map(([name, points]) => {
    const [title, text, across] = CURVES[name];
    return make(
      "section",
      { id: name, class: "card" },
      heading("h2", title, text),
      curveChart(points, across, title, name === "kl"),
    );
  });
  return {
    address: link("training"),
    page: make("div", { class: "stack" }, prose, make("div", { class: "stack thirds" }, curves)),
  };
}

const views = new Map([
  ["overview", overviewView],
  ["topics", listView("topics")],
  ["senses", wordsView],
  ["training", methodView],
]);
if (content.themes.length) views.set("themes", listView("themes"));
if (Object.keys(content.columns).length) views.set("shares", compareView);

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

let visits = 0;
let place; // The view and the key that are open.

async function route() {
  const visit = ++visits;
  const [, asked, key = "", query = ""] = location.hash.match(
    /^#?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/,
  );
  const name = asked.toLowerCase() || "overview";
  const unknown = () => ({
    page: notFound(`“${decoded(asked)}”`, "This report has no such page. Choose one above."),
  });
  const focused = () => document.activeElement.id;
  let focus = focused();
  details ??= await unpack(content.details);
  const found = await (views.get(name) ?? unknown)(
    decoded(key),
    Object.fromEntries(new URLSearchParams(query)),
  );
  if (visit !== visits) return;

  const [main, top] = [document.querySelector("main"), scrollY];
  focus = focused() || focus;
  const page = typeof found.page === "function" ? found.page() : found.page;
  if (page.parentNode !== main) main.replaceChildren(page);
  if (found.address) history.replaceState(null, "", found.address);
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    if (tab.ariaCurrent && found.address) tab.href = found.address; // A tab returns to what it showed.
  }
  byId("totals").textContent = [
    count(content.documents, "document"),
    content.themes.length && count(shown("themes").length, "theme"),
    count(shown("topics").length, "topic"),
    count(content.vocabulary, "distinct word"),
  ]
    .filter(Boolean)
    .join(" · ");
  showChanges();
  byId("tip").hidden = true;

  // A new choice keeps the reader's place; a link far down a page opens the next at its top.
  const [before, article] = [place, page.querySelector(".split > article")];
  place = location.hash.split("?")[0];
  if (place === before) scrollTo(0, top);
  else if (article && before?.split("/")[0] === `#${name}`)
    article.getBoundingClientRect().top < 0 && article.scrollIntoView();
  else if (before) scrollTo(0, 0);
  if (focus) byId(focus)?.focus({ preventScroll: true });
}

for (const tab of document.querySelectorAll("nav a")) tab.hidden = !views.has(tab.dataset.view);
addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const search = document.querySelector("main [type=search]");
  if (event.key === "Escape") byId("tip").hidden = true;
  if (event.key !== "/" || !search || event.target.matches("input")) return;
  event.preventDefault();
  search.select();
});
route();
