/**
 * The lines of a function that have samples, within their source text if the page has that. A diff
 * shows those of the later profile, because lines move from one build to the next.
 */

import { amountAt } from "../data/measure.js";
import { amountColumn } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { baseName } from "../ui/format.js";
import { grid, unfolding } from "../ui/grid.js";

/** @import { Amount } from "../data/measure.js" */
/** @import { Func } from "../data/profile.js" */
/** @import { Facts } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

/** @typedef {{line: number, self: Amount, inclusive: Amount, afterGap?: boolean}} Line */

/** As many as sources.c includes. */
const CONTEXT_LINES = 3;
const HOTTEST_LINES = 12;
const HOT_PART = 0.1;
const NOTHING = { weight: 0, samples: 0 };

/**
 * The heaviest file first.
 * @param {Selection} selection
 * @param {Func} fn
 */
function linesByFile({ profile, sides }, fn) {
  const { sites } = profile.tables;
  const { self, inclusive } = sides[0].lines();
  /** @type {Map<number, {file: number, weight: number, lines: Line[]}>} */
  const files = new Map();
  sites.function.forEach((owner, site) => {
    if (owner !== fn.id || !inclusive.weight[site]) return;
    const file = sites.file[site];
    const found = files.get(file) ?? { file, weight: 0, lines: [] };
    files.set(file, found);
    found.weight += inclusive.weight[site];
    found.lines.push({
      line: sites.line[site],
      self: amountAt(self, site),
      inclusive: amountAt(inclusive, site),
    });
  });
  return [...files.values()].sort((a, b) => b.weight - a.weight);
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
      ...(sampled.get(line) ?? { line, self: NOTHING, inclusive: NOTHING }),
      afterGap: index > 0 && !numbers.has(line - 1),
    }));
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 * @param {"self" | "inclusive"} key
 * @param {string} title
 * @returns {Column<Line>}
 */
function lineColumn(selection, fn, key, title) {
  const whole = selection.amounts(key, fn.id)[0].weight;
  /** @type {Column<Line>} */
  const column = amountColumn(selection, { key, title, whole }, (row) => row[key]);
  return { ...column, cell: (row) => row[key].weight > 0 && column.cell(row) };
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 * @param {Facts["files"][number]} file
 * @param {Line[]} lines
 */
function listing(selection, fn, { path, text }, lines) {
  /** @type {Column<Line>[]} */
  const columns = [
    lineColumn(selection, fn, "self", "Self"),
    lineColumn(selection, fn, "inclusive", "Inclusive"),
  ];
  /** @type {(amount: Amount, key: "self" | "inclusive") => number} */
  const partOf = ({ weight }, key) => weight / selection.amounts(key, fn.id)[0].weight || 0;
  /** @param {Line} row */
  const heat = ({ self, inclusive }) => partOf(self, "self") + partOf(inclusive, "inclusive");
  const hottest = [...lines].sort((a, b) => heat(b) - heat(a));
  if (!text) {
    columns.push({
      key: "line",
      title: "Line",
      style: "code",
      cell: ({ line }) => `${baseName(path)}:${line}`,
    });
    return grid(columns, hottest, { limit: HOTTEST_LINES });
  }

  columns.push(
    { key: "line", title: "Line", style: "number line", cell: ({ line }) => String(line) },
    { key: "text", title: "", style: "code", cell: ({ line }) => text[line] },
  );
  /** @param {Line} row */
  const rowStyle = ({ afterGap, inclusive }) =>
    `${afterGap ? "after-gap" : ""} ${partOf(inclusive, "inclusive") >= HOT_PART ? "hot" : ""}`;
  /** @param {Line[]} shown */
  const excerpt = (shown) =>
    grid(columns, inContext(shown, lines, text), { limit: Infinity, rowStyle });
  if (lines.length <= HOTTEST_LINES) return excerpt(lines);
  return unfolding(
    `Show all ${lines.length} lines that have samples`,
    () => excerpt(hottest.slice(0, HOTTEST_LINES)),
    () => excerpt(lines),
  );
}

/**
 * @param {Facts["files"][number]} file
 * @param {boolean} withSource
 */
function fileHeading({ path, text, newer }, withSource) {
  return element(
    "h3",
    "file",
    element("span", "path", path),
    newer && element("span", "pill warning", "changed since the build: lines may not match"),
    withSource && !text && element("span", "pill", "not found"),
  );
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
function whyNoLines({ profile, sides }, fn) {
  if (!sides[0].inclusive.weight[fn.id]) {
    return `It has no samples in ${profile.isDiff ? "the later profile" : "this selection"}`;
  }
  return profile.tables.sites.function.includes(fn.id)
    ? "Its samples in this selection have no lines"
    : "None known: they come from debug information";
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
export function linesCard(selection, fn) {
  const { files, withSource } = selection.profile.facts;
  const title = selection.profile.isDiff
    ? "Source lines, after"
    : selection.range
      ? "Source lines, in the range"
      : "Source lines";
  const found = linesByFile(selection, fn);
  if (!found.length) return card("lines", title, remark(whyNoLines(selection, fn)));
  return card(
    "lines",
    title,
    !withSource && remark("Add ", element("code", {}, "--source"), " to include their text"),
    ...found.flatMap(({ file, lines }) => [
      fileHeading(files[file], withSource),
      listing(selection, fn, files[file], lines),
    ]),
  );
}
