// Calls and returns millions of times a second. `a1` calls only `a2`, which calls only `a3`, and
// likewise for `b`. Usage: node calls.js SECONDS
const a3 = (n) => (n * 3 + 1) | 0;
const a2 = (n) => a3(n) ^ a3(n + 1);
const a1 = (n) => a2(n) ^ a2(n + 2);
const b3 = (n) => (n * 5 + 1) | 0;
const b2 = (n) => b3(n) ^ b3(n + 3);
const b1 = (n) => b2(n) ^ b2(n + 4);

function work(n) {
  for (let turn = 0; turn < 20000; turn++) n = b1(a1(n + turn));
  return n;
}

const end = process.cpuUsage().user + Number(process.argv[2]) * 1e6;
for (let n = 1; process.cpuUsage().user < end; ) n = work(n);
