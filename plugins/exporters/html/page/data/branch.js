/**
 * The trees that flame graphs draw. A branch merges the nodes of the call tree that one path of
 * functions leads to, towards callees or towards callers. Its children are found when they are
 * first asked for, so a tree costs only as much as is seen of it.
 */

import { ROOT } from "./profile.js";

/** @import { CallTree } from "./profile.js" */
/** @import { Amount, Amounts, Measure } from "./measure.js" */

/**
 * @typedef {object} Growth What the branches of one tree share.
 * @property {CallTree} tree
 * @property {boolean} towardsCallers
 * @property {Amounts[]} sides The amounts of nodes: one set, or two in a diff.
 * @property {number} sizedBy The side that gives branches their width.
 * @property {number} barrier A function that is not followed into.
 */

export class Branch {
  /** @type {Branch[] | undefined} */
  #children;
  /** @type {Amount[] | undefined} */
  #amounts;

  /**
   * @param {Growth} growth
   * @param {Branch | null} parent
   * @param {number} fn
   */
  constructor(growth, parent, fn) {
    this.growth = growth;
    this.parent = parent;
    this.fn = fn;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.weight = 0;
    /** Whether all of its frames are. */
    this.inlined = true;
    /** @type {number[]} The nodes whose amounts it has. */
    this.members = [];
    /** @type {number[]} Towards callers: the node that each member's children start from. */
    this.above = [];
  }

  /**
   * @param {number} member
   * @param {number} frame The node that stands for this branch's function.
   */
  add(member, frame) {
    const { tree, sides, sizedBy, towardsCallers } = this.growth;
    this.members.push(member);
    if (towardsCallers) this.above.push(tree.parent[frame]);
    this.weight += sides[sizedBy].weight[member];
    if (!tree.inlined[frame]) this.inlined = false;
  }

  /** One for each side. */
  get amounts() {
    return (this.#amounts ??= this.growth.sides.map(({ weight, samples }) => {
      const sum = { weight: 0, samples: 0 };
      for (const member of this.members) {
        sum.weight += weight[member];
        sum.samples += samples[member];
      }
      return sum;
    }));
  }

  /** What its children leave of its amounts. */
  get remainders() {
    return this.amounts.map((whole, side) =>
      this.children.reduce(
        (rest, { amounts }) => ({
          weight: Math.max(0, rest.weight - amounts[side].weight),
          samples: rest.samples - amounts[side].samples,
        }),
        whole,
      ),
    );
  }

  /** Heaviest first. */
  get children() {
    return (this.#children ??= this.#grow().sort((a, b) => b.weight - a.weight || a.fn - b.fn));
  }

  #grow() {
    const { growth, members, above } = this;
    const { fn, end } = growth.tree;
    /** @type {Map<number, Branch>} */
    const found = new Map();
    /** @type {(member: number, frame: number) => void} */
    const place = (member, frame) => {
      let child = found.get(fn[frame]);
      if (!child) found.set(fn[frame], (child = new Branch(growth, this, fn[frame])));
      child.add(member, frame);
    };

    if (growth.towardsCallers) {
      for (let i = 0; i < members.length; i++) if (above[i] > 0) place(members[i], above[i]);
    } else {
      for (const member of members) {
        for (let node = member + 1; node < end[member]; node = end[node]) {
          if (fn[node] !== growth.barrier && isPresent(growth, node)) place(node, node);
        }
      }
    }
    return [...found.values()];
  }

  /** The way here from the root, for a URL. */
  get path() {
    const steps = [];
    for (let at = /** @type {Branch} */ (this); at.parent; at = at.parent) steps.push(at.fn);
    return steps
      .reverse()
      .map((fn) => fn.toString(36))
      .join(".");
  }

  /**
   * Follows a path for as long as it leads to something that has a width.
   * @param {string} path
   */
  follow(path) {
    let at = /** @type {Branch} */ (this);
    for (const step of path ? path.split(".") : []) {
      const next = at.children.find((child) => child.fn === parseInt(step, 36));
      if (!next?.weight) break;
      at = next;
    }
    return at;
  }
}

/**
 * @param {Growth} growth
 * @param {number} node
 */
function isPresent({ sides }, node) {
  for (const { weight, samples } of sides) if (weight[node] || samples[node]) return true;
  return false;
}

/**
 * The callees or the callers of a function, or of ROOT, whose callees are the whole call tree. Under
 * recursion, the callers are those of the outermost call, and the callees those of the innermost.
 * @param {Measure[]} measures
 * @param {number} fn
 * @param {boolean} towardsCallers
 * @param {number} sizedBy
 */
export function treeAround(measures, fn, towardsCallers, sizedBy) {
  const { tree } = measures[0].profile;
  const isWhole = fn === ROOT || towardsCallers;
  const sides = measures.map((one) => (isWhole ? one.nodeTotals : one.nodeTotalsWithin(fn)));
  const root = new Branch({ tree, towardsCallers, sides, sizedBy, barrier: fn }, null, fn);
  for (let node = tree.fn.indexOf(fn); node >= 0; ) {
    if (isPresent(root.growth, node)) root.add(node, node);
    node = tree.fn.indexOf(fn, isWhole ? tree.end[node] : node + 1);
  }
  return root;
}

/**
 * Every stack from its leaf outwards.
 * @param {Measure[]} measures
 * @param {number} sizedBy
 */
export function invertedTree(measures, sizedBy) {
  const { tree } = measures[0].profile;
  const sides = measures.map((one) => one.nodeSelf);
  const root = new Branch(
    { tree, towardsCallers: true, sides, sizedBy, barrier: ROOT },
    null,
    ROOT,
  );
  for (let node = 0; node < tree.fn.length; node++) {
    if (isPresent(root.growth, node)) root.add(node, 0);
  }
  root.above = root.members;
  return root;
}

/**
 * The stacks in which a function is called again while it runs.
 * @param {Measure} measure
 * @param {number} fn
 * @returns {Amount}
 */
export function recursionOf({ profile: { tree }, nodeTotals }, fn) {
  const sum = { weight: 0, samples: 0 };
  for (let node = tree.fn.indexOf(fn), outermostEnd = 0; node >= 0; ) {
    const isAgain = node < outermostEnd;
    if (isAgain) {
      sum.weight += nodeTotals.weight[node];
      sum.samples += nodeTotals.samples[node];
    } else {
      outermostEnd = tree.end[node];
    }
    node = tree.fn.indexOf(fn, isAgain ? tree.end[node] : node + 1);
  }
  return sum;
}
