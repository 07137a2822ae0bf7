/** Where threads wait, and for whom. Every wait ends in the scheduler, so self figures say nothing. */

import { entryPath, stackOf, wakerOf } from "../data/paths.js";
import { callPath, figureColumn, ranked } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { grid } from "../ui/grid.js";

/** @import { Amount } from "../data/measure.js" */
/** @import { Func, Profile } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Content } from "../ui/dom.js" */

const WAITS_IN_SIGHT = 10;
/** Of a wait that was all for a CPU, rounding can leave this part. */
const ROUNDING = 1e-3;

/**
 * @param {Profile} profile
 * @param {number[]} path
 */
function pathOf({ functions }, path) {
  return callPath(path.map((fn) => functions[fn]));
}

/** Rows of amounts that are summed by key. */
class Sums {
  /** @type {Map<string, {label: () => Content, amounts: Amount[]}>} */
  #rows = new Map();

  /** @param {Selection} selection */
  constructor(selection) {
    this.selection = selection;
  }

  /**
   * @param {string} key
   * @param {() => Content} label
   * @param {number} side
   * @param {Amount} amount
   */
  add(key, label, side, { weight, samples }) {
    const row = this.#rows.get(key) ?? {
      label,
      amounts: this.selection.sides.map(() => ({ weight: 0, samples: 0 })),
    };
    this.#rows.set(key, row);
    row.amounts[side].weight += weight;
    row.amounts[side].samples += samples;
  }

  table() {
    const rows = ranked(this.selection, [...this.#rows.values()]);
    const cell = (/** @type {typeof rows[0]} */ row) => row.label();
    const columns = [
      figureColumn(this.selection, rows),
      { key: "path", title: "", style: "name", cell },
    ];
    return rows.length ? grid(columns, rows, { limit: WAITS_IN_SIGHT, headless: true }) : null;
  }
}

/** @param {Selection} selection */
export function isOfWaits({ event }) {
  return event.name === "off-cpu" || event.name === "runnable";
}

/**
 * A thread that only lacks a CPU is not waiting for anything, so that time is set apart.
 * @param {Selection} selection
 */
export function waitsCard(selection) {
  const { profile, event } = selection;
  // With own code charged, stacks would lack the call that waits.
  const whole = selection.withAllCode();
  const runnable = event.name === "off-cpu" ? whole.inEvent("runnable") : null;
  const [waits, preempted] = [new Sums(selection), new Sums(selection)];
  whole.sides.forEach(({ nodeSelf }, side) => {
    const ready = runnable?.sides[side];
    if (ready?.total.weight)
      preempted.add("", () => "Ready to run, but without a CPU", side, ready.total);
    nodeSelf.weight.forEach((all, leaf) => {
      const weight = all - (ready?.nodeSelf.weight[leaf] ?? 0);
      if (weight <= ROUNDING * all) return;
      const path = entryPath(profile, stackOf(profile, leaf));
      waits.add(`${path}`, () => pathOf(profile, path), side, {
        weight,
        samples: nodeSelf.samples[leaf],
      });
    });
  });
  const apart = preempted.table();
  apart?.setAttribute("id", "preempted");
  return card(
    "waits",
    event.name === "off-cpu" ? "Where threads wait" : "Where threads lack a CPU",
    remark("The call that left the CPU, and its callers"),
    waits.table() ?? element("p", "empty", "No waits in this selection."),
    apart,
  );
}

/**
 * @param {Selection} selection
 * @param {Func} [fn] Only the waits under this function.
 */
export function wakersCard(selection, fn) {
  const { profile, sides, range, selected } = selection;
  const { timeline, facts } = profile;
  if (!timeline || !facts.wakers?.length || !isOfWaits(selection)) return null;
  const wanted = fn && profile.pathsWith((id) => id === fn.id);
  const wakers = new Sums(selection);
  sides.forEach(({ eventIndex, rows }, side) => {
    const { leaves, event, track, weight, samples } = range
      ? rows
      : timeline.rowsIn(timeline.whole);
    leaves.forEach((leaf, series) => {
      if (event[series] !== eventIndex || !selected[track[series]] || !weight[series]) return;
      if (wanted && !wanted[leaf]) return;
      const { name, stack } = wakerOf(profile, series) ?? { name: "unknown", stack: [] };
      const path = entryPath(profile, stack);
      const label = () =>
        element(
          "span",
          {},
          element("strong", {}, name),
          path.length > 0 && remark(" in "),
          pathOf(profile, path),
        );
      wakers.add(`${path} ${name}`, label, side, {
        weight: weight[series],
        samples: samples[series],
      });
    });
  });
  const table = wakers.table();
  return (
    table &&
    card("wakers", "What ends these waits", remark("The waker's call, and its callers"), table)
  );
}
