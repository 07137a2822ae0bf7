/** The tabs and selectors above every view. */

import { address, go } from "./state.js";
import { Menu, segments } from "./ui/controls.js";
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

const MENUS = {
  event: new Menu("event", "Event", (event) => go({ event })),
  process: new Menu("process", "Process", (process) => go({ process, thread: "" })),
  thread: new Menu("thread", "Thread", (thread) => go({ thread })),
};
const CONTROLS = element("div", "toolbar-end");
const CHARGES = [
  { value: "", label: "All code" },
  { value: "1", label: "Own code" },
];

/** @param {Selection} selection */
function updateSelectors(selection) {
  const { profile, channel, process, thread, inProcess, event, unknowns } = selection;
  MENUS.event.update(
    profile.channels.map(({ name }) => ({ value: name, label: name })),
    channel.name,
  );
  MENUS.process.update(
    scopeChoices(
      selection,
      "process",
      inProcess.map(() => true),
    ),
    process,
  );
  MENUS.thread.update(scopeChoices(selection, "thread", inProcess), thread);
  const charges = segments(
    "own",
    "Charge time to",
    CHARGES,
    selection.chargesOwn ? "1" : "",
    (own) => go({ own }),
  );
  charges.title = "Own code charges the time of libraries to the nearest function of your own (o)";
  fill(
    CONTROLS,
    event.simulated && element("span", "pill warning", "simulated"),
    event.approximate && element("span", "pill warning", "approximate"),
    profile.functions.some(({ own }) => own) && !event.stackless && charges,
    segments("unit", "Unit", selection.units, selection.unit, (unit) => go({ unit })),
  );
  if (!CONTROLS.isConnected)
    fill(byId("selectors"), ...Object.values(MENUS).map(({ root }) => root), CONTROLS);
  byId("unknown").hidden = !unknowns.length;
  byId("unknown").textContent =
    `This profile has no ${unknowns.join(" and no ")}, so that part of the link is ignored.`;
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
  if (selection) updateSelectors(selection);
  byId("selectors").hidden = !selection;

  const serious = warnings.filter((warning) => warning.serious);
  const count = byId("warning-count");
  count.hidden = !serious.length;
  count.textContent = plural(serious.length, "warning");
  count.title = serious.map(({ title }) => title).join(", ");
  count.setAttribute("href", address({ view: "overview" }));
}
