/** Light or dark: as the system is, unless the reader has chosen. */

import { amend, currentState } from "./state.js";

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** It outlives the URL that had it, so that the back button leaves the theme alone. */
let chosen = currentState().theme;

function isDark() {
  return chosen ? chosen === "dark" : SYSTEM_IS_DARK.matches;
}

export function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

export function toggleTheme() {
  chosen = isDark() ? "light" : "dark";
  amend({ theme: chosen });
}

/** @param {() => void} callback */
export function watchSystemTheme(callback) {
  SYSTEM_IS_DARK.addEventListener("change", callback);
}
