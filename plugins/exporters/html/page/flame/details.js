/** What is said of one frame: in the tooltip, and in the line under the graph. */

import { FOLDED, ROOT } from "../data/profile.js";
import { KIND_NAMES, changeStyle, functionLink, kindOf, swatch } from "../ui/cells.js";
import { byId, element, fill, remark } from "../ui/dom.js";
import { baseName, formatGrowth, formatPercent } from "../ui/format.js";

/** @import { Branch } from "../data/branch.js" */
/** @import { Amount } from "../data/measure.js" */
/** @import { Selection } from "../selection.js" */
/** @import { Content } from "../ui/dom.js" */

const POINTER_DISTANCE = 14;
const EDGE_DISTANCE = 8;

/**
 * @param {Selection} selection
 * @param {Amount[]} amounts
 * @returns {Content[]} Three figures.
 */
function figures(selection, amounts) {
  if (!selection.compares) {
    const share = selection.unit === "selection" ? "selection" : "share";
    const [amount] = amounts;
    return [
      element("strong", {}, selection.text(amount, undefined, share)),
      selection.text(amount, undefined, "value"),
      remark(selection.samplesText(amount)),
    ];
  }
  const change = selection.change(amounts);
  const growth = formatGrowth(change.before, change.after);
  return [
    `${selection.format(change.before)} → ${selection.format(change.after)}`,
    element("strong", changeStyle(change), selection.formatDelta(change.delta)),
    remark(change.noise && change.delta ? `${growth}, within noise` : growth),
  ];
}

/**
 * @param {Selection} selection
 * @param {Branch} branch
 */
export function summary(selection, branch) {
  const fn = selection.profile.functions[branch.fn];
  const parts = figures(selection, branch.amounts).map((part) => element("span", {}, part));
  return [element("span", "name", functionLink(fn, branch.inlined)), ...parts];
}

/**
 * @param {Selection} selection
 * @param {Branch} branch
 */
function origin({ profile }, { fn, inlined }) {
  if (fn === ROOT) return ["Everything that is selected"];
  if (fn === FOLDED) return ["Light call paths that were folded away to keep this page small"];
  const kind = kindOf(profile.functions[fn], inlined);
  return [swatch(kind), `${KIND_NAMES[kind]} · ${baseName(profile.functions[fn].library)}`];
}

/**
 * @param {Selection} selection
 * @param {Branch} branch
 * @param {Branch} zoom
 */
export function fillTooltip(selection, branch, zoom) {
  /** @type {(title: string, amounts: Amount[]) => HTMLElement} */
  const row = (title, amounts) =>
    element(
      "tr",
      {},
      element("th", {}, title),
      ...figures(selection, amounts).map((figure) => element("td", {}, figure)),
    );
  const { towardsCallers } = branch.growth;
  const inZoom = zoom.parent && branch.depth > zoom.depth;
  fill(
    byId("tooltip"),
    element("div", "tooltip-name", selection.profile.functions[branch.fn].name),
    element("div", "remark", ...origin(selection, branch)),
    element(
      "table",
      {},
      row(towardsCallers ? "This path" : "Inclusive", branch.amounts),
      !towardsCallers && branch.fn > FOLDED && row("Self", branch.remainders),
    ),
    inZoom &&
      element("div", "remark", `${formatPercent((100 * branch.weight) / zoom.weight)} of the zoom`),
  );
}

/**
 * Shows the tooltip beside the pointer, on whichever side it fits.
 * @param {MouseEvent} pointer
 */
export function placeTooltip({ clientX, clientY }) {
  const tooltip = byId("tooltip");
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const x = Math.min(clientX + POINTER_DISTANCE, clientWidth - tooltip.offsetWidth - EDGE_DISTANCE);
  const below = clientY + POINTER_DISTANCE;
  const fits = below + tooltip.offsetHeight + EDGE_DISTANCE <= clientHeight;
  const y = fits ? below : clientY - POINTER_DISTANCE - tooltip.offsetHeight;
  tooltip.style.translate = `${Math.max(EDGE_DISTANCE, x)}px ${Math.max(EDGE_DISTANCE, y)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
