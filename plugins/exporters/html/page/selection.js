/** The event, threads, time and unit that the state selects, and how amounts read under them. */

import { Measure, amountAt } from "./data/measure.js";
import { formatCount, formatPercent, formatWeight, plural } from "./ui/format.js";

/** @import { Amount } from "./data/measure.js" */
/** @import { Profile } from "./data/profile.js" */
/** @import { Rows } from "./data/timeline.js" */
/** @import { State } from "./state.js" */

/**
 * @typedef {"share" | "selection" | "value" | "samples"} Unit
 *
 * @typedef {object} Change In the selected unit.
 * @property {number} before
 * @property {number} after
 * @property {number} delta
 * @property {boolean} noise Sampling alone could have made it.
 */

/** In one of this many comparisons of equal ranges, chance alone marks some function. */
const FALSE_ALARM_ODDS = 100;

export class Selection {
  /** @type {Rows | undefined} */
  #rows;
  /** @type {Map<number, Measure>} */
  #measures = new Map();

  /**
   * @param {Profile} profile It has at least one channel.
   * @param {State} state
   * @param {Selection} [previous] Lends its figures if they still hold.
   */
  constructor(profile, state, previous) {
    const { channels, tracks, facts } = profile;
    this.profile = profile;
    this.state = state;
    this.channel =
      channels.find(({ name }) => name === state.event) ??
      channels.find(({ events }) => events.includes(facts.mainEvent)) ??
      channels[0];

    this.process = tracks.some(({ process }) => process.key === state.process) ? state.process : "";
    this.inProcess = tracks.map(({ process }) => !this.process || process.key === this.process);
    const known = tracks.some(({ thread }, i) => this.inProcess[i] && thread.key === state.thread);
    this.thread = known ? state.thread : "";
    this.selected = tracks.map(
      ({ thread }, i) => this.inProcess[i] && (!this.thread || thread.key === this.thread),
    );

    this.range = profile.timeline?.parseRange(state.range) ?? null;
    /** It has two sides: those of a diff, or the range and the rest of the run. */
    this.compares = profile.isDiff || Boolean(this.range && state.compare);
    this.sideNames = profile.isDiff ? ["After", "Before"] : ["Range", "Rest"];
    this.sigmas =
      this.channel.sigmas || Math.sqrt(2 * Math.log(FALSE_ALARM_ODDS * profile.functions.length));

    this.chargesOwn = Boolean(state.own);

    /** Equal for selections that have equal figures. */
    this.key = JSON.stringify([
      this.channel.name,
      this.process,
      this.thread,
      this.range,
      this.compares,
      this.chargesOwn,
    ]);
    if (previous?.key === this.key)
      [this.#measures, this.#rows] = [previous.#measures, previous.#rows];
    /** @type {Measure[]} One; or after and before; or the range and the rest. */
    this.sides = previous?.key === this.key ? previous.sides : this.#measureSides();
    this.event = this.sides[0].event;
    this.sizedBy = this.compares && state.widths === "before" ? 1 : 0;

    const usual = this.range
      ? "selection"
      : profile.isDiff && !facts.view.diffShares
        ? "value"
        : "share";
    /** @type {Unit} */
    this.unit = this.units.find(({ value }) => value === state.unit)?.value ?? usual;
  }

  #measureSides() {
    const { profile, channel, range, selected } = this;
    const sides = channel.events.map((event) => this.measure(event));
    const rest = range && this.compares && profile.timeline?.rowsIn(range, true);
    return rest
      ? [...sides, new Measure(profile, channel.events[0], selected, rest, this.chargesOwn)]
      : sides;
  }

  /** Those of the selected time. */
  get rows() {
    return (this.#rows ??=
      (this.range && this.profile.timeline?.rowsIn(this.range)) ?? this.profile.rows);
  }

