/** The metrics that can be worked out for each function, such as cache miss rates. */

import { amountAt } from "../data/measure.js";
import { element, tile } from "../ui/dom.js";
import { formatRatio } from "../ui/format.js";

/** @import { Func } from "../data/profile.js" */
/** @import { Metric, Ratio } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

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
 * @param {Func} fn
 * @returns {Ratio}
 */
function functionRatio(selection, { numerator, denominator, scale }, fn) {
  const measures = [numerator, denominator].map((event) => selection.measure(event));
  const [above, below] = measures.map(({ self }) => amountAt(self, fn.id));
  if (!below.weight) return { value: NaN, status: "not counted" };
  const few = [above, below].some(
    ({ samples }, i) => samples < selection.profile.facts.enoughSamples && !measures[i].event.exact,
  );
  return { value: (scale * above.weight) / below.weight, status: few ? "few samples" : "measured" };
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
    hint: `${metric.description ?? metric.name}. ~ marks a ratio of few samples`,
    style: "number",
    cell({ fn }) {
      const ratio = functionRatio(selection, metric, fn);
      return element(
        "span",
        ratio.status === "measured" ? "" : "noise",
        formatRatio(ratio, metric),
      );
    },
    order: ({ fn }) => functionRatio(selection, metric, fn).value,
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
