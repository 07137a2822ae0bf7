/** The controls of toolbars. */

import { amend } from "../state.js";
import { button, element } from "./dom.js";

/** @typedef {{value: string, label: string}} Choice */

/**
 * Buttons of which one is down.
 * @param {string} id
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function segments(id, label, choices, chosen, choose) {
  const buttons = choices.map(({ value, label: text }) =>
    button(
      { id: `${id}-${value || "default"}`, "aria-pressed": String(value === chosen) },
      text,
      () => choose(value),
    ),
  );
  return element("div", { class: "segments", role: "group", "aria-label": label }, ...buttons);
}

/** It stays from one state to the next, because a browser forgets what was typed into a new one. */
export class Menu {
  #select;
  #shown = "";

  /**
   * @param {string} id
   * @param {string} label
   * @param {(value: string) => void} choose
   */
  constructor(id, label, choose) {
    const select = (this.#select = element("select", { id }));
    select.addEventListener("change", () => choose(select.value));
    this.root = element("label", "menu", element("span", {}, label), select);
  }

  /**
   * @param {Choice[]} choices
   * @param {string} chosen
   */
  update(choices, chosen) {
    const shown = JSON.stringify(choices);
    if (shown !== this.#shown) {
      this.#select.replaceChildren(...choices.map(({ label, value }) => new Option(label, value)));
    }
    this.#shown = shown;
    this.#select.disabled = choices.length < 2;
    if (this.#select.value !== chosen) this.#select.value = chosen;
  }
}

/**
 * A view keeps its search box from one state to the next, so that typing is not disturbed.
 * @param {string} label
 * @param {() => void} leave Called for Enter.
 */
export function searchBox(label, leave) {
  const input = element("input", {
    id: "search",
    type: "search",
    placeholder: label,
    "aria-label": label,
    title: "Part of a name, a /regular expression/, or in:library",
    autocomplete: "off",
    spellcheck: "false",
  });
  input.addEventListener("input", () => amend({ search: input.value }));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") amend({ search: "" });
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    leave();
  });
  return input;
}
