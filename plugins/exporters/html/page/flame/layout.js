/** Where the frames of a flame graph go. The root is on top, and heavy frames are on the left. */

/** @import { Branch } from "../data/branch.js" */
/** @import { Matches } from "../data/matches.js" */

export const ROW_HEIGHT = 20;
const NARROWEST = 0.75;
const NARROWEST_MARK = 2;
export const READABLE = 40;

/**
 * @typedef {object} Box
 * @property {Branch | null} branch Null for a run of frames that are too narrow to draw.
 * @property {number} x
 * @property {number} width
 * @property {boolean} [marked] Such a run has a match of the search in it, or under it.
 *
 * @typedef {Box[][]} Rows By depth, each from left to right.
 */

/**
 * @param {Branch} zoom It gets the whole width, as do its ancestors.
 * @param {number} width
 * @param {Matches | null} matches
 * @returns {Rows}
 */
export function layOut(zoom, width, matches) {
  /** @type {Rows} */
  const rows = [];
  for (let at = /** @type {Branch | null} */ (zoom); at; at = at.parent) {
    rows.push([{ branch: at, x: 0, width }]);
  }
  rows.reverse();

  const scale = width / zoom.weight;
  for (;;) {
    /** @type {Box[]} */
    const row = [];
    for (const { branch: parent, x: start } of rows[rows.length - 1]) {
      let x = start;
      let rest = 0;
      let marked = false;
      for (const branch of parent?.children ?? []) {
        const wide = branch.weight * scale;
        if (wide >= NARROWEST) {
          row.push({ branch, x, width: wide });
          x += wide;
        } else {
          rest += wide;
          marked ||= Boolean(wide && matches?.leadFrom(branch));
        }
      }
      if (rest >= NARROWEST) row.push({ branch: null, x, width: rest });
      if (marked) {
        row.push({
          branch: null,
          x: Math.min(x, width - NARROWEST_MARK),
          width: NARROWEST_MARK,
          marked,
        });
      }
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}

/**
 * @param {Rows} rows
 * @param {number} x
 * @param {number} y
 */
export function branchAt(rows, x, y) {
  const row = rows[Math.floor(y / ROW_HEIGHT)];
  return row?.find((box) => x >= box.x && x < box.x + box.width)?.branch ?? null;
}

/**
 * @param {Rows} rows
 * @param {Branch} branch
 */
export function boxOf(rows, branch) {
  return rows[branch.depth]?.find((box) => box.branch === branch);
}

/**
 * The frame that an arrow key leads to, if there is one.
 * @param {Rows} rows
 * @param {Branch} from
 * @param {string} key
 */
export function neighbour(rows, from, key) {
  if (key === "ArrowUp") return from.parent;
  if (key === "ArrowDown") {
    return rows[from.depth + 1]?.find(({ branch }) => branch?.parent === from)?.branch;
  }
  const row = rows[from.depth].map(({ branch }) => branch).filter(Boolean);
  return row[row.indexOf(from) + (key === "ArrowLeft" ? -1 : 1)];
}

/**
 * The outermost frame that can be zoomed to so that a branch is wide enough for its name.
 * @param {Branch} branch
 * @param {number} width
 */
export function zoomThatShows(branch, width) {
  let zoom = branch;
  while (zoom.parent && (width * branch.weight) / zoom.parent.weight >= READABLE)
    zoom = zoom.parent;
  return zoom;
}
