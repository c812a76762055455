// Building elements. Strings only ever become text nodes, and the page's policy forbids any other way.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function html(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * @template {Element} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function find(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`The page has no #${id}`);
  return element;
}

/** @param {string} id */
export const part = (id) => find(id, HTMLElement);

/**
 * Shows the notice `id` with `text`, or hides it if there is none.
 * @param {string} id
 * @param {string} text
 */
export function notify(id, text) {
  part(id).hidden = !text;
  part(`${id}-text`).textContent = text;
}

/**
 * Fills `group` with a button for each choice, and gives a function that shows which is chosen.
 * @template {string} Value
 * @param {HTMLElement} group
 * @param {{value: Value, label: string, key?: string, icon?: string}[]} choices `icon` is an SVG path.
 * @param {(value: Value) => void} onChoose
 */
export function segments(group, choices, onChoose) {
  const buttons = choices.map(({ value, label, key, icon }) => {
    const title = key ? `${label} (${key.toUpperCase()})` : "";
    const picture = icon ? svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: icon })) : "";
    const properties = { type: /** @type {const} */ ("button"), value, title, ariaLabel: label, className: value };
    return html("button", { ...properties, onclick: () => onChoose(value) }, picture, html("span", {}, label));
  });
  group.append(...buttons);
  return (/** @type {Value} */ chosen) => buttons.forEach((it) => (it.ariaPressed = String(it.value === chosen)));
}

/**
 * @param {number} n
 * @param {string} noun
 */
export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;
