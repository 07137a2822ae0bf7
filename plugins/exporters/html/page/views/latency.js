/** How long traced calls took: percentiles, a histogram, and the way to the slowest ones. */

import { address } from "../state.js";
import { callPath, functionLink, meter } from "../ui/cells.js";
import { card, element, remark } from "../ui/dom.js";
import { formatCount, formatDuration } from "../ui/format.js";
import { grid } from "../ui/grid.js";

/** @import { Func, Profile } from "../data/profile.js" */
/** @import { Latency } from "../data/types.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */

const ROWS_IN_SIGHT = 12;
const DETAILED_ROWS = 3;
const CALLERS_IN_SIGHT = 5;

/** @param {Latency} latency */
function errorsOf({ errors, failures }) {
  const names = failures.map(({ name, calls }) => `${formatCount(calls)} ${name}`);
  return errors ? names.join(", ") : "";
}

/**
 * @param {Profile} profile
 * @param {Latency[]} rows
 */
function percentiles({ functions, facts, isDiff }, rows) {
  /** @type {(title: string, style: string, cell: Column<Latency>["cell"]) => Column<Latency>} */
  const column = (title, style, cell) => ({ key: title, title, style, cell });
  /** @type {(title: string, key: "total" | "p50" | "p90" | "p99" | "max", style?: string) => Column<Latency>} */
  const length = (title, key, style = "") =>
    column(title, `number ${style}`, (row) => formatDuration(row[key]));
  const columns = [
    column("Function", "name", (row) => functionLink(functions[row.fn])),
    ...(isDiff ? [column("Side", "", (row) => facts.events[row.event].side)] : []),
    column("Calls", "number", (row) => formatCount(row.calls)),
    length("Total", "total", "optional"),
    length("p50", "p50"),
    length("p90", "p90", "optional"),
    length("p99", "p99"),
    length("Max", "max", "optional"),
    ...(rows.some(({ errors }) => errors) ? [column("Errors", "optional", errorsOf)] : []),
  ];
  return grid(columns, rows, { limit: ROWS_IN_SIGHT });
}

/** @param {Latency} latency */
function histogram({ histogram: counts }) {
  const most = Math.max(...counts);
  const rows = counts.map((calls, power) => ({ calls, power })).slice(counts.findIndex(Boolean));
  /** @type {Column<typeof rows[0]>[]} */
  const columns = [
    {
      key: "from",
      title: "From",
      style: "number",
      cell: ({ power }) => formatDuration(2 ** power),
    },
    {
      key: "calls",
      title: "Calls",
      style: "number bars",
      cell: ({ calls }) => meter(formatCount(calls), calls / most, "self"),
    },
  ];
  return grid(columns, rows, { limit: Infinity });
}

/**
 * Each leads to its range of the timeline, in the event that shows what ran then.
 * @param {Profile} profile
 * @param {Latency} latency
 */
function slowest({ functions, timeline, channels, facts }, latency) {
  const sampled = channels.find(({ events }) => !facts.events[events[0]].traced);
  /** @param {Latency["slowest"][0]} call */
  function moment({ end, length }) {
    const text = `at ${((end - length) / 1e9).toFixed(3)} s`;
    if (!timeline) return text;
    const { begin, width } = timeline.axis;
    const first = Math.max(Math.floor((end - length - begin) / width), 0);
    const range = timeline.rangeText({ first, past: Math.floor((end - begin) / width) + 1 });
    const href = address({
      view: "flame",
      range,
      timeline: "",
      zoom: "",
      event: sampled?.name ?? "",
    });
    return element("a", { href, class: "moment", title: "Show this moment" }, text);
  }
  /** @type {Column<Latency["slowest"][0]>[]} */
  const columns = [
    {
      key: "length",
      title: "Slowest",
      style: "number",
      cell: (call) => formatDuration(call.length),
    },
    { key: "moment", title: "When", style: "number", cell: moment },
    {
      key: "callers",
      title: "Called by",
      style: "name",
      cell: ({ callers }) =>
        callPath(callers.slice(0, CALLERS_IN_SIGHT).map((fn) => functions[fn])),
    },
  ];
  return grid(columns, latency.slowest, { limit: Infinity });
}

/**
 * @param {Selection} selection
 * @param {Func} [fn] Only the calls of this function.
 */
export function latencyCards({ profile, channel }, fn) {
  const rows = profile.facts.latencies.filter((row) =>
    fn ? row.fn === fn.id : channel.events.includes(row.event),
  );
  if (!rows.length) return [];
  const details = (profile.isDiff ? [] : rows.slice(0, DETAILED_ROWS)).map((row, index) =>
    card(
      `calls-${index}`,
      `Calls of ${profile.functions[row.fn].short}`,
      null,
      element("div", "latency", histogram(row), slowest(profile, row)),
    ),
  );
  const scope = remark("Of all threads, over the whole profile");
  return [card("latency", "Latency", scope, percentiles(profile, rows)), ...details];
}
