// The package's interface, which ../types/index.d.ts describes.
"use strict";

const { connect } = require("./control.js");
const { ProfkitError } = require("./errors.js");
const { report, samples } = require("./load.js");
const { profile, start } = require("./recorder.js");

module.exports = { ProfkitError, connect, profile, report, samples, start };
