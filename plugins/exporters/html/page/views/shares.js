/** Who has how much: functions, libraries, processes and threads. */

import { address } from "../state.js";
import {
  changeColumns,
  figureColumn,
  functionColumns,
  ranked,
  selfAndInclusiveColumns,
  swatch,
} from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { baseName } from "../ui/format.js";
import { grid } from "../ui/grid.js";
import { metricColumns } from "./metrics.js";

/** @import { Amount, Amounts } from "../data/measure.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Content } from "../ui/dom.js" */

const FUNCTIONS_IN_SIGHT = 10;
const SHARES_IN_SIGHT = 6;

/**
 * Sums rows by key, and ranks the sums. Each keeps the index of one of its rows.
 * @param {Selection} selection
 * @param {Amounts[]} sides
 * @param {(string | null)[]} keys Null leaves a row out.
 */
function sumBy(selection, sides, keys) {
  /** @type {Map<string, {index: number, amounts: Amount[]}>} */
  const groups = new Map();
  keys.forEach((key, index) => {
    if (key === null) return;
    const group = groups.get(key) ?? {
      index,
      amounts: sides.map(() => ({ weight: 0, samples: 0 })),
    };
    groups.set(key, group);
    sides.forEach(({ weight, samples }, side) => {
      group.amounts[side].weight += weight[index];
      group.amounts[side].samples += samples[index];
    });
  });
  return ranked(selection, [...groups.values()]);
}

/**
 * @param {Selection} selection
 * @param {"process" | "thread"} level
 * @param {boolean[]} among By track.
 */
export function rankScopes(selection, level, among) {
  const { tracks } = selection.profile;
  const keys = tracks.map((track, i) => (among[i] ? track[level].key : null));
  const sides = selection.sides.map(({ byTrack }) => byTrack);
  return sumBy(selection, sides, keys).map(({ index, amounts }) => ({
    scope: tracks[index][level],
    amounts,
  }));
}

/**
 * @param {Selection} selection
 * @param {string} id
 * @param {string} title
 * @param {{amounts: Amount[], label: () => Content}[]} rows
 */
function shareCard(selection, id, title, rows) {
  const columns = [
    figureColumn(selection, rows),
    { key: "name", title, style: "name", cell: (/** @type {typeof rows[0]} */ row) => row.label() },
  ];
  return card(id, title, null, grid(columns, rows, { limit: SHARES_IN_SIGHT, headless: true }));
}

/**
 * @param {Selection} selection
 * @param {"process" | "thread"} level
 */
export function scopeCard(selection, level) {
  const rows = rankScopes(selection, level, selection.selected).map(({ scope, amounts }) => ({
    amounts,
    label() {
      const href = address({ view: "flame", [level]: scope.key, zoom: "", search: "" });
      return element("a", { href, title: scope.name }, scope.name, " ", remark(scope.detail));
    },
  }));
  return level === "process"
    ? shareCard(selection, "processes", "Processes", rows)
    : shareCard(selection, "threads", "Threads", rows);
}

/** @param {Selection} selection */
export function libraryCard(selection) {
  const { functions } = selection.profile;
  const sides = selection.sides.map(({ self }) => self);
  const keys = functions.map(({ library }) => library);
  const rows = sumBy(selection, sides, keys).map(({ index, amounts }) => ({
    amounts,
    label() {
      const { library, kind } = functions[index];
      const href = address({ view: "table", search: `in:${library}` });
      return element("a", { href, title: library }, swatch(kind), baseName(library));
    },
  }));
  return shareCard(selection, "libraries", "Libraries", rows);
}

/**
 * The functions by weight, or in a diff by their change, without those within noise.
 * @param {Selection} selection
 * @param {"self" | "inclusive"} key
 */
function leadingFunctions(selection, key) {
  const { functions } = selection.profile;
  const all = functions.map((fn) => ({ fn, amounts: selection.amounts(key, fn.id) }));
  return ranked(selection, all).filter(
    ({ amounts }) => !selection.compares || !selection.change(amounts).noise,
  );
}

/**
 * By the size of the change, `main` and its callers would always lead.
 * @param {Selection} selection
 */
function steepestWithCallees(selection) {
  /** @param {{amounts: Amount[]}} row */
  const slope = ({ amounts }) => {
    const { before, after, delta } = selection.change(amounts);
    return Math.abs(delta) / (before + after);
  };
  return leadingFunctions(selection, "inclusive").sort((a, b) => slope(b) - slope(a));
}

/**
 * @param {Selection} selection
 * @param {string} [scope] Such as ", on a CPU".
 */
export function hottestCard(selection, scope = "") {
  const { compares } = selection;
  const bySelf = leadingFunctions(selection, "self");
  // A change that is spread over many functions only stands out in their callers.
  const spread = compares && !bySelf.length;
  const rows = (spread ? steepestWithCallees(selection) : bySelf).slice(0, FUNCTIONS_IN_SIGHT);
  const changes = spread && rows.length ? "Steepest changes, with callees" : "Largest changes";
  const figures = compares
    ? Object.values(changeColumns(selection, rows, ({ amounts }) => amounts))
    : selfAndInclusiveColumns(selection);
  const none = compares
    ? "No function changed by more than sampling noise."
    : "No samples in this selection.";
  const [name, library] = functionColumns();
  const columns = [...figures, name, ...metricColumns(selection), library];
  return card(
    "hottest",
    (compares ? changes : "Hottest functions") + scope,
    element("a", { href: address({ view: "table", search: "", sort: "" }) }, "All functions"),
    rows.length ? grid(columns, rows) : element("p", "empty", none),
  );
}
