// One of the game's files, with its breakpoints and the line that matters now.

import { el, fill, hint, onKeys, setText } from "../dom.js";
import { clamp } from "../sorted.js";
import { Wait } from "../waits.js";

/** @import { Game } from "../game.js" */

export class CodeView {
  element = el("div", {
    class: "code scroll",
    role: "listbox",
    tabindex: 0,
    "aria-label": "Source",
  });
  /** It has the line's own text, where the file has another there by now. */
  mismatch = el("div", { class: "warnings" });
  file = "";
  #game;
  #line = 0;
  #text = "";
  #chosen = 0;
  /** @type {HTMLElement[]} */
  #rows = [];

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    this.wait = new Wait(game);
    game.on("breaks", () => this.#mark());
    const readAgain = () => {
      this.#rows = [];
      if (this.file && game.status) this.show(this.file, this.#line, this.#text);
    };
    game.on("generation", readAgain);
    game.on("reloaded", readAgain);
    /** @param {number} lines */
    const mover = (lines) => () => this.#choose(this.#chosen + lines, "nearest");
    onKeys(this.element, {
      ArrowUp: mover(-1),
      ArrowDown: mover(1),
      PageUp: mover(-20),
      PageDown: mover(20),
      b: () => this.#toggleBreakpoint(this.#chosen),
    });
    this.element.onclick = (event) => {
      const target = /** @type {HTMLElement} */ (event.target);
      const line = Number(/** @type {HTMLElement | null} */ (target.closest(".row"))?.dataset.line);
      if (line) this.#choose(line, "nearest");
      if (line && target.matches(".number")) this.#toggleBreakpoint(line);
    };
  }

  /** With line 0, none is marked. `text` is what the line said when it ran. @param {string} file @param {number} line */
  show(file, line, text = "") {
    [this.#line, this.#text] = [line, text.trim()];
    if (file === this.file && this.#rows.length) return this.#choose(line || 1, "center");
    [this.file, this.#rows] = [file, []];
    this.#mark();
    fill(this.element);
    this.wait.run("Reading the source", async (following) => {
      if (!(await this.#game.ask("files", {}, following)).includes(file)) {
        return fill(
          this.element,
          hint("This is not one of the game's files", el("code", {}, text)),
        );
      }
      this.#rows = (await this.#game.ask("source", { file }, following)).map(row);
      for (const each of this.#rows) this.element.append(each);
      this.#choose(this.#line || 1, "center");
    });
  }

  /** While it was hidden, it could not scroll. */
  reveal() {
    this.#choose(this.#chosen, "center");
  }

  clear() {
    this.wait.cancel();
    [this.file, this.#rows] = ["", []];
    this.#mark();
    fill(this.element);
  }

  /** @param {number} line @param {"nearest" | "center"} where */
  #choose(line, where) {
    this.#chosen = clamp(line, 1, this.#rows.length);
    this.#mark();
    const row = this.#rows[this.#chosen - 1];
    if (!row) return;
    this.element.setAttribute("aria-activedescendant", row.id);
    if (where === "nearest") row.scrollIntoView({ block: where });
    else this.element.scrollTo(this.#leftFor(row), row.offsetTop - this.element.clientHeight / 2.5);
  }

  /** A line that is too long for the panel gives up some of its indent. @param {HTMLElement} row */
  #leftFor(row) {
    const code = /** @type {HTMLElement} */ (row.lastChild);
    const text = code.textContent ?? "";
    const indent = ((text.search(/\S/) - 4) * code.offsetWidth) / (text.length || 1);
    return clamp(code.offsetLeft + code.offsetWidth - this.element.clientWidth, 0, indent);
  }

  /** @param {number} line */
  #breaksAt(line) {
    return (
      this.#game.changes?.breaks.filter((each) => each.file === this.file && each.line === line) ??
      []
    );
  }

  #mark() {
    // A long line comes cut short.
    const now = this.#rows[this.#line - 1]?.lastChild?.textContent?.trim() ?? "";
    const isSame = !this.#rows.length || now.startsWith(this.#text.replace(/\.\.\.$/, ""));
    const was = `The file has been edited since. Line ${this.#line} was: ${this.#text}`;
    setText(this.mismatch, isSame ? "" : was);
    for (const [index, row] of this.#rows.entries()) {
      row.classList.toggle("current", isSame && index + 1 === this.#line);
      row.classList.toggle("chosen", index + 1 === this.#chosen);
      row.classList.toggle("breakpoint", this.#breaksAt(index + 1).length > 0);
    }
  }

  /** @param {number} line */
  async #toggleBreakpoint(line) {
    const there = this.#breaksAt(line);
    for (const { id } of there) this.#game.act("remove_break", { id });
    if (there.length || !this.#rows.length) return;
    const added = await this.#game.act("add_break", { at: `${this.file}:${line}` });
    if (added?.note) this.#game.tell("notice", added.note);
  }
}

/** @param {[string, string][]} parts @param {number} index */
function row(parts, index) {
  const line = index + 1;
  const number = el("span", { class: "number", title: "Set or remove a breakpoint" }, `${line}`);
  const words = parts.map(([look, text]) =>
    look ? el("span", { "data-look": look }, text) : text,
  );
  const attributes = { id: `source-${line}`, class: "row", role: "option", "data-line": line };
  return el("div", attributes, number, el("code", {}, ...words));
}
