/** Where threads wait. Every wait ends in the scheduler, so self figures would say nothing. */

import { figureColumn, functionLink, ranked } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { grid } from "../ui/grid.js";

/** @import { Amount } from "../data/measure.js" */
/** @import { Profile } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */

const WAITS_IN_SIGHT = 10;
const CALLERS_IN_SIGHT = 6;

/**
 * The functions by which a stack entered the kernel, innermost first; or its last ones, if it
 * never was outside.
 * @param {Profile} profile
 * @param {number} leaf
 */
function entryPath({ tree, functions }, leaf) {
  let node = leaf;
  while (node > 0 && functions[tree.fn[node]].kind === "kernel") node = tree.parent[node];
  const path = [];
  for (node ||= leaf; node > 0 && path.length < CALLERS_IN_SIGHT; node = tree.parent[node]) {
    if (!tree.inlined[node]) path.push(tree.fn[node]);
  }
  return path;
}

/** @param {Selection} selection */
export function waitsCard(selection) {
  const { profile, sides } = selection;
  /** @type {Map<string, {path: number[], amounts: Amount[]}>} */
  const waits = new Map();
  sides.forEach(({ nodeSelf }, side) => {
    nodeSelf.weight.forEach((weight, leaf) => {
      if (!weight) return;
      const path = entryPath(profile, leaf);
      const wait = waits.get(`${path}`) ?? {
        path,
        amounts: sides.map(() => ({ weight: 0, samples: 0 })),
      };
      waits.set(`${path}`, wait);
      wait.amounts[side].weight += weight;
      wait.amounts[side].samples += nodeSelf.samples[leaf];
    });
  });

  const rows = ranked(selection, [...waits.values()]);
  /** @param {{path: number[]}} row */
  function cell({ path }) {
    const links = path.flatMap((fn) => [remark(" ← "), functionLink(profile.functions[fn])]);
    return element("span", "call-path", ...links.slice(1));
  }
  const columns = [figureColumn(selection, rows), { key: "path", title: "", style: "name", cell }];
  return card(
    "waits",
    "Where threads wait",
    remark("The call that left the CPU, and its callers"),
    grid(columns, rows, { limit: WAITS_IN_SIGHT, headless: true }),
  );
}
