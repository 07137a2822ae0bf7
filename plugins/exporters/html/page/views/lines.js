/** The lines of a function that have samples, within their source text if the page has that. */

import { amountAt } from "../data/measure.js";
import { amountColumn, changeColumns } from "../ui/cells.js";
import { button, card, element, remark } from "../ui/dom.js";
import { grid } from "../ui/grid.js";

/** @import { Amount } from "../data/measure.js" */
/** @import { Func } from "../data/profile.js" */
/** @import { Facts } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

/**
 * A line that is only there for its text has no amounts.
 * @typedef {{line: number, self: Amount[], inclusive: Amount[], afterGap?: boolean}} Line
 */

/** As many as sources.c includes. */
const CONTEXT_LINES = 3;
const HOTTEST_LINES = 12;
const HOT_PART = 0.1;

/**
 * @param {Selection} selection
 * @param {Func} fn
 * @returns {Map<number, Line[]>} By file.
 */
function linesByFile(selection, fn) {
  const { sites } = selection.profile.tables;
  const sides = selection.sides.map((side) => side.lines());
  const files = new Map();
  sites.function.forEach((owner, site) => {
    if (owner !== fn.id || !sides.some(({ inclusive }) => inclusive.samples[site])) return;
    if (!files.has(sites.file[site])) files.set(sites.file[site], []);
    files.get(sites.file[site]).push({
      line: sites.line[site],
      self: sides.map(({ self }) => amountAt(self, site)),
      inclusive: sides.map(({ inclusive }) => amountAt(inclusive, site)),
    });
  });
  return files;
}

/** @param {Amount[]} amounts */
function weightOf(amounts) {
  return amounts.reduce((sum, { weight }) => sum + weight, 0);
}

/**
 * Some lines in the order of their file, with those around them.
 * @param {Line[]} shown
 * @param {Line[]} all
 * @param {Record<number, string>} text
 * @returns {Line[]}
 */
function inContext(shown, all, text) {
  const numbers = new Set(shown.map(({ line }) => line));
  for (const { line } of shown) {
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (near in text) numbers.add(near);
    }
  }
  const sampled = new Map(all.map((row) => [row.line, row]));
  return [...numbers]
    .sort((a, b) => a - b)
    .map((line, index) => ({
      ...(sampled.get(line) ?? { line, self: [], inclusive: [] }),
      afterGap: index > 0 && !numbers.has(line - 1),
    }));
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 * @param {Line[]} lines
 * @param {Record<number, string>} [text]
 * @returns {Column<Line>[]}
 */
function lineColumns(selection, fn, lines, text) {
  const figures = /** @type {const} */ (["self", "inclusive"]).map((key) => {
    const title = key === "self" ? "Self" : "Inclusive";
    const whole = selection.amounts(key, fn.id)[0].weight;
    const column = selection.profile.isDiff
      ? changeColumns(selection, lines, (row) => row[key]).change
      : amountColumn(selection, { key, title, whole }, (/** @type {Line} */ row) => row[key][0]);
    return {
      ...column,
      title,
      cell: (/** @type {Line} */ row) => weightOf(row[key]) > 0 && column.cell(row),
    };
  });
  return [
    ...figures,
    { key: "line", title: "Line", style: "number line", cell: ({ line }) => String(line) },
    { key: "text", title: "", style: "code", cell: ({ line }) => text?.[line] },
  ];
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 * @param {Facts["files"][number]} file
 * @param {Line[]} lines
 */
function listing(selection, fn, { path, text, newer }, lines) {
  /** @param {Line} row */
  const heat = ({ self, inclusive }) => weightOf(self) + weightOf(inclusive);
  const hottest = [...lines].sort((a, b) => heat(b) - heat(a));
  const hot = HOT_PART * weightOf(selection.amounts("inclusive", fn.id));
  const columns = lineColumns(selection, fn, lines, text);
  /** @param {Line} row */
  const rowStyle = (row) =>
    `${row.afterGap ? "after-gap" : ""} ${text && weightOf(row.inclusive) >= hot ? "hot" : ""}`;

  const missing = !text && selection.profile.facts.withSource;
  const title = element(
    "h3",
    "file",
    element("span", "path", path),
    newer && element("span", "pill warning", "changed since the build: lines may not match"),
    missing && element("span", "pill", "not found"),
  );
  if (!text) return [title, grid(columns, hottest, { limit: HOTTEST_LINES })];

  /** @param {Line[]} shown */
  const excerpt = (shown) =>
    grid(columns, inContext(shown, lines, text), { limit: Infinity, rowStyle });
  const first = excerpt(hottest.slice(0, HOTTEST_LINES));
  if (lines.length > HOTTEST_LINES) {
    const label = `Show all ${lines.length} lines that have samples`;
    first.append(button({ class: "more" }, label, () => first.replaceWith(excerpt(lines))));
  }
  return [title, first];
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
export function linesCard(selection, fn) {
  const { files, withSource } = selection.profile.facts;
  /** @param {Line[]} lines */
  const weightOfFile = (lines) => weightOf(lines.flatMap(({ inclusive }) => inclusive));
  const found = [...linesByFile(selection, fn)].sort(
    ([, a], [, b]) => weightOfFile(b) - weightOfFile(a),
  );
  if (!found.length) {
    return card("lines", "Source lines", remark("None known: they come from debug information"));
  }
  return card(
    "lines",
    "Source lines",
    !withSource && remark("Add ", element("code", {}, "--source"), " to include their text"),
    ...found.flatMap(([file, lines]) => listing(selection, fn, files[file], lines)),
  );
}
