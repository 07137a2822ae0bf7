/** The figures of one event in some of the tracks. Each is worked out when it is first needed. */

import { FOLDED, ROOT } from "./profile.js";
import { labelsAbove } from "./timeline.js";

/** @import { Profile, CallTree } from "./profile.js" */
/** @import { Rows } from "./timeline.js" */
/** @import { Table } from "./types.js" */

/**
 * @typedef {{weight: number, samples: number}} Amount
 * @typedef {{weight: Float64Array, samples: Float64Array}} Amounts By node, function or line.
 * @typedef {{self: Amounts, inclusive: Amounts}} Figures
 */

/**
 * @param {number} count
 * @returns {Amounts}
 */
function noAmounts(count) {
  return { weight: new Float64Array(count), samples: new Float64Array(count) };
}

/**
 * @param {Amounts} amounts
 * @param {number} index
 * @returns {Amount}
 */
export function amountAt({ weight, samples }, index) {
  return { weight: weight[index], samples: samples[index] };
}

/**
 * Adds every node's amount to its ancestors, but not beyond a frame of the function `barrier`.
 * @param {CallTree} tree
 * @param {Amounts} self
 * @param {number} barrier
 * @returns {Amounts}
 */
function accumulate({ parent, fn }, self, barrier) {
  const weight = self.weight.slice();
  const samples = self.samples.slice();
  for (let node = parent.length - 1; node > 0; node--) {
    if (fn[node] === barrier) continue;
    weight[parent[node]] += weight[node];
    samples[parent[node]] += samples[node];
  }
  return { weight, samples };
}

export class Measure {
  /** @type {Amounts | undefined} */
  #nodeSelf;
  /** @type {Amounts | undefined} */
  #nodeTotals;
  /** @type {Amounts | undefined} */
  #functionSelf;
  /** @type {Amounts | undefined} */
  #functionInclusive;

  /**
   * @param {Profile} profile
   * @param {number} eventIndex
   * @param {boolean[]} selected By track.
   * @param {Rows} rows Those of the whole run, or the timeline's series for a part of it.
   * @param {boolean} chargesOwn Whether each stack ends at its last frame of own code.
   */
  constructor(profile, eventIndex, selected, rows, chargesOwn) {
    this.chargesOwn = chargesOwn;
    this.rows = rows;
    this.profile = profile;
    this.eventIndex = eventIndex;
    this.event = profile.facts.events[eventIndex];
    this.selected = selected;

    const { event, track, weight, samples } = rows;
    /** Of every track, selected or not. */
    this.byTrack = noAmounts(selected.length);
    /** @type {Amount} */
    this.total = { weight: 0, samples: 0 };
    for (let row = 0; row < event.length; row++) {
      if (event[row] !== eventIndex) continue;
      this.byTrack.weight[track[row]] += weight[row];
      this.byTrack.samples[track[row]] += samples[row];
    }
    selected.forEach((isSelected, index) => {
      if (!isSelected) return;
      this.total.weight += this.byTrack.weight[index];
      this.total.samples += this.byTrack.samples[index];
    });
  }

