// Spends 60, 30 and 10% of SECONDS under three functions. With few STEPS in each, V8 inlines all of
// them into one piece of code, and they are called millions of times a second.
// Usage: node shares.js SECONDS STEPS
function spin(steps, seed) {
  for (let step = 0; step < steps; step++) seed = (Math.imul(seed, seed) + step) | 0;
  return seed;
}

function sixty(steps, seed) {
  return spin(6 * steps, seed);
}

function thirty(steps, seed) {
  return spin(3 * steps, seed);
}

function ten(steps, seed) {
  return spin(steps, seed);
}

function work(steps, seed) {
  for (let done = 0; done < 1e5; done += steps) {
    seed = sixty(steps, seed);
    seed = thirty(steps, seed);
    seed = ten(steps, seed);
  }
  return seed;
}

function main(seconds, steps) {
  const end = process.cpuUsage().user + seconds * 1e6;
  for (let seed = 1; process.cpuUsage().user < end; ) seed = work(steps, seed);
}

module.exports = main;
if (require.main === module) main(Number(process.argv[2]), Number(process.argv[3]));
