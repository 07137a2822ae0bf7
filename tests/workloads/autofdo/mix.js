// Objects, strings, sorting, patterns and JSON, in the ES5 that Duktape runs. It yields a checksum.
/* global rounds, seed */
let state = seed;

function random(limit) {
  state = (state * 16807) % 2147483647;
  return state % limit;
}

function word() {
  let text = "";
  for (let left = 2 + random(5); left; left--) text += String.fromCharCode(97 + random(8));
  return text;
}

function insert(node, key) {
  if (!node) return { key: key, left: null, right: null };
  if (key < node.key) node.left = insert(node.left, key);
  else node.right = insert(node.right, key);
  return node;
}

function height(node) {
  return node ? 1 + Math.max(height(node.left), height(node.right)) : 0;
}

function round() {
  const words = [];
  const uses = {};
  let tree = null;
  for (let i = 0; i < 300; i++) {
    words.push(word());
    uses[words[i]] = (uses[words[i]] || 0) + 1;
    tree = insert(tree, random(1000));
  }
  words.sort(function (a, b) {
    return uses[b] - uses[a] || (a < b ? -1 : 1);
  });
  const text = words.join(" ").replace(/a[b-d]+/g, "x");
  return text.length + height(JSON.parse(JSON.stringify(tree)));
}

let sum = 0;
for (let turn = 0; turn < rounds; turn++) sum += round();
sum;
