// Charts in plain HTML and SVG. Every value is written out, or shows when its mark has the focus.

const FEW = 10; // Documents. A share from fewer is drawn faintly.
const MORE = 24; // Rows that one press of a button reveals.
const TIME_KEY =
  "The shading is the 95% interval. Larger dots have more documents, and faint ones under ten.";

const interval = ({ low, high }, at) =>
  low?.[at] == null ? "" : `${percent(low[at])} to ${percent(high[at])}`;

/** A group's share, interval and size in words. */
function reading(column, series, at) {
  const range = interval(series, at);
  const size = count((series.documents ?? column.documents)[at], "document");
  return `${column.titles[at]}: ${percent(series.shares[at])}${range && ` (${range})`}, ${size}`;
}

/** A box whose `draw(width, height)` is called again whenever its width changes. */
function fitted(height, draw) {
  const box = make("div", { class: "chart", style: `height: ${height}px` });
  let drawn = 0;
  new ResizeObserver(() => {
    const width = box.clientWidth;
    if (width && width !== drawn) box.replaceChildren(draw((drawn = width), box.clientHeight));
  }).observe(box);
  return box;
}

const canvas = (width, height, label, ...children) =>
  shape("svg", { width, height, role: "group", "aria-label": label }, ...children);

/** Round numbers from `low` to `high`, about `wanted` steps apart. */
function ticks(low, high, wanted) {
  const rough = (high - low || 1) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step);
  const size = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: size }, (_, at) => +((first + at) * step).toPrecision(10));
}

const gridLine = (left, right, y, text) => [
  shape("line", { class: "grid", x1: left, x2: right, y1: y, y2: y }),
  shape("text", { x: left - 6, y: y + 4, "text-anchor": "end" }, text),
];

/** Rows of { name, value }, which may have an href, a colour, low, high, faint and more `cells`. */
function bars(rows, { headers, digits = 1, top } = {}) {
  top ??= Math.max(
    1e-9,
    ...rows.map((row) => Math.max(row.value ?? 0, row.faint ? 0 : (row.high ?? 0))),
  );
  const along = (value) => `${100 * Math.min(value / top, 1)}%`;
  const line = ({ name, href, value, low, high, colour: fill, faint, cells = [], current }) =>
    make(
      "tr",
      { class: faint && "faint", "aria-current": current && "true" },
      make(
        "th",
        { scope: "row", title: name },
        href ? make("a", { href }, isolated(name)) : isolated(name),
      ),
      make(
        "td",
        { class: "track" },
        make(
          "div",
          {},
          make("span", {
            style: `width: ${along(value ?? 0)}; ${fill ? `background: ${fill}` : ""}`,
          }),
          low != null &&
            make("span", {
              class: "whisker",
              style: `left: ${along(low)}; right: calc(100% - ${along(high)})`,
            }),
        ),
      ),
      make("td", {}, percent(value, digits)),
      cells.map((cell) => make("td", { class: "minor" }, cell)),
    );
  const head =
    headers &&
    make(
      "thead",
      {},
      make(
        "tr",
        {},
        headers.map((text, at) => make("th", { scope: "col", class: at > 2 && "minor" }, text)),
      ),
    );
  return make("table", { class: "bars" }, head, make("tbody", {}, rows.map(line)));
}

/** The first `shown` rows of a table, and a button for some more. */
function shortened(rows, shown, noun) {
  const rest = rows.slice(shown);
  if (rest.length < 2) return null;
  rest.forEach((row) => (row.hidden = true));
  const text = () => `Show ${count(Math.min(rest.length, MORE), `more ${noun}`)}`;
  const reveal = ({ target }) => {
    const next = rest.splice(0, MORE);
    next.forEach((row) => (row.hidden = false));
    Object.assign(next[0], { tabIndex: -1 }).focus({ preventScroll: true });
    if (rest.length) target.textContent = text();
    else target.remove();
  };
  return button(text(), reveal, { class: "more" });
}

