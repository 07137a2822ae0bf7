/** The columns and cells that several tables have. */

import { amountAt } from "../data/measure.js";
import { FOLDED } from "../data/profile.js";
import { address } from "../state.js";
import { element, remark } from "./dom.js";
import { baseName, formatGrowth } from "./format.js";

/** @import { Amount, Measure } from "../data/measure.js" */
/** @import { Func } from "../data/profile.js" */
/** @import { Change, Selection } from "../selection.js" */
/** @import { Column } from "./grid.js" */

/** The sorts of frame, as a legend names them. */
export const KIND_NAMES = {
  user: "Own code",
  inlined: "Inlined",
  library: "Library",
  kernel: "Kernel",
  jit: "Interpreted or JIT",
  other: "Unknown",
};

/**
 * @param {Func} fn
 * @param {boolean} inlined
 * @returns {keyof KIND_NAMES}
 */
export function kindOf(fn, inlined = fn.inlined) {
  if (fn.kind === "other" || fn.kind === "kernel") return fn.kind;
  return !fn.own ? "library" : inlined ? "inlined" : fn.kind;
}

/** @param {keyof KIND_NAMES} kind */
export function swatch(kind) {
  return element("span", { class: `swatch ${kind}`, title: KIND_NAMES[kind] });
}

/**
 * The state that shows a function.
 * @param {Func} fn
 */
export function functionState({ name, library }) {
  return { view: "function", function: name, library, "calls-zoom": "" };
}

/**
 * @param {Func} fn
 * @param {boolean} [inlined]
 */
export function functionLink(fn, inlined) {
  const mark = swatch(kindOf(fn, inlined));
  if (fn.id <= FOLDED) return element("span", {}, mark, fn.name);
  return element("a", { href: address(functionState(fn)), title: fn.name }, mark, fn.short);
}

/**
 * Functions, each followed by its caller.
 * @param {Func[]} path
 */
export function callPath(path) {
  const links = path.flatMap((fn) => [remark(" ← "), functionLink(fn)]);
  return element("span", "call-path", ...links.slice(1));
}

/**
 * A figure on a bar.
 * @param {string} text
 * @param {number} fraction
 * @param {string} style
 */
export function meter(text, fraction, style = "") {
  const made = element("span", `meter ${style}${fraction ? "" : " zero"}`, text);
  made.style.setProperty("--fraction", String(Math.min(fraction || 0, 1)));
  return made;
}

/** @param {Change} change */
export function changeStyle({ delta, noise }) {
  if (noise) return "noise";
  return delta > 0 ? "worse" : "better";
}

/**
 * @template {{fn: Func, inlined?: boolean}} Row
 * @returns {Column<Row>[]}
 */
export function functionColumns() {
  return [
    {
      key: "function",
      title: "Function",
      style: "name",
      cell: ({ fn, inlined }) => functionLink(fn, inlined),
      order: ({ fn }) => fn.short,
    },
    {
      key: "library",
      title: "Library",
      style: "library optional",
      cell: ({ fn }) => element("span", { title: fn.library }, baseName(fn.library)),
      order: ({ fn }) => baseName(fn.library),
    },
  ];
}

/**
 * An amount in the selected unit, on a bar that is full at `whole`.
 * @template Row
 * @param {Selection} selection
 * @param {{key: string, title: string, hint?: string, whole?: number, measure?: Measure}} options
 * @param {(row: Row) => Amount} amountOf
 * @returns {Column<Row>}
 */
export function amountColumn(selection, options, amountOf) {
  const { key, title, hint, measure = selection.sides[0], whole = measure.total.weight } = options;
  return {
    key,
    title,
    hint,
    style: "number",
    cell: (row) => meter(selection.text(amountOf(row), measure), amountOf(row).weight / whole, key),
    order: (row) => selection.value(amountOf(row), measure),
  };
}

