// Maps: of documents, of topics, and of a word's uses.

import { fitted, svg } from "./dom.js";

/** A group may lie in several clumps, so its name goes on the point nearest to its middle. */
function centre(points) {
  const middle = (axis) => points.map((one) => one[axis]).sort((a, b) => a - b)[points.length >> 1];
  const [x, y] = [middle(0), middle(1)];
  const distance = (point) => Math.hypot(point[0] - x, point[1] - y);
  return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
}

/** The groups' captions. One that finds no free spot near its own is left out. */
function captions(groups, width, height) {
  const [taken, limit] = [[], Math.min(width / 18, 32)];
  return groups.map(({ caption, points }) => {
    const start = caption.length > limit ? caption.split(", ")[0] : caption;
    const text = start.length > limit + 8 ? `${start.slice(0, limit + 6).trimEnd()}…` : start;
    const [[x, y], half] = [centre(points), 3.5 * text.length + 4];
    const middle = Math.min(Math.max(x, half), width - half);
    const apart = (box, row) =>
      Math.abs(box.row - row) >= 15 || Math.abs(box.middle - middle) > box.half + half;
    const clear = (row) => row > 10 && row < height - 4 && taken.every((box) => apart(box, row));
    const row = [0, -8, 8, -16, 16].map((shift) => y + 4 + shift).find(clear);
    if (row === undefined) return null;
    taken.push({ row, middle, half });
    return svg`<text class="place" aria-hidden="true" x=${middle} y=${row}>${text}</text>`;
  });
}

/**
 * Groups of { name, colour, points }, with coordinates from 0 to 1, and perhaps an href and a
 * caption. A group with a `share` is drawn with that part of the area.
 */
export function scatter({ label, height: tallest, groups }) {
  return fitted(tallest, label, (width, height) => {
    const dots = groups.flatMap((group) => group.points).length;
    const dot = Math.min(Math.max(Math.sqrt((width * height) / dots) / 4, 1.5), 4);
    const area = Math.min(width * height * 0.04, 600 * groups.length);
    const margin = groups[0]?.share == null ? 8 : 24;
    const along = (value, length) => +(margin + value * (length - 2 * margin)).toFixed(1);
    const placed = groups
      .filter((group) => group.points.length)
      .map((group) => ({
        ...group,
        points: group.points.map(([x, y]) => [along(x, width), along(y, height)]),
      }));
    const draw = ({ name, colour, href, share, points }) => {
      const r = share == null ? dot : Math.max(Math.sqrt(share * area), 2.5);
      const circles = points.map(([x, y]) => svg`<circle cx=${x} cy=${y} r=${r}/>`);
      return svg`<a class="tip" href=${href} fill=${colour} aria-label=${name}>${circles}</a>`;
    };
    const named = placed.filter((group) => group.caption).slice(0, width / 16);
    return [placed.map(draw), captions(named, width, height)];
  });
}
