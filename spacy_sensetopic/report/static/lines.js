// Lines over periods or steps. Every value shows when its mark has the focus.

import { fitted, html, svg } from "./dom.js";
import { capital, count, FEW, interval, percent } from "./format.js";

/** Round numbers from `low` to `high`, about `wanted` steps apart. */
function ticks(low, high, wanted) {
  const rough = (high - low || 1) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, at) => +((first + at) * step).toPrecision(10));
}

const text = (x, y, words, anchor = "middle") =>
  svg`<text x=${x} y=${y} text-anchor=${anchor}>${words}</text>`;

/** Where periods lie. A gap longer than all the data, as after a stray date, shrinks. */
function axisPlaces(numbers) {
  const [longest, places] = [Math.max(numbers.length, 12), [0]];
  for (let at = 1; at < numbers.length; at++) {
    const step = numbers[at] - numbers[at - 1];
    places.push(places.at(-1) + (step > longest ? longest / 4 : step));
  }
  return places;
}

/** The names that there is room for: the first and the last, or else evenly spaced. */
function axisNames(names, x, width, y, small) {
  const room = 6.4 * Math.max(...names.map((name) => name.length));
  const round = (name) => names.length < 15 || !/^\d{3}[1-46-9]$/.test(name);
  let free = 0;
  return names.map((name, at) => {
    const middle = Math.min(Math.max(x(at), room / 2), width - room / 2);
    const wanted = small ? at === 0 || at === names.length - 1 : round(name);
    if (!wanted || middle - room / 2 < free) return null;
    free = middle + room / 2 + 12;
    return text(middle, y, name);
  });
}

/** Some places, in runs that have no period missing. */
function unbroken(places, numbers) {
  const runs = [];
  for (const at of places) {
    if (numbers[runs.at(-1)?.at(-1)] === numbers[at] - 1) runs.at(-1).push(at);
    else runs.push([at]);
  }
  return runs;
}

/**
 * Series of { name, values }, which may have a colour, low and high, over an `axis` of names and
 * titles. With `documents` the values are shares, and a jump in the axis's numbers is a gap.
 */
export function lines({ label, axis, series, documents, small = false }) {
  const [{ names, titles }, numbers] = [axis, axis.numbers ?? [...axis.names.keys()]];
  const [places, most] = [axisPlaces(numbers), Math.max(...(documents ?? []))];
  const known = [...names.keys()].filter((at) => series[0].values[at] != null);
  const ample = (at) => !documents || documents[at] >= FEW;
  // The wide interval of a nearly empty period must not flatten the rest.
  const reach = series.flatMap(({ values, high }) =>
    known.map((at) => (ample(at) && high?.[at]) || values[at]),
  );
  const bottom = documents ? 0 : Math.min(...reach);
  const top = documents ? Math.min(Math.max(1e-3, ...reach) * 1.06, 1) : Math.max(...reach);
  const reading = (at) => {
    const each = series.map((one) => {
      const value = documents ? percent(one.values[at]) : one.values[at];
      const range = interval(one, at) && ` (${interval(one, at)})`;
      return `${series.length > 1 ? `\n${one.name}: ` : " "}${value}${range}`;
    });
    const size = documents ? `, ${count(documents[at], "document")}` : "";
    return `${capital(titles[at])}${size}:${each.join("")}`;
  };
  const chart = fitted(small ? 112 : 220, label, (width, height) => {
    const [left, right, floor] = [42, width - 4, height - 22];
    const slot = (right - left) / (places.at(-1) + 1);
    const x = (at) => left + (places[at] + 0.5) * slot;
    const y = (value) => floor - Math.min((value - bottom) / (top - bottom || 1), 1) * (floor - 8);
    const radius = Math.min(Math.max(slot / 2.5, 1.4), small || !documents ? 3 : 6);
    const path = (run, values) => run.map((at) => `${x(at)},${y(values[at])}`);
    const draw = ({ values, low, high, colour }) => {
      const band = (run) => {
        const points = [...path(run, high), ...path(run, low).reverse()].join(" ");
        return svg`<polygon class=${run.length > 1 ? "range" : "range lone"} points=${points}/>`;
      };
      const line = (kind) => (run) =>
        svg`<polyline class=${kind} points=${path(run, values).join(" ")}/>`;
      const dot = (at) => {
        const r = radius * (0.45 + 0.55 * Math.sqrt(documents ? documents[at] / most : 1));
        return svg`<circle class=${!ample(at) && "faint"} cx=${x(at)} cy=${y(values[at])} r=${r}/>`;
      };
      const bounded = known.filter((at) => low?.[at] != null && (ample(at) || series.length === 1));
      return svg`<g class="series" style=${colour && `--series: ${colour}`}>
        ${unbroken(bounded, numbers).map(band)}${unbroken(known, numbers).map(line("line faint"))}
        ${unbroken(known.filter(ample), numbers).map(line("line"))}${known.map(dot)}</g>`;
    };
    const gridLine = (tick) => svg`
      <line class="grid" x1=${left} x2=${right} y1=${y(tick)} y2=${y(tick)}/>
      ${text(left - 6, y(tick) + 4, documents ? `${+(100 * tick).toFixed(2)}%` : tick, "end")}`;
    const target = (at) => svg`<rect class="target tip" role="img" aria-label=${reading(at)}
      x=${x(at) - slot / 2} y="0" width=${slot} height=${height - 18}/>`;
    return [
      ticks(bottom, top, small ? 2 : 4).map(gridLine),
      series.map(draw),
      axisNames(names, x, width, height - 4, small),
      known.map(target),
    ];
  });
  const key = ({ name, colour }) => html`<bdi style=${`--series: ${colour}`}>${name}</bdi>`;
  return series.length > 1
    ? html`<div>${chart}<p class="legend">${series.map(key)}</p></div>`
    : chart;
}
