const topics = content.topics.map((topic, number) => ({ ...topic, number }));
const largest = Math.max(...topics.map((topic) => topic.share));
const npmi = (topic) => (topic.coherence === null ? "–" : topic.coherence.toFixed(2));
const topicOrders = {
  share: (a, b) => b.share - a.share,
  coherence: (a, b) => (b.coherence ?? -2) - (a.coherence ?? -2),
  number: (a, b) => a.number - b.number,
};
// The largest topic is often the blandest, so the page opens on the best of the first few.
let openTopic = [...topics].sort(topicOrders.share).slice(0, 5).sort(topicOrders.coherence)[0];

function topicRow(topic) {
  const name = make(
    "span",
    { title: topic.words.join(", ") },
    make("span", { class: "number" }, topic.number),
    make("bdi", {}, topic.label),
    make("i", { class: "bar", style: `--share: ${topic.share / largest}` }),
  );
  const cells = [percent(topic.share, 1), npmi(topic)].map((text) => make("span", {}, text));
  return make("a", { href: link("topics", topic.number) }, name, ...cells);
}

const topicPicker = new Picker(byId("topic-search"), byId("topic-list"), (query) => {
  const found = topics
    .filter((topic) => `${topic.number}` === query || fold(topic.words.join("\n")).includes(query))
    .sort(topicOrders[byId("topic-order").value]);
  byId("topic-count").textContent = count(found.length, "topic");
  return found.length ? found.map(topicRow) : [make("p", {}, "No topic has that top word.")];
});
byId("topic-order").addEventListener("change", () => topicPicker.refill());

function excerptQuote({ text, share, source }, words) {
  const pieces = text.split(/([\p{L}\p{M}\p{N}]+)/u);
  const marked = pieces.map((piece) =>
    words.includes(piece.toLowerCase()) ? make("mark", {}, piece) : piece,
  );
  const footer = source.flatMap((cell) => [make("bdi", {}, cell), " · "]);
  return make(
    "blockquote",
    {},
    make("p", { dir: "auto" }, ...marked),
    make("footer", {}, ...footer, `${percent(share)} in this topic`),
  );
}

async function showTopic(key) {
  const topic = (openTopic = topics.find(({ number }) => `${number}` === key) ?? openTopic);
  topicPicker.select(link("topics", topic.number));
  byId("topic-name").textContent = topic.label;
  byId("topic-facts").textContent =
    `Topic ${topic.number} · ${percent(topic.share, 1)} of the text · coherence ${npmi(topic)}`;
  byId("excerpts-part").hidden = !topic.excerpts.length;
  byId("excerpts").replaceChildren(...topic.excerpts.map((one) => excerptQuote(one, topic.words)));

  const figures = unpack(content.topicPacks, topic.number);
  draw("plot-words", figures.then((own) => own.words));
  draw("plot-topic-labels", figures.then((own) => own.labels));
  draw("plot-topic-time", figures.then((own) => own.time));
  const { data, layout } = content.overview.map;
  const selected = [{ ...data[0], selectedpoints: [topic.number] }];
  const map = await draw("plot-map", { data: selected, layout });
  map?.removeAllListeners("plotly_click");
  map?.on("plotly_click", ({ points }) => (location.hash = link("topics", points[0].pointIndex)));
}
