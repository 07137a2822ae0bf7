/** The metrics that can be worked out for each function, such as cache miss rates. */

import { amountAt } from "../data/measure.js";
import { element, tile } from "../ui/dom.js";
import { formatRatio } from "../ui/format.js";

/** @import { Func } from "../data/profile.js" */
/** @import { Amount } from "../data/measure.js" */
/** @import { Metric, Ratio } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

/** A ratio of exact counts is true, but it says little if its divisor is below either of these. */
const LEAST_COUNT = 100;
const LEAST_SHARE = 1e-4;

/** @param {Selection} selection */
export function functionMetrics({ profile }) {
  const { metrics, events } = profile.facts;
  if (profile.isDiff) return [];
  return metrics.filter(
    ({ column, numerator, denominator }) =>
      column && [numerator, denominator].every((i) => events[i]?.shown && events[i].samples),
  );
}

/**
 * @param {Selection} selection
 * @param {Metric} metric
 * @param {(event: number) => Amount} amountOf
 * @returns {Ratio}
 */
export function ratioOf({ profile: { facts } }, { numerator, denominator, scale }, amountOf) {
  const [above, below] = [amountOf(numerator), amountOf(denominator)];
  if (!below.weight) return { value: NaN, status: "not counted" };
  const few = [numerator, denominator].some(
    (event) => amountOf(event).samples < facts.enoughSamples && !facts.events[event].exact,
  );
  return { value: (scale * above.weight) / below.weight, status: few ? "few samples" : "measured" };
}

/**
 * @param {Selection} selection
 * @param {Metric} metric
 * @param {Func} fn
 */
function functionRatio(selection, metric, fn) {
  return ratioOf(selection, metric, (event) => amountAt(selection.measure(event).self, fn.id));
}

/**
 * @param {Selection} selection
 * @param {Metric} metric
 * @param {Func} fn
 */
function hasLittleBehindIt(selection, metric, fn) {
  const { self, total } = selection.measure(metric.denominator);
  return (
    functionRatio(selection, metric, fn).status !== "measured" ||
    self.weight[fn.id] < Math.max(LEAST_COUNT, LEAST_SHARE * total.weight)
  );
}

/**
 * @template {{fn: Func}} Row
 * @param {Selection} selection
 * @returns {Column<Row>[]}
 */
export function metricColumns(selection) {
  return functionMetrics(selection).map((metric) => ({
    key: `metric-${metric.name}`,
    title: metric.name,
    hint: `${metric.description ?? metric.name}. ~ marks a ratio of few samples; those with little behind them are grey, and come last`,
    style: "number",
    cell({ fn }) {
      const ratio = functionRatio(selection, metric, fn);
      return element(
        "span",
        hasLittleBehindIt(selection, metric, fn) ? "noise" : "",
        formatRatio(ratio, metric),
      );
    },
    order: ({ fn }) => functionRatio(selection, metric, fn).value,
    doubtful: ({ fn }) => hasLittleBehindIt(selection, metric, fn),
  }));
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
export function metricTiles(selection, fn) {
  return functionMetrics(selection).map((metric) => {
    const ratio = functionRatio(selection, metric, fn);
    return tile(
      metric.name,
      formatRatio(ratio, metric),
      ratio.status === "few samples" && ratio.status,
    );
  });
}
