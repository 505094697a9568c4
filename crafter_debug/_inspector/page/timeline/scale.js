// Which ticks the timeline shows, and where each lies across it.

import { clamp } from "../sorted.js";

/** @import { Game } from "../game.js" */

const LEAST_TICKS = 12;
const TICKS_AT_FIRST = 120;

export class Scale {
  /** In the page's pixels. */
  width = 1;
  /** Null shows the whole run. @type {number | null} */
  #span = null;
  #from = 0;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  get #whole() {
    return Math.max(this.#game.end, TICKS_AT_FIRST) * 1.01;
  }

  get span() {
    return Math.min(this.#span ?? Infinity, this.#whole);
  }

  get from() {
    return clamp(this.#from, 0, this.#whole - this.span);
  }

  get to() {
    return this.from + this.span;
  }

  /** Of the tick's end, which is where the cursor stands. @param {number} tick */
  x(tick) {
    return ((tick - this.from) / this.span) * this.width;
  }

  /** It has a fraction. @param {number} x */
  tick(x) {
    return this.from + (x / this.width) * this.span;
  }

  /** @param {number} factor @param {number} tick The one that stays where it is. */
  zoom(factor, tick) {
    const share = (tick - this.from) / this.span;
    const span = Math.max(this.span / factor, LEAST_TICKS);
    this.#span = span < this.#whole ? span : null;
    this.#from = tick - share * span;
  }

  showAll() {
    this.#span = null;
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.#from = this.tick(pixels);
  }

  /** @param {number} tick */
  reveal(tick) {
    const margin = this.span / 50;
    this.#from = clamp(this.from, tick + margin - this.span, tick - margin);
  }
}
