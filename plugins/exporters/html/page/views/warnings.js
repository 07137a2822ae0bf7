/** What the reader must know before trusting the figures. */

import { FOLDED } from "../data/profile.js";
import { element } from "../ui/dom.js";
import { formatCount, formatPercent, plural } from "../ui/format.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { ProfileEvent } from "../data/types.js" */

/** @typedef {{title: string, text: string, serious: boolean}} Warning */

/** Below this share of the samples, a flaw is a notice. */
const SERIOUS_PERCENT = 1;

const FLAWS = /** @type {const} */ ([
  ["lost", "Lost samples", "They are in no figure here."],
  ["truncated", "Truncated stacks", "They start at [truncated], so their outer callers miss them."],
  ["unnamed", "Unnamed code", "It is shown as library+offset."],
  ["joined", "Guessed callers", "The recorder took their outer frames from earlier stacks."],
]);

const TRAITS = /** @type {const} */ ([
  ["simulated", "Simulated", "come from a model of the CPU, not from its counters."],
  ["approximate", "Approximate", "come from events that only come close to those names."],
  ["throttled", "Throttled", "are too low where the kernel held sampling back."],
]);

/** @param {ProfileEvent} event */
export function eventName({ name, side }) {
  return side ? `${name} (${side})` : name;
}

/**
 * @param {ProfileEvent[]} events
 * @returns {Warning[]}
 */
function eventWarnings(events) {
  const flaws = FLAWS.flatMap(([key, title, effect]) => {
    const flawed = events.filter((event) => event[key]);
    /** @param {ProfileEvent} event */
    const percent = (event) =>
      (100 * event[key]) / (event.samples + (key === "lost" ? event.lost : 0));
    const parts = flawed.map(
      (event) =>
        `${plural(event[key], "sample")} (${formatPercent(percent(event))}) of ${eventName(event)}`,
    );
    const serious = key === "lost" || flawed.some((event) => percent(event) >= SERIOUS_PERCENT);
    return parts.length ? [{ title, text: `${parts.join(", ")}. ${effect}`, serious }] : [];
  });
  const traits = TRAITS.flatMap(([key, title, effect]) => {
    const names = events.filter((event) => event[key]).map(eventName);
    const text = `The figures of ${names.join(", ")} ${effect}`;
    return names.length ? [{ title, text, serious: true }] : [];
  });
  return [...flaws, ...traits];
}

/**
 * @param {Profile} profile
 * @returns {Warning[]}
 */
function foldingWarnings({ facts, tables, leaves, tree }) {
  const warnings = [];
  if (facts.foldedFrames) {
    const { event, weight } = tables.stacks;
    const folded = facts.events.map(() => 0);
    leaves.forEach((leaf, row) => {
      if (tree.fn[leaf] === FOLDED) folded[event[row]] += weight[row];
    });
    const shares = facts.events.flatMap((one, i) =>
      folded[i] ? [`${formatPercent((100 * folded[i]) / one.base)} of ${eventName(one)}`] : [],
    );
    const text =
      `The lightest ${formatCount(facts.foldedFrames)} of ${plural(facts.frames, "frame")} are left ` +
      `out of the call tree, so the stacks of ${shares.join(", ") || "no weight"} end in [folded]. ` +
      "Totals and the figures of functions are exact. --max-frames keeps more.";
    warnings.push({ title: "Folded frames", text, serious: true });
  }
  if (facts.foldedLines) {
    const text = `The ${formatCount(facts.foldedLines)} lightest figures of source lines are left out.`;
    warnings.push({
      title: "Folded lines",
      text: `${text} --max-frames keeps more.`,
      serious: false,
    });
  }
  const merged = facts.tracks.reduce((sum, one) => sum + (one.comm === null ? one.threads : 0), 0);
  if (merged) {
    const text = `${plural(merged, "light thread")} cannot be selected one by one. Totals are exact.`;
    warnings.push({
      title: "Merged threads",
      text: `${text} --max-threads keeps more.`,
      serious: false,
    });
  }
  return warnings;
}

/**
 * The serious ones first.
 * @param {Profile} profile
 */
export function findWarnings(profile) {
  const { events, notes } = profile.facts;
  return [
    ...eventWarnings(events.filter(({ shown, listed }) => shown && !listed)),
    ...foldingWarnings(profile),
    ...notes.map(({ text, warning }) => ({
      title: warning ? "Warning" : "Notice",
      text,
      serious: warning,
    })),
  ].sort((a, b) => Number(b.serious) - Number(a.serious));
}

/** @param {Warning[]} warnings */
export function warningList(warnings) {
  const items = warnings.map(({ title, text, serious }) =>
    element(
      "li",
      serious ? "serious" : "",
      element("strong", {}, title),
      element("span", {}, text),
    ),
  );
  return warnings.length > 0 && element("ul", { id: "warnings", class: "warnings" }, ...items);
}
