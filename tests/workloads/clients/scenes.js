// Uses of the JavaScript client. scenes.py has the same. Usage: scenes.js SCENE [JSON ARGUMENT...]
// It prints the scene's result as JSON, or the kind and the text of its error.
const fs = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
const profkit = require("profkit");

// A number of steps, because a clock of CPU time would count V8's other threads too.
function spin() {
  let seed = 1;
  for (let step = 0; step < 4e7; step++) seed = (Math.imul(seed, seed) + step) | 0;
  return seed;
}

const before = () => spin();
const first = () => spin();
const while_paused = () => spin();
const second = () => spin();
const after = () => spin();

function children() {
  const pids = fs.readFileSync(`/proc/self/task/${process.pid}/children`, "utf8");
  return pids.split(" ").filter(Boolean).map(Number);
}

const SCENES = {
  async block(options) {
    before();
    const [run, ...states] = await profkit.profile(options, async (run) => {
      first();
      const running = await run.status();
      await run.pause();
      while_paused();
      const paused = await run.status();
      await run.resume();
      second();
      return [run, running, paused];
    });
    after();
    await run.stop();
    return [...states, await run.status()];
  },

  flight: (options) =>
    profkit.profile(options, async (run) => {
      process.chdir("/");
      before();
      await run.resume();
      first();
      const path = await run.output();
      second();
      return [path, await run.output()];
    }),

  empty: (options) => profkit.profile(options, () => {}),

  refused_output: (options) =>
    profkit.profile(options, (run) =>
      run.output().catch(async (error) => [error.message, await run.status()]),
    ),

  async steer(socket) {
    const run = await profkit.connect(socket);
    process.chdir("/");
    before();
    const states = [await run.status()];
    await run.resume();
    first();
    await run.pause();
    after();
    return states;
  },

  stop_other: async (socket) => (await profkit.connect(socket)).stop(),

  throws: (options) =>
    profkit.profile(options, () => {
      first();
      throw new RangeError("of the block");
    }),

  async forgets(options) {
    await profkit.start(options);
    first();
  },

  waits(options) {
    process.on("SIGINT", () => {});
    return profkit.profile(options, async (run) => {
      process.kill(0, "SIGINT");
      first();
      console.log(JSON.stringify(await run.status()));
      await sleep(600_000);
    });
  },

  loses_recorder: (options, then) =>
    profkit.profile(options, async (run) => {
      process.kill(children()[0], "SIGKILL");
      if (then === "pause") await run.pause();
      if (then === "throw") throw new RangeError("of the block");
    }),

  outlasts: (options) =>
    profkit.profile(options, async (run) => {
      while ((await run.status()) !== "stopped") await sleep(10);
      await run.resume();
    }),

  async load(recording, options) {
    const report = await profkit.report(recording, options);
    const samples = [];
    for await (const sample of profkit.samples(recording, options)) samples.push(sample);
    return [report, samples];
  },

  async peek(recording) {
    for await (const sample of profkit.samples(recording))
      return [sample.time_ns, children().length];
  },

  async loses_reader(recording) {
    const samples = profkit.samples(recording);
    await samples.next();
    process.kill(children()[0], "SIGKILL");
    while (!(await samples.next()).done);
  },
};

const [scene, ...values] = process.argv.slice(2);
SCENES[scene](...values.map((value) => JSON.parse(value)))
  .then(
    (result) => ({ result: result ?? null }),
    (error) => ({ error: String(error) }),
  )
  .then((outcome) => console.log(JSON.stringify({ ...outcome, children: children().length })));
