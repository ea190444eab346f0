// The reader's own renames, merges and hides: a log, laid over what the model shows.

const STORE = `sensetopic-edits-${content.key}`;
const log = remembered();

function remembered() {
  try {
    return JSON.parse(localStorage.getItem(STORE)) ?? [];
  } catch {
    return []; // A browser may refuse storage to a file. The changes then last until it is closed.
  }
}

// The same report in another tab must not overwrite this one's changes.
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  log.splice(0, log.length, ...remembered());
  route();
});

function changed() {
  try {
    localStorage.setItem(STORE, JSON.stringify(log));
  } catch {
    addEventListener("beforeunload", (event) => log.length && event.preventDefault());
  }
  route();
}

/** Add an entry of the edits file, with a sentence that describes it. */
function record(edit, text) {
  log.push({ edit, text });
  changed();
}

/** The `noun`s as the log leaves them. Each has the model's own that it is made of, as `parts`. */
function edited(noun, originals) {
  const items = new Map(originals.map((one) => [one.id, { ...one, parts: [one] }]));
  for (const { edit } of log) {
    const [renamed, hidden] = ["rename", "hide"].map((verb) => items.get(edit[`${verb}_${noun}`]));
    const [first, ...others] = (edit[`merge_${noun}s`] ?? []).map((id) => items.get(id));
    if (renamed) Object.assign(renamed, { name: edit.name, named: true });
    if (hidden) items.delete(hidden.id);
    for (const other of first ? others : []) {
      if (other.named && !first.named) Object.assign(first, { name: other.name, named: true });
      first.parts.push(...other.parts);
      items.delete(other.id);
    }
  }
  return [...items.values()];
}

/** Buttons that open a small form each. `others` are what `item` could be merged with. */
function editor(noun, item, others, { hide = true, describe = (one) => one.name } = {}) {
  const slot = make("div");
  const id = (verb) => `${verb}-${noun}-${item.id}`;
  const open = (verb, label, field, done) => () => {
    const close = () => {
      slot.replaceChildren();
      byId(id(verb))?.focus();
    };
    const onsubmit = (event) => {
      event.preventDefault();
      close();
      done(field.value);
    };
    slot.replaceChildren(
      make(
        "form",
        { class: "edit", onsubmit, onkeydown: (event) => event.key === "Escape" && close() },
        make("label", {}, label, field),
        make("button", { class: "primary" }, verb === "rename" ? "Save" : "Merge"),
        button("Cancel", close),
      ),
    );
    field.focus();
    field.select?.();
  };
  const name = make("input", {
    value: item.name,
    required: "",
    pattern: ".*\\S.*",
    maxlength: 120,
    dir: "auto",
  });
  const rename = open("rename", "New name", name, (typed) => {
    const text = typed.replace(/[\s\p{Cc}]+/gu, " ").trim();
    if (!text || text === item.name) return;
    record(
      { [`rename_${noun}`]: item.id, name: text },
      `Renamed the ${noun} “${item.name}” to “${text}”`,
    );
  });
  const choice = make(
    "select",
    {},
    others.map((one, at) => make("option", { value: at }, describe(one))),
  );
  const merge = open("merge", "Merge into this one", choice, (at) => {
    const text = `Merged the ${noun} “${others[at].name}” into “${item.name}”`;
    record({ [`merge_${noun}s`]: [item.id, others[at].id] }, text);
  });
  const conceal = () => record({ [`hide_${noun}`]: item.id }, `Hid the ${noun} “${item.name}”`);
  const tools = make(
    "div",
    { class: "tools", role: "group", "aria-label": `Correct this ${noun}` },
    button("Rename", rename, { id: id("rename") }),
    others.length > 0 && button("Merge…", merge, { id: id("merge") }),
    others.length > 0 && hide && button("Hide", conceal),
  );
  return { tools, slot };
}

function download() {
  const lines = log.map(({ edit }) => `    ${JSON.stringify(edit)}`).join(",\n");
  const text = `{\n  "model": ${JSON.stringify(content.model)},\n  "edits": [\n${lines}\n  ]\n}\n`;
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  make("a", { href, download: "edits.json" }).click();
}

function showChanges() {
  const bar = byId("changes");
  const undo = () => {
    log.pop();
    changed();
  };
  bar.hidden = !log.length;
  if (!log.length) return;
  const command = make("code", {}, "sensetopic edit MODEL --file edits.json");
  bar.replaceChildren(
    make(
      "details",
      { open: bar.querySelector("details")?.open ?? false },
      make(
        "summary",
        {},
        make("b", {}, count(log.length, "change")),
        " ",
        make("span", { role: "status" }, log.at(-1).text),
      ),
      make(
        "ol",
        {},
        log.map(({ text }) => make("li", {}, text)),
      ),
      make(
        "p",
        {},
        "They are kept in this browser only. To put them in the model, download them and run ",
        command,
        ".",
      ),
    ),
    button("Undo", undo, { id: "undo" }),
    button("Download edits", download, { id: "download", class: "primary" }),
  );
}
