/** A chart of rates over time. It is made of plain boxes, so it fits any width. */

import { element } from "./dom.js";

/** @typedef {{begin: number, end: number, amount: number}} Interval Its amount is NaN if unknown. */

const MOST_BARS = 120;
const MOST_TICKS = 4;

/**
 * The least of 1, 2 and 5 times a power of ten that is no less than a value.
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}

/**
 * Times in seconds, with as many decimals as tell apart two that lie `step` apart.
 * @param {number} step In nanoseconds, as are the times.
 */
export function secondsFormat(step) {
  const decimals = Math.min(Math.max(-Math.floor(Math.log10(step / 1e9) + 1e-9), 0), 9);
  return (/** @type {number} */ time) => `${(time / 1e9).toFixed(decimals)} s`;
}

/**
 * Neighbours share a bar if there are many.
 * @param {Interval[]} intervals
 */
function barsOf(intervals) {
  const step = Math.ceil(intervals.length / MOST_BARS);
  const bars = [];
  for (let at = 0; at < intervals.length; at += step) {
    const all = intervals.slice(at, at + step);
    const known = all.filter(({ amount }) => !isNaN(amount));
    const time = known.reduce((sum, { begin, end }) => sum + end - begin, 0);
    const rate = (1e9 * known.reduce((sum, { amount }) => sum + amount, 0)) / time;
    if (time) bars.push({ begin: all[0].begin, end: all[all.length - 1].end, rate });
  }
  return bars;
}

/**
 * @param {string} style
 * @param {Record<string, number>} fractions Of the plot, by CSS property.
 * @param {string} [text]
 */
function placed(style, fractions, text) {
  const made = element("span", style, text);
  for (const [name, part] of Object.entries(fractions))
    made.style.setProperty(name, `${100 * part}%`);
  return made;
}

/**
 * A bar is as wide as its interval is long, and as high as its amount in a second.
 * @param {string} title
 * @param {Interval[]} intervals In order of time.
 * @param {(amount: number) => string} format
 */
export function rateChart(title, intervals, format) {
  const bars = barsOf(intervals);
  const length = intervals[intervals.length - 1].end;
  const highest = roundUp(Math.max(...bars.map(({ rate }) => rate)) || 1);
  const exactly = secondsFormat(intervals[0].end - intervals[0].begin);
  const boxes = bars.map(({ begin, end, rate }) => {
    const box = placed("bar", {
      left: begin / length,
      width: (end - begin) / length,
      height: rate / highest,
    });
    box.title = `${exactly(begin)} to ${exactly(end)}: ${format(rate)} a second`;
    return box;
  });
  const step = roundUp(length / MOST_TICKS);
  const ticks = [];
  for (let time = 0; time <= length; time += step)
    ticks.push(placed("tick", { left: time / length }, secondsFormat(step)(time)));
  const levels = [highest, highest / 2, 0].map((rate) => element("span", {}, format(rate)));
  return element(
    "figure",
    "chart",
    element("figcaption", {}, `${title}, per second`),
    element("div", "levels", ...levels),
    element("div", { class: "plot", role: "img", "aria-label": `${title} over time` }, ...boxes),
    element("div", "ticks", ...ticks),
  );
}
