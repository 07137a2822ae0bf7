/** Numbers and names as people read them. */

/** @import { ProfileEvent, Ratio, Metric } from "../data/types.js" */

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const DECIMAL = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** @param {number | bigint} count */
export function formatCount(count) {
  return WHOLE.format(count);
}

/** @param {number} percent */
export function formatPercent(percent) {
  return percent > 0 && percent < 0.005 ? "<0.01%" : `${percent.toFixed(2)}%`;
}

/** @param {number} nanoseconds */
export function formatDuration(nanoseconds) {
  for (const [size, unit] of /** @type {const} */ ([
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
  ])) {
    if (nanoseconds >= size) return `${DECIMAL.format(nanoseconds / size)} ${unit}`;
  }
  return nanoseconds ? `${formatCount(nanoseconds)} ns` : "0";
}

/** @param {number} bytes */
function formatSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes) / 10), 4);
  if (!(power > 0)) return `${formatCount(bytes)} B`;
  return `${DECIMAL.format(bytes / 1024 ** power)} ${"KMGT"[power - 1]}iB`;
}

/**
 * @param {number | bigint} weight
 * @param {Pick<ProfileEvent, "scale" | "unit">} event
 */
export function formatWeight(weight, { scale, unit }) {
  const value = Number(weight) * scale;
  if (unit === "ns") return formatDuration(value);
  if (unit === "bytes") return formatSize(value);
  const fraction = value && value < 0.1 ? value.toPrecision(2) : DECIMAL.format(value);
  const digits = scale === 1 ? formatCount(weight) : fraction;
  return unit === "count" ? digits : `${digits} ${unit}`;
}

/**
 * A counter's reading, or an event's total.
 * @param {string} digits
 * @param {ProfileEvent} event
 */
export function formatReading(digits, event) {
  return formatWeight(BigInt(digits), event);
}

/**
 * @param {Ratio} ratio
 * @param {Metric} metric
 */
export function formatRatio({ value, status }, { unit }) {
  if (status !== "measured" && status !== "few samples") return "–";
  const digits = value && Math.abs(value) < 0.1 ? value.toFixed(3) : DECIMAL.format(value);
  return `${status === "few samples" ? "~" : ""}${digits}${unit === "%" ? "%" : ""}`;
}

/**
 * How much something grew, as a part of what it was.
 * @param {number} before
 * @param {number} after
 */
export function formatGrowth(before, after) {
  if (before === after) return "0%";
  if (!before) return "new";
  if (!after) return "gone";
  if (after >= 10 * before) return `×${formatCount(after / before)}`;
  return `${after > before ? "+" : "−"}${((100 * Math.abs(after - before)) / before).toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

/**
 * A command as it would be typed into a shell.
 * @param {string[]} words
 */
export function formatCommand(words) {
  /** @param {string} word */
  const quoted = (word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  return withLineBreaks(words.length === 1 ? words[0] : words.map(quoted).join(" "));
}

/**
 * Gives a script on a command line back the line ends that the exporter escaped.
 * @param {string} text
 */
export function withLineBreaks(text) {
  return text.replaceAll("\\x0a", "\n");
}
