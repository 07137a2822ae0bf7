// profkit as a child process, and what it says on standard error.
"use strict";

const { spawn } = require("node:child_process");
const { randomBytes } = require("node:crypto");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { ProfkitError, warn } = require("./errors.js");

const ERROR = "profkit: error: ";
const WARNING = "profkit: warning: ";

/** A name that nobody can guess, in the folder for temporary files if that will do. */
function temporaryPath(suffix = "", longest = Infinity) {
  const name = `profkit-${randomBytes(8).toString("hex")}${suffix}`;
  const wanted = path.resolve(os.tmpdir(), name);
  const willDo = Buffer.byteLength(wanted) <= longest && fs.existsSync(os.tmpdir());
  return willDo ? wanted : path.join("/tmp", name);
}

function openNamelessFile() {
  const name = temporaryPath();
  const file = fs.openSync(name, "wx+", 0o600);
  fs.unlinkSync(name);
  return file;
}

/** @param {number} file */
function readLines(file) {
  const text = Buffer.alloc(fs.fstatSync(file).size);
  fs.readSync(file, text, 0, text.length, 0);
  return text.toString().split("\n").filter(Boolean);
}

/** It keeps the program alive only while something waits for its end. */
class Child {
  hasEnded = false;
  // A pipe that nobody reads during the block would fill, and hold profkit up.
  #stderr = openNamelessFile();
  /** @type {string[]} */
  #messages = [];
  /** @type {Promise<void>} */
  #ended;

  /**
   * @param {string | undefined} program
   * @param {string[]} words
   * @param {{isRecorder: boolean}} role
   */
  constructor(program, words, { isRecorder }) {
    this.program = program || process.env.PROFKIT || "profkit";
    try {
      this.process = spawn(this.program, words, {
        stdio: ["ignore", isRecorder ? "inherit" : "pipe", this.#stderr],
        // A recorder ends with the program, not with a Ctrl-C that the program survives.
        detached: isRecorder,
      });
    } catch (error) {
      fs.closeSync(this.#stderr);
      throw error instanceof TypeError ? error : new ProfkitError(this.#cannotRun(error));
    }
    this.process.unref();
    this.#ended = new Promise((resolve) => {
      /** @param {string[]} more */
      const end = (...more) => {
        if (this.hasEnded) return;
        this.#messages = [...this.messages(), ...more];
        this.hasEnded = true;
        fs.closeSync(this.#stderr);
        resolve();
      };
      this.process.on("error", (error) => end(this.#cannotRun(error)));
      this.process.on("exit", (_, signal) =>
        signal ? end(`profkit was ended by ${signal}`) : end(),
      );
    });
  }

  /** What it has said and has not been passed on. */
  messages() {
    return this.hasEnded ? this.#messages : readLines(this.#stderr);
  }

  /** Asks it to end, unless it does so by itself within `grace` milliseconds, and waits. */
  async end(grace = 0) {
    const timer = setTimeout(() => {
      this.process.kill("SIGTERM");
      this.process.kill("SIGCONT");
    }, grace);
    await this.#wait();
    clearTimeout(timer);
  }

  /** Waits for its end. Throws its error, or passes on its warnings, once. */
  async check() {
    await this.#wait();
    if (this.process.exitCode !== 0) {
      const said = this.#messages.map((line) => line.replace(ERROR, "")).join("\n");
      throw new ProfkitError(said || `profkit ended with status ${this.process.exitCode}`);
    }
    for (const line of this.#messages.splice(0))
      if (line.startsWith(WARNING)) warn(line.slice(WARNING.length));
  }

  #wait() {
    this.process.ref();
    return this.#ended;
  }

  /** @param {unknown} error */
  #cannotRun(error) {
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    return `cannot run ${this.program}: ${code}; put it on PATH, or set PROFKIT`;
  }
}

module.exports = { Child, temporaryPath };
