/** The profile, arranged for looking things up. Nothing here depends on what is selected. */

import { Timeline, summed } from "./timeline.js";

/** @import { Facts, Kind, Table, Tables, Track } from "./types.js" */

/** The functions that the exporter makes up; see labels.h. */
export const ROOT = 0;
export const FOLDED = 1;

/**
 * The call tree in preorder: the subtree of node `n` is the nodes from `n` up to `end[n]`.
 * @typedef {{parent: Int32Array, end: Int32Array, fn: Int32Array, inlined: Uint8Array}} CallTree
 *
 * @typedef {object} Func
 * @property {number} id
 * @property {string} name
 * @property {string} short Its name, with only what tells it from the others.
 * @property {string} library Its path.
 * @property {boolean} own It is the user's code.
 * @property {Kind} kind
 * @property {boolean} inlined It was only ever seen inlined.
 *
 * What the event selector offers: one event, or in a diff the one after and the one before.
 * @typedef {{name: string, events: number[], sigmas: number}} Channel
 *
 * A process or a thread, as the reader knows it and as the URL names it.
 * @typedef {{key: string, name: string, detail: string}} Scope
 */

/**
 * @param {Table} nodes
 * @returns {CallTree}
 */
function buildTree({ climb, label }) {
  const count = label.length;
  const parent = new Int32Array(count);
  const end = new Int32Array(count).fill(count);
  const fn = new Int32Array(count);
  const inlined = new Uint8Array(count);
  for (let node = 0; node < count; node++) {
    let above = node - 1;
    for (let steps = climb[node]; steps > 0; steps--) {
      end[above] = node;
      above = parent[above];
    }
    parent[node] = above;
    fn[node] = label[node] >>> 1;
    inlined[node] = label[node] & 1;
  }
  return { parent, end, fn, inlined };
}

/**
 * @param {Facts} facts
 * @param {Table} stacks
 * @param {boolean} isDiff
 * @returns {Channel[]}
 */
function findChannels({ events, comparisons }, stacks, isDiff) {
  const hasStacks = new Uint8Array(events.length);
  for (let row = 0; row < stacks.event.length; row++) hasStacks[stacks.event[row]] = 1;
  const groups = isDiff
    ? comparisons.map(({ before, after, sigmas }) => ({ events: [after, before], sigmas }))
    : events.map((_, index) => ({ events: [index], sigmas: 0 }));
  const names = new Set();
  return groups
    .filter((group) => group.events.some((index) => hasStacks[index]))
    .map((group) => {
      const { name, unit } = events[group.events[0]];
      const channel = { ...group, name: names.has(name) ? `${name} (${unit})` : name };
      names.add(name);
      return channel;
    });
}

/**
 * @param {string | null} name
 * @param {number} id
 * @returns {Scope}
 */
function scope(name, id) {
  const shown = name || "[unnamed]";
  if (id < 0) return { key: shown, name: shown, detail: "" };
  return { key: `${shown}:${id}`, name: shown, detail: String(id) };
}

/**
 * A thread has a track for each name that it had, the heaviest first. They are one scope.
 * @param {Track[]} tracks
 */
function describeTracks(tracks) {
  /** @type {Map<number, Scope>} */
  const byId = new Map();
  return tracks.map(({ process, comm, pid, tid, threads }) => {
    const merged = `[${threads} light ${threads === 1 ? "thread" : "threads"} of ${process}]`;
    const thread = byId.get(tid) ?? (comm === null ? scope(merged, pid) : scope(comm, tid));
    if (byId.has(tid) && comm !== thread.name) thread.detail += `, also ${comm}`;
    if (tid > 0) byId.set(tid, thread);
    return { process: scope(process, pid), thread };
  });
}

export class Profile {
  /** @type {Int32Array | undefined} */
  #nearestOwn;

  /**
   * @param {Facts} facts
   * @param {Tables} tables
   */
  constructor(facts, tables) {
    this.facts = facts;
    this.tables = tables;
    this.isDiff = facts.sources.some((source) => source.side);
    this.tree = buildTree(tables.nodes);
    this.channels = findChannels(facts, tables.stacks, this.isDiff);
    this.tracks = describeTracks(facts.tracks);

    /** @type {Func[]} */
    this.functions = facts.functions.map(
      ({ name, short = name, library, own = false, inlined = false }, id) => {
        const { path, kind } = facts.libraries[library];
        return { id, name, short, library: path, kind, own, inlined };
      },
    );

    const { step, track, event, weight, samples } = tables.stacks;
    /** The whole run. */
    this.rows = { leaves: summed(step), track, event, weight, samples };
    this.timeline = facts.timeline?.count ? new Timeline(facts.timeline, tables) : null;
  }

  /** By node: the nearest one towards the root that is own code; or itself, if there is none. */
  get nearestOwn() {
    if (this.#nearestOwn) return this.#nearestOwn;
    const { fn, parent } = this.tree;
    const nearest = new Int32Array(fn.length);
    for (let node = 1; node < fn.length; node++)
      nearest[node] = this.functions[fn[node]].own ? node : nearest[parent[node]];
    return (this.#nearestOwn = nearest.map((own, node) => own || node));
  }

  /**
   * The index of an event that the page shows, or -1.
   * @param {string} name
   */
  findEvent(name) {
    return this.channels.find((channel) => channel.name === name)?.events[0] ?? -1;
  }

  /**
   * By node: whether its path from the root has one of the functions.
   * @param {(fn: number) => boolean} wanted
   */
  pathsWith(wanted) {
    const { fn, parent } = this.tree;
    const found = new Uint8Array(fn.length);
    for (let node = 1; node < fn.length; node++)
      found[node] = found[parent[node]] || +wanted(fn[node]);
    return found;
  }

  /**
   * @param {string} name
   * @param {string} library Empty for any.
   */
  findFunction(name, library) {
    const among = this.functions.filter(
      (fn) => fn.id > FOLDED && (!library || fn.library === library),
    );
    return among.find((fn) => fn.name === name) ?? among.find((fn) => fn.short === name);
  }
}
