/** The timeline above every view, with what it says of the range. */

import { search } from "../data/search.js";
import { go } from "../state.js";
import { button, element, fill, remark } from "../ui/dom.js";
import { formatDuration } from "../ui/format.js";
import { LanesView } from "./lanes-view.js";
import { makeLanes, runningEvent } from "./lanes.js";

/** @import { Timeline } from "../data/timeline.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Lane } from "./lanes.js" */

/**
 * @param {Selection} selection
 * @param {Timeline} timeline
 */
function describeRange({ range, sides, compares }, timeline) {
  if (!range) return [remark("Drag to choose a range")];
  const { first, past } = range;
  const { weight, samples } = sides[0].total;
  const length = formatDuration((past - first) * timeline.axis.width);
  return [
    element(
      "output",
      { id: "range" },
      element("strong", {}, `${timeline.seconds(first)} s to ${timeline.seconds(past)} s`),
      ` (${length})`,
    ),
    !weight && !samples && element("span", "pill warning", "This range is empty"),
    button({ id: "compare", "aria-pressed": String(compares) }, "Compare with the rest", () =>
      go({ compare: compares ? "" : "1" }),
    ),
    button({ id: "clear-range" }, "Clear", () => go({ range: "", compare: "" })),
  ];
}

/** @param {Selection} selection */
function legend(selection) {
  const { profile, state } = selection;
  const running = profile.facts.events[runningEvent(selection)];
  const entries = [
    ["running", running?.traced ? running.name : "Running", true],
    ["runnable", "Runnable", profile.findEvent("runnable") >= 0],
    ["waiting", "Waiting", profile.findEvent("off-cpu") >= 0],
    ["match", "Found", Boolean(state.search)],
  ];
  const shown = entries.filter(([, , wanted]) => wanted);
  return element(
    "div",
    "legend",
    ...shown.map(([style, name]) =>
      element("span", {}, element("span", `swatch ${style}`), `${name}`),
    ),
  );
}

export class TimelineCard {
  #toolbar = element("div", "toolbar");
  #timeline;
  #view;
  /** @type {{key: string, lanes: Lane[]} | undefined} */
  #made;

  /**
   * @param {HTMLElement} root
   * @param {Timeline} timeline
   */
  constructor(root, timeline) {
    this.#timeline = timeline;
    this.#view = new LanesView(timeline);
    fill(root, this.#toolbar, this.#view.root, this.#view.summary);
    root.hidden = false;
  }

  /** @param {Selection} selection */
  update(selection) {
    const { state, profile, process } = selection;
    const hidden = state.timeline === "0";
    this.#view.root.hidden = this.#view.summary.hidden = hidden;
    fill(
      this.#toolbar,
      button({ id: "show-timeline", "aria-expanded": String(!hidden) }, "Timeline", () =>
        go({ timeline: hidden ? "" : "0" }),
      ),
      ...describeRange(selection, this.#timeline),
      element(
        "div",
        "toolbar-end",
        legend(selection),
        element(
          "span",
          { id: "step", class: "remark" },
          `In steps of ${formatDuration(this.#timeline.axis.width)}`,
        ),
      ),
    );
    if (hidden) return;
    const key = JSON.stringify([runningEvent(selection), process, state.search]);
    if (this.#made?.key !== key) {
      const { matches } = search(profile.functions, state.search);
      this.#made = { key, lanes: makeLanes(selection, this.#timeline, matches) };
    }
    this.#view.show(selection, this.#made.lanes);
  }

  focus() {
    if (this.#view.root.hidden) go({ timeline: "" });
    this.#view.root.focus();
  }
}