/** Where periods lie along the axis. A gap longer than all the data, as after a stray date, shrinks. */
function timePlaces({ numbers }) {
  const longest = Math.max(numbers.length, 12);
  let place = 0;
  return numbers.map((number, at) => {
    const step = at ? number - numbers[at - 1] : 0;
    return (place += step > longest ? longest / 4 : step);
  });
}

/** The periods' names that there is room for: the first and the last, or else evenly spaced. */
function dateNames({ names, unit }, x, width, y, small) {
  const room = 6.4 * Math.max(...names.map((name) => name.length));
  const round = (name) => unit !== "year" || names.length < 15 || /[05]$/.test(name);
  let free = 0;
  return names.map((name, at) => {
    const middle = Math.min(Math.max(x(at), room / 2), width - room / 2);
    const wanted = small ? at === 0 || at === names.length - 1 : round(name);
    if (!wanted || middle - room / 2 < free) return null;
    free = middle + room / 2 + 16;
    return shape("text", { x: middle, y, "text-anchor": "middle" }, name);
  });
}

/** A bar for each period's documents, standing on `floor`, with its number if that fits. */
function countBars(documents, x, slot, floor) {
  const most = Math.max(...documents);
  const numbered = slot > 6.2 * whole(most).length + 4;
  const bar = (size, at) => {
    const [height, width] = [Math.max((22 * size) / most, 1), Math.min(slot * 0.7, 28)];
    return [
      shape("rect", { class: "count", x: x(at) - width / 2, y: floor - height, width, height }),
      numbered &&
        shape("text", { x: x(at), y: floor - height - 3, "text-anchor": "middle" }, whole(size)),
    ];
  };
  const caption = numbered ? "Documents" : `Documents, up to ${whole(most)}`;
  return [shape("text", { class: "caption", x: 0, y: floor - 36 }, caption), documents.map(bar)];
}

/** The places of some periods, in runs that have no period missing. */
function unbroken(places, numbers) {
  const runs = [];
  for (const at of places) {
    if (numbers[runs.at(-1)?.at(-1)] === numbers[at] - 1) runs.at(-1).push(at);
    else runs.push([at]);
  }
  return runs;
}

/** Shares over time, with their intervals and each period's documents. Empty periods are gaps. */
function timeChart(column, series, { small = false, label = "Share over time" } = {}) {
  const height = small ? 112 : 260;
  const [places, { numbers }, { shares, low, high }] = [timePlaces(column), column, series];
  const documents = series.documents ?? column.documents;
  const most = Math.max(...documents);
  const known = [...shares.keys()].filter((at) => shares[at] != null);
  const runs = unbroken(known, numbers);
  const sure = unbroken(
    known.filter((at) => documents[at] >= FEW),
    numbers,
  );
  // The wide interval of a nearly empty period must not flatten the rest.
  const reach = known.map((at) => Math.max(shares[at], (documents[at] >= FEW && high?.[at]) || 0));
  const top = Math.min(Math.max(1e-3, ...reach) * 1.06, 1);
  return fitted(height, (width) => {
    const [left, right, floor] = [38, width - 4, height - (small ? 20 : 80)];
    const slot = (right - left) / (places.at(-1) + 1);
    const x = (at) => left + (places[at] + 0.5) * slot;
    const y = (share) => floor - (Math.min(share, top) / top) * (floor - 8);
    const radius = Math.min(Math.max(slot / 2.5, 1.4), small ? 3.5 : 6);
    const band = (run) => {
      const edge = (values) =>
        run.length > 1
          ? run.map((at) => `${x(at)},${y(values[at])}`)
          : [-1, 1].map((side) => `${x(run[0]) + side * radius},${y(values[run[0]])}`);
      const points = [...edge(high), ...edge(low).reverse()].join(" ");
      return shape("polygon", { class: "range", points });
    };
    const dot = (at) => {
      const r = radius * (0.45 + 0.55 * Math.sqrt(documents[at] / most));
      return shape("circle", {
        class: documents[at] < FEW ? "dot faint" : "dot",
        cx: x(at),
        cy: y(shares[at]),
        r,
      });
    };
    const line = (run, kind) =>
      shape("polyline", {
        class: kind,
        points: run.map((at) => `${x(at)},${y(shares[at])}`).join(" "),
      });
    const target = (at) => {
      const box = { x: x(at) - slot / 2, y: 0, width: slot, height: height - 18 };
      return shape("rect", {
        class: "target",
        role: "img",
        ...box,
        ...tipped(capital(reading(column, series, at))),
      });
    };
    return walkable(
      canvas(
        width,
        height,
        label,
        ticks(0, top, small ? 2 : 4).map((tick) =>
          gridLine(left, right, y(tick), `${+(100 * tick).toFixed(2)}%`),
        ),
        !small && countBars(documents, x, slot, height - 20),
        shape(
          "g",
          { style: series.colour && `--series: ${series.colour}` },
          low?.[known[0]] != null && runs.map(band),
          runs.map((run) => line(run, "line faint")),
          sure.map((run) => line(run, "line")),
          known.map(dot),
        ),
        dateNames(column, x, width, height - 4, small),
        known.map(target),
      ),
    );
  });
}

