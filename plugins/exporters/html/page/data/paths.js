/** Stacks as lists of functions, innermost first. */

import { labelsAbove } from "./timeline.js";

/** @import { Profile } from "./profile.js" */

const CALLERS_IN_SIGHT = 6;

/**
 * The labels of labels.h: twice the function, plus 1 if it was inlined.
 * @param {Profile} profile
 * @param {number} leaf
 */
export function stackOf({ tree }, leaf) {
  const labels = [];
  for (let node = leaf; node > 0; node = tree.parent[node])
    labels.push(2 * tree.fn[node] + tree.inlined[node]);
  return labels;
}

/**
 * What ended the waits of one of the timeline's series, if that is known.
 * @param {Profile} profile
 * @param {number} series
 */
export function wakerOf({ facts, tables }, series) {
  const waker = facts.wakers?.[tables.series.waker[series] - 1];
  return (
    waker && { name: waker.name.slice(1, -1), stack: labelsAbove(tables.wakerPaths, waker.path) }
  );
}

/**
 * The call by which a stack entered the kernel, or its last one, and then the own functions that
 * led to it. A stack without own code gives its compiled functions.
 * @param {Profile} profile
 * @param {number[]} stack
 */
export function entryPath({ functions }, stack) {
  const entry = stack.findIndex((label) => functions[label >> 1].kind !== "kernel");
  const outside = stack.slice(Math.max(entry, 0));
  const firstOwn = outside.findIndex((label) => functions[label >> 1].own);
  const call = outside.findIndex((label) => !(label & 1));
  const shown = outside.filter((label, i) =>
    firstOwn < 0 ? !(label & 1) : functions[label >> 1].own || i === call || i === firstOwn - 1,
  );
  return shown.slice(0, CALLERS_IN_SIGHT).map((label) => label >> 1);
}
