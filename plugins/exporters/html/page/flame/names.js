/** Fitting a function's name into a frame. */

const ELLIPSIS_WIDTH = 10;
const NARROWEST_LETTER = 3;
const LONGEST_PARSED = 4096;

/**
 * A short name, and then ever shorter forms of it: without the folders of a script, without what is
 * left of its template arguments, and without outer scopes. The end of a qualified name says more than its start.
 * @param {string} name
 */
function* shorterForms(name) {
  yield name;
  if (name.length > LONGEST_PARSED) return;
  let bare = name.replace(/ (file:\/\/)?\/\S*\//, " ");
  if (!bare.includes("operator")) {
    for (let longer = ""; longer !== bare; ) {
      longer = bare;
      bare = bare.replace(/(?<=\w)<[^<>]*>/g, "");
    }
  }
  yield bare;
  const scopes = bare.replace(/(?<=\w)\(.*/, "").split("::");
  for (const kept of [2, 1]) {
    if (scopes.length > kept) yield scopes.slice(-kept).join("::");
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} room
 */
export function fitName(context, name, room) {
  const mostLetters = Math.ceil(room / NARROWEST_LETTER);
  let text = name;
  for (text of shorterForms(name)) {
    if (text.length <= mostLetters && context.measureText(text).width <= room) return text;
  }
  text = text.slice(0, mostLetters);
  const left = room - ELLIPSIS_WIDTH;
  for (let width; text && (width = context.measureText(text).width) > left; ) {
    text = text.slice(0, Math.min(Math.floor((text.length * left) / width), text.length - 1));
  }
  return text.length > 1 ? `${text.replace(/[\ud800-\udbff]$/, "")}…` : "";
}
