/** A function's instructions. They are summed over the whole profile, and in a diff over the later one. */

import { functionLink, meter } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { formatCount, formatPercent, formatRatio, formatWeight } from "../ui/format.js";
import { grid, unfolding } from "../ui/grid.js";
import { functionMetrics, ratioOf } from "./metrics.js";

/** @import { Func } from "../data/profile.js" */
/** @import { Cells, CodeRow, Listing } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

const HOT_PART = 0.05;

/**
 * @param {{cells?: Cells}} row
 * @param {number} event
 */
function figuresOf({ cells }, event) {
  const [weight = 0, samples = 0, inclusive = 0] = cells?.[event] ?? [];
  return { weight, samples, inCallees: inclusive - weight };
}

/**
 * @param {Selection} selection
 * @param {Listing} listing
 * @returns {Column<CodeRow>[]}
 */
function columnsOf(selection, listing) {
  const { eventIndex, event } = selection.sides[0];
  const whole = figuresOf(listing, eventIndex);
  /** @type {(title: string, wanted: unknown, cell: Column<CodeRow>["cell"], style?: string) => Column<CodeRow>[]} */
  const column = (title, wanted, cell, style = "number") =>
    wanted ? [{ key: title, title, style, cell }] : [];
  /** @param {CodeRow} row */
  const here = (row) => figuresOf(row, eventIndex);
  return [
    ...column("Self", true, (row) => {
      const part = here(row).weight / whole.weight;
      return part > 0 && meter(formatPercent(100 * part), part, "self");
    }),
    ...column(
      event.exact ? "Count" : "Samples",
      true,
      (row) =>
        here(row).weight > 0 && formatCount(event.exact ? here(row).weight : here(row).samples),
      "number optional",
    ),
    ...functionMetrics(selection).flatMap((metric) =>
      column(metric.name, true, (row) => {
        const ratio = ratioOf(selection, metric, (one) => figuresOf(row, one));
        return !isNaN(ratio.value) && formatRatio(ratio, metric);
      }),
    ),
    ...column(
      "Callees",
      whole.inCallees,
      (row) => here(row).inCallees > 0 && formatWeight(here(row).inCallees, event),
    ),
    ...column(
      "Taken",
      listing.rows.some(({ taken }) => taken),
      ({ taken }) => taken !== undefined && formatCount(taken),
    ),
    ...column("Address", true, ({ address }) => address, "number line"),
    ...column("Code", true, ({ text }) => text, "code"),
  ];
}

/**
 * @param {Selection} selection
 * @param {Listing} listing
 */
function table(selection, listing) {
  const { eventIndex } = selection.sides[0];
  const whole = figuresOf(listing, eventIndex).weight;
  /** @param {CodeRow} row */
  const rowStyle = (row) =>
    [
      row.afterGap && "after-gap",
      !row.address && "origin",
      figuresOf(row, eventIndex).weight > HOT_PART * whole && "hot",
    ]
      .filter(Boolean)
      .join(" ");
  /** @param {CodeRow[]} rows */
  const gridOf = (rows) => grid(columnsOf(selection, listing), rows, { limit: Infinity, rowStyle });
  const loop = listing.rows.filter(({ inLoop }) => inLoop);
  if (!loop.length) return gridOf(listing.rows);
  return unfolding(
    "This is the hottest loop. Show the rest",
    () => gridOf(loop),
    () => gridOf(listing.rows),
  );
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
export function instructionsCard(selection, fn) {
  const { profile, range, process, thread, event } = selection;
  const listings = profile.facts.listings.filter(({ functions }) => functions.includes(fn.id));
  if (!listings.length) return null;
  const scope = profile.isDiff
    ? ", after"
    : range || process || thread
      ? ", in the whole profile"
      : "";
  return card(
    "instructions",
    `Instructions${scope}`,
    !event.exact &&
      listings.some(({ rows }) => rows.length) &&
      remark("A sample tends to land just after the slow instruction, not on it"),
    ...listings.flatMap((listing) => {
      const holder = profile.functions[listing.functions[0]];
      return [
        (holder !== fn || listing.newer || listings.length > 1) &&
          element(
            "h3",
            "file",
            holder !== fn && "Inlined into",
            functionLink(holder),
            listing.newer && element("span", "pill warning", "source changed since the build"),
          ),
        listing.problem
          ? element("p", "empty", `It is not disassembled: ${listing.problem}`)
          : table(selection, listing),
      ];
    }),
  );
}
