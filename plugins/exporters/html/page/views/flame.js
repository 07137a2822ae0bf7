/** The flame graph of everything that is selected. */

import { invertedTree, treeAround } from "../data/branch.js";
import { Matches } from "../data/matches.js";
import { ROOT } from "../data/profile.js";
import { search } from "../data/search.js";
import { FlameGraph } from "../flame/graph.js";
import { go } from "../state.js";
import { searchBox, segments } from "../ui/controls.js";
import { button, element, fill } from "../ui/dom.js";
import { formatCount, plural } from "../ui/format.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Selection } from "../selection.js" */

/**
 * Chooses the side of a diff that gives frames their widths.
 * @param {Selection} selection
 */
export function widthsControl({ compares, sideNames, sizedBy }) {
  if (!compares) return null;
  const choices = [
    { value: "before", label: sideNames[1] },
    { value: "", label: sideNames[0] },
  ];
  const chosen = sizedBy ? "before" : "";
  const control = segments("widths", "Widths", choices, chosen, (widths) => go({ widths }));
  return element("div", "menu", element("span", {}, "Widths"), control);
}

/**
 * @param {Selection} selection
 * @param {boolean[]} matches
 */
function describeMatches(selection, matches) {
  const { sides, profile } = selection;
  const count = matches.filter(
    (match, fn) =>
      match && sides.some(({ inclusive }) => inclusive.weight[fn] || inclusive.samples[fn]),
  ).length;
  if (!count) return ["No function matches"];
  const figures = sides.map((side) => selection.text(side.containing(matches), side)).reverse();
  return [
    profile.facts.foldedFrames ? "At least " : "",
    element("strong", {}, figures.join(" → ")),
    ` in ${plural(count, "function")}`,
  ];
}

export class FlameView {
  graph = new FlameGraph("zoom");
  #search = searchBox("Search", () => this.goToMatch(1));
  #matched = element("output", { id: "matched", class: "remark" });
  #position = element("output", { id: "match-position", class: "remark" });
  #steps = element(
    "div",
    "steps",
    button(
      { id: "previous-match", "aria-label": "Previous match", title: "Previous match (N)" },
      "‹",
      () => this.goToMatch(-1),
    ),
    button({ id: "next-match", "aria-label": "Next match", title: "Next match (n)" }, "›", () =>
      this.goToMatch(1),
    ),
    this.#position,
  );
  #controls = element("div", "toolbar-end");
  root = element(
    "section",
    "card fills",
    element("div", "toolbar", this.#search, this.#steps, this.#matched, this.#controls),
    this.graph.root,
  );

  #selectionKey = "";
  /** @type {Record<string, Branch>} */
  #trees = {};
  /** @type {{tree: Branch, search: string, matches: Matches, index: number} | null} */
  #found = null;

  /** @param {Selection} selection */
  update(selection) {
    const { state, sides, sizedBy, profile } = selection;
    const inverted = state.inverted ? "1" : "";
    const directions = [
      { value: "", label: "Top down" },
      { value: "1", label: "Inverted" },
    ];
    fill(
      this.#controls,
      widthsControl(selection),
      segments("inverted", "Direction", directions, inverted, (value) => {
        if (value !== inverted) this.invert(selection);
      }),
    );

    const { matches, problem } = search(profile.functions, state.search);
    if (this.#search.value !== state.search) this.#search.value = state.search;
    fill(this.#matched, ...(matches ? describeMatches(selection, matches) : [problem]));

    if (this.#selectionKey !== selection.key) this.#trees = {};
    this.#selectionKey = selection.key;
    const tree = (this.#trees[`${inverted}/${sizedBy}`] ??= inverted
      ? invertedTree(sides, sizedBy)
      : treeAround(sides, ROOT, false, sizedBy));
    if (this.#found?.tree !== tree || this.#found.search !== state.search) {
      this.#found = matches && {
        tree,
        search: state.search,
        matches: new Matches(tree, matches),
        index: -1,
      };
    }
    this.#showPosition();
    this.graph.show(selection, tree, this.#found?.matches ?? null);
  }

  #showPosition() {
    const { matches, index = -1 } = this.#found ?? {};
    const count = matches?.count ?? 0;
    this.#steps.hidden = !count;
    fill(
      this.#position,
      index < 0 ? plural(count, "frame") : `${formatCount(index + 1)} of ${formatCount(count)}`,
    );
  }

  /** @param {1 | -1} step */
  goToMatch(step) {
    const found = this.#found;
    this.graph.focus();
    if (!found?.matches.count) return;
    const { count } = found.matches;
    found.index = (Math.max(found.index + step, -1) + count) % count;
    this.#showPosition();
    this.graph.reveal(found.matches.branchAt(found.index));
  }

  /** @param {Selection} selection */
  invert({ state }) {
    go({ inverted: state.inverted ? "" : "1", zoom: "" });
  }
}
