/** Paints the rows of a flame graph that are in sight. */

import { ROW_HEIGHT, boxOf } from "./layout.js";
import { fitName } from "./names.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Func } from "../data/profile.js" */
/** @import { Palette } from "./colours.js" */
/** @import { Box, Rows } from "./layout.js" */

/**
 * @typedef {object} Scene
 * @property {Rows} rows
 * @property {Branch} zoom
 * @property {Func[]} functions
 * @property {Palette} palette
 *
 * While a zoom is under way, a box is painted at `shift + x * scale`.
 * @typedef {{shift: number, scale: number}} Lens
 */

const GAP = 1;
const PADDING = 5;
const CORNER = 2.5;
const NARROWEST_WITH_GAP = 3;
const NARROWEST_WITH_TEXT = 28;
const ANCESTOR_OPACITY = 0.5;

/**
 * Begins the path of a box, on whole pixels of the device, and returns its place.
 * @param {CanvasRenderingContext2D} context
 * @param {Box} box
 * @param {number} y
 * @param {Lens} lens
 */
function trace(context, box, y, { shift, scale }) {
  /** @param {number} x */
  const snap = (x) =>
    Math.max(
      0,
      Math.min(context.canvas.width, Math.round((shift + x * scale) * devicePixelRatio)),
    ) / devicePixelRatio;
  const x = snap(box.x);
  const whole = snap(box.x + box.width) - x;
  const width = whole >= NARROWEST_WITH_GAP ? whole - GAP : whole;
  context.beginPath();
  context.roundRect(x, y, width, ROW_HEIGHT - GAP, width > 4 * CORNER ? CORNER : 0);
  return { x, width };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Box} box
 * @param {number} y
 * @param {Lens} lens
 */
function paintBox(context, { zoom, functions, palette }, box, y, lens) {
  const { x, width } = trace(context, box, y, lens);
  if (!box.branch) {
    context.fillStyle = palette.narrow;
    context.fill();
    return;
  }
  const { fill, text } = palette.frame(box.branch);
  context.fillStyle = fill;
  context.globalAlpha = box.branch.depth < zoom.depth ? ANCESTOR_OPACITY : 1;
  context.fill();
  context.globalAlpha = 1;
  if (width < NARROWEST_WITH_TEXT) return;
  context.fillStyle = text;
  const name = fitName(context, functions[box.branch.fn].name, width - PADDING - GAP);
  context.fillText(name, x + PADDING, y + ROW_HEIGHT / 2);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} top How far it is scrolled.
 * @param {Lens} lens
 * @param {(Branch | null)[]} outlined
 */
export function paint(canvas, scene, top, lens, outlined) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const height = canvas.height / devicePixelRatio;
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.width / devicePixelRatio, height);
  context.font = scene.palette.font;
  // Any spacing turns off ligatures, which make 0x4 into 0×4.
  context.letterSpacing = "0.1px";
  context.textBaseline = "middle";

  const end = Math.min(scene.rows.length, Math.ceil((top + height) / ROW_HEIGHT));
  for (let depth = Math.max(0, Math.floor(top / ROW_HEIGHT)); depth < end; depth++) {
    for (const box of scene.rows[depth]) {
      paintBox(context, scene, box, depth * ROW_HEIGHT - Math.round(top), lens);
    }
  }

  context.strokeStyle = scene.palette.outline;
  context.lineWidth = 3;
  for (const branch of outlined) {
    const box = branch && boxOf(scene.rows, branch);
    if (!box) continue;
    trace(context, box, branch.depth * ROW_HEIGHT - Math.round(top), lens);
    context.save();
    context.clip();
    context.stroke();
    context.restore();
  }
}
