/** The tabs and selectors above every view. */

import { address, go } from "./state.js";
import { menu, segments } from "./ui/controls.js";
import { byId, element, fill } from "./ui/dom.js";
import { plural } from "./ui/format.js";
import { rankScopes } from "./views/shares.js";

/** @import { Selection } from "./selection.js" */
/** @import { Warning } from "./views/warnings.js" */

export const TABS = {
  overview: "Overview",
  flame: "Flame graph",
  table: "Table",
  function: "Function",
};

/**
 * @param {Selection} selection
 * @param {"process" | "thread"} level
 * @param {boolean[]} among By track.
 */
function scopeChoices(selection, level, among) {
  const choices = rankScopes(selection, level, among).map(({ scope, amounts }) => {
    const share = selection.text(amounts[0], undefined, "share");
    return { value: scope.key, label: `${scope.name} ${scope.detail} · ${share}` };
  });
  const chosen = selection[level];
  if (chosen && !choices.some(({ value }) => value === chosen)) {
    choices.push({ value: chosen, label: `${chosen} · no samples` });
  }
  return [{ value: "", label: "All" }, ...choices];
}

/** @param {Selection} selection */
function selectors(selection) {
  const { profile, channel, process, thread, inProcess, event } = selection;
  const events = profile.channels.map(({ name }) => ({ value: name, label: name }));
  const processes = scopeChoices(
    selection,
    "process",
    inProcess.map(() => true),
  );
  const threads = scopeChoices(selection, "thread", inProcess);
  return [
    menu("event", "Event", events, channel.name, (value) => go({ event: value })),
    menu("process", "Process", processes, process, (value) => go({ process: value, thread: "" })),
    menu("thread", "Thread", threads, thread, (value) => go({ thread: value })),
    event.simulated && element("span", "pill warning", "simulated"),
    event.approximate && element("span", "pill warning", "approximate"),
    element(
      "div",
      "toolbar-end",
      segments("unit", "Unit", selection.units, selection.unit, (unit) => go({ unit })),
    ),
  ];
}

/**
 * @param {string} view
 * @param {Selection | undefined} selection
 * @param {Warning[]} warnings
 */
export function updateHeader(view, selection, warnings) {
  const tabs = Object.entries(TABS).map(([name, label]) => {
    const current = name === view && "page";
    const href = address({ view: name });
    return element("a", { id: `tab-${name}`, href, "aria-current": current }, label);
  });
  fill(byId("tabs"), ...(selection ? tabs : []));
  fill(byId("selectors"), ...(selection ? selectors(selection) : []));
  byId("selectors").hidden = !selection;

  const serious = warnings.filter((warning) => warning.serious);
  const count = byId("warning-count");
  count.hidden = !serious.length;
  count.textContent = plural(serious.length, "warning");
  count.title = serious.map(({ title }) => title).join(", ");
  count.setAttribute("href", address({ view: "overview" }));
}
