// Numbers and words as the page writes them.

export const FEW = 10; // Documents. A share from fewer is drawn faintly.

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const whole = (number) => Math.round(number).toLocaleString("en");
export const count = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const spaced = (word) => word.replaceAll("_", " ");
export const joined = (...facts) => facts.filter(Boolean).join(" · ");

/** Shares come with seven places. The nudge rounds a tie upwards, however it was added up. */
export const percent = (share, digits = 1) =>
  share == null ? "–" : `${(100 * share + 5e-5).toFixed(digits)}%`;

export const interval = ({ low, high }, at) =>
  low?.[at] == null ? "" : `${percent(low[at])} to ${percent(high[at])}`;

/** A search ignores letter case and accents, and finds the phrase new_york as "new york". */
export const fold = (text) =>
  spaced(text.normalize("NFD").replace(/[\u0300-\u036f]/g, ""))
    .toLowerCase()
    .trim();

/** The best of each list, then the second best of each, and so on, without repeats. */
export function inTurn(lists) {
  const length = Math.max(0, ...lists.map((list) => list.length));
  const items = Array.from({ length }, (_, at) => lists.map((list) => list[at])).flat();
  return [...new Set(items.filter((item) => item !== undefined))];
}
