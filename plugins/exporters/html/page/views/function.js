/** One function: its figures, who calls it, what it calls, and its lines. */

import { recursionOf, treeAround } from "../data/branch.js";
import { FOLDED } from "../data/profile.js";
import { FlameGraph } from "../flame/graph.js";
import { go } from "../state.js";
import {
  KIND_NAMES,
  changeColumns,
  figureColumn,
  functionColumns,
  kindOf,
  ranked,
  swatch,
} from "../ui/cells.js";
import { segments } from "../ui/controls.js";
import { card, element, fill, remark, tile } from "../ui/dom.js";
import { grid } from "../ui/grid.js";
import { changeTile } from "./facts.js";
import { widthsControl } from "./flame.js";
import { instructionsCard } from "./instructions.js";
import { latencyCards } from "./latency.js";
import { linesCard } from "./lines.js";
import { metricTiles } from "./metrics.js";
import { wakersCard } from "./waits.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Amount } from "../data/measure.js" */
/** @import { Func } from "../data/profile.js" */
/** @import { Selection } from "../selection.js" */

const CALLS_IN_SIGHT = 8;
const NO_STACKS = "This event was recorded without stacks, so callers and callees are unknown.";

/**
 * @param {Selection} selection
 * @param {string} title
 * @param {Amount[]} amounts
 */
function amountTile(selection, title, amounts) {
  if (selection.compares) return changeTile(selection, title, selection.change(amounts));
  const [amount] = amounts;
  const other = selection.text(amount, undefined, selection.unit === "value" ? "share" : "value");
  const details = amount.weight ? [other, selection.samplesText(amount)] : [];
  return tile(title, selection.text(amount), details.filter(Boolean).join(" · "));
}

/**
 * @param {Selection} selection
 * @param {Func} fn
 */
function heading(selection, fn) {
  const kind = kindOf(fn);
  return element(
    "section",
    { id: "function", class: "card summary" },
    element("h2", "subject", fn.short),
    fn.short !== fn.name && element("p", "remark whole-name", fn.name),
    element("p", "remark", swatch(kind), `${KIND_NAMES[kind]} · ${fn.library}`),
    element(
      "dl",
      "tiles",
      amountTile(selection, "Self", selection.amounts("self", fn.id)),
      selection.event.stackless
        ? tile("Inclusive", "Unknown", "recorded without stacks")
        : amountTile(selection, "Inclusive", selection.amounts("inclusive", fn.id)),
      ...metricTiles(selection, fn),
    ),
  );
}

/**
 * @param {Selection} selection
 * @param {Branch} tree
 */
function callsCard(selection, tree) {
  const { functions, facts } = selection.profile;
  const { towardsCallers } = tree.growth;
  const inclusive = selection.amounts("inclusive", tree.fn);
  const self = selection.amounts("self", tree.fn);
  const calls = tree.children
    .filter(({ fn }) => fn !== FOLDED)
    .map(({ fn, inlined, amounts }) => ({ fn: functions[fn], inlined, amounts }));

  if (facts.foldedFrames) {
    // What the pruned tree cannot account for.
    const amounts = inclusive.map((whole, side) => {
      const known = towardsCallers
        ? [tree.amounts[side]]
        : [self[side], ...calls.map((call) => call.amounts[side])];
      return known.reduce(
        (rest, part) => ({
          weight: rest.weight - part.weight,
          samples: rest.samples - part.samples,
        }),
        whole,
      );
    });
    calls.push({ fn: functions[FOLDED], inlined: false, amounts });
  }

  const rows = ranked(selection, calls);
  const [name, library] = functionColumns();
  const columns = selection.compares
    ? [...Object.values(changeColumns(selection, rows, (row) => row.amounts)), name]
    : [figureColumn(selection, rows, inclusive[0].weight), name, library];
  const again = recursionOf(selection.sides[0], tree.fn);
  const none = towardsCallers
    ? "No caller was seen."
    : again.weight
      ? "It calls only itself."
      : "No callee was seen.";
  const recursion = towardsCallers
    ? "From outside its recursion"
    : `${selection.text(again)} is within its recursion`;
  return card(
    towardsCallers ? "callers" : "callees",
    towardsCallers ? "Called by" : "Calls",
    again.weight > 0 && remark(recursion),
    rows.length
      ? grid(columns, rows, { limit: CALLS_IN_SIGHT, headless: !selection.compares })
      : element("p", "empty", none),
  );
}

export class FunctionView {
  graph = new FlameGraph("calls-zoom");
  #details = element("div", "stack");
  #controls = element("div", "toolbar-end");
  #graphCard = card("calls", "Call paths", this.#controls, this.graph.root);
  root = element("div", "stack", this.#details, this.#graphCard);

  /** @type {{key: string, callers: Branch, callees: Branch} | undefined} */
  #trees;
  #direction = "";

  /** @param {Selection} selection */
  update(selection) {
    const { state, profile, sides, sizedBy } = selection;
    const fn = profile.findFunction(state.function, state.library);
    this.#graphCard.hidden = !fn || selection.event.stackless;
    if (!fn) {
      const problem = state.function && `This profile has no function ${state.function}. `;
      const advice = "Pick a function in the table, or double-click a frame of the flame graph.";
      fill(this.#details, element("section", "card", element("p", "empty", problem, advice)));
      return;
    }

    const key = `${selection.key}/${sizedBy}/${fn.id}`;
    if (this.#trees?.key !== key) {
      const [callers, callees] = [true, false].map((up) => treeAround(sides, fn.id, up, sizedBy));
      this.#trees = { key, callers, callees };
    }
    const { callers, callees } = this.#trees;
    fill(
      this.#details,
      heading(selection, fn),
      selection.event.stackless
        ? element("section", { id: "no-stacks", class: "card" }, element("p", "empty", NO_STACKS))
        : element(
            "div",
            selection.compares ? "stack" : "columns",
            callsCard(selection, callers),
            callsCard(selection, callees),
          ),
      ...latencyCards(selection, fn),
      wakersCard(selection, fn),
      linesCard(selection, fn),
      instructionsCard(selection, fn),
    );

    const directions = [
      { value: "callers", label: "Callers" },
      { value: "callees", label: "Callees" },
    ];
    const mostlySelf = 2 * sides[sizedBy].self.weight[fn.id] > callees.weight;
    const usual = mostlySelf ? "callers" : "callees";
    this.#direction = directions.find(({ value }) => value === state.calls)?.value ?? usual;
    fill(
      this.#controls,
      widthsControl(selection),
      segments("calls", "Direction", directions, this.#direction, (calls) =>
        go({ calls, "calls-zoom": "" }),
      ),
    );
    this.graph.show(selection, this.#direction === "callers" ? callers : callees, null);
  }

  invert() {
    go({ calls: this.#direction === "callers" ? "callees" : "callers", "calls-zoom": "" });
  }
}
