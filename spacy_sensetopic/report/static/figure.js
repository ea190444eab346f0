// A page with one chart, for the plotting functions.

import { byId } from "./dom.js";
import { lines } from "./lines.js";
import { scatter } from "./scatter.js";
import { bars, heatmap } from "./tables.js";

const { chart, data } = JSON.parse(byId("content").textContent);
document.querySelector("main").append({ bars, heatmap, lines, scatter }[chart](data));
