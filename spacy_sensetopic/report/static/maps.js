// Maps of documents and of topics.

/** Scales from coordinates between 0 and 1 to pixels. */
const plane = (width, height, margin) => [
  (x) => +(margin + x * (width - 2 * margin)).toFixed(1),
  (y) => +(margin + y * (height - 2 * margin)).toFixed(1),
];

/** Links over the places that they name. One that finds no free spot near its own is left out. */
function placeNames(places, width, height) {
  const taken = [];
  return places.map(({ x, y, name, href }) => {
    const limit = Math.min(width / 18, 32);
    const start = name.length > limit ? name.split(", ")[0] : name;
    const text = start.length > limit + 8 ? `${start.slice(0, limit + 6).trimEnd()}…` : start;
    const half = 3.5 * text.length + 4;
    const middle = Math.min(Math.max(x, half), width - half);
    const clear = (row) =>
      row > 10 &&
      row < height - 4 &&
      taken.every(
        (box) => Math.abs(box.row - row) >= 15 || Math.abs(box.middle - middle) > box.half + half,
      );
    const row = [0, -8, 8, -16, 16].map((shift) => y + 4 + shift).find(clear);
    if (row === undefined) return null;
    taken.push({ row, middle, half });
    return shape(
      "a",
      { href },
      shape("text", { class: "place", x: middle, y: row, "text-anchor": "middle" }, text),
    );
  });
}

/** Sampled documents, coloured by theme. With `chosen`, the other themes fade. */
function documentMap(themes, tallest, chosen) {
  const [{ xs, ys, members, texts }, owner] = [details.map, byMember(themes)];
  const middle = (values) => values.sort((a, b) => a - b)[values.length >> 1];
  return fitted(tallest, (width, height) => {
    const [x, y] = plane(width, height, 8);
    const r = Math.min(Math.max(Math.sqrt((width * height) / xs.length) / 4, 1.5), 5);
    const layers = new Map([null, ...themes].map((theme) => [theme, []]));
    members.forEach((member, at) => layers.get(owner.get(member) ?? null).push(at));
    const order = [...layers].sort(([a], [b]) => (a === chosen) - (b === chosen));
    const dots = order.map(([theme, own]) => {
      const faded = !theme || (chosen && theme !== chosen);
      const tip = (at) => tipped(`${theme?.name ?? "No theme"}${texts[at] && "\n"}${texts[at]}`);
      const circles = own.map((at) =>
        shape("circle", { cx: x(xs[at]), cy: y(ys[at]), r, ...tip(at) }),
      );
      const onclick = () => theme && (location.hash = link("themes", theme.id));
      return shape(
        "g",
        {
          class: "cloud",
          fill: faded ? "#d3d9e2" : themeColour(theme.id),
          "aria-hidden": true,
          onclick,
        },
        circles,
      );
    });
    const places = (chosen ? [chosen] : themes)
      .filter((theme) => layers.get(theme).length)
      .map((theme) => {
        // A theme may lie in several clumps, so its name goes on one of its own documents.
        const own = layers.get(theme);
        const [a, b] = [xs, ys].map((values) => middle(own.map((at) => values[at])));
        const distance = (at) => Math.hypot(xs[at] - a, ys[at] - b);
        const nearest = own.reduce((best, at) => (distance(at) < distance(best) ? at : best));
        return {
          x: x(xs[nearest]),
          y: y(ys[nearest]),
          name: theme.name,
          href: link("themes", theme.id),
        };
      });
    return canvas(width, height, "Map of documents", dots, placeNames(places, width, height));
  });
}

/** A circle for each topic. With `chosen` they are numbered as in the list; without, named. */
function topicMap(topics, tallest, chosen) {
  return fitted(tallest, (width, height) => {
    const [x, y] = plane(width, height, 24);
    const bubbles = topics.map((topic) => {
      const [cx, cy] = [x(topic.place[0]), y(topic.place[1])];
      const r = Math.max(Math.sqrt(topic.share * Math.min(6_000, 600 * topics.length)), 2.5);
      return shape(
        "a",
        {
          href: link("topics", topic.id),
          class: topic === chosen ? "bubble chosen" : "bubble",
          ...tipped(`${topic.name}: ${percent(topic.share)}`),
        },
        shape("circle", { cx, cy, r }),
        chosen && r >= 7 && shape("text", { x: cx, y: cy + 3.5, "text-anchor": "middle" }, topic.id),
      );
    });
    const places = (chosen ? [] : topics.slice(0, width / 20)).map(({ place, name }) => ({
      x: x(place[0]),
      y: y(place[1]),
      name,
    }));
    const names = shape("g", { class: "names", "aria-hidden": true }, placeNames(places, width, height));
    return walkable(canvas(width, height, "Map of topics", bubbles, names));
  });
}