  /** @returns {{value: Unit, label: string}[]} */
  get units() {
    const scoped = this.process || this.thread || this.range;
    const scope = this.range ? "range" : this.thread ? "thread" : "process";
    // A range and the rest differ in length, so only their own shares can be compared.
    const ofRanges = this.compares && !this.profile.isDiff;
    const value =
      this.event.unit === "ns" ? "Time" : this.event.unit === "bytes" ? "Size" : "Count";
    return /** @type {const} */ ([
      { value: "share", label: scoped ? "% of all" : "%", offered: !ofRanges },
      { value: "selection", label: `% of ${ofRanges ? "each" : scope}`, offered: scoped },
      { value: "value", label: value, offered: !ofRanges },
      { value: "samples", label: "Samples", offered: !this.compares && !this.event.exact },
    ]).filter(({ offered }) => offered);
  }

  /** What the state asks for and the profile lacks, as after a link to another page. */
  get unknowns() {
    const { state, channel, process, thread, range } = this;
    return [
      state.event && state.event !== channel.name && `event ${state.event}`,
      state.process !== process && `process ${state.process}`,
      state.thread !== thread && `thread ${state.thread}`,
      state.range && !range && `range ${state.range}`,
    ].filter(Boolean);
  }

  /**
   * The same threads and time in another event, if the page has that.
   * @param {string} event
   */
  inEvent(event) {
    if (event === this.channel.name) return this;
    return this.profile.findEvent(event) < 0
      ? null
      : new Selection(this.profile, { ...this.state, event });
  }

  withAllCode() {
    return this.chargesOwn ? new Selection(this.profile, { ...this.state, own: "" }) : this;
  }

  /** @param {Unit} unit */
  inUnit(unit) {
    return new Selection(this.profile, { ...this.state, unit }, this);
  }

  /**
   * Any event in the selected threads and time.
   * @param {number} event
   */
  measure(event) {
    const measure =
      this.#measures.get(event) ??
      new Measure(this.profile, event, this.selected, this.rows, this.chargesOwn);
    this.#measures.set(event, measure);
    return measure;
  }

  /**
   * A function's amount on each side.
   * @param {"self" | "inclusive"} column
   * @param {number} fn
   */
  amounts(column, fn) {
    return this.sides.map((side) => amountAt(side[column], fn));
  }

  /**
   * @param {Amount} amount
   * @param {Measure} measure
   * @param {Unit} unit
   */
  value(amount, measure = this.sides[0], unit = this.unit) {
    if (unit === "samples") return amount.samples;
    if (unit === "value") return amount.weight;
    const base = unit === "selection" ? measure.total.weight : measure.event.base;
    return base ? (100 * amount.weight) / base : 0;
  }

  /**
   * @param {number} value
   * @param {Measure} measure
   * @param {Unit} unit
   */
  format(value, measure = this.sides[0], unit = this.unit) {
    if (unit === "samples") return formatCount(value);
    return unit === "value" ? formatWeight(value, measure.event) : formatPercent(value);
  }

  /**
   * @param {Amount} amount
   * @param {Measure} measure
   * @param {Unit} unit
   */
  text(amount, measure = this.sides[0], unit = this.unit) {
    return this.format(this.value(amount, measure, unit), measure, unit);
  }

  /**
   * Nothing for an event that was counted in full.
   * @param {Amount} amount
   */
  samplesText({ samples }) {
    return this.event.exact ? "" : plural(samples, "sample");
  }

  /**
   * The margin of noise is that of pk_change.
   * @param {Amount[]} amounts After and before.
   * @param {number} sigmas
   * @returns {Change}
   */
  change(amounts, sigmas = this.sigmas) {
    const values = amounts.map((amount, side) => this.value(amount, this.sides[side]));
    const variance = values.reduce((sum, value, side) => {
      const { exact, period } = this.sides[side].event;
      if (!amounts[side].samples || exact) return sum;
      // A measured wait is at least as sure as if the clock had sampled it.
      const samples = Math.max(amounts[side].samples, period ? amounts[side].weight / period : 0);
      const rest = this.unit === "value" ? 1 : Math.max(0, 1 - value / 100);
      return sum + (value * value * rest) / samples;
    }, 0);
    const [after, before] = values;
    const delta = after - before;
    const noise = Math.abs(delta) <= sigmas * Math.sqrt(variance);
    return { before, after, delta, noise };
  }

  /** @param {number} delta */
  formatDelta(delta) {
    const size = this.format(Math.abs(delta)).replace("%", " pt");
    return delta ? `${delta > 0 ? "+" : "−"}${size}` : size;
  }
}
