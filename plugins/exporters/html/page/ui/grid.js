/** Tables. A long one shows its first rows, and more on request. */

import { button, element } from "./dom.js";
import { formatCount } from "./format.js";
import { recall } from "./memory.js";

/** @import { Content } from "./dom.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key Names it in a URL.
 * @property {string} title
 * @property {string} style The classes of its cells.
 * @property {(row: Row) => Content} cell
 * @property {(row: Row) => number | string} [order] Numbers sort downwards first, texts upwards.
 * @property {(row: Row) => boolean} [doubtful] Such rows come after the others in either order.
 * @property {string} [hint]
 */

/**
 * A column's key, after a minus if its usual order is reversed.
 * @typedef {{by: string, choose: (by: string) => void}} Sorting
 */

const ROWS_PER_STEP = 200;

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} by
 */
export function sortRows(rows, columns, by) {
  const { order, doubtful } = columns.find(({ key }) => key === by.replace(/^-/, "")) ?? {};
  if (!order) return rows;
  const sign = by.startsWith("-") ? -1 : 1;
  const { compare } = new Intl.Collator("en", { numeric: true });
  return rows
    .map((row) => ({ row, key: order(row), tier: Number(doubtful?.(row) ?? 0) }))
    .sort(({ key: a, tier }, { key: b, tier: otherTier }) => {
      if (typeof a === "string" || typeof b === "string") return sign * compare(`${a}`, `${b}`);
      // What has no value goes last in either order.
      return Number(isNaN(a)) - Number(isNaN(b)) || tier - otherTier || sign * (b - a) || 0;
    })
    .map(({ row }) => row);
}

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Sorting} [sorting]
 */
function heading({ key, title, style, order, hint }, sorting) {
  const cell = element("th", { class: style, scope: "col", title: hint }, title);
  if (!sorting || !order) return cell;
  const { by, choose } = sorting;
  cell.replaceChildren(
    button({ id: `sort-${key}` }, title, () => choose(by === key ? `-${key}` : key)),
  );
  if (by === key || by === `-${key}`) {
    const downwards = style.includes("number") === (by === key);
    cell.setAttribute("aria-sort", downwards ? "descending" : "ascending");
  }
  return cell;
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{limit?: number, sorting?: Sorting, headless?: boolean, rowStyle?: (row: Row) => string}} options
 */
export function grid(columns, rows, { limit = ROWS_PER_STEP, sorting, headless, rowStyle } = {}) {
  const body = element("tbody");
  const memory = limit === Infinity ? {} : recall();
  const more = button({ class: "more" }, "", () => {
    addRows(ROWS_PER_STEP);
    memory.rows = body.rows.length;
  });

  /** @param {number} count */
  function addRows(count) {
    const shown = body.rows.length;
    for (const row of rows.slice(shown, shown + count)) {
      const cells = columns.map(({ style, cell }) => element("td", style, cell(row)));
      body.append(element("tr", rowStyle?.(row) ?? "", ...cells));
    }
    const left = rows.length - body.rows.length;
    more.hidden = !left;
    more.textContent =
      left > ROWS_PER_STEP
        ? `Show ${ROWS_PER_STEP} more of ${formatCount(left)}`
        : `Show ${left} more`;
  }

  addRows(memory.rows ?? limit);
  const headings = element("tr", {}, ...columns.map((column) => heading(column, sorting)));
  const table = element("table", {}, !headless && element("thead", {}, headings), body);
  return element("div", "grid", table, more);
}

/**
 * A grid that shows a part, with a button that replaces it by the whole.
 * @param {string} label
 * @param {() => HTMLElement} part
 * @param {() => HTMLElement} whole
 */
export function unfolding(label, part, whole) {
  const memory = recall();
  if (memory.open) return whole();
  const shown = part();
  shown.append(
    button({ class: "more" }, label, () => {
      memory.open = true;
      shown.replaceWith(whole());
    }),
  );
  return shown;
}
