// Draws a value over the ticks: numbers as lines, and anything else as a band for each value.

import { after } from "../sorted.js";
import { figure } from "../words.js";
import { writeWithin } from "./lane.js";

/** @import { Brush } from "./lane.js" */

const COLOURS = ["accent", "mark", "past", "good"]; // of the parts of a vector or a rect
const MARGIN = 5;

/**
 * @param {Brush} brush
 * @param {Sample[]} all Each value lasts until the next, and the last until the tick `end`.
 * @param {number} end
 * @param {Sample[]} allDots Values that are known only for their own tick.
 */
export function plot(brush, all, end, allDots) {
  const { context, scale, colour, height } = brush;
  const inView = (/** @type {Sample[]} */ some) =>
    some.slice(Math.max(after(some, scale.from) - 1, 0), after(some, scale.to) + 1);
  const [samples, dots] = [inView(all), inView(allDots)];
  let [least, most, parts] = [Infinity, -Infinity, 0];
  for (const { numbers } of samples.concat(dots)) {
    parts = Math.max(parts, numbers?.length ?? 0);
    for (const number of numbers ?? [])
      [least, most] = [Math.min(least, number), Math.max(most, number)];
  }
  const y = (/** @type {number} */ number) =>
    least < most ? MARGIN + ((most - number) / (most - least)) * (height - 2 * MARGIN) : height / 2;
  const rightOf = (/** @type {number} */ index) => scale.x(samples[index + 1]?.tick ?? end);

  for (let part = 0; part < parts; part++) {
    context.strokeStyle = context.fillStyle = colour(COLOURS[part]);
    context.lineWidth = 1.25;
    context.stroke(stairs(samples, part, (index) => scale.x(samples[index].tick), rightOf, y));
    for (const { tick, numbers } of dots) {
      if (numbers && part < numbers.length)
        context.fillRect(scale.x(tick) - 1, y(numbers[part]) - 1, 2, 2);
    }
  }
  let drawnTo = -Infinity;
  for (const [index, { tick, numbers, text, look }] of samples.entries()) {
    const [left, right] = [Math.max(scale.x(tick), 0), Math.min(rightOf(index), scale.width)];
    if (numbers || look === "error" || right <= drawnTo) continue;
    drawnTo = Math.max(right, left + 2);
    context.fillStyle = colour("key");
    context.fillRect(left, height / 2 - 9, drawnTo - left - 1, 18);
    writeWithin(brush, text, [left, height / 2, right - left]);
  }
  if (least < most) {
    context.fillStyle = colour("dim");
    context.fillText(figure(most), 4, 7);
    context.fillText(figure(least), 4, height - 6);
  }
}

/**
 * Where many values fall on one column of pixels, it keeps the highest and the lowest.
 * @param {Sample[]} samples @param {number} part @param {(index: number) => number} leftOf
 * @param {(index: number) => number} rightOf @param {(number: number) => number} y
 */
function stairs(samples, part, leftOf, rightOf, y) {
  const path = new Path2D();
  let [isJoined, top, bottom] = [false, Infinity, -Infinity];
  for (const [index, { numbers }] of samples.entries()) {
    if (!numbers || part >= numbers.length) {
      isJoined = false;
      continue;
    }
    const [left, right, level] = [leftOf(index), rightOf(index), y(numbers[part])];
    [top, bottom] = [Math.min(top, level), Math.max(bottom, level)];
    if (Math.floor(left) === Math.floor(right) && samples[index + 1]?.numbers) continue;
    if (!isJoined) path.moveTo(left, level);
    for (const each of [top, bottom, level]) path.lineTo(left, each);
    path.lineTo(right, level);
    [isJoined, top, bottom] = [true, Infinity, -Infinity];
  }
  return path;
}
