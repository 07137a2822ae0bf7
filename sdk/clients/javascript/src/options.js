// Checks what a caller passes, since plain JavaScript would let a misspelt option go unnoticed.
"use strict";

/**
 * @param {object} options
 * @param {string[]} known
 */
function checkOptions(options, known) {
  const wanted = `an object with any of ${known.join(", ")}`;
  if (typeof options !== "object" || !options) throw new TypeError(`the options are ${wanted}`);
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new TypeError(`there is no option '${unknown}'; give ${wanted}`);
}

/**
 * @param {import("../types").Options["flags"]} flags
 * @param {string[]} reserved
 */
function wordsOf(flags = [], reserved) {
  if (!Array.isArray(flags) || flags.some((flag) => !["string", "number"].includes(typeof flag)))
    throw new TypeError('flags must be an array of words, such as ["-F", 4999]');
  const words = flags.map(String);
  const taken = words.find((word) => reserved.includes(word.split("=")[0]));
  if (taken) throw new TypeError(`flags cannot have ${taken}, which the client sets itself`);
  return words;
}

module.exports = { checkOptions, wordsOf };