  /**
   * Sums the selected stacks by what `groups` says of their leaves, or else by leaf.
   * @param {number} count
   * @param {Int32Array} [groups]
   */
  #sumStacks(count, groups) {
    const { leaves, event, track, weight, samples } = this.rows;
    const sums = noAmounts(count);
    const charged = this.chargesOwn ? this.profile.nearestOwn : null;
    for (let row = 0; row < event.length; row++) {
      if (event[row] !== this.eventIndex || !this.selected[track[row]]) continue;
      const leaf = charged ? charged[leaves[row]] : leaves[row];
      const group = groups ? groups[leaf] : leaf;
      sums.weight[group] += weight[row];
      sums.samples[group] += samples[row];
    }
    return sums;
  }

  /**
   * Adds the selected rows of a table that totals.c wrote.
   * @param {Amounts} sums
   * @param {Table} table
   * @param {keyof Figures} column
   */
  #addTally(sums, table, column) {
    const { subject, event, track, [column]: weight, [`${column}Samples`]: samples } = table;
    for (let row = 0; row < event.length; row++) {
      if (event[row] !== this.eventIndex || !this.selected[track[row]]) continue;
      sums.weight[subject[row]] += weight[row];
      sums.samples[subject[row]] += samples[row];
    }
    return sums;
  }

  /**
   * Gives what was folded back to the functions that it belongs to, where that is known.
   * @param {Amounts} sums
   * @param {keyof Figures} column
   */
  #unfold(sums, column) {
    const isWhole = this.rows === this.profile.rows && !this.chargesOwn;
    for (const madeUp of isWhole ? [ROOT, FOLDED] : [ROOT])
      sums.weight[madeUp] = sums.samples[madeUp] = 0;
    return isWhole ? this.#addTally(sums, this.profile.tables.folded, column) : sums;
  }

  get nodeSelf() {
    return (this.#nodeSelf ??= this.#sumStacks(this.profile.tree.fn.length));
  }

  get nodeTotals() {
    return (this.#nodeTotals ??= accumulate(this.profile.tree, this.nodeSelf, ROOT));
  }

  /**
   * Node totals in which a stack belongs to the innermost frame of a recursive function alone.
   * @param {number} fn
   */
  nodeTotalsWithin(fn) {
    return accumulate(this.profile.tree, this.nodeSelf, fn);
  }

  /** By function. */
  get self() {
    const { functions, tree } = this.profile;
    this.#functionSelf ??= this.#unfold(this.#sumStacks(functions.length, tree.fn), "self");
    return this.#functionSelf;
  }

  /** By function. A recursive stack counts once. */
  get inclusive() {
    if (this.#functionInclusive) return this.#functionInclusive;
    const { fn, end } = this.profile.tree;
    const { weight, samples } = this.nodeTotals;
    const sums = noAmounts(this.profile.functions.length);
    const countedUntil = new Int32Array(this.profile.functions.length);
    for (let node = 0; node < fn.length; node++) {
      if (node < countedUntil[fn[node]]) continue;
      countedUntil[fn[node]] = end[node];
      sums.weight[fn[node]] += weight[node];
      sums.samples[fn[node]] += samples[node];
    }
    return (this.#functionInclusive = this.#unfold(sums, "inclusive"));
  }

  /** @returns {Figures} */
  #linesOfSeries() {
    const { sites, sitePaths, series } = this.profile.tables;
    const { event, track, weight, samples } = this.rows;
    const [self, inclusive] = [noAmounts(sites.line.length), noAmounts(sites.line.length)];
    const byPath = noAmounts(sitePaths.label.length);
    /** @type {(sums: Amounts, index: number, amount: Amount) => void} */
    const add = (sums, index, amount) => {
      sums.weight[index] += amount.weight;
      sums.samples[index] += amount.samples;
    };
    series.sitePath.forEach((path, row) => {
      if (!path || event[row] !== this.eventIndex || !this.selected[track[row]]) return;
      const amount = { weight: weight[row], samples: samples[row] };
      add(byPath, path >> 1, amount);
      if (path & 1) add(self, sitePaths.label[path >> 1], amount);
    });
    byPath.weight.forEach((some, path) => {
      if (!some) return;
      for (const site of new Set(labelsAbove(sitePaths, path)))
        add(inclusive, site, amountAt(byPath, path));
    });
    return { self, inclusive };
  }

  /**
   * By row of the table "sites".
   * @returns {Figures}
   */
  lines() {
    const { sites, lines } = this.profile.tables;
    if (this.rows !== this.profile.rows) return this.#linesOfSeries();
    return {
      self: this.#addTally(noAmounts(sites.line.length), lines, "self"),
      inclusive: this.#addTally(noAmounts(sites.line.length), lines, "inclusive"),
    };
  }

  /**
   * The stacks that have one of the functions in them, each counted once.
   * @param {boolean[]} wanted By function.
   * @returns {Amount}
   */
  containing(wanted) {
    const { fn, end } = this.profile.tree;
    const { weight, samples } = this.nodeTotals;
    const sum = { weight: 0, samples: 0 };
    for (let node = 0; node < fn.length; node = wanted[fn[node]] ? end[node] : node + 1) {
      if (!wanted[fn[node]]) continue;
      sum.weight += weight[node];
      sum.samples += samples[node];
    }
    return sum;
  }
}
