/**
 * A flame graph that takes the pointer and the keyboard. Its canvas is only as large as its
 * window and is repainted as that scrolls, because a stack can be deeper than a canvas can be tall.
 */

import { FOLDED } from "../data/profile.js";
import { amend, go } from "../state.js";
import { functionState } from "../ui/cells.js";
import { button, element, fill } from "../ui/dom.js";
import { legend, makePalette } from "./colours.js";
import { fillTooltip, hideTooltip, placeTooltip, summary } from "./details.js";
import {
  READABLE,
  ROW_HEIGHT,
  boxOf,
  branchAt,
  layOut,
  neighbour,
  zoomThatShows,
} from "./layout.js";
import { paint } from "./paint.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Matches } from "../data/matches.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Lens, Scene } from "./paint.js" */

const ZOOM_MILLISECONDS = 160;
const ROWS_AROUND = 3;
const NO_LENS = { shift: 0, scale: 1 };

export class FlameGraph {
  #canvas = element("canvas");
  #extent = element("div", "flame-extent", this.#canvas);
  #window = element(
    "div",
    { id: "flame", class: "flame-window", tabindex: "0", role: "application" },
    this.#extent,
  );
  #summary = element("div", { id: "frame", class: "flame-summary", "aria-live": "polite" });
  #legend = element("div", "legend");
  #reset = button({ id: "reset-zoom" }, "Reset zoom", () => {
    this.#zoomTo(null);
    this.focus();
  });
  #nothing = element("p", "empty", "No samples in this selection.");
  root = element(
    "div",
    "flame",
    this.#nothing,
    this.#window,
    element("div", "flame-foot", this.#summary, this.#reset, this.#legend),
  );

  #zoomKey;
  /** @type {(Scene & {selection: Selection}) | undefined} */
  #scene;
  /** @type {Branch | null} */
  #hovered = null;
  /** @type {Branch | null} Where the arrow keys have led. */
  #cursor = null;
  /** @type {Branch | null} What the first click of a double click hit, before the zoom. */
  #clicked = null;
  /** @type {Matches | null} */
  #matches = null;
  #motion = { from: NO_LENS, start: 0 };
  #scrolled = 0;
  #frameRequest = 0;

  /** @param {"zoom" | "calls-zoom"} zoomKey Where the state keeps its zoom. */
  constructor(zoomKey) {
    this.#zoomKey = zoomKey;
    const view = this.#window;
    view.setAttribute("aria-label", "Flame graph. Arrow keys move, Enter zooms, f opens.");
    view.addEventListener("pointermove", (event) => this.#hover(event));
    view.addEventListener("pointerleave", () => this.#hover(null));
    view.addEventListener("keydown", (event) => this.pressKey(event));
    view.addEventListener("scroll", () => {
      this.#scrolled = view.scrollTop;
      this.#hover(null);
      this.#paint();
    });
    this.#canvas.addEventListener("click", (event) => {
      if (event.detail > 1) return;
      this.#clicked = this.#branchUnder(event);
      if (this.#clicked) this.#zoomTo(this.#clicked);
    });
    this.#canvas.addEventListener("dblclick", () => this.#open(this.#clicked));
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(view);
  }

  /**
   * Call it once the graph is in the document.
   * @param {Selection} selection
   * @param {Branch} tree
   * @param {Matches | null} matches
   */
  show(selection, tree, matches) {
    const previous = this.#scene;
    const zoom = tree.follow(selection.state[this.#zoomKey]);
    const palette = makePalette(selection, matches?.functions ?? null);
    this.#nothing.hidden = tree.weight > 0;
    this.#window.hidden = !tree.weight;
    this.#reset.hidden = zoom === tree;
    fill(this.#legend, ...legend(selection));
    this.#scene = { rows: [], zoom, palette, selection, functions: selection.profile.functions };
    this.#hovered = null;
    if (matches !== this.#matches) this.#cursor = null;
    this.#matches = matches;
    this.#layOut();

    this.#window.scrollTop = this.#scrolled;
    if (zoom !== previous?.zoom) {
      this.#cursor = null;
      this.#revealZoom(zoom);
      if (previous?.zoom.growth === zoom.growth) this.#startMotion(previous, this.#scene);
    }
    fill(this.#summary, ...summary(selection, this.#cursor ?? zoom));
    this.#paint();
  }

  focus() {
    this.#window.focus({ preventScroll: true });
  }

  /**
   * Moves the cursor to a branch, and zooms in or out if it cannot be read where it is.
   * @param {Branch} branch
   */
  reveal(branch) {
    const box = this.#scene && boxOf(this.#scene.rows, branch);
    if (!box || box.width < READABLE)
      amend({ [this.#zoomKey]: zoomThatShows(branch, this.#extent.clientWidth).path });
    this.#moveTo(branch);
  }

  /** @param {KeyboardEvent} event */
  pressKey(event) {
    if (!this.#scene || event.ctrlKey || event.metaKey || event.altKey) return;
    const { rows, zoom } = this.#scene;
    const at = this.#cursor && boxOf(rows, this.#cursor) ? this.#cursor : zoom;
    if (event.key.startsWith("Arrow")) {
      this.#moveTo(neighbour(rows, at, event.key) ?? at);
    } else if (event.key === "Enter") {
      this.#zoomTo(at);
    } else if (event.key === "Escape") {
      this.#zoomTo(null);
    } else if (event.key === "f") {
      this.#open(this.#cursor ?? this.#hovered ?? zoom);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** @param {Branch | null} branch */
  #zoomTo(branch) {
    go({ [this.#zoomKey]: branch?.path ?? "" });
  }

  /** @param {Branch | null} branch */
  #open(branch) {
    if (this.#scene && branch && branch.fn > FOLDED) {
      go(functionState(this.#scene.functions[branch.fn]));
    }
  }

  /** @param {MouseEvent} pointer */
  #branchUnder({ clientX, clientY }) {
    const { left, top } = this.#extent.getBoundingClientRect();
    return branchAt(this.#scene?.rows ?? [], clientX - left, clientY - top);
  }

  /** @param {PointerEvent | null} pointer */
  #hover(pointer) {
    const branch = pointer && pointer.pointerType !== "touch" ? this.#branchUnder(pointer) : null;
    if (this.#scene && branch !== this.#hovered) {
      this.#hovered = branch;
      this.#canvas.style.cursor = branch ? "pointer" : "";
      if (branch) fillTooltip(this.#scene.selection, branch, this.#scene.zoom);
      this.#paint();
    }
    if (pointer && branch) placeTooltip(pointer);
    else hideTooltip();
  }

  /** @param {Branch} branch */
  #moveTo(branch) {
    if (!this.#scene) return;
    const view = this.#window;
    const highest = (branch.depth - ROWS_AROUND) * ROW_HEIGHT;
    const lowest = (branch.depth + 1 + ROWS_AROUND) * ROW_HEIGHT - view.clientHeight;
    view.scrollTop = Math.min(Math.max(view.scrollTop, lowest), highest);
    this.#scrolled = view.scrollTop;
    this.#cursor = branch;
    fill(this.#summary, ...summary(this.#scene.selection, branch));
    this.focus();
    view.scrollIntoView({ block: "nearest" });
    this.#paint();
  }

  /**
   * Leaves the rows where they are, unless that hides the zoomed frame or most of its callees.
   * @param {Branch} zoom
   */
  #revealZoom({ depth }) {
    const view = this.#window;
    const y = depth * ROW_HEIGHT - view.scrollTop;
    if (y < 0 || y > view.clientHeight / 2) {
      view.scrollTop = (depth - ROWS_AROUND) * ROW_HEIGHT;
    }
    this.#scrolled = view.scrollTop;
  }

  /**
   * Lets the new layout grow out of the old one.
   * @param {Scene} from
   * @param {Scene} to
   */
  #startMotion(from, to) {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const deeper = to.zoom.depth > from.zoom.depth ? to.zoom : from.zoom;
    const [was, is] = [from, to].map(({ rows }) => boxOf(rows, deeper));
    if (!was || !is) return;
    const scale = was.width / is.width;
    this.#motion = { from: { shift: was.x - is.x * scale, scale }, start: performance.now() };
  }

  #resize() {
    if (!this.#window.isConnected) return;
    this.#layOut();
    this.#paint();
  }

  #layOut() {
    if (!this.#scene) return;
    const width = this.#extent.clientWidth;
    this.#scene.rows = layOut(this.#scene.zoom, width, this.#matches);
    this.#extent.style.height = `${this.#scene.rows.length * ROW_HEIGHT}px`;
    const height = Math.min(this.#window.clientHeight, this.#extent.clientHeight);
    // Setting a size throws the bitmap away, even if it is the same.
    const [across, down] = [width, height].map((size) => Math.floor(size * devicePixelRatio));
    if (this.#canvas.width !== across) this.#canvas.width = across;
    if (this.#canvas.height !== down) this.#canvas.height = down;
    this.#canvas.style.width = `${this.#canvas.width / devicePixelRatio}px`;
  }

  #paint() {
    if (!this.#scene) return;
    const { from, start } = this.#motion;
    const left = Math.max(0, 1 - (performance.now() - start) / ZOOM_MILLISECONDS) ** 3;
    /** @type {Lens} */
    const lens = { shift: from.shift * left, scale: 1 + (from.scale - 1) * left };
    paint(this.#canvas, this.#scene, this.#window.scrollTop, lens, [this.#hovered, this.#cursor]);
    cancelAnimationFrame(this.#frameRequest);
    if (left) this.#frameRequest = requestAnimationFrame(() => this.#paint());
  }
}
