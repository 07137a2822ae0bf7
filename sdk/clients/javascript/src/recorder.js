// Runs profkit as a child that is attached to this process.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { Child, temporaryPath } = require("./child.js");
const { LONGEST_PATH, PATIENCE, ask, runOf } = require("./control.js");
const { ProfkitError, RunIsGone, warn } = require("./errors.js");
const { adviseOnNames } = require("./names.js");
const { checkOptions, wordsOf } = require("./options.js");

const PATIENCE_FOR_START = 60_000;
const RETRY_MILLISECONDS = 2;

class Recorder {
  #socket = temporaryPath(".sock", LONGEST_PATH);
  #child;

  /** @param {import("../types").StartOptions} options */
  constructor({ output, flags, pipeline, profkit }) {
    const words = pipeline === undefined ? ["record"] : ["run", path.resolve(pipeline)];
    words.push("-q", "--paused", "--control", this.#socket, "-p", String(process.pid));
    if (output !== undefined) words.push("-o", output);
    words.push(...wordsOf(flags, ["--control"]));
    this.#child = new Child(profkit, words, { isRecorder: true });
    process.on("exit", this.#stopAtExit);
  }

  async awaitSocket() {
    const deadline = performance.now() + PATIENCE_FOR_START;
    while (!this.#child.hasEnded) {
      if (await ask(this.#socket, "status").catch(() => false)) return;
      if (performance.now() > deadline)
        throw new ProfkitError(`profkit did not start within ${PATIENCE_FOR_START / 1000} s`);
      await sleep(RETRY_MILLISECONDS);
    }
    await this.#finish(0);
    throw new ProfkitError("profkit ended before it observed anything");
  }

  /** @param {string} command */
  async send(command) {
    try {
      const answer = await ask(this.#socket, command);
      if (command !== "stop") return answer;
    } catch (error) {
      if (!(error instanceof RunIsGone)) {
        // Either it is stuck and must be ended, or its own words say more.
        if (command === "stop") await this.#finish(fs.existsSync(this.#socket) ? 0 : PATIENCE);
        throw error;
      }
    }
    await this.#finish(PATIENCE);
    if (command !== "stop" && command !== "status") throw new ProfkitError("the run has ended");
    return "stopped";
  }

  /** @param {number} grace */
  async release(grace) {
    await this.#child.end(grace);
    process.off("exit", this.#stopAtExit);
    fs.rmSync(this.#socket, { force: true });
  }

  /** @param {number} grace */
  async #finish(grace) {
    await this.release(grace);
    await this.#child.check();
  }

  // Nothing can be awaited at an exit, so profkit's own command does the waiting.
  #stopAtExit = () => {
    spawnSync(this.#child.program, ["control", this.#socket, "stop"], { stdio: "ignore" });
    fs.rmSync(this.#socket, { force: true });
    for (const line of this.#child.messages()) console.error(line);
  };
}

/** @type {typeof import("../types").start} */
const start = async (options = {}) => {
  checkOptions(options, ["output", "flags", "paused", "pipeline", "profkit"]);
  if (options.pipeline !== undefined && options.output !== undefined)
    throw new TypeError("a pipeline names its own outputs; leave out `output`");
  const recorder = new Recorder(options);
  const run = runOf((command) => recorder.send(command));
  try {
    await recorder.awaitSocket();
    adviseOnNames(options.flags);
    if (!options.paused) await run.resume();
  } catch (error) {
    await recorder.release(0);
    throw error;
  }
  return run;
};

/**
 * @template T
 * @param {import("../types").StartOptions} options
 * @param {(run: import("../types").Run) => T} block
 * @returns {Promise<Awaited<T>>}
 */
async function profile(options, block) {
  if (typeof block !== "function") throw new TypeError("profile() takes options and a function");
  const run = await start(options);
  let result;
  try {
    result = await block(run);
  } catch (pending) {
    await run.stop().catch((error) => {
      if (!(pending instanceof Error) || pending.message !== error.message) warn(error.message);
    });
    throw pending;
  }
  await run.stop();
  return result;
}

module.exports = { profile, start };
