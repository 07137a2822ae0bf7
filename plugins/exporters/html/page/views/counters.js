/** Events, counters and metrics. */

import { rateChart, secondsFormat } from "../ui/chart.js";
import { card, element, remark, tile } from "../ui/dom.js";
import {
  formatCount,
  formatPercent,
  formatRatio,
  formatReading,
  formatWeight,
} from "../ui/format.js";
import { grid } from "../ui/grid.js";
import { eventName } from "./warnings.js";

/** @import { Count, CounterRow, Facts, ProfileEvent } from "../data/types.js" */
/** @import { Column } from "../ui/grid.js" */

/** @typedef {{event: ProfileEvent, index: number, count?: Count}} EventRow */

const ROWS_IN_SIGHT = 12;
const EVENTS_IN_SIGHT = 30;
const FLAWS = /** @type {const} */ ([
  ["lost", "Lost"],
  ["truncated", "Truncated"],
  ["unnamed", "Unnamed"],
]);

/**
 * @param {Count} count
 * @param {ProfileEvent} event
 */
function reading({ value, status }, event) {
  return status === "measured" ? formatReading(value, event) : remark(status);
}

/** @param {EventRow} row */
function traits({ event, count }) {
  const measured = count?.status === "measured";
  const words = [
    event.source && event.source !== event.name && `from ${event.source}`,
    event.simulated && "simulated",
    event.approximate && "approximate",
    event.derived && "derived",
    event.userOnly && "user mode only",
    measured &&
      count.running < 1 &&
      `scaled up from ${formatPercent(100 * count.running)} of the time`,
    measured &&
      count.spread > 0 &&
      `± ${formatPercent((100 * count.spread) / Number(count.value))}`,
    event.listed && event.description,
  ];
  return remark(words.filter(Boolean).join(" · "));
}

/**
 * One for each counted event, unless the whole target has too few intervals.
 * @param {Facts} facts
 */
function rateCharts({ counters, events }) {
  const rows = counters.filter((row) => row.interval && row.pid < 0 && row.tid < 0 && row.cpu < 0);
  const charts = events.flatMap((event, i) => {
    const intervals = rows.map(({ begin, end, counts }) => ({
      begin,
      end,
      amount: counts[i].status === "measured" ? Number(counts[i].value) : NaN,
    }));
    const wanted =
      rows.length > 1 && event.counted && event.shown && intervals.some(({ amount }) => amount > 0);
    return wanted
      ? [rateChart(eventName(event), intervals, (rate) => formatWeight(rate, event))]
      : [];
  });
  return charts.length > 0 && element("div", "charts", ...charts);
}

/**
 * @param {EventRow[]} rows
 * @returns {Column<EventRow>[]}
 */
function eventColumns(rows) {
  /** @type {(Column<EventRow> & {wanted: boolean})[]} */
  const columns = [
    {
      key: "event",
      title: "Event",
      style: "term",
      wanted: true,
      cell: ({ event }) => element("span", { title: event.description }, eventName(event)),
    },
    {
      key: "count",
      title: "Count",
      style: "number",
      wanted: rows.some(({ count }) => count),
      cell: ({ event, count }) => count && reading(count, event),
    },
    {
      key: "total",
      title: rows.some(({ count }) => count) ? "Sampled" : "Total",
      style: "number",
      wanted: rows.some(({ event, count }) => event.samples && event.total !== count?.value),
      cell: ({ event }) => event.samples > 0 && formatReading(event.total, event),
    },
    {
      key: "samples",
      title: "Samples",
      style: "number",
      wanted: rows.some(({ event }) => (event.samples || event.sampled) && !event.exact),
      cell: ({ event }) =>
        event.status === "measured" ? formatCount(event.samples) : remark(event.status),
    },
    ...FLAWS.map(([key, title]) => ({
      key,
      title,
      style: "number",
      hint: "Samples",
      wanted: rows.some(({ event }) => event[key] && !event.exact),
      cell: (/** @type {EventRow} */ { event }) => event.samples > 0 && formatCount(event[key]),
    })),
    { key: "traits", title: "", style: "rest", wanted: true, cell: traits },
  ];
  return columns.filter(({ wanted }) => wanted);
}

/** @param {Facts} facts */
export function eventsCard(facts) {
  const [total] = facts.counters;
  const rows = facts.events
    .map((event, index) => ({
      event,
      index,
      count: event.counted ? total?.counts[index] : undefined,
    }))
    .filter(({ event }) => event.shown);
  if (!rows.length) return null;
  const aside = facts.runs > 1 && remark(`Mean of ${facts.runs} runs`);
  return card(
    "events",
    "Events",
    aside,
    grid(eventColumns(rows), rows, { limit: EVENTS_IN_SIGHT }),
  );
}

/** @param {Facts} facts */
export function metricsCard({ metrics, counters: [total] }) {
  const tiles = (total?.metrics ?? []).map((ratio, index) => {
    const metric = metrics[index];
    const detail = ratio.status === "measured" ? metric.unit !== "%" && metric.unit : ratio.status;
    const made = tile(metric.name, formatRatio(ratio, metric), detail);
    made.title = metric.description ?? "";
    return made;
  });
  return tiles.length > 0 && card("metrics", "Metrics", null, element("dl", "tiles", ...tiles));
}

/** @param {CounterRow} row */
function scopeName({ comm, pid, tid, cpu }) {
  const parts = [comm, tid >= 0 ? `${tid}` : pid >= 0 && `${pid}`, cpu >= 0 && `CPU ${cpu}`];
  return parts.filter(Boolean).join(" ");
}

/**
 * The counts of each thread, process or CPU; or those of each interval.
 * @param {Facts} facts
 * @param {boolean} intervals
 */
export function countersCard(facts, intervals) {
  const { counters, events, metrics } = facts;
  const rows = counters.slice(1).filter(({ interval }) => interval === intervals);
  if (!rows.length) return null;

  /** @type {Column<CounterRow>[]} */
  const columns = [];
  if (intervals) {
    const shortest = rows.reduce(
      (least, { begin, end }) => Math.min(least, end - begin || least),
      1e9,
    );
    const seconds = secondsFormat(shortest);
    columns.push({ key: "end", title: "Until", style: "term", cell: ({ end }) => seconds(end) });
  }
  if (rows.some(scopeName))
    columns.push({ key: "scope", title: "Scope", style: "term", cell: scopeName });
  events.forEach((event, i) => {
    if (!event.counted || !event.shown || event.status === "not supported") return;
    /** @param {CounterRow} row */
    const cell = ({ counts }) => reading(counts[i], event);
    columns.push({ key: event.name, title: eventName(event), style: "number", cell });
  });
  metrics.forEach((metric, i) => {
    if (!rows.some((row) => row.metrics[i]?.status === "measured")) return;
    /** @param {CounterRow} row */
    const cell = (row) => formatRatio(row.metrics[i], metric);
    columns.push({
      key: metric.name,
      title: metric.name,
      hint: metric.unit ?? "",
      style: "number",
      cell,
    });
  });
  const table = grid(columns, rows, { limit: ROWS_IN_SIGHT });
  return intervals
    ? card("intervals", "Counts by interval", null, rateCharts(facts), table)
    : card("scopes", "Counts by scope", null, table);
}
