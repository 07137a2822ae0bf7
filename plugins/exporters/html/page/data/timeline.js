/** When each series of samples had how much. See timeline.h. */

/** @import { Axis, Table, Tables } from "./types.js" */

/**
 * @typedef {{first: number, past: number}} Range Of bins.
 *
 * Rows that each give a stack some weight: the table "stacks", or the series in a range.
 * @typedef {object} Rows
 * @property {Int32Array} leaves
 * @property {Table[string]} track
 * @property {Table[string]} event
 * @property {Table[string]} weight
 * @property {Table[string]} samples
 */

/**
 * The running sum of a column.
 * @param {Table[string]} steps
 */
export function summed(steps) {
  const sums = new Int32Array(steps.length);
  for (let row = 0, sum = 0; row < steps.length; row++) sums[row] = sum += steps[row];
  return sums;
}

/**
 * The labels from a node of a plain tree up to its root.
 * @param {Table} tree
 * @param {number} node
 */
export function labelsAbove({ back, label }, node) {
  const labels = [];
  for (; node > 0; node -= back[node]) labels.push(label[node]);
  return labels;
}

export class Timeline {
  /**
   * @param {Axis} axis
   * @param {Tables} tables
   */
  constructor(axis, { series, cells }) {
    this.axis = axis;
    this.series = series;
    this.cells = cells;
    this.leaves = summed(series.step);
    /** By series: the row after its last cell. */
    this.ends = summed(series.cells);
    /** By cell. */
    this.bins = new Int32Array(cells.step.length);
    for (let one = 0, cell = 0; one < this.ends.length; one++) {
      for (let bin = 0; cell < this.ends[one]; cell++) this.bins[cell] = bin += cells.step[cell];
    }
    /** @type {Range} */
    this.whole = { first: 0, past: axis.count };
  }

  /**
   * The series with what they have in a range, or outside it.
   * @param {Range} range
   * @returns {Rows}
   */
  rowsIn({ first, past }, outside = false) {
    const { ends, bins, cells, series, leaves } = this;
    const weight = new Float64Array(ends.length);
    const samples = new Float64Array(ends.length);
    for (let one = 0, cell = 0; one < ends.length; one++) {
      for (; cell < ends[one]; cell++) {
        const length = cells.length[cell];
        const inside = Math.max(
          0,
          Math.min(bins[cell] + length, past) - Math.max(bins[cell], first),
        );
        const taken = outside ? length - inside : inside;
        if (!taken) continue;
        weight[one] += (cells.weight[cell] / length) * taken;
        samples[one] += cells.samples[cell];
      }
    }
    return { leaves, track: series.track, event: series.event, weight, samples };
  }

  /**
   * Adds the weight of each series to the curve that `curveOf` gives it, bin by bin.
   * @param {(series: number) => Float64Array | undefined} curveOf
   */
  spread(curveOf) {
    const { ends, bins, cells } = this;
    for (let one = 0, cell = 0; one < ends.length; cell = ends[one++]) {
      const curve = curveOf(one);
      for (; curve && cell < ends[one]; cell++) {
        const part = cells.weight[cell] / cells.length[cell];
        for (let bin = bins[cell]; bin < bins[cell] + cells.length[cell]; bin++) curve[bin] += part;
      }
    }
  }

  /**
   * The wanted series that has most in a range, or -1.
   * @param {Range} range
   * @param {(series: number) => boolean} wanted
   */
  heaviest({ first, past }, wanted) {
    const { ends, bins, cells } = this;
    let [found, most] = [-1, 0];
    for (let one = 0, cell = 0; one < ends.length; cell = ends[one++]) {
      if (!wanted(one)) continue;
      let sum = 0;
      for (; cell < ends[one] && bins[cell] < past; cell++) {
        const inside =
          Math.min(bins[cell] + cells.length[cell], past) - Math.max(bins[cell], first);
        if (inside > 0) sum += (cells.weight[cell] / cells.length[cell]) * inside;
      }
      if (sum > most) [found, most] = [one, sum];
    }
    return found;
  }

  /**
   * The unbroken run of bins around one in which a series has weight.
   * @param {number} one
   * @param {number} bin
   * @returns {Range}
   */
  runAround(one, bin) {
    const curve = new Float64Array(this.axis.count);
    this.spread((other) => (other === one ? curve : undefined));
    let [first, past] = [bin, bin + 1];
    while (curve[first - 1]) first--;
    while (curve[past]) past++;
    return { first, past };
  }

  /**
   * The start of a bin in seconds, with as many decimals as bins need.
   * @param {number} bin
   */
  seconds(bin) {
    const { begin, width } = this.axis;
    return ((begin + bin * width) / 1e9).toFixed(Math.max(0, 9 - Math.floor(Math.log10(width))));
  }

  /**
   * As the URL has it.
   * @param {Range} range
   */
  rangeText({ first, past }) {
    return `${this.seconds(first)}-${this.seconds(past)}`;
  }

  /**
   * The nearest whole bins. A range beyond the axis is empty.
   * @param {string} text
   * @returns {Range | null}
   */
  parseRange(text) {
    const { begin, width, count } = this.axis;
    const times = text.split("-").map((part) => (part ? Number(part) * 1e9 : NaN));
    if (times.length !== 2 || !(times[0] <= times[1])) return null;
    const [first, past] = times.map((time) =>
      Math.min(Math.max(Math.round((time - begin) / width), 0), count),
    );
    return { first, past };
  }
}
