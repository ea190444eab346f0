// What the file holds, and the address, which names all that is open: #topics/3?unit=week.

import { byId } from "./dom.js";

export const content = JSON.parse(byId("content").textContent);
export const details = {}; // Shares, quotations, the map and the curves, once their pack is open.
export const labels = content.columns.label;
export const units = Object.keys(content.columns).filter((name) => name !== "label");

const opened = new Map();

/** The value in a gzipped pack. */
export function unpack(pack) {
  if (!opened.has(pack)) {
    const text = atob(pack);
    const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    opened.set(pack, new Response(stream).json());
  }
  return opened.get(pack);
}

/** The address of a view, of one thing in it, and of the choices made there. */
export function link(view, key = "", choices = {}) {
  const name = encodeURIComponent(String(key).toWellFormed?.() ?? key);
  const pairs = Object.entries(choices).flatMap(([choice, values]) =>
    [values ?? []].flat().map((value) => [choice, value]),
  );
  return `#${view}${name && "/"}${name}${pairs.length ? "?" : ""}${new URLSearchParams(pairs)}`;
}
