/** The first view: what was run, what to beware of, and where the weight is. */

import { element, tile } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { causeCards } from "./causes.js";
import { countersCard, eventsCard, metricsCard } from "./counters.js";
import { changeTile, factsCard } from "./facts.js";
import { latencyCards } from "./latency.js";
import { hottestCard, libraryCard, scopeCard } from "./shares.js";
import { isOfWaits, waitsCard, wakersCard } from "./waits.js";
import { warningList } from "./warnings.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Warning } from "./warnings.js" */

/** The least that pk_comparison has: a total is one figure, not one of many. */
const SIGMAS_OF_TOTAL = 3;

/** @param {Profile} profile */
function noSamples({ facts: { events, counters } }) {
  if (counters.length || events.some(({ listed }) => listed)) return null;
  const reason = !events.some(({ shown, samples }) => shown && samples)
    ? "This profile has no samples. The target may have slept, or ended before the first was due."
    : "This profile has no samples that pass the report's filters.";
  return element("section", { id: "no-samples", class: "card" }, element("p", "empty", reason));
}

/**
 * A profile with waits shows both them and the running code, the selected one first.
 * @param {Selection} selection
 */
function leadingCards(selection) {
  const { profile, event } = selection;
  const waiting = isOfWaits(selection) ? selection : selection.inEvent("off-cpu");
  if (!waiting) return [hottestCard(selection)];
  const first = profile.channels.find(({ events }) => {
    const { derived, traced } = profile.facts.events[events[0]];
    return !derived && !traced;
  });
  const running =
    event.derived && !event.traced ? first && selection.inEvent(first.name) : selection;
  // Shares of two events side by side would look like parts of one whole.
  /** @param {Selection} one */
  const inTime = (one) => (one === selection || one.compares ? one : one.inUnit("value"));
  const cards = [
    running &&
      hottestCard(inTime(running), running === selection ? "" : `, in ${running.channel.name}`),
    waitsCard(inTime(waiting)),
  ];
  return waiting === selection ? cards.reverse() : cards;
}

/** @param {Selection} selection */
function verdict(selection) {
  const absolute = selection.inUnit("value");
  const totals = absolute.sides.map(({ total }) => total);
  const changes = selection.profile.functions
    .map(({ id }) => selection.change(selection.amounts("self", id)))
    .filter(({ noise }) => !noise);
  /** @type {(title: string, count: number) => HTMLElement} */
  const countTile = (title, count) =>
    tile(title, plural(count, "function"), "by more than noise, without callees");
  const tiles = element(
    "dl",
    "tiles",
    changeTile(
      absolute,
      `Change in ${selection.channel.name}`,
      absolute.change(totals, SIGMAS_OF_TOTAL),
    ),
    countTile("Grew", changes.filter(({ delta }) => delta > 0).length),
    countTile("Shrank", changes.filter(({ delta }) => delta < 0).length),
  );
  return element("section", { id: "verdict", class: "card summary" }, tiles);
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
    isDiff ? selection && verdict(selection) : factsCard(profile, selection, null),
    ...(isDiff && selection ? causeCards(selection) : []),
    warningList(warnings),
    metricsCard(facts),
    ...(selection ? latencyCards(selection) : []),
    ...(selection ? leadingCards(selection) : [noSamples(profile)]),
    selection && wakersCard(selection),
    isDiff &&
      element(
        "div",
        "columns",
        factsCard(profile, selection, "before"),
        factsCard(profile, selection, "after"),
      ),
    selection &&
      element(
        "div",
        "columns",
        scopeCard(selection, "process"),
        scopeCard(selection, "thread"),
        libraryCard(selection),
      ),
    eventsCard(facts),
    countersCard(facts, false),
    countersCard(facts, true),
    element("footer", "remark", `Made by profkit ${facts.version}`),
  );
}
