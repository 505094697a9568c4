// Makes elements. Text only ever goes in as text, so nothing of the game's can become markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * A function among the attributes is a listener, and a false or missing one is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} attributes
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || !!child));
}

/** It leaves the same text alone, and so a selection in it. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @param {string} id */
export function part(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function svg(tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  return element;
}

const ICONS = {
  play: "M5 3.5v9l7.5-4.5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  step: "M4 4v8l6-4zM12.5 4v8",
  earlier: "M10 3.5 5.5 8l4.5 4.5",
  later: "M6 3.5 10.5 8 6 12.5",
  now: "M3.5 4l4 4-4 4M8 4l4 4-4 4",
  branch: "M2.5 11.5h11M6 11.5c0-4 2-7 7-7M11 2.5l2 2-2 2",
  mark: "M4.5 2.5h7v11L8 11l-3.5 2.5z",
  keys: "M1.5 4.5h13v7h-13zM5 9.2h6M4.5 7h.1M8 7h.1M11.5 7h.1",
  plot: "M2 12l3.5-6 3 4L14 3.5",
  edit: "M3 13l.7-3L11 2.7 13.3 5 6 12.3z",
  outline: "M2.5 6V3h3M10.5 3h3v3M13.5 10v3h-3M5.5 13h-3v-3",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  theme: "M8 2.5a5.5 5.5 0 1 0 5.5 6A4.5 4.5 0 0 1 8 2.5z",
  help: "M5.7 6a2.3 2.3 0 1 1 3.4 2C8.3 8.5 8 9 8 9.8M8 12.5v.1",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const image = svg("svg", { viewBox: "0 0 16 16", class: "icon", "aria-hidden": "true" });
  image.append(svg("path", { d: ICONS[name] }));
  return image;
}

/**
 * @param {string} label
 * @param {(event: MouseEvent) => unknown} onclick
 * @param {{icon?: keyof typeof ICONS, isBare?: boolean, title?: string, class?: string}} how
 *   A bare button shows only its icon.
 */
export function button(label, onclick, how = {}) {
  const attributes = {
    type: "button",
    class: `${how.class ?? ""}${how.isBare ? " bare" : ""}`,
    title: how.title ?? (how.isBare ? label : undefined),
    "aria-label": how.isBare ? label : undefined,
    onclick,
  };
  return el("button", attributes, how.icon && icon(how.icon), !how.isBare && label);
}

/** @param {string} label @param {string} placeholder */
export function textField(label, placeholder = label) {
  const plain = { spellcheck: "false", autocomplete: "off", autocapitalize: "off" };
  return el("input", { type: "text", "aria-label": label, placeholder, ...plain });
}

/** @param {HTMLInputElement} field @param {(text: string) => unknown} act It gets the text. */
export function onEnter(field, act) {
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && !event.isComposing && field.value.trim()) act(field.value.trim());
  });
}

/**
 * Handles the keys of `actions` on `element`, unless they are typed into a field within it.
 * @param {HTMLElement} element
 * @param {Record<string, (event: KeyboardEvent) => unknown>} actions
 */
export function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    const target = /** @type {Element} */ (event.target);
    const isForButton = target.matches("button, summary") && [" ", "Enter"].includes(event.key);
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.matches("input, textarea, select") || isForButton) return;
    if (Object.hasOwn(actions, event.key)) {
      event.preventDefault();
      actions[event.key](event);
    }
  });
}

/** What a panel says in place of its content. @param {string} title @param {Child[]} more */
export function hint(title, ...more) {
  return el("div", { class: "hint" }, el("strong", {}, title), el("p", {}, ...more));
}
