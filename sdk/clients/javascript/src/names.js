// V8 names its code only if it was asked to when it started, so all that can be done is to say so.
"use strict";

const { warn } = require("./errors.js");

let hasAdvised = false;

/** @param {import("../types").Options["flags"]} flags */
function adviseOnNames(flags = []) {
  const given = [...process.execArgv, process.env.NODE_OPTIONS].join(" ");
  const hasNames = /--perf[-_](basic[-_])?prof/.test(given);
  if (hasNames || hasAdvised || flags.includes("--no-runtimes")) return;
  hasAdvised = true;
  warn(
    "JavaScript functions will have no names in this profile; " +
      "start node with --perf-basic-prof --interpreted-frames-native-stack",
  );
}

module.exports = { adviseOnNames };
