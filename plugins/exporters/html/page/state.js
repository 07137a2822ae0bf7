/** All that the reader has chosen. It lives in the URL's fragment, and so in the history. */

const DEFAULTS = {
  view: "",
  event: "",
  process: "",
  thread: "",
  range: "",
  compare: "",
  timeline: "",
  unit: "",
  own: "",
  search: "",
  sort: "",
  inverted: "",
  zoom: "",
  widths: "",
  function: "",
  library: "",
  calls: "",
  "calls-zoom": "",
  theme: "",
};

/** @typedef {typeof DEFAULTS} State */

/** @returns {State} */
export function currentState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.keys(DEFAULTS).map((key) => [key, given.get(key) ?? ""]);
  return Object.fromEntries(entries);
}

/**
 * The address of the current view with some changes.
 * @param {Partial<State>} changes
 */
export function address(changes) {
  const chosen = Object.entries({ ...currentState(), ...changes });
  // An empty fragment would make the browser scroll to the top.
  return `#${new URLSearchParams(chosen.filter(([, value]) => value)).toString() || "view=overview"}`;
}

/** @type {() => void} */
let render = () => {};
/** @type {string | null} */
let rendered = null;

function renderIfMoved() {
  if (rendered === location.hash) return;
  rendered = location.hash;
  render();
}

/**
 * Calls `callback` now, and whenever the state changes.
 * @param {() => void} callback
 */
export function watchState(callback) {
  render = callback;
  addEventListener("hashchange", renderIfMoved);
  renderIfMoved();
}

/**
 * Takes a step that the back button undoes.
 * @param {Partial<State>} changes
 */
export function go(changes) {
  location.hash = address(changes);
  renderIfMoved();
}

/**
 * Changes the current step, as for each key of a search.
 * @param {Partial<State>} changes
 */
export function amend(changes) {
  location.replace(address(changes));
  rendered = null;
  renderIfMoved();
}
