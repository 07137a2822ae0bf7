/** Every function, in a table to sort and filter. */

import { search } from "../data/search.js";
import { go } from "../state.js";
import {
  changeColumns,
  functionColumns,
  selfAndInclusiveColumns,
  selfColumn,
} from "../ui/cells.js";
import { searchBox } from "../ui/controls.js";
import { element, fill } from "../ui/dom.js";
import { formatCount, plural } from "../ui/format.js";
import { grid, sortRows } from "../ui/grid.js";
import { recall } from "../ui/memory.js";
import { functionMetrics, metricColumns } from "./metrics.js";

/** @import { Func } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Column } from "../ui/grid.js" */
/** @import { Memory } from "../ui/memory.js" */

/** @typedef {{fn: Func}} Row */

/**
 * The events that get a column beside the selected one.
 * @param {Selection} selection
 */
function otherMeasures(selection) {
  const { profile, channel } = selection;
  if (selection.compares || !(profile.facts.view.combined || functionMetrics(selection).length)) {
    return [];
  }
  return profile.channels
    .filter((other) => other !== channel)
    .map(({ events }) => selection.measure(events[0]));
}

/**
 * @param {Selection} selection
 * @returns {Column<Row>[]}
 */
function profileColumns(selection) {
  const [name, library] = functionColumns();
  const events = otherMeasures(selection).map((other) => {
    const title = other.event.name;
    return selfColumn(selection, { key: `event-${title}`, title, hint: `Self ${title}` }, other);
  });
  return [
    ...selfAndInclusiveColumns(selection),
    name,
    ...metricColumns(selection),
    ...events,
    library,
  ];
}

/**
 * @param {Selection} selection
 * @param {Row[]} rows
 * @returns {Column<Row>[]}
 */
function diffColumns(selection, rows) {
  const [self, inclusive] = /** @type {const} */ (["self", "inclusive"]).map((column) =>
    changeColumns(selection, rows, ({ fn }) => selection.amounts(column, fn.id)),
  );
  return [
    { ...self.before, title: `Self ${self.before.title.toLowerCase()}` },
    { ...self.after, title: `Self ${self.after.title.toLowerCase()}` },
    { ...self.change, key: "self", title: "Self change" },
    { ...self.growth, style: "number optional" },
    ...(selection.event.stackless
      ? []
      : [{ ...inclusive.change, key: "inclusive", title: "Inclusive change" }]),
    ...functionColumns(),
  ];
}

/**
 * @param {Selection} selection
 * @param {Row[]} found
 * @param {number} count
 */
function describeFound(selection, found, count) {
  if (found.length === count) return [plural(count, "function")];
  const sums = selection.sides.map((side) => {
    const sum = { weight: 0, samples: 0 };
    for (const { fn } of found) {
      sum.weight += side.self.weight[fn.id];
      sum.samples += side.self.samples[fn.id];
    }
    return selection.text(sum, side);
  });
  return [
    element("strong", {}, sums.reverse().join(" → ")),
    ` self in ${formatCount(found.length)} of ${plural(count, "function")}`,
  ];
}

export class TableView {
  #search = searchBox("Filter", () => this.#body.querySelector("a")?.focus());
  #found = element("output", { id: "matched", class: "remark" });
  #body = element("div", { id: "functions", class: "scrolls" });
  root = element(
    "section",
    "card fills",
    element("div", "toolbar", this.#search, this.#found),
    this.#body,
  );
  /** @type {Memory} */
  #memory = {};

  /** Call it before the state changes what is shown. */
  remember() {
    if (this.#body.isConnected) this.#memory.top = this.#body.scrollTop;
  }

  /** @param {Selection} selection */
  update(selection) {
    const { state, profile, sides } = selection;
    const present = [
      ...sides.map((side) => side.inclusive),
      ...otherMeasures(selection).map((other) => other.self),
    ];
    const all = profile.functions
      .filter(({ id }) => present.some(({ weight, samples }) => weight[id] || samples[id]))
      .map((fn) => ({ fn }));
    const { matches, problem } = search(profile.functions, state.search);
    const found = matches ? all.filter(({ fn }) => matches[fn.id]) : all;
    if (this.#search.value !== state.search) this.#search.value = state.search;
    fill(this.#found, ...(problem ? [problem] : describeFound(selection, found, all.length)));

    const columns = selection.compares ? diffColumns(selection, all) : profileColumns(selection);
    const known = columns.some(({ key }) => key === state.sort.replace(/^-/, ""));
    const by = known
      ? state.sort
      : profile.facts.view.children && !selection.event.stackless
        ? "inclusive"
        : "self";
    const rows = sortRows(sortRows(found, columns, "inclusive"), columns, by);
    const { scrollLeft } = this.#body;
    this.#memory = recall();
    fill(
      this.#body,
      rows.length
        ? grid(columns, rows, { sorting: { by, choose: (sort) => go({ sort }) } })
        : element(
            "p",
            "empty",
            all.length ? "No function matches." : "No samples in this selection.",
          ),
    );
    this.#body.scrollTo(scrollLeft, this.#memory.top ?? 0);
  }
}
