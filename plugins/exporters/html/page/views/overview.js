/** The first view: what was run, what to beware of, and where the weight is. */

import { element } from "../ui/dom.js";
import { countersCard, eventsCard, metricsCard } from "./counters.js";
import { changeTile, factsCard } from "./facts.js";
import { hottestCard, libraryCard, scopeCard } from "./shares.js";
import { warningList } from "./warnings.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Warning } from "./warnings.js" */

/** @param {Profile} profile */
function noSamples({ facts: { events, counters }, isDiff }) {
  if (counters.length || events.some(({ listed }) => listed)) return null;
  const reason = !events.some(({ shown, samples }) => shown && samples)
    ? "This profile has no samples. The target may have slept, or ended before the first was due."
    : isDiff
      ? "There are no samples to compare: none passes the filters, or the sides share no event."
      : "This profile has no samples that pass the report's filters.";
  return element("section", { id: "no-samples", class: "card" }, element("p", "empty", reason));
}

/**
 * @param {Profile} profile
 * @param {Selection} [selection]
 */
function diffHeading(profile, selection) {
  const absolute = selection?.inUnit("value");
  const totals = absolute?.sides.map(({ total }) => total) ?? [];
  return element(
    "div",
    "columns",
    factsCard(profile, selection, "before"),
    factsCard(profile, selection, "after"),
    absolute &&
      element(
        "section",
        { id: "total-change", class: "card summary" },
        element("p", "eyebrow", "change"),
        element("dl", "tiles", changeTile(absolute, absolute.channel.name, totals)),
      ),
  );
}

/**
 * @param {Profile} profile
 * @param {Selection | undefined} selection There is none without samples.
 * @param {Warning[]} warnings
 */
export function overview(profile, selection, warnings) {
  const { facts, isDiff } = profile;
  return element(
    "div",
    "stack",
    isDiff ? diffHeading(profile, selection) : factsCard(profile, selection, null),
    warningList(warnings),
    selection ? hottestCard(selection) : noSamples(profile),
    selection &&
      element(
        "div",
        "columns",
        scopeCard(selection, "process"),
        scopeCard(selection, "thread"),
        libraryCard(selection),
      ),
    metricsCard(facts),
    eventsCard(facts),
    countersCard(facts, false),
    countersCard(facts, true),
    element("footer", "remark", `Made by profkit ${facts.version}`),
  );
}
