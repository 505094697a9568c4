// Shows the lines of the tree, and lets the mouse and the keyboard act on them.
// A line keeps its element from one reading to the next, so that a click or an edit survives that.

import { button, el, fill, icon, onKeys, setText, textField } from "../dom.js";

/** @import { Node } from "./tree_model.js" */

/**
 * @typedef {object} Actions
 * @property {(node: Node, isOpen: boolean) => void} setOpen
 * @property {(node: Node, pages: number) => void} turnPage
 * @property {(node: Node) => void} why
 * @property {(node: Node) => void} pin
 * @property {(node: Node) => void} outline
 * @property {(node: Node) => void} remove
 * @property {(node: Node) => boolean} mayEdit It says why not, too.
 * @property {(node: Node, text: string) => Promise<boolean>} edit
 */

export class TreeView {
  element = el("div", { class: "tree scroll", role: "tree", tabindex: 0, "aria-label": "State" });
  /** @type {Node[]} */
  #nodes = [];
  /** @type {Map<string, HTMLElement>} */
  #lines = new Map();
  #chosen = "";
  #made = 0;
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    /** @param {(node: Node) => unknown} act */
    const onChosen = (act) => () => {
      const node = this.#node(this.#chosen);
      if (node) act(node);
    };
    /** @param {(node: Node) => unknown} act */
    const onValue = (act) => onChosen((node) => node.row && act(node));
    onKeys(this.element, {
      ArrowUp: () => this.#move(-1),
      ArrowDown: () => this.#move(1),
      PageUp: () => this.#move(-15),
      PageDown: () => this.#move(15),
      ArrowRight: onChosen((node) => this.#unfold(node)),
      ArrowLeft: onChosen((node) => this.#fold(node)),
      Enter: onValue((node) => this.#edit(node)),
      Delete: onChosen(actions.remove),
      w: onValue(actions.why),
      p: onValue(actions.pin),
      o: onValue(actions.outline),
    });
  }

  /** @param {Node[]} nodes */
  show(nodes) {
    this.#nodes = nodes;
    const keys = new Set(nodes.map((node) => node.key));
    for (const [key, line] of this.#lines) {
      if (!keys.has(key) && this.#lines.delete(key)) line.remove();
    }
    let next = this.element.firstChild;
    for (const node of nodes) {
      const line = this.#lines.get(node.key) ?? this.#makeLine(node);
      this.#update(line, node);
      if (line === next) next = line.nextSibling;
      else this.element.insertBefore(line, next);
    }
  }

  /** @param {string} key */
  choose(key) {
    this.#chosen = key;
    for (const [each, line] of this.#lines) line.ariaSelected = `${each === key}`;
    const line = this.#lines.get(key);
    line?.scrollIntoView({ block: "nearest" });
    this.element.setAttribute("aria-activedescendant", line?.id ?? "");
  }

  /** @param {string} key */
  #node(key) {
    return this.#nodes.find((node) => node.key === key);
  }

  /** @param {number} lines */
  #move(lines) {
    const index = this.#nodes.findIndex((node) => node.key === this.#chosen) + lines;
    const node = this.#nodes[Math.max(0, Math.min(index, this.#nodes.length - 1))];
    if (node) this.choose(node.key);
  }

  /** @param {Node} node */
  #unfold(node) {
    if (node.kind === "pages") this.#actions.turnPage(node, 1);
    else if (node.isOpen === false) this.#actions.setOpen(node, true);
    else if (node.isOpen) this.#move(1);
  }

  /** @param {Node} node */
  #fold(node) {
    if (node.kind === "pages") this.#actions.turnPage(node, -1);
    else if (node.isOpen) this.#actions.setOpen(node, false);
    else if (node.parent) this.choose(node.parent.key);
  }

  /** @param {Node} first */
  #makeLine({ key, kind, depth, group }) {
    const actions = this.#actions;
    /** @param {(node: Node) => unknown} act */
    const on = (act) => (/** @type {Event} */ event) => {
      event.stopPropagation();
      this.choose(key);
      this.element.focus({ preventScroll: true });
      const node = this.#node(key);
      if (node) act(node);
    };
    /**
     * @param {string} label @param {Parameters<typeof icon>[0]} name
     * @param {(node: Node) => unknown} act @param {string} [title]
     */
    const bare = (label, name, act, title) =>
      button(label, on(act), { icon: name, isBare: true, title });
    const buttons = {
      value: () => [
        button("Why?", on(actions.why), { class: "quiet", title: "Find its last change (w)" }),
        bare("Pin", "plot", actions.pin, "Pin: plot its history"),
        bare("Outline", "outline", actions.outline, "Outline: toggle it in the overlay"),
        bare("Edit", "edit", (node) => this.#edit(node), "Edit: set its value"),
      ],
      pages: () => [
        bare("Page before", "earlier", (node) => actions.turnPage(node, -1)),
        bare("Next page", "later", (node) => actions.turnPage(node, 1)),
      ],
      group: () => (group.foundAt === undefined ? [] : [bare("Remove", "close", actions.remove)]),
      note: () => [],
    }[kind]();
    for (const each of buttons) each.tabIndex = -1;
    const toggle = on((node) => node.isOpen !== undefined && actions.setOpen(node, !node.isOpen));
    const line = el(
      "div",
      { id: `line-${this.#made++}`, class: `line ${kind}`, role: "treeitem", onclick: toggle },
      icon("later"),
      el("span", { class: "name" }, el("bdi")),
      el("span", {
        class: "text",
        ondblclick: on((node) => node.isOpen === undefined && this.#edit(node)),
      }),
      el("span", { class: "actions" }, ...buttons),
    );
    line.ariaLevel = `${depth + 1}`;
    line.style.setProperty("--depth", `${Math.max(depth - 1, 0)}`);
    this.#lines.set(key, line);
    return line;
  }

  /** @param {HTMLElement} line @param {Node} node */
  #update(line, { key, label, row, isOpen, isChanged }) {
    const [, name, text] = /** @type {HTMLElement[]} */ ([...line.children]);
    setText(name.children[0], label);
    line.ariaExpanded = isOpen === undefined ? null : `${isOpen}`;
    line.ariaSelected = `${key === this.#chosen}`;
    line.classList.toggle("changed", Boolean(isChanged));
    if (!row || text.firstElementChild) return;
    setText(text, row.text);
    text.dataset.look = row.look;
    line.dataset.expr = row.expr;
    line.title = `${row.expr}: ${row.type}${isChanged ? " (changed)" : ""}\n${row.text}`;
  }

  /** @param {Node} node */
  #edit(node) {
    const text = this.#lines.get(node.key)?.children[2];
    if (!text || !node.row || !this.#actions.mayEdit(node)) return;
    const field = textField(`New value of ${node.row.expr}`, "New value");
    field.value = node.row.typed ?? "";
    field.onclick = field.ondblclick = (event) => event.stopPropagation();
    field.onblur = () => {
      field.onblur = null;
      if (field.isConnected) queueMicrotask(() => fill(text, this.#node(node.key)?.row?.text));
    };
    field.onkeydown = async ({ key, isComposing }) => {
      const isDone =
        key === "Enter" && !isComposing && (await this.#actions.edit(node, field.value));
      if (isDone || key === "Escape") this.element.focus();
    };
    fill(text, field);
    field.focus();
    field.select();
  }
}
