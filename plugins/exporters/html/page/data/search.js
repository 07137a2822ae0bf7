/** Searching for functions. */

import { FOLDED } from "./profile.js";

/** @import { Func } from "./profile.js" */

/**
 * @param {string} query
 * @returns {(fn: Func) => boolean}
 */
function parse(query) {
  const [, pattern, flags] = /^\/(.+)\/(i?)$/.exec(query) ?? [];
  if (pattern) {
    const expression = new RegExp(pattern, flags);
    return ({ name, short }) => expression.test(name) || expression.test(short);
  }
  const text = query.toLowerCase();
  if (!text.startsWith("in:") || text.startsWith("in::")) {
    return ({ name, short }) => [name, short].some((form) => form.toLowerCase().includes(text));
  }
  const path = text.slice("in:".length).trim();
  return ({ library }) => library.toLowerCase().includes(path);
}

/**
 * A query is part of a name in any case, a /regular expression/, or in: and part of a library's path.
 * @param {Func[]} functions
 * @param {string} query
 * @returns {{matches: boolean[] | null, problem: string}} `matches` is null if nothing is sought.
 */
export function search(functions, query) {
  if (!query.trim()) return { matches: null, problem: "" };
  try {
    const test = parse(query.trim());
    return { matches: functions.map((fn) => fn.id > FOLDED && test(fn)), problem: "" };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return { matches: null, problem: "Not a regular expression" };
  }
}
