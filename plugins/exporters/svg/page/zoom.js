// Zoom and search for the flame graph that picture.c has drawn.

const MARGIN = 10;
const TEXT_INDENT = 3;
const CHARACTER_WIDTH = 7.25;

/** @param {SVGGElement} group */
function readBox(group) {
  const [title, rect, text] = group.children;
  const start = Number(group.dataset.start);
  const end = start + Number(group.dataset.weight);
  const name = (title.textContent ?? "").split("\n")[0];
  return { group, rect, text, name, start, end, depth: Number(group.dataset.depth) };
}

/** @typedef {ReturnType<typeof readBox>} Box */

const groups = /** @type {NodeListOf<SVGGElement>} */ (document.querySelectorAll("#boxes g"));
const boxes = [...groups].map(readBox);
const fullWidth = Number(document.documentElement.getAttribute("width")) - 2 * MARGIN;
const button = /** @type {SVGElement} */ (document.querySelector("#search"));
let pattern = "";

/**
 * @param {string} name
 * @param {number} width
 */
function fitting(name, width) {
  const columns = Math.floor((width - TEXT_INDENT) / CHARACTER_WIDTH);
  const characters = [...name];
  if (characters.length <= columns) return name;
  return columns < 3 ? "" : `${characters.slice(0, columns - 1).join("")}…`;
}

/** @param {Box} chosen */
function zoom(chosen) {
  const scale = fullWidth / (chosen.end - chosen.start);
  for (const box of boxes) {
    const start = Math.max(box.start, chosen.start);
    const width = (Math.min(box.end, chosen.end) - start) * scale;
    box.group.style.display = width > 0 ? "" : "none";
    if (width <= 0) continue;
    const x = MARGIN + (start - chosen.start) * scale;
    box.group.classList.toggle("caller", box.depth < chosen.depth);
    box.rect.setAttribute("x", String(x));
    box.rect.setAttribute("width", String(width));
    box.text.setAttribute("x", String(x + TEXT_INDENT));
    box.text.textContent = fitting(box.name, width);
  }
}

/**
 * The weight under any of the boxes. One that lies within another counts once.
 * @param {Box[]} found
 */
function covered(found) {
  let [weight, reached] = [0, 0];
  for (const box of found.sort((a, b) => a.start - b.start)) {
    weight += Math.max(box.end - Math.max(box.start, reached), 0);
    reached = Math.max(box.end, reached);
  }
  return weight;
}

/** @param {string} wanted */
function search(wanted) {
  pattern = wanted;
  /** @param {Box} box */
  const matches = (box) => wanted !== "" && box.depth > 0 && box.name.includes(wanted);
  for (const box of boxes) box.group.classList.toggle("found", matches(box));
  const percent = (100 * covered(boxes.filter(matches))) / boxes[0].end;
  button.textContent = wanted ? `${wanted}: ${percent.toFixed(2)}%` : "Search (/)";
}

function ask() {
  search(prompt("Mark the functions whose names hold:", pattern) ?? pattern);
}

if (boxes.length) {
  for (const box of boxes) box.group.addEventListener("click", () => zoom(box));
  button.addEventListener("click", ask);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") zoom(boxes[0]);
    if (event.key !== "/" && (event.key !== "Enter" || event.target !== button)) return;
    event.preventDefault();
    ask();
  });
  search("");
}
