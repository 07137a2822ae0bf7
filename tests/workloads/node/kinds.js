// Spends a tenth of a second in each of several kinds of code, and under several kinds of name.
const { Worker, isMainThread } = require("worker_threads");
const zlib = require("zlib");

function repeat(action) {
  const end = process.cpuUsage().user + 1e5;
  while (process.cpuUsage().user < end) for (let turn = 0; turn < 5; turn++) action();
}

const numbers = Array.from({ length: 5000 }, (_, index) => (index * 7919) % 5003);
const text = numbers.join(" ");
const actions = {
  sorts: () => [...numbers].sort((left, right) => left - right),
  matches: () => /\d+ \d+,x/.test(text),
  compresses: () => zlib.deflateSync(text),
  "two words, é\n<b>": () => text.split(" "),
};

if (isMainThread) {
  Object.values(actions).forEach(repeat);
  new Worker(__filename);
} else {
  repeat(function inWorker() {
    return text.split(" ");
  });
}
