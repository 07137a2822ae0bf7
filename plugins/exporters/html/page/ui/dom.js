/** Making elements. Strings only ever become text or attribute values, never markup. */

/**
 * @typedef {Node | string | false | null | undefined} Content
 * @typedef {Record<string, string | boolean | null | undefined>} Attributes
 */

/**
 * @param {Element} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (content.filter(Boolean)));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {Content[]} content
 */
export function element(tag, attributes = {}, ...content) {
  const made = document.createElement(tag);
  const all = typeof attributes === "string" ? { class: attributes } : attributes;
  for (const [name, value] of Object.entries(all)) {
    if (value) made.setAttribute(name, value === true ? "" : value);
  }
  fill(made, ...content);
  return made;
}

/**
 * An element of index.html.
 * @param {string} id
 */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {Attributes} attributes With an id, it keeps the focus when the view is made anew.
 * @param {Content} label
 * @param {() => void} action
 */
export function button(attributes, label, action) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", action);
  return made;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Content} aside Shown beside the title.
 * @param {Content[]} content
 */
export function card(id, title, aside, ...content) {
  const heading = element("div", "card-head", element("h2", {}, title), aside);
  return element("section", { id, class: "card" }, heading, ...content);
}

/** @param {Content[]} content */
export function remark(...content) {
  return element("span", "remark", ...content);
}

/**
 * A figure with its name above it.
 * @param {string} name
 * @param {Content} value
 * @param {Content} [detail]
 */
export function tile(name, value, detail) {
  const parts = [element("dt", {}, name), element("dd", {}, value)];
  return element("div", "tile", ...parts, detail && element("dd", "remark", detail));
}
