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
const OUTLINE = 1.5;
const NARROWEST_WITH_GAP = 3;
const NARROWEST_WITH_CORNERS = 10;
const NARROWEST_WITH_TEXT = 28;
const ANCESTOR_OPACITY = 0.5;

/**
 * Where a box is painted, on whole pixels of the device.
 * @param {HTMLCanvasElement} canvas
 * @param {Box} box
 * @param {Lens} lens
 */
function place(canvas, box, { shift, scale }) {
  const [left, right] = [box.x, box.x + box.width].map((x) => {
    const pixel = Math.round((shift + x * scale) * devicePixelRatio);
    return Math.max(0, Math.min(canvas.width, pixel)) / devicePixelRatio;
  });
  return { x: left, width: right - left - (right - left >= NARROWEST_WITH_GAP ? GAP : 0) };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Box} box
 * @param {number} y
 * @param {Lens} lens
 */
function paintBox(context, { zoom, functions, palette }, box, y, lens) {
  const { branch } = box;
  const { x, width } = place(context.canvas, box, lens);
  const { fill, text } = branch
    ? palette.frame(branch)
    : { fill: box.marked ? palette.mark : palette.narrow, text: "" };
  context.fillStyle = fill;
  if (!branch || width < NARROWEST_WITH_CORNERS) {
    context.fillRect(x, y, width, ROW_HEIGHT - GAP);
    return;
  }
  context.globalAlpha = branch.depth < zoom.depth ? ANCESTOR_OPACITY : 1;
  context.beginPath();
  context.roundRect(x, y, width, ROW_HEIGHT - GAP, CORNER);
  context.fill();
  context.globalAlpha = 1;
  if (width < NARROWEST_WITH_TEXT) return;
  context.fillStyle = text;
  const name = fitName(context, functions[branch.fn].short, width - PADDING - GAP);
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
    // A mark can be wider than what it stands for, and must lie over its neighbours.
    const row = scene.rows[depth];
    for (const box of [
      ...row.filter(({ marked }) => !marked),
      ...row.filter(({ marked }) => marked),
    ]) {
      paintBox(context, scene, box, depth * ROW_HEIGHT - Math.round(top), lens);
    }
  }

  context.strokeStyle = scene.palette.outline;
  context.lineWidth = OUTLINE;
  for (const branch of outlined) {
    const box = branch && boxOf(scene.rows, branch);
    if (!box) continue;
    const { x, width } = place(canvas, box, lens);
    const y = branch.depth * ROW_HEIGHT - Math.round(top);
    context.beginPath();
    context.roundRect(
      x + OUTLINE / 2,
      y + OUTLINE / 2,
      width - OUTLINE,
      ROW_HEIGHT - GAP - OUTLINE,
      CORNER,
    );
    context.stroke();
  }
}
