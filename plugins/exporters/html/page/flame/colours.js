/** The colours of frames. They come from the style sheet, so the legend and the theme agree. */

import { KIND_NAMES, kindOf, swatch } from "../ui/cells.js";
import { element } from "../ui/dom.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Selection } from "../selection.js" */

/**
 * @typedef {object} Palette
 * @property {(branch: Branch) => {fill: string, text: string}} frame
 * @property {string} narrow For frames that are too narrow to draw.
 * @property {string} mark For such frames, if a search finds something there.
 * @property {string} outline
 * @property {string} font
 */

/** A change of this part of a frame gets the full colour. */
const STRONG_CHANGE = 0.5;
const FAINTEST_CHANGE = 0.2;

/**
 * From 0 to 1, and the same for a name wherever it is.
 * @param {string} name
 */
function scatter(name) {
  let hash = 0;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x9e3779b1);
  return (hash >>> 16) / 0xffff;
}

/**
 * @param {string} from As #rrggbb.
 * @param {string} to
 * @param {number} part
 */
function mix(from, to, part) {
  const channels = [1, 3, 5].map((at) => {
    const [a, b] = [from, to].map((colour) => parseInt(colour.slice(at, at + 2), 16));
    return Math.round(a + (b - a) * part);
  });
  return `rgb(${channels})`;
}

/** Reads the style sheet's variables as they are now, each once. */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  const known = {};
  /** @param {string} name */
  return (name) => (known[name] ??= style.getPropertyValue(`--${name}`).trim());
}

/**
 * @param {Selection} selection
 * @param {boolean[] | null} matches By function; the others fade.
 * @returns {Palette}
 */
export function makePalette(selection, matches) {
  const colour = themeColours();
  /** @type {Record<string, string>} */
  const known = {};
  const { compares, profile } = selection;
  const { functions } = profile;

  /** @param {Branch} branch */
  function byKind({ fn, inlined }) {
    const kind = kindOf(functions[fn], inlined);
    return (known[`${kind} ${fn}`] ??= mix(
      colour(kind),
      colour(`${kind}-shade`),
      scatter(functions[fn].name),
    ));
  }

  /** @param {Branch} branch */
  function byChange({ amounts }) {
    const { before, after, delta, noise } = selection.change(amounts);
    if (noise) return colour("other");
    const strength = Math.min(1, Math.abs(delta) / Math.max(before, after) / STRONG_CHANGE);
    const full = colour(delta > 0 ? "worse-fill" : "better-fill");
    return mix(colour("other"), full, FAINTEST_CHANGE + (1 - FAINTEST_CHANGE) * strength);
  }

  return {
    frame(branch) {
      if (matches && !matches[branch.fn]) return { fill: colour("faded"), text: colour("muted") };
      if (matches && !compares) return { fill: colour("match"), text: colour("frame-text") };
      return { fill: compares ? byChange(branch) : byKind(branch), text: colour("frame-text") };
    },
    narrow: colour("faded"),
    mark: colour("match-mark"),
    outline: colour("text"),
    font: `12px ${colour("sans")}`,
  };
}

/** @param {Selection} selection */
export function legend({ compares }) {
  if (compares) {
    const names = { "worse-fill": "More", "better-fill": "Less", other: "Within noise" };
    return Object.entries(names).map(([style, name]) =>
      element("span", {}, element("span", `swatch ${style}`), name),
    );
  }
  const kinds = /** @type {const} */ (["user", "inlined", "jit", "library", "kernel"]);
  return kinds.map((kind) => element("span", {}, swatch(kind), KIND_NAMES[kind]));
}
