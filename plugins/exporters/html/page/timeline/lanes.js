/** What the timeline draws: lanes of counts, labels, processes and threads, as curves over bins. */

import { formatWeight } from "../ui/format.js";

/** @import { Profile } from "../data/profile.js" */
/** @import { Timeline } from "../data/timeline.js" */
/** @import { Selection } from "../selection.js" */

/**
 * Curves are stacked in their order. `full` is the value of a bin that fills the lane.
 * @typedef {{colour: string, curve: Float64Array, full: number}} Layer
 *
 * @typedef {object} Lane
 * @property {string} name
 * @property {string} detail
 * @property {number} track -1 unless it is a thread's; see `laneTracks`.
 * @property {Layer[]} layers A process has none, and is only a heading.
 * @property {(bin: number) => string} [reading]
 */

const LABELS_IN_SIGHT = 12;

/** @param {Float64Array[]} curves */
function peak(curves) {
  return curves.reduce((most, curve) => Math.max(most, ...curve), 0) || 1;
}

/**
 * The event that stands for running: the selected one, unless that is derived from others. Traced
 * calls and allocations are drawn only if there is nothing else.
 * @param {Selection} selection
 */
export function runningEvent({ profile, event, sides }) {
  if (!event.derived && !event.traced) return sides[0].eventIndex;
  const { events } = profile.facts;
  const recorded = profile.channels
    .map((one) => one.events[0])
    .filter((one) => !events[one].derived);
  const sampled = recorded.find((one) => !events[one].traced);
  return sampled ?? (event.traced ? sides[0].eventIndex : (recorded[0] ?? -1));
}

/**
 * A thread has a track for each name that it had, and the heaviest stands for all in its lane.
 * @param {Profile} profile
 */
export function laneTracks({ facts }) {
  /** @type {Map<number, number>} */
  const first = new Map();
  return facts.tracks.map(({ tid }, track) => {
    if (tid > 0 && !first.has(tid)) first.set(tid, track);
    return first.get(tid) ?? track;
  });
}

/**
 * @param {Profile} profile
 * @param {Timeline} timeline
 * @returns {Lane[]}
 */
function countLanes({ facts }, { axis }) {
  const rows = facts.counters.filter(
    (row) => row.interval && row.pid < 0 && row.tid < 0 && row.cpu < 0,
  );
  return facts.events.flatMap((event, index) => {
    const curve = new Float64Array(axis.count);
    for (const { begin, end, counts } of rows) {
      const [first, past] = [begin, end].map((time) =>
        Math.max(0, Math.round((time - axis.begin) / axis.width)),
      );
      if (counts[index].status !== "measured" || end <= begin) continue;
      curve.fill((Number(counts[index].value) * 1e9) / (end - begin), first, past);
    }
    if (!event.shown || !curve.some(Boolean)) return [];
    const reading = (/** @type {number} */ bin) => `${formatWeight(curve[bin], event)} a second`;
    const layers = [{ colour: "kernel", curve, full: peak([curve]) }];
    return [{ name: event.name, detail: "counted", track: -1, layers, reading }];
  });
}

/**
 * @param {Profile} profile
 * @param {Timeline} timeline
 * @returns {Lane[]}
 */
function levelLanes({ facts }, { axis }) {
  return facts.levels.map(({ name, unit, step, values }) => {
    const curve = new Float64Array(axis.count).map((_, bin) => {
      const begin = axis.begin + bin * axis.width;
      return Math.max(
        0,
        ...values.slice(Math.floor(begin / step), Math.ceil((begin + axis.width) / step)),
      );
    });
    const full = peak([curve]);
    const format = (/** @type {number} */ value) => formatWeight(value, { unit, scale: 1 });
    const reading = (/** @type {number} */ bin) => format(curve[bin]);
    const layers = [{ colour: "jit", curve, full }];
    return { name, detail: `up to ${format(full)}`, track: -1, layers, reading };
  });
}

/**
 * The heaviest labels, in the order of their first samples.
 * @param {Timeline} timeline
 * @param {number} event
 * @returns {Lane[]}
 */
