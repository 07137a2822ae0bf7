/** Light or dark: as the system is, unless the reader has chosen. */

import { amend, currentState } from "./state.js";

const SYSTEM_IS_DARK = matchMedia("(prefers-color-scheme: dark)");

function isDark() {
  const { theme } = currentState();
  return theme ? theme === "dark" : SYSTEM_IS_DARK.matches;
}

export function applyTheme() {
  document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

export function toggleTheme() {
  amend({ theme: isDark() ? "light" : "dark" });
}

/** @param {() => void} callback */
export function watchSystemTheme(callback) {
  SYSTEM_IS_DARK.addEventListener("change", callback);
}