/**
 * The self weight of functions, on a bar that is full for the heaviest.
 * @template {{fn: Func}} Row
 * @param {Selection} selection
 * @param {{key: string, title: string, hint: string}} heading
 * @param {Measure} measure
 * @returns {Column<Row>}
 */
export function selfColumn(selection, heading, measure) {
  const whole = measure.self.weight.reduce((most, weight) => Math.max(most, weight), 0);
  return amountColumn(selection, { ...heading, measure, whole }, ({ fn }) =>
    amountAt(measure.self, fn.id),
  );
}

/**
 * @template {{fn: Func}} Row
 * @param {Selection} selection
 * @returns {Column<Row>[]}
 */
export function selfAndInclusiveColumns(selection) {
  const [measure] = selection.sides;
  const inclusive = {
    key: "inclusive",
    title: "Inclusive",
    hint: "In the function and all that it calls",
  };
  const self = selfColumn(
    selection,
    { key: "self", title: "Self", hint: "In the function itself" },
    measure,
  );
  if (measure.event.stackless) return [self];
  return [self, amountColumn(selection, inclusive, ({ fn }) => amountAt(measure.inclusive, fn.id))];
}

/**
 * Before, after and the change.
 * @template Row
 * @param {Selection} selection
 * @param {Row[]} rows
 * @param {(row: Row) => Amount[]} amountsOf
 * @returns {Record<"before" | "after" | "change" | "growth", Column<Row>>}
 */
export function changeColumns(selection, rows, amountsOf) {
  /** @param {Row} row */
  const changeOf = (row) => selection.change(amountsOf(row));
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(changeOf(row).delta)), 0);
  /** @type {(key: "before" | "after", title: string) => Column<Row>} */
  const side = (key, title) => ({
    key,
    title,
    style: "number optional",
    cell: (row) => (changeOf(row)[key] ? selection.format(changeOf(row)[key]) : "–"),
    order: (row) => changeOf(row)[key],
  });
  return {
    before: side("before", selection.sideNames[1]),
    after: side("after", selection.sideNames[0]),
    change: {
      key: "change",
      title: "Change",
      style: "number",
      hint: "~ marks a change that is within sampling noise",
      cell(row) {
        const change = changeOf(row);
        const text = `${change.noise && change.delta ? "~ " : ""}${selection.formatDelta(change.delta)}`;
        return meter(text, Math.abs(change.delta) / largest, changeStyle(change));
      },
      order: (row) => changeOf(row).delta,
    },
    growth: {
      key: "growth",
      title: "Growth",
      style: "number",
      cell(row) {
        const change = changeOf(row);
        return element("span", changeStyle(change), formatGrowth(change.before, change.after));
      },
      order: (row) => changeOf(row).after / changeOf(row).before,
    },
  };
}

/**
 * The one figure of a short list: an amount, or in a diff its change.
 * @template {{amounts: Amount[]}} Row
 * @param {Selection} selection
 * @param {Row[]} rows
 * @param {number} [whole]
 * @returns {Column<Row>}
 */
export function figureColumn(selection, rows, whole) {
  if (selection.compares) return changeColumns(selection, rows, (row) => row.amounts).change;
  return amountColumn(selection, { key: "self", title: "", whole }, (row) => row.amounts[0]);
}

/**
 * Those that have samples, the heaviest first; in a diff, the most changed.
 * @template {{amounts: Amount[]}} Row
 * @param {Selection} selection
 * @param {Row[]} rows
 */
export function ranked(selection, rows) {
  /** @param {Row} row */
  const size = ({ amounts }) =>
    selection.compares ? Math.abs(selection.change(amounts).delta) : amounts[0].weight;
  return rows
    .filter(({ amounts }) => amounts.some(({ weight, samples }) => weight || samples))
    .map((row) => ({ row, size: size(row) }))
    .sort((a, b) => b.size - a.size)
    .map(({ row }) => row);
}
