// The address names what is open, such as #senses/apollo, so that Back and bookmarks work.

const drawOverview = (...names) =>
  names.forEach((name) => draw(`plot-${name}`, content.overview[name]));
const views = new Map([
  ["topics", showTopic],
  ["senses", showWord],
  ["training", () => drawOverview("likelihood", "loss", "kl")],
]);
if (content.overview.labels || content.overview.time) {
  views.set("shares", () => drawOverview("time", "labels"));
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function route(event) {
  const [asked, key = ""] = location.hash.slice(1).split("/");
  const view = views.has(asked) ? asked : "topics";
  for (const tab of document.querySelectorAll("nav a")) {
    const name = tab.hash.slice(1);
    tab.hidden = !views.has(name);
    tab.ariaCurrent = name === view ? "page" : null;
    byId(`${name}-view`).hidden = name !== view;
  }
  // A link far down the page, such as a context word, opens something whose top is out of sight.
  const top = byId(`${view}-view`).querySelector("article");
  if (event && top?.getBoundingClientRect().top < 0) top.scrollIntoView();
  views.get(view)(decoded(key));
}

byId("totals").textContent = [
  count(content.documents, "document"),
  count(content.tokens, "token"),
  count(topics.length, "topic"),
  `${count(words.length, "word")}, ${whole(content.ambiguous)} with several senses`,
].join(" · ");
byId("scored").textContent =
  content.scoredTokens < content.knownTokens
    ? `a sample of ${count(content.scoredTokens, "word")} of the training text`
    : "the training text";
byId("sampled").textContent = count(content.sampledDocuments, "document");
if (topics.length > content.heatmapTopics) {
  byId("heatmap-topics").textContent = `${content.heatmapTopics} largest `;
}
byId("plot-labels").style.setProperty("--columns", content.overview.labels?.data[0].z[0].length);
for (const unit of document.querySelectorAll(".unit")) unit.textContent = content.unit;

addEventListener("hashchange", route);
addEventListener("keydown", (event) => {
  const search = document.querySelector("main > :not([hidden]) [type=search]");
  if (event.key !== "/" || !search || event.target === search) return;
  event.preventDefault();
  search.select();
});
// Plots are drawn at a fixed width, which a window, a phone or a scroll bar can change.
let width = document.body.clientWidth;
new ResizeObserver(() => {
  if (width !== (width = document.body.clientWidth)) route();
}).observe(document.body);
route();
