/** The lanes of the timeline, which take the pointer and the keyboard. */

import { hideTooltip, placeTooltip } from "../flame/details.js";
import { amend, go } from "../state.js";
import { byId, element, fill } from "../ui/dom.js";
import { describeMoment, momentIn } from "./details.js";
import { AXIS_HEIGHT, LANE_HEIGHT, paint, plotOf } from "./paint.js";

/** @import { Range, Timeline } from "../data/timeline.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Lane } from "./lanes.js" */

const SHORTEST_DRAG = 3;
const KEY_STEPS = 100;

export class LanesView {
  #canvas = element("canvas");
  #shade = element("div", "lanes-range");
  #marker = element("div", "lanes-cursor");
  #extent = element("div", "lanes-extent", this.#canvas, this.#shade, this.#marker);
  root = element(
    "div",
    { id: "lanes", class: "lanes", tabindex: "0", role: "application" },
    this.#extent,
  );
  /** What the keys have led to, in one line. */
  summary = element("div", { id: "moment", class: "moment", "aria-live": "polite" });

  #timeline;
  /** @type {Selection | undefined} */
  #selection;
  /** @type {Lane[]} */
  #lanes = [];
  /** @type {PointerEvent | null} Where a drag began. */
  #pressed = null;
  /** @type {{lane: number, bin: number, anchor: number} | null} */
  #cursor = null;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.#timeline = timeline;
    const { root } = this;
    root.setAttribute(
      "aria-label",
      "Timeline. Arrow keys move, and with Shift they select a range.",
    );
    root.addEventListener("scroll", () => this.#paint());
    root.addEventListener("keydown", (event) => this.#pressKey(event));
    this.#extent.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      this.#pressed = event;
      if (event.isTrusted) this.#extent.setPointerCapture(event.pointerId);
    });
    this.#extent.addEventListener("pointermove", (event) => this.#move(event));
    this.#extent.addEventListener("pointerup", (event) => this.#release(event));
    this.#extent.addEventListener("pointerleave", hideTooltip);
    this.#extent.addEventListener("pointercancel", () => {
      this.#pressed = null;
      this.#paint();
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.#paint())).observe(root);
  }

  /**
   * @param {Selection} selection
   * @param {Lane[]} lanes
   */
  show(selection, lanes) {
    this.#selection = selection;
    this.#lanes = lanes;
    if (this.#cursor && this.#cursor.lane >= lanes.length) this.#cursor = null;
    this.#extent.style.height = `${AXIS_HEIGHT + lanes.length * LANE_HEIGHT}px`;
    this.#paint();
  }

  #paint() {
    const { root } = this;
    if (!this.#selection || !root.clientHeight) return;
    const { selected, range } = this.#selection;
    const [across, down] = [this.#extent.clientWidth, root.clientHeight].map((size) =>
      Math.floor(size * devicePixelRatio),
    );
    if (this.#canvas.width !== across) this.#canvas.width = across;
    if (this.#canvas.height !== down) this.#canvas.height = down;
    this.#canvas.style.width = `${across / devicePixelRatio}px`;
    const cursor = this.#cursor;
    paint(
      this.#canvas,
      { timeline: this.#timeline, lanes: this.#lanes, selected, cursor: cursor?.lane ?? -1 },
      root.scrollTop,
    );
    this.#cover(this.#shade, range);
    this.#cover(this.#marker, cursor && { first: cursor.bin, past: cursor.bin });
  }

  /**
   * @param {HTMLElement} overlay
   * @param {Range | null} range
   */
  #cover(overlay, range) {
    const { left, width } = plotOf(this.#extent.clientWidth);
    const scale = width / this.#timeline.axis.count;
    overlay.hidden = !range;
    if (!range) return;
    overlay.style.left = `${left + range.first * scale}px`;
    overlay.style.width = `${(range.past - range.first) * scale}px`;
  }

  /**
   * The bins under a pixel, the nearest if it is outside; and the lane there, if any.
   * @param {MouseEvent} pointer
   */
  #under({ clientX, clientY }) {
    const box = this.#extent.getBoundingClientRect();
    const { left, width } = plotOf(box.width);
    const { count } = this.#timeline.axis;
    const x = clientX - box.left - left;
    const first = Math.min(Math.max(Math.floor((x * count) / width), 0), count - 1);
    const past = Math.min(first + Math.ceil(count / width), count);
    const onAxis = clientY - this.root.getBoundingClientRect().top < AXIS_HEIGHT;
    const lane = onAxis
      ? undefined
      : this.#lanes[Math.floor((clientY - box.top - AXIS_HEIGHT) / LANE_HEIGHT)];
    return { first, past, lane, onName: x < 0 };
  }

  /**
   * @param {PointerEvent} pointer
   * @returns {Range | null} Null until it has moved far enough.
   */
  #dragged(pointer) {
    if (!this.#pressed || Math.abs(pointer.clientX - this.#pressed.clientX) < SHORTEST_DRAG)
      return null;
    const [from, to] = [this.#under(this.#pressed), this.#under(pointer)];
    return { first: Math.min(from.first, to.first), past: Math.max(from.past, to.past) };
  }

  /** @param {PointerEvent} pointer */
  #move(pointer) {
    const { lane, onName, ...range } = this.#under(pointer);
    const dragged = this.#dragged(pointer);
    if (dragged) this.#cover(this.#shade, dragged);
    if (!this.#selection || this.#pressed || onName || !lane?.layers.length) return hideTooltip();
    const moment = momentIn(this.#selection, this.#timeline, lane, range);
    fill(
      byId("tooltip"),
      ...describeMoment(this.#selection.profile, this.#timeline, lane, range.first, moment),
    );
    placeTooltip(pointer);
  }

  /** @param {PointerEvent} pointer */
  #release(pointer) {
    if (!this.#pressed || !this.#selection) return;
    const dragged = this.#dragged(pointer);
    const { lane, onName, ...range } = this.#under(pointer);
    this.#pressed = null;
    if (dragged) go({ range: this.#timeline.rangeText(dragged) });
    else if (onName && lane) this.#chooseThread(this.#selection, lane);
    else if (!lane || !this.#openWait(this.#selection, lane, range)) go({ range: "", compare: "" });
    this.#paint();
  }

  /**
   * @param {Selection} selection
   * @param {Lane} lane
   */
  #chooseThread({ profile, thread }, { track }) {
    const key = profile.tracks[track]?.thread.key;
    if (key) go({ thread: key === thread ? "" : key });
  }

  /**
   * Returns whether there is one.
   * @param {Selection} selection
   * @param {Lane} lane
   * @param {Range} around
   */
  #openWait(selection, lane, around) {
    const { state, series } = momentIn(selection, this.#timeline, lane, around);
    if (state !== "Waiting" && state !== "Runnable") return false;
    const range = this.#timeline.rangeText(this.#timeline.runAround(series, around.first));
    const thread = selection.profile.tracks[this.#timeline.series.track[series]].thread.key;
    go({
      view: "overview",
      event: state === "Waiting" ? "off-cpu" : "runnable",
      thread,
      range,
      compare: "",
    });
    (document.getElementById("wakers") ?? document.getElementById("waits"))?.scrollIntoView({
      block: "nearest",
    });
    return true;
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const selection = this.#selection;
    if (!selection || event.ctrlKey || event.metaKey || event.altKey) return;
    const { count } = this.#timeline.axis;
    const start = selection.range?.first ?? 0;
    const cursor = this.#cursor ?? { lane: 0, bin: start, anchor: start };
    const step = Math.ceil(count / KEY_STEPS);
    /** @type {Record<string, number>} */
    const steps = {
      ArrowLeft: -step,
      ArrowRight: step,
      PageUp: -10 * step,
      PageDown: 10 * step,
      Home: -count,
      End: count,
    };
    if (event.key in steps) {
      cursor.bin = Math.min(Math.max(cursor.bin + steps[event.key], 0), count);
      if (!event.shiftKey) cursor.anchor = cursor.bin;
    } else if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      cursor.lane = Math.min(
        Math.max(cursor.lane + (event.key === "ArrowUp" ? -1 : 1), 0),
        this.#lanes.length - 1,
      );
    } else if (event.key !== "Enter" && event.key !== "Escape") {
      return;
    }
    event.preventDefault();
    this.#cursor = cursor;
    const lane = this.#lanes[cursor.lane];
    const first = Math.min(cursor.bin, count - 1);
    const around = { first, past: first + 1 };
    if (event.key === "Escape") go({ range: "", compare: "" });
    if (event.key === "Enter" && !this.#openWait(selection, lane, around))
      this.#chooseThread(selection, lane);
    if (event.key in steps && event.shiftKey) this.#extend(selection, cursor.anchor, cursor.bin);
    const moment = momentIn(selection, this.#timeline, lane, around);
    fill(this.summary, describeMoment(selection.profile, this.#timeline, lane, first, moment)[0]);
    const top = cursor.lane * LANE_HEIGHT;
    this.root.scrollTop = Math.min(
      Math.max(this.root.scrollTop, top + AXIS_HEIGHT + LANE_HEIGHT - this.root.clientHeight),
      top,
    );
    this.#paint();
  }

  /**
   * However many keys it takes, a range is one step in the history.
   * @param {Selection} selection
   * @param {number} anchor
   * @param {number} bin
   */
  #extend(selection, anchor, bin) {
    const range = { first: Math.min(anchor, bin), past: Math.max(anchor, bin) };
    (selection.range ? amend : go)({
      range: anchor === bin ? "" : this.#timeline.rangeText(range),
    });
  }
}
