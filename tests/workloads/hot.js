// Spins in `inner`, called from `outer`. With CHURN, it first makes that many short-lived functions.
// Usage: node [--expose-gc] hot.js SECONDS [CHURN]
function inner(seed) {
  for (let turn = 0; turn < 100000; turn++) seed = (seed * 31 + turn) | 0;
  return seed;
}

function outer(seconds) {
  const end = process.cpuUsage().user + seconds * 1e6;
  let seed = 1;
  while (process.cpuUsage().user < end) seed = inner(seed);
  return seed;
}

for (let i = 0; i < Number(process.argv[3] ?? 0); i++) {
  const body = `for (let k = 0; k < 200000; k++) n = (n * ${i + 3} + k) | 0; return n;`;
  new Function(`return function made${i}(n) { ${body} }`)()(i);
  if (i % 20 === 19) globalThis.gc();
}
outer(Number(process.argv[2]));
