// The reader's own renames, merges and hides: a log, laid over what the model shows.

import { content } from "./data.js";
import { byId, html } from "./dom.js";
import { count } from "./format.js";

const STORE = `sensetopic-edits-${content.key}`;
const DOWNLOAD = `${STORE}-download`;

function remembered(key) {
  try {
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null; // A browser may refuse storage to a file. The changes then last until it closes.
  }
}

const redraw = () => dispatchEvent(new Event("edit"));
let log = remembered(STORE) ?? [];
// All downloads have one `source`, so that the model lets a later one replace an earlier one.
let downloaded = remembered(DOWNLOAD);

// The same report in another tab must not overwrite this one's changes.
addEventListener("storage", ({ key }) => {
  if (key !== STORE && key !== DOWNLOAD) return;
  [log, downloaded] = [remembered(STORE) ?? [], remembered(DOWNLOAD)];
  redraw();
});

function keep(entries) {
  log = entries;
  try {
    localStorage.setItem(STORE, JSON.stringify(log));
    localStorage.setItem(DOWNLOAD, JSON.stringify(downloaded));
  } catch {
    addEventListener("beforeunload", (event) => log.length && event.preventDefault());
  }
  redraw();
}

/** Add an entry of the edits file, with a sentence that describes it. */
const record = (edit, text) => keep([...log, { edit, text }]);

/** Whether the log has an edit whose action matches a pattern. */
export const pending = (pattern) => log.some(({ edit }) => pattern.test(Object.keys(edit)[0]));

/** The `noun`s as the log leaves them. Each has the model's own that it is made of, as `parts`. */
export function edited(noun, originals) {
  const items = new Map(originals.map((one) => [one.id, { ...one, parts: [one] }]));
  for (const { edit } of log) {
    const change = (verb, to) => Object.assign(items.get(edit[`${verb}_${noun}`]) ?? {}, to);
    change("rename", { name: edit.name, named: true });
    change("hide", { hidden: true });
    change("show", { hidden: false });
    const [first, ...others] = (edit[`merge_${noun}s`] ?? []).map((id) => items.get(id));
    for (const other of first ? others : []) {
      if (other.named && !first.named) Object.assign(first, { name: other.name, named: true });
      first.parts.push(...other.parts);
      first.members = [...first.members, ...other.members];
      items.delete(other.id);
    }
  }
  return [...items.values()];
}

const plain = (name) => name.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim();

/** Buttons that correct an item, and a slot for their forms. `all` includes the hidden. */
export function editor(noun, item, all) {
  const others = all.filter((one) => one !== item);
  const slot = html`<div></div>`;
  const id = (verb) => `${verb}-${noun}-${item.id}`;
  const shown = others.filter((one) => !one.hidden);
  const open = (verb, label, field, action, done) => {
    const close = () => {
      slot.replaceChildren();
      byId(id(verb)).focus();
    };
    const submit = (event) => {
      event.preventDefault();
      close();
      done(plain(field.value));
    };
    slot.replaceChildren(html`
      <form class="edit" onsubmit=${submit} onkeydown=${({ key }) => key === "Escape" && close()}>
        <label>${label}${field}</label>
        <button class="primary">${action}</button>
        <button type="button" onclick=${close}>Cancel</button>
      </form>`);
    field.focus();
    field.select?.();
  };
  const checkName = ({ target }) => {
    const same = (one) => one.name.toLowerCase() === plain(target.value).toLowerCase();
    const taken = others.some(same) && `Another ${noun} has that name. Merge them, or change it.`;
    target.setCustomValidity(plain(target.value) ? taken || "" : "Type a name.");
  };
  const rename = () => {
    const field = html`<input value=${item.name} maxlength="120" dir="auto" oninput=${checkName}>`;
    open("rename", "New name", field, "Save", (name) => {
      const text = `Renamed the ${noun} “${item.name}” to “${name}”`;
      if (name !== item.name) record({ [`rename_${noun}`]: item.id, name }, text);
    });
  };
  const merge = () => {
    const options = shown.map(
      (one, at) => html`<option value=${at}>${one.name} (${one.id})</option>`,
    );
    open("merge", "Merge into this one", html`<select>${options}</select>`, "Merge", (at) => {
      const text = `Merged the ${noun} “${shown[at].name}” into “${item.name}”`;
      record({ [`merge_${noun}s`]: [item.id, shown[at].id] }, text);
    });
  };
  const [verb, title, done] = item.hidden ? ["show", "Show", "Showed"] : ["hide", "Hide", "Hid"];
  const toggle = () =>
    record({ [`${verb}_${noun}`]: item.id }, `${done} the ${noun} “${item.name}”`);
  const button = (name, text, click) =>
    html`<button id=${id(name)} onclick=${click}>${text}</button>`;
  const tools = html`
    <div class="tools" role="group" aria-label=${`Correct this ${noun}`}>
      ${button("rename", "Rename", rename)}
      ${shown.length > 0 && !item.hidden && button("merge", "Merge…", merge)}
      ${shown.length > 0 && noun !== "sense" && button("hide", title, toggle)}
    </div>`;
  return { tools, slot };
}

function download() {
  const source = downloaded?.source ?? `report-${Math.random().toString(36).slice(2)}`;
  const lines = log.map(({ edit }) => `    ${JSON.stringify(edit)}`).join(",\n");
  const head = `"model": "${content.model}",\n  "source": "${source}"`;
  const text = `{\n  ${head},\n  "edits": [\n${lines}\n  ]\n}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  html`<a href=${href} download="edits.json"></a>`.click();
  downloaded = { source, size: log.length };
  keep(log);
}

export function showChanges() {
  const bar = byId("changes");
  const last = log.at(-1)?.text ?? "Download and apply again, to take back those that you applied";
  const undo = () => keep(log.slice(0, -1));
  bar.hidden = !log.length && !downloaded?.size;
  const parts = html`
    <details open=${bar.querySelector("details")?.open}>
      <summary><b>${count(log.length, "change")}</b> <span role="status">${last}</span></summary>
      <ol>${log.map(({ text }) => html`<li>${text}</li>`)}</ol>
      <p>They are kept in this browser only. To put them in the model, download them and
        run <code>sensetopic edit MODEL --file edits.json</code>.</p>
    </details>
    ${log.length > 0 && html`<button id="undo" onclick=${undo}>Undo</button>`}
    <button id="download" class="primary" onclick=${download}>Download edits</button>`;
  bar.replaceChildren(...parts);
}
