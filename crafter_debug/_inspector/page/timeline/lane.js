// A lane is one row of the timeline: a label, and a canvas across the ticks.

/** @import { Scale } from "./scale.js" */

/**
 * @typedef {object} Brush What a lane draws with.
 * @property {CanvasRenderingContext2D} context
 * @property {Scale} scale
 * @property {number} height
 * @property {(name: string) => string} colour Of the theme, by the name of its CSS variable.
 */

/**
 * @typedef {object} Lane
 * @property {string} name
 * @property {HTMLElement} [label] By default its name.
 * @property {number} height
 * @property {(brush: Brush) => void} draw
 * @property {(x: number) => string | undefined} [describe] What is under the pointer.
 * @property {(x: number) => void} [click] The cursor is there already.
 */

/** What a lane says in place of its content. @param {Brush} brush @param {string} text */
export function write({ context, colour, height }, text) {
  context.fillStyle = colour("dim");
  context.fillText(text.split("\n")[0], 8, height / 2);
}

/** Text that is left out if it does not fit. @param {Brush} brush @param {string} text @param {number[]} place Its x, y and room. */
export function writeWithin({ context, colour }, text, [x, y, room]) {
  if (room < 12 || context.measureText(text).width > room - 6) return;
  context.fillStyle = colour("text");
  context.fillText(text, x + 3, y);
}
