// How the client reports trouble.
"use strict";

class ProfkitError extends Error {}
ProfkitError.prototype.name = "ProfkitError";

/** Nothing listens on the socket, or the run hung up without an answer. */
class RunIsGone extends ProfkitError {}

/** @param {string} text */
function warn(text) {
  process.emitWarning(text, "ProfkitWarning");
}

module.exports = { ProfkitError, RunIsGone, warn };
