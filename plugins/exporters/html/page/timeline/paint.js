/** Paints the axis, and the lanes that are in sight. */

import { themeColours } from "../flame/colours.js";

/** @import { Timeline } from "../data/timeline.js" */
/** @import { Lane } from "./lanes.js" */

/**
 * @typedef {object} Scene
 * @property {Timeline} timeline
 * @property {Lane[]} lanes
 * @property {boolean[]} selected By track.
 * @property {number} cursor The lane that the keys have led to, or -1.
 */

export const LANE_HEIGHT = 20;
export const AXIS_HEIGHT = 20;
const PADDING = 12;
const TICK_DISTANCE = 90;
const UNSELECTED_OPACITY = 0.35;

/**
 * Where the bins lie, to the right of the lanes' names.
 * @param {number} width Of the canvas.
 */
export function plotOf(width) {
  const left = Math.round(Math.min(190, width / 3));
  return { left, width: Math.max(1, width - left - PADDING) };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Lane} lane
 * @param {number} bottom
 * @param {number} count Of bins.
 * @param {(name: string) => string} colour
 */
function paintCurves(context, { layers }, bottom, count, colour) {
  const { left, width } = plotOf(context.canvas.width / devicePixelRatio);
  const columns = Math.min(count, Math.floor(width));
  const filled = new Float64Array(columns);
  const height = LANE_HEIGHT - 3;
  for (const { colour: name, curve, full } of layers) {
    context.fillStyle = colour(name);
    for (let column = 0; column < columns && curve.length; column++) {
      const first = Math.floor((column * count) / columns);
      const past = Math.floor(((column + 1) * count) / columns);
      let sum = 0;
      for (let bin = first; bin < past; bin++) sum += curve[bin];
      if (!sum) continue;
      // One sample must be seen, however long the run.
      const part = Math.min(Math.max(sum / (past - first) / full, 1 / height), 1 - filled[column]);
      filled[column] += part;
      const [x, next] = [column, column + 1].map((at) => Math.round((at * width) / columns));
      context.fillRect(left + x, bottom - filled[column] * height, next - x, part * height);
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Lane} lane
 * @param {number} top
 * @param {(name: string) => string} colour
 */
function paintName(context, { name, detail, layers }, top, colour) {
  const { left, width } = plotOf(context.canvas.width / devicePixelRatio);
  context.save();
  context.beginPath();
  context.rect(0, top, layers.length ? left - 6 : left + width, LANE_HEIGHT);
  context.clip();
  context.font = `${layers.length ? "" : "600 "}12px ${colour("sans")}`;
  context.fillStyle = colour("text");
  context.fillText(name, PADDING, top + LANE_HEIGHT / 2);
  context.fillStyle = colour("muted");
  context.fillText(detail, PADDING + context.measureText(`${name} `).width, top + LANE_HEIGHT / 2);
  context.restore();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Timeline} timeline
 * @param {(name: string) => string} colour
 */
function paintAxis(context, { axis }, colour) {
  const { left, width } = plotOf(context.canvas.width / devicePixelRatio);
  const length = axis.count * axis.width;
  const least = (length * TICK_DISTANCE) / width;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
  context.fillStyle = colour("surface");
  context.fillRect(0, 0, left + width + PADDING, AXIS_HEIGHT);
  context.font = `11px ${colour("sans")}`;
  context.fillStyle = colour("muted");
  for (let time = Math.ceil(axis.begin / step) * step; time < axis.begin + length; time += step) {
    const x = Math.round(left + ((time - axis.begin) * width) / length);
    const text = `${(time / 1e9).toFixed(decimals)} s`;
    context.fillRect(x, 5, 1, AXIS_HEIGHT - 7);
    if (x + context.measureText(text).width < left + width)
      context.fillText(text, x + 4, AXIS_HEIGHT / 2);
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {number} scrolled
 */
export function paint(canvas, { timeline, lanes, selected, cursor }, scrolled) {
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const colour = themeColours();
  const [width, height] = [canvas.width, canvas.height].map((size) => size / devicePixelRatio);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  context.textBaseline = "middle";
  lanes.forEach((lane, index) => {
    const top = AXIS_HEIGHT + index * LANE_HEIGHT - scrolled;
    if (top < 0 || top > height) return;
    context.fillStyle = colour(index === cursor ? "line" : "track");
    if (lane.layers.length) context.fillRect(0, top + 1, width - PADDING, LANE_HEIGHT - 2);
    context.globalAlpha = lane.track < 0 || selected[lane.track] ? 1 : UNSELECTED_OPACITY;
    paintCurves(context, lane, top + LANE_HEIGHT - 1, timeline.axis.count, colour);
    paintName(context, lane, top, colour);
    context.globalAlpha = 1;
  });
  paintAxis(context, timeline, colour);
}
