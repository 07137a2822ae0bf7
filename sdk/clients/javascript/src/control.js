// The sending end of a control socket: one line out, and one line back.
"use strict";

const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { ProfkitError, RunIsGone } = require("./errors.js");

const LONGEST_PATH = 107;
const PATIENCE = 10_000;
const PATIENCE_FOR_OUTPUT = 120_000; // the first one must find names for all that was sampled

/**
 * @param {string} socket
 * @param {string | undefined} code
 */
function failure(socket, code) {
  if (code === "ENOENT" || code === "ECONNREFUSED")
    return new RunIsGone(`no run is listening on ${socket}; start one with --control`);
  if (!code || code === "ECONNRESET" || code === "EPIPE")
    return new RunIsGone("the run ended before it answered");
  if (code === "EACCES")
    return new ProfkitError(`${socket}: only the user who started the run may control it`);
  return new ProfkitError(`cannot connect to ${socket}: ${code}`);
}

/**
 * @param {string} socket
 * @param {string} command
 * @returns {Promise<string>} the answer, with its end of line
 */
function converse(socket, command) {
  const patience = command === "output" ? PATIENCE_FOR_OUTPUT : PATIENCE;
  return new Promise((resolve, reject) => {
    const line = net.connect({ path: socket }).setEncoding("utf8");
    let answer = "";
    const giveUp = () => {
      // A run that stops removes its socket, and answers when its outputs are written.
      if (!fs.existsSync(socket)) return;
      const advice = "if it is suspended, continue it with fg or SIGCONT";
      const seconds = patience / 1000;
      reject(
        new ProfkitError(`the run on ${socket} did not answer within ${seconds} s; ${advice}`),
      );
      line.destroy();
    };
    line.on("connect", () => {
      line.write(`${command}\n`);
      // If this program was busy for that long, the answer may be waiting: let it be read first.
      const timer = setTimeout(() => setImmediate(giveUp), patience);
      line.on("close", () => clearTimeout(timer));
    });
    line.on("data", (piece) => (answer += piece).endsWith("\n") && resolve(answer));
    line.on("error", (/** @type {NodeJS.ErrnoException} */ e) => reject(failure(socket, e.code)));
    line.on("close", () => reject(failure(socket, undefined)));
  });
}

/**
 * Gives what follows "ok" in the answer.
 * @param {string} socket
 * @param {string} command
 */
async function ask(socket, command) {
  const [, outcome, text] = /^(ok|error) (.*)\n$/s.exec(await converse(socket, command)) ?? [];
  if (outcome !== "ok") throw new ProfkitError(text ?? `${socket} is not a socket of profkit`);
  return text;
}

/**
 * @param {(command: string) => Promise<string>} send
 * @returns {import("../types").Run}
 */
function runOf(send) {
  return {
    pause: async () => void (await send("pause")),
    resume: async () => void (await send("resume")),
    status: async () => /** @type {import("../types").State} */ (await send("status")),
    output: () => send("output"),
    stop: async () => void (await send("stop")),
  };
}

/** @type {typeof import("../types").connect} */
const connect = async (socket) => {
  // The program may change its folder later. Node.js would cut a path that is too long.
  const chosen = [path.resolve(socket), socket].find((p) => Buffer.byteLength(p) <= LONGEST_PATH);
  if (!chosen) throw new ProfkitError(`${socket}: too long for the path of a socket`);
  const run = runOf((command) => ask(chosen, command));
  await run.status();
  return run;
};

module.exports = { LONGEST_PATH, PATIENCE, ask, connect, runOf };
