/**
 * The frames of a flame graph that a search finds. They are worked out from the call tree, because
 * most of them are too narrow to have been laid out.
 */

/** @import { Branch } from "./branch.js" */

/**
 * Equal for equal paths of functions, and hardly ever otherwise.
 * @param {number} hash
 * @param {number} fn
 */
function extend(hash, fn) {
  const low = Math.imul(hash ^ fn, 0x9e3779b1) ^ (hash / 2 ** 32);
  const high = Math.imul((hash / 2 ** 32) ^ (low >>> 7) ^ fn, 0x85ebca6b) >>> 12;
  return high * 2 ** 32 + (low >>> 0);
}

export class Matches {
  #root;
  /** By node: whether a match is at or under it; in an inverted graph, at or above it. */
  #leadsToOne;
  /** @type {{node: number, weight: number}[] | undefined} */
  #frames;

  /**
   * @param {Branch} root Of the whole call tree, or of the inverted one.
   * @param {boolean[]} functions
   */
  constructor(root, functions) {
    const { tree, towardsCallers, sides, sizedBy } = root.growth;
    const { fn, parent } = tree;
    const leads = new Uint8Array(fn.length);
    for (let i = 1; i < fn.length; i++) {
      const node = towardsCallers ? i : fn.length - i;
      if (functions[fn[node]] && (towardsCallers || sides[sizedBy].weight[node])) leads[node] = 1;
      if (towardsCallers) leads[node] |= leads[parent[node]];
      else leads[parent[node]] |= leads[node];
    }
    this.functions = functions;
    this.#root = root;
    this.#leadsToOne = leads;
  }

  /**
   * Whether a branch is a match, or has one among its descendants.
   * @param {Branch} branch
   */
  leadFrom(branch) {
    const { members, above, growth } = branch;
    const onwards = growth.towardsCallers ? above : members;
    return this.functions[branch.fn] || onwards.some((node) => node > 0 && this.#leadsToOne[node]);
  }

  /** The widest first. In an inverted graph, each stack counts for its match nearest the leaf. */
  get #all() {
    if (this.#frames) return this.#frames;
    const { tree, towardsCallers, sides, sizedBy } = this.#root.growth;
    const { weight } = sides[sizedBy];
    const hashes = new Float64Array(tree.fn.length);
    /** @type {Map<number, {node: number, weight: number}>} */
    const frames = new Map();
    for (let node = 1; node < hashes.length; node++) {
      if (!this.#leadsToOne[node]) continue;
      const isMatch = this.functions[tree.fn[node]];
      hashes[node] = extend(
        towardsCallers && isMatch ? 0 : hashes[tree.parent[node]],
        tree.fn[node],
      );
      if (!weight[node] || !(isMatch || towardsCallers)) continue;
      const frame = frames.get(hashes[node]);
      if (frame) frame.weight += weight[node];
      else frames.set(hashes[node], { node, weight: weight[node] });
    }
    return (this.#frames = [...frames.values()].sort((a, b) => b.weight - a.weight));
  }

  get count() {
    return this.#all.length;
  }

  /** @param {number} index */
  branchAt(index) {
    const { tree, towardsCallers } = this.#root.growth;
    const steps = [];
    for (let { node } = this.#all[index]; node > 0; node = tree.parent[node]) {
      steps.push(tree.fn[node].toString(36));
      if (towardsCallers && this.functions[tree.fn[node]]) break;
    }
    return this.#root.follow((towardsCallers ? steps : steps.reverse()).join("."));
  }
}
