/** The functions that account for the change of a diff. See pk_cause. */

import { address } from "../state.js";
import { callPath, functionLink, functionState } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { formatPercent, formatWeight } from "../ui/format.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Cause, Part } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */

/** @param {Part} part */
function partWords({ fn, before, after }) {
  if (fn < 0) return "in its own code";
  return !before ? "newly calls " : !after ? "no longer calls " : "in calls of ";
}

/**
 * @param {Profile} profile
 * @param {Cause} cause
 */
function causeItem({ facts, functions, channels }, cause) {
  const event = facts.events[cause.event];
  const grew = cause.after > cause.before;
  /** @param {number} value */
  const format = (value) =>
    facts.view.diffShares ? formatPercent(value) : formatWeight(value, event);
  /** @param {Part} part */
  const change = ({ before, after }) =>
    element(
      "strong",
      after > before ? "worse" : "better",
      `${after > before ? "+" : "−"}${format(Math.abs(after - before))}`,
    );
  const item = element(
    "li",
    "cause",
    element(
      "p",
      "headline",
      functionLink(functions[cause.fn]),
      change(cause),
      remark(
        `${event.name} ${format(cause.before)} → ${format(cause.after)} · ` +
          `${Math.round(100 * cause.share)}% of the ${grew ? "growth" : "saving"}`,
      ),
    ),
    ...cause.parts.map((part) =>
      element(
        "p",
        {},
        change(part),
        " ",
        partWords(part),
        part.fn >= 0 && functionLink(functions[part.fn]),
      ),
    ),
    cause.even &&
      element(
        "p",
        {},
        `All its parts changed alike, as when it gets ${grew ? "more" : "fewer"} calls or data.`,
      ),
    cause.callers.length > 0 &&
      element("p", "remark", "called by ", callPath(cause.callers.map((fn) => functions[fn]))),
  );
  // Its links lead to the event in which it changed.
  const channel = channels.find(({ events }) => events[0] === cause.event);
  const named = [
    cause.fn,
    ...cause.parts.map(({ fn }) => fn).filter((fn) => fn >= 0),
    ...cause.callers,
  ];
  item.querySelectorAll("a").forEach((link, i) => {
    link.href = address({ ...functionState(functions[named[i]]), event: channel?.name });
  });
  return item;
}

/** @param {Selection} selection */
export function causeCards({ profile, process, thread }) {
  const { causes, verdict } = profile.facts;
  const aside = () => (process || thread) && remark("In all processes and threads");
  if (!causes.length) return [card("no-causes", verdict, aside())];
  return [true, false].map((grew) => {
    const items = causes
      .filter(({ before, after }) => after > before === grew)
      .map((cause) => causeItem(profile, cause));
    return (
      items.length > 0 &&
      card(
        grew ? "grew" : "shrank",
        grew ? "What grew" : "What shrank",
        aside(),
        element("ul", "causes", ...items),
      )
    );
  });
}
