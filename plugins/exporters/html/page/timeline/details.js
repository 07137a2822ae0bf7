/** What is said of one moment in one lane. */

import { entryPath, stackOf, wakerOf } from "../data/paths.js";
import { element, remark } from "../ui/dom.js";
import { laneTracks, runningEvent } from "./lanes.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Range, Timeline } from "../data/timeline.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Lane } from "./lanes.js" */

/** @typedef {{state: "Running" | "Runnable" | "Waiting" | "", series: number}} Moment */

const FRAMES_IN_SIGHT = 12;

/**
 * What a thread did for most of a short range.
 * @param {Selection} selection
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {Range} range
 * @returns {Moment}
 */
export function momentIn(selection, timeline, lane, range) {
  if (lane.track < 0) return { state: "", series: -1 };
  /** @param {string[]} colours */
  const partOf = (...colours) =>
    lane.layers
      .filter(({ colour }) => colours.includes(colour))
      .reduce(
        (sum, { curve, full }) =>
          curve.subarray(range.first, range.past).reduce((a, b) => a + b / full, sum),
        0,
      );
  const [ran, runnable, slept] = [
    partOf("running", "match"),
    partOf("runnable"),
    partOf("waiting", "match-wait"),
  ];
  const state = ran >= runnable + slept ? "Running" : runnable > slept ? "Runnable" : "Waiting";
  const event =
    state === "Running"
      ? runningEvent(selection)
      : selection.profile.findEvent(state === "Waiting" ? "off-cpu" : "runnable");
  const { track, event: events } = timeline.series;
  const lanes = laneTracks(selection.profile);
  const series = timeline.heaviest(
    range,
    (one) => lanes[track[one]] === lane.track && events[one] === event,
  );
  return { state: series < 0 ? "" : state, series };
}

/**
 * @param {Profile} profile
 * @param {number[]} functions
 */
function frameList(profile, functions) {
  const more = functions.length - FRAMES_IN_SIGHT;
  const items = functions
    .slice(0, FRAMES_IN_SIGHT)
    .map((fn) => element("li", {}, profile.functions[fn].short));
  return element("ol", "frames", ...items, more > 0 && element("li", "remark", `and ${more} more`));
}

/**
 * The first is a heading, which says it all in one line.
 * @param {Profile} profile
 * @param {Timeline} timeline
 * @param {Lane} lane
 * @param {number} bin
 * @param {Moment} moment
 */
export function describeMoment(profile, timeline, lane, bin, { state, series }) {
  const place = `${timeline.seconds(bin)} s · ${lane.name}`;
  if (!state) {
    const text = lane.reading?.(bin) ?? (lane.track < 0 ? "" : "no samples");
    return [element("div", "tooltip-name", place, text && ` · ${text}`)];
  }
  const stack = stackOf(profile, timeline.leaves[series]);
  const functions =
    state === "Running" ? stack.map((label) => label >> 1) : entryPath(profile, stack);
  const waker = wakerOf(profile, series);
  const where = functions.length ? ` in ${profile.functions[functions[0]].short}` : "";
  return [
    element("div", "tooltip-name", `${place} · ${state}${where}`, waker && `, ${waker.name}`),
    frameList(profile, functions),
    ...(waker?.stack.length
      ? [
          element("div", "tooltip-name", "The waker's stack"),
          frameList(profile, entryPath(profile, waker.stack)),
        ]
      : []),
    ...(state === "Running" ? [] : [remark("Click to open this wait")]),
  ];
}
