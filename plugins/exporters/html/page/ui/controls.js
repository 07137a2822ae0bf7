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

/**
 * @param {string} id
 * @param {string} label
 * @param {Choice[]} choices
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function menu(id, label, choices, chosen, choose) {
  const select = element("select", { id, disabled: choices.length < 2 });
  for (const choice of choices) select.add(new Option(choice.label, choice.value));
  select.value = chosen;
  select.addEventListener("change", () => choose(select.value));
  return element("label", "menu", element("span", {}, label), select);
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
