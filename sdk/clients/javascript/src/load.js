// Reports and samples of a recording, through profkit's JSON formats.
"use strict";

const { Child } = require("./child.js");
const { ProfkitError } = require("./errors.js");
const { checkOptions, wordsOf } = require("./options.js");

/**
 * Yields what profkit prints, in pieces of any size.
 * @param {string} command
 * @param {string} format
 * @param {string} recording
 * @param {import("../types").Options} options
 * @returns {AsyncGenerator<string, void, void>}
 */
async function* printed(command, format, recording, options) {
  checkOptions(options, ["flags", "profkit"]);
  const flags = wordsOf(options.flags, ["-f", "--format", "-o", "--output"]);
  const words = [command, "-q", "-f", format, "-i", recording, ...flags];
  const child = new Child(options.profkit, words, { isRecorder: false });
  try {
    if (child.process.stdout) yield* child.process.stdout.setEncoding("utf8");
    await child.check();
  } finally {
    await child.end();
  }
}

/** @param {string} text */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new ProfkitError(`profkit printed no JSON, but ${JSON.stringify(text.slice(0, 80))}`);
  }
}

/** @type {typeof import("../types").report} */
const report = async (recording = "perf.data", options = {}) => {
  let text = "";
  for await (const piece of printed("report", "json", recording, options)) text += piece;
  return parse(text);
};

/** @type {typeof import("../types").samples} */
const samples = async function* (recording = "perf.data", options = {}) {
  // Not readline, which also ends a line at characters that a name may have.
  let rest = "";
  for await (const piece of printed("script", "jsonl", recording, options)) {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) yield parse(line);
  }
};

module.exports = { report, samples };
