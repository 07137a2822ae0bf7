/** The figures of one event in some of the tracks. Each is worked out when it is first needed. */

import { FOLDED, ROOT } from "./profile.js";

/** @import { Profile, CallTree } from "./profile.js" */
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
   */
  constructor(profile, eventIndex, selected) {
    this.profile = profile;
    this.eventIndex = eventIndex;
    this.event = profile.facts.events[eventIndex];
    this.selected = selected;

    const { event, track, weight, samples } = profile.tables.stacks;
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
    const { leaves, tables } = this.profile;
    const { event, track, weight, samples } = tables.stacks;
    const sums = noAmounts(count);
    for (let row = 0; row < event.length; row++) {
      if (event[row] !== this.eventIndex || !this.selected[track[row]]) continue;
      const group = groups ? groups[leaves[row]] : leaves[row];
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
   * Gives what was folded back to the functions that it belongs to.
   * @param {Amounts} sums
   * @param {keyof Figures} column
   */
  #unfold(sums, column) {
    for (const madeUp of [ROOT, FOLDED]) sums.weight[madeUp] = sums.samples[madeUp] = 0;
    return this.#addTally(sums, this.profile.tables.folded, column);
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

  /**
   * By row of the table "sites".
   * @returns {Figures}
   */
  lines() {
    const { sites, lines } = this.profile.tables;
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