/** A training curve, from [step, value] pairs. */
function curveChart(points, across, label, fromZero) {
  const height = 220;
  const values = [...points.map(([, value]) => value), ...(fromZero ? [0] : [])];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const last = points.at(-1)[0] || 1;
  return fitted(height, (width) => {
    const x = (step) => 46 + (step / last) * (width - 62);
    const y = (value) => height - 44 - ((value - low) / (high - low || 1)) * (height - 56);
    const grid = ticks(low, high, 4).map((tick) => gridLine(46, width - 16, y(tick), tick));
    const steps = ticks(0, last, 4).map((tick) =>
      shape("text", { x: x(tick), y: height - 22, "text-anchor": "middle" }, whole(tick)),
    );
    const line = shape("polyline", {
      class: "line",
      points: points.map(([step, value]) => `${x(step)},${y(value)}`).join(" "),
    });
    const dots = points.map(([step, value]) =>
      shape("circle", {
        class: "dot",
        role: "img",
        cx: x(step),
        cy: y(value),
        r: 2.5,
        ...tipped(`${across} ${whole(step)}: ${value}`),
      }),
    );
    const name = shape(
      "text",
      { x: width / 2 + 15, y: height - 4, "text-anchor": "middle" },
      across,
    );
    return walkable(canvas(width, height, label, grid, steps, name, line, dots));
  });
}

/** Rows of { name, address(group), series, overall, cells } against a column's groups. */
function heatmap(column, rows, corner, extra) {
  const head = column.names.map((name, at) =>
    make(
      "th",
      { scope: "col", title: name },
      make("div", {}, isolated(name)),
      make("small", {}, whole(column.documents[at])),
    ),
  );
  const cell = (row, share, at) => {
    // Four times the usual share, or a quarter of it, gets the full colour.
    const ratio = Math.log2((share + row.overall / 10) / (row.overall * 1.1)) / 2 || 0;
    const strength = Math.min(Math.abs(ratio), 1) * (column.documents[at] < FEW ? 0.25 : 1);
    const tint = `color-mix(in srgb, var(${ratio > 0 ? "--more" : "--less"}) ${(100 * strength).toFixed()}%, white)`;
    const text = `${row.name}\n${reading(column, row.series, at)}`;
    const style = share != null && `background: ${tint}`;
    return make(
      "td",
      { class: "cell" },
      make("a", { href: row.address(at), style, ...tipped(text) }, percent(share)),
    );
  };
  const body = rows.map((row) =>
    make(
      "tr",
      {},
      make(
        "th",
        { scope: "row", title: row.name },
        make("a", { href: row.address(), tabindex: -1 }, isolated(row.name)),
      ),
      row.series.shares.map((share, at) => cell(row, share, at)),
      row.cells.map((text) => make("td", { class: "minor" }, text)),
    ),
  );
  const titles = [
    make("th", { scope: "col" }, corner),
    head,
    extra.map((text) => make("th", { scope: "col", class: "minor" }, text)),
  ];
  const table = make(
    "table",
    { class: "heatmap" },
    make("thead", {}, make("tr", {}, titles)),
    make("tbody", {}, body),
  );
  return make("div", { class: "wide" }, walkable(table, column.names.length));
}
