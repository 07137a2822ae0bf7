/** A chart that is small enough for a table's cell. */

import { element } from "./dom.js";

const MOST_BARS = 60;

/**
 * Bars that start at zero. Neighbours share a bar if there are many, and NaN leaves a gap.
 * @param {number[]} values
 */
export function sparkline(values) {
  const step = Math.ceil(values.length / MOST_BARS);
  const means = [];
  for (let at = 0; at < values.length; at += step) {
    const known = values.slice(at, at + step).filter(Number.isFinite);
    means.push(known.reduce((sum, value) => sum + value / known.length, 0));
  }
  const highest = Math.max(...means);
  const bars = means.map((mean) => {
    const bar = element("span");
    bar.style.height = `${highest ? (100 * mean) / highest : 0}%`;
    return bar;
  });
  return element("span", { class: "sparkline", "aria-hidden": "true" }, ...bars);
}