function labelLanes(timeline, event) {
  const { axis, series } = timeline;
  if (axis.labelSets.length < 2) return [];
  /** @type {Map<string, number>} */
  const weights = new Map();
  timeline.rowsIn(timeline.whole).weight.forEach((weight, one) => {
    if (series.event[one] !== event) return;
    for (const label of axis.labelSets[series.labels[one]])
      weights.set(label, (weights.get(label) ?? 0) + weight);
  });
  const heaviest = [...weights].sort((a, b) => b[1] - a[1]).slice(0, LABELS_IN_SIGHT);
  const lanes = heaviest.map(([name]) => {
    const curve = new Float64Array(axis.count);
    const has = axis.labelSets.map((set) => set.includes(name));
    timeline.spread((one) =>
      series.event[one] === event && has[series.labels[one]] ? curve : undefined,
    );
    return {
      name,
      detail: "label",
      track: -1,
      layers: [{ colour: "jit", curve, full: peak([curve]) }],
    };
  });
  lanes.sort((a, b) => a.layers[0].curve.findIndex(Boolean) - b.layers[0].curve.findIndex(Boolean));
  const left = weights.size - lanes.length;
  const name = `${axis.lacksLabels ? "Over " : ""}${left} more labels`;
  return left ? [...lanes, { name, detail: "", track: -1, layers: [] }] : lanes;
}

/**
 * By track: running, runnable and asleep.
 * @param {Profile} profile
 * @param {Timeline} timeline
 * @param {number} running
 * @param {Uint8Array | null} matching By node.
 * @returns {Layer[][]}
 */
function threadLayers(profile, timeline, running, matching) {
  const { axis, series, leaves } = timeline;
  const events = [running, profile.findEvent("runnable"), profile.findEvent("off-cpu")];
  const lanes = laneTracks(profile);
  /** @param {(one: number) => boolean} wanted */
  function curvesOf(wanted) {
    const all = events.map((event) =>
      profile.tracks.map(() => new Float64Array(event < 0 ? 0 : axis.count)),
    );
    timeline.spread((one) =>
      wanted(one) ? all[events.indexOf(series.event[one])]?.[lanes[series.track[one]]] : undefined,
    );
    return all;
  }
  const isMatch = (/** @type {number} */ one) =>
    Boolean(matching?.[leaves[one]]) && series.event[one] !== events[1];
  const [ran, runnable, waited] = curvesOf((one) => !isMatch(one));
  const found = matching && curvesOf(isMatch);
  const { unit, scale } = profile.facts.events[running] ?? { unit: "ns", scale: 1 };
  const full = unit === "ns" ? axis.width / scale : peak([...ran, ...(found?.[0] ?? [])]);
  return profile.tracks.map((_, track) => {
    // Runnable time is a part of the waits, so it must not count twice.
    runnable[track].forEach((part, bin) => {
      runnable[track][bin] = Math.min(part, waited[track][bin] ?? part);
      if (waited[track].length) waited[track][bin] -= runnable[track][bin];
    });
    const matches = found
      ? [
          { colour: "match", curve: found[0][track], full },
          { colour: "match-wait", curve: found[2][track], full: axis.width },
        ]
      : [];
    return [
      ...matches,
      { colour: "running", curve: ran[track], full },
      { colour: "runnable", curve: runnable[track], full: axis.width },
      { colour: "waiting", curve: waited[track], full: axis.width },
    ];
  });
}

/**
 * @param {Selection} selection
 * @param {Timeline} timeline
 * @param {boolean[] | null} matches By function.
 * @returns {Lane[]}
 */
export function makeLanes(selection, timeline, matches) {
  const { profile, inProcess } = selection;
  const running = runningEvent(selection);
  const layers = threadLayers(
    profile,
    timeline,
    running,
    matches && profile.pathsWith((fn) => matches[fn]),
  );
  /** @type {Map<string, Lane[]>} Tracks come heaviest first. */
  const processes = new Map();
  laneTracks(profile).forEach((shown, track) => {
    const { process, thread } = profile.tracks[track];
    if (shown !== track || !inProcess[track]) return;
    const lanes = processes.get(process.key) ?? [{ ...process, track: -1, layers: [] }];
    processes.set(process.key, lanes);
    lanes.push({ ...thread, track, layers: layers[track] });
  });
  const threads = [...processes.values()].flat().slice(processes.size === 1 ? 1 : 0);
  return [
    ...levelLanes(profile, timeline),
    ...countLanes(profile, timeline),
    ...labelLanes(timeline, running),
    ...threads,
  ];
}
