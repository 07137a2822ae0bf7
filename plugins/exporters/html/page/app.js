/** Shows the view that the state names, and takes the keys that work everywhere. */

import { hideTooltip } from "./flame/details.js";
import { TABS, updateHeader } from "./header.js";
import { Selection } from "./selection.js";
import { amend, currentState, go, watchState } from "./state.js";
import { applyTheme, toggleTheme, watchSystemTheme } from "./theme.js";
import { TimelineCard } from "./timeline/card.js";
import { functionState } from "./ui/cells.js";
import { byId, fill } from "./ui/dom.js";
import { enterPlace } from "./ui/memory.js";
import { pageTitle } from "./views/facts.js";
import { FlameView } from "./views/flame.js";
import { FunctionView } from "./views/function.js";
import { overview } from "./views/overview.js";
import { TableView } from "./views/table.js";
import { findWarnings } from "./views/warnings.js";

/** @import { Profile } from "./data/profile.js" */

/**
 * @template T
 * @param {T[]} choices
 * @param {T} current
 */
function next(choices, current) {
  return choices[(choices.indexOf(current) + 1) % choices.length];
}

export class App {
  #main = byId("view");
  #keys = /** @type {HTMLDialogElement} */ (byId("keys"));
  #views = new Map(
    Object.entries({
      flame: new FlameView(),
      table: new TableView(),
      function: new FunctionView(),
    }),
  );
  #profile;
  #warnings;
  #timeline;
  /** @type {Selection | undefined} */
  #selection;
  /** @type {FlameView | TableView | FunctionView | undefined} None for the overview. */
  #view;
  /** Changes when the reader goes somewhere else, and not when the same place is adjusted. */
  #place = "";
  /** @type {Map<string, number>} By place. */
  #scrolled = new Map();

  /** @param {Profile} profile */
  constructor(profile) {
    this.#profile = profile;
    this.#warnings = findWarnings(profile);
    this.#timeline = profile.timeline && new TimelineCard(byId("timeline"), profile.timeline);
  }

  start() {
    const title = pageTitle(this.#profile);
    document.title = `${title} · profkit`;
    byId("title").textContent = byId("title").title = title;
    byId("theme").addEventListener("click", toggleTheme);
    byId("show-keys").addEventListener("click", () => this.#keys.showModal());
    byId("hide-keys").addEventListener("click", () => this.#keys.close());
    addEventListener("keydown", (event) => this.#pressKey(event));
    history.scrollRestoration = "manual";
    watchSystemTheme(() => this.#render());
    watchState(() => this.#render());
    const { facts, functions } = this.#profile;
    if (facts.annotated && !location.hash) amend(functionState(functions[facts.annotated]));
  }

  #render() {
    const state = currentState();
    const profile = this.#profile;
    const focused = document.activeElement;
    this.#scrolled.set(this.#place, scrollY);
    if (this.#view instanceof TableView) this.#view.remember();
    applyTheme();
    hideTooltip();

    if (profile.channels.length) this.#selection = new Selection(profile, state, this.#selection);
    const selection = this.#selection;
    const view = (this.#view = selection && this.#views.get(state.view));
    const name = view ? state.view : "overview";
    document.body.dataset.view = name;
    this.#place = name === "function" ? `${state.function}\n${state.library}` : name;
    enterPlace(
      JSON.stringify([this.#place, selection?.key, name === "table" && [state.search, state.sort]]),
    );
    updateHeader(name, selection, this.#warnings);
    if (selection) this.#timeline?.update(selection);
    if (view && selection) {
      if (!view.root.isConnected) fill(this.#main, view.root);
      view.update(selection);
    } else {
      fill(this.#main, overview(profile, selection, this.#warnings));
    }

    if (focused && !focused.isConnected) {
      (document.getElementById(focused.id) ?? this.#main).focus({ preventScroll: true });
    }
    scrollTo(0, this.#scrolled.get(this.#place) ?? 0);
  }

  /** @param {KeyboardEvent} event */
  #pressKey(event) {
    const { key, target } = event;
    const typing = target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    if (typing || modified || event.defaultPrevented || this.#keys.open) return;

    const action = this.#actions().get(key);
    const usedByControl =
      key === "Enter" &&
      (target instanceof HTMLAnchorElement || target instanceof HTMLButtonElement);
    if (action) {
      event.preventDefault();
      action();
    } else if (this.#view instanceof FlameView && !usedByControl) {
      this.#view.graph.pressKey(event);
    }
  }

  /** @returns {Map<string, () => void>} By key. */
  #actions() {
    const actions = new Map([
      ["t", toggleTheme],
      ["?", () => this.#keys.showModal()],
    ]);
    const selection = this.#selection;
    const view = this.#view;
    if (!selection) return actions;

    Object.keys(TABS).forEach((name, i) => actions.set(`${i + 1}`, () => go({ view: name })));
    const units = selection.units.map(({ value }) => value);
    actions.set("u", () => go({ unit: next(units, selection.unit) }));
    actions.set("e", () => go({ event: next(this.#profile.channels, selection.channel).name }));
    actions.set("o", () => go({ own: selection.chargesOwn ? "" : "1" }));
    if (view instanceof FlameView) {
      actions.set("n", () => view.goToMatch(1));
      actions.set("N", () => view.goToMatch(-1));
    }
    if (view && "invert" in view) actions.set("i", () => view.invert(selection));
    actions.set("l", () => this.#timeline?.focus());
    if (selection.range) actions.set("c", () => go({ compare: selection.compares ? "" : "1" }));
    actions.set("/", () => {
      if (!document.getElementById("search")) go({ view: "table" });
      byId("search").focus();
    });
    return actions;
  }
}
