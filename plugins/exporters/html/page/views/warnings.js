/** What the reader must know before trusting the figures. */

import { FOLDED } from "../data/profile.js";
import { button, element } from "../ui/dom.js";
import { formatCount, formatPercent, plural } from "../ui/format.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { ProfileEvent } from "../data/types.js" */

/** @typedef {{title: string, text: string, serious: boolean}} Warning */

/** Below this share of the samples, a flaw is a notice. */
const SERIOUS_PERCENT = 1;
const WARNINGS_IN_SIGHT = 5;

/** Lost samples and truncated stacks are not here: the report's notes tell of them, with advice. */
const FLAWS = /** @type {const} */ ([
  ["unnamed", "Unnamed code", "It is shown as library+offset; debug files (--symbol-dir) name it."],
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
    /** @param {ProfileEvent} event */
    const percent = (event) => (100 * event[key]) / event.samples;
    const [worst, ...others] = events
      .filter((event) => event[key])
      .sort((a, b) => percent(b) - percent(a));
    if (!worst) return [];
    const share = formatPercent(percent(worst));
    const rest = others.length ? `, and some of ${plural(others.length, "other event")}` : "";
    const text = `${share} of the samples of ${eventName(worst)}${rest}. ${effect}`;
    return [{ title, text, serious: percent(worst) >= SERIOUS_PERCENT }];
  });
  const traits = TRAITS.flatMap(([key, title, effect]) => {
    const names = events.filter((event) => event[key]).map(eventName);
    const text = `The figures of ${names.join(", ")} ${effect}`;
    return names.length ? [{ title, text, serious: true }] : [];
  });
  return [...flaws, ...traits];
}

/**
 * How much of each event is in stacks that end in [folded].
 * @param {Profile} profile
 */
function foldedShares({ facts, rows, tree }) {
  const { leaves, event, weight } = rows;
  const folded = facts.events.map(() => 0);
  leaves.forEach((leaf, row) => {
    if (tree.fn[leaf] === FOLDED) folded[event[row]] += weight[row];
  });
  const shares = facts.events.flatMap((one, i) =>
    folded[i] ? [`${formatPercent((100 * folded[i]) / one.base)} of ${eventName(one)}`] : [],
  );
  return shares.join(", ") || "0%";
}

/**
 * @param {Profile} profile
 * @returns {Warning[]}
 */
function foldingWarnings(profile) {
  const { frames, foldedFrames, foldedLines, foldedCounters, tracks, sources } = profile.facts;
  const untimed = sources.some(({ properties }) => properties.some(({ key }) => key === "untimed"));
  const merged = tracks.reduce((sum, { comm, threads }) => sum + (comm === null ? threads : 0), 0);
  return [
    foldedFrames > 0 && {
      title: "Folded frames",
      serious: true,
      text:
        `The lightest ${formatCount(foldedFrames)} of ${plural(frames, "frame")} are left out of ` +
        `the call tree. Stacks that end in [folded]: ${foldedShares(profile)}. ` +
        "Totals are exact, as are the figures of functions for the whole run. --max-frames keeps more.",
    },
    foldedCounters > 0 && {
      title: "Counts left out",
      serious: true,
      text: `The last ${plural(foldedCounters, "row")} of counts did not fit. Totals are exact.`,
    },
    foldedLines > 0 && {
      title: "Lines left out",
      serious: false,
      text: `${plural(foldedLines, "light figure")} of source lines. --max-frames keeps more.`,
    },
    untimed && {
      title: "No timeline",
      serious: false,
      text: "An input has only sums, and no times.",
    },
    merged > 0 && {
      title: "Merged threads",
      serious: false,
      text: `${plural(merged, "light thread")} cannot be told apart. --max-threads keeps more.`,
    },
  ].filter((warning) => warning !== false);
}

/**
 * The serious ones first.
 * @param {Profile} profile
 */
export function findWarnings(profile) {
  const { events, notes } = profile.facts;
  return [
    ...notes.map(({ text, warning }) => ({
      title: warning ? "Warning" : "Note",
      text,
      serious: warning,
    })),
    ...eventWarnings(events.filter(({ shown, listed }) => shown && !listed)),
    ...foldingWarnings(profile),
  ].sort((a, b) => Number(b.serious) - Number(a.serious));
}

/** @param {Warning} warning */
function warningItem({ title, text, serious }) {
  const parts = text.split(/(?<![\w-])(--?[a-z][\w:+-]*(?: [\w.-]+=\w+)?)/i);
  const words = parts.map((part, i) => (i % 2 ? element("code", {}, part) : part));
  return element(
    "li",
    serious ? "serious" : "",
    element("strong", {}, title),
    element("span", {}, ...words),
  );
}

/** @param {Warning[]} warnings */
export function warningList(warnings) {
  if (!warnings.length) return null;
  const items = warnings.map(warningItem);
  const later = items.length > WARNINGS_IN_SIGHT + 1 ? items.splice(WARNINGS_IN_SIGHT) : [];
  const list = element("ul", {}, ...items);
  const more = button({ class: "more", hidden: !later.length }, `Show ${later.length} more`, () => {
    later.forEach((item) => list.append(item));
    more.hidden = true;
  });
  return element("section", { id: "warnings", class: "card warnings" }, list, more);
}
