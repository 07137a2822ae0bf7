/**
 * What the reader has unfolded or scrolled to in each place. A view is made anew for every state, and
 * makes its parts in the same order each time, so they find their memories by that order.
 */

/** @typedef {{rows?: number, top?: number, open?: boolean}} Memory */

/** @type {Map<string, Memory[]>} */
const places = new Map();
/** @type {Memory[]} */
let memories = [];
let used = 0;

/** @param {string} place */
export function enterPlace(place) {
  memories = places.get(place) ?? [];
  places.set(place, memories);
  used = 0;
}

/** That of the next part. */
export function recall() {
  return (memories[used++] ??= {});
}
