/** What was run, and where. */

import { changeStyle } from "../ui/cells.js";
import { element, tile } from "../ui/dom.js";
import {
  baseName,
  formatCommand,
  formatCount,
  formatDuration,
  formatGrowth,
  formatWeight,
  plural,
  withLineBreaks,
} from "../ui/format.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Source } from "../data/types.js" */
/** @import { Change, Selection } from "../selection.js" */

const VALUES_IN_SIGHT = 3;

/** @param {string} key */
function propertyName(key) {
  const words = key.replaceAll("-", " ").replace(/^os$/, "kernel").replace(/^cpu/, "CPU");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * A short name for the whole page.
 * @param {Profile} profile
 */
export function pageTitle({ facts: { sources }, isDiff }) {
  if (isDiff) {
    const sides = ["before", "after"].map((side) => sources.find((one) => one.side === side));
    const names = sides.map((source) => source?.name ?? "");
    const short = names.map(baseName);
    return (short[0] === short[1] ? names : short).join(" → ");
  }
  /** @param {string} word */
  const shorten = (word) => (word.includes(" ") ? withLineBreaks(word) : baseName(word));
  const [program, ...rest] = sources[0]?.command ?? [];
  if (program) return [baseName(program), ...rest.map(shorten)].join(" ");
  return baseName(sources[0]?.name ?? "Profile");
}

/**
 * The distinct values that several sources have.
 * @param {string[]} values
 */
function some(values) {
  const distinct = [...new Set(values.filter(Boolean))];
  const more = distinct.length - VALUES_IN_SIGHT;
  return distinct.slice(0, VALUES_IN_SIGHT).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** @param {Source[]} sources */
function propertyList(sources) {
  /** @type {Map<string, string[]>} */
  const values = new Map([["Recording", sources.map(({ name }) => name ?? "")]]);
  for (const { key, value, label } of sources.flatMap(({ properties }) => properties)) {
    const name = label ? `Label ${key}` : propertyName(key);
    if (!values.has(name)) values.set(name, []);
    values.get(name)?.push(key === "started" ? value.replace(/T(.*)Z$/, " $1 UTC") : value);
  }
  const pairs = [...values]
    .filter(([, all]) => some(all))
    .map(([name, all]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, some(all))),
    );
  return element("dl", "properties", ...pairs);
}

/**
 * @param {Selection} selection
 * @param {string} title
 * @param {Change} change
 */
export function changeTile(selection, title, change) {
  const { before, after, delta, noise } = change;
  const figure = `${selection.formatDelta(delta)} (${formatGrowth(before, after)})`;
  return tile(
    title,
    element("span", changeStyle(change), figure),
    `${selection.format(before)} → ${selection.format(after)}${noise && delta ? ", within noise" : ""}`,
  );
}

/**
 * @param {Selection} selection
 * @param {number} side
 */
function sampleTiles(selection, side) {
  const measure = selection.sides[side];
  const { total, event, byTrack, selected } = measure;
  const tracks = selection.profile.facts.tracks.filter(
    (_, i) => selected[i] && (byTrack.weight[i] || byTrack.samples[i]),
  );
  const ids = new Set(tracks.filter(({ comm }) => comm !== null).map(({ tid }) => tid));
  const merged = tracks.reduce((sum, { comm, threads }) => sum + (comm === null ? threads : 0), 0);
  const part = total.weight !== Number(event.total);
  return [
    tile(
      event.name,
      selection.text(total, measure, "value"),
      part && `of ${formatWeight(BigInt(event.total), event)} in all`,
    ),
    !event.exact && tile("Samples", formatCount(total.samples)),
    !selection.profile.isDiff && tile("Threads", formatCount(ids.size + merged)),
  ];
}

/**
 * The card of a profile, or of one side of a diff.
 * @param {Profile} profile
 * @param {Selection | undefined} selection
 * @param {Source["side"]} side
 */
export function factsCard({ facts }, selection, side) {
  const sources = facts.sources.filter((source) => source.side === side);
  const duration = sources.reduce((sum, source) => sum + source.duration, 0);
  const command = some(sources.map((source) => formatCommand(source.command)));
  const over = facts.runs > 1 ? plural(facts.runs, "run") : plural(sources.length, "recording");
  return element(
    "section",
    { id: side ?? "facts", class: "card summary" },
    side && element("p", "eyebrow", side),
    command && element("h2", "subject", command),
    element(
      "dl",
      "tiles",
      duration > 0 &&
        tile("Duration", formatDuration(duration), (sources.length > 1 || facts.runs > 1) && over),
      ...(selection ? sampleTiles(selection, side === "before" ? 1 : 0) : []),
    ),
    propertyList(sources),
  );
}
