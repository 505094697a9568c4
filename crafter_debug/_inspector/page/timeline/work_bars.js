// The lane with a bar for the work of each tick. A click on one asks for its profile.

import { clamp } from "../sorted.js";
import { duration, figure } from "../words.js";
import { write } from "./lane.js";

/** @import { Game } from "../game.js" */
/** @import { Brush, Lane } from "./lane.js" */
/** @import { Scale } from "./scale.js" */

const PIXELS_TO_HIT = 4;
const FRAME = 1000 / 60; // ms

/** @param {Game} game @param {Scale} scale @returns {Lane} */
export function workBars(game, scale) {
  /** A bar that covers several ticks is that of their slowest. @param {number} left @param {number} right */
  function slowest(left, right) {
    const first = Math.max(Math.floor(scale.tick(left)) + 1, 1);
    return game.times.slowest(first, Math.ceil(scale.tick(right)));
  }

  /** @param {number} x */
  function at(x) {
    const reach = scale.width / scale.span > PIXELS_TO_HIT ? 0 : PIXELS_TO_HIT;
    return slowest(x - reach, x + reach);
  }

  /** @param {Brush} brush */
  function draw(brush) {
    const { context, colour, height } = brush;
    if (game.status && game.times.next === 1) return write(brush, "No tick has been timed yet.");
    const pitch = scale.width / scale.span;
    const step = Math.max(pitch, 2);
    const bars = [];
    for (let x = pitch > 2 ? scale.x(Math.floor(scale.from)) : 0; x < scale.width; x += step) {
      bars.push({ x, ms: slowest(x + 0.01, x + step - 0.01)?.ms ?? -1 });
    }
    const top = clamp(Math.max(...bars.map((bar) => bar.ms)), 1, 2.5 * FRAME);
    for (const { x, ms } of bars.filter((bar) => bar.ms >= 0)) {
      const tall = Math.max(Math.min(ms / top, 1) * (height - 3), 1);
      context.fillStyle = colour(ms > FRAME ? "error" : "bar");
      context.fillRect(x, height - tall, step > 4 ? step - 1 : step, tall);
    }
    context.fillStyle = colour("line");
    if (FRAME < top)
      context.fillRect(0, Math.round(height - (FRAME / top) * (height - 3)), scale.x(game.end), 1);
  }

  return {
    name: "Work",
    height: 30,
    draw,
    describe(x) {
      const bar = at(x);
      return bar
        ? `Tick ${figure(bar.tick)} took ${duration(bar.ms)}. Click for its profile.`
        : undefined;
    },
    click(x) {
      const bar = at(x);
      if (!bar) return;
      game.moveCursor(bar.tick);
      game.tell("profile", bar.tick);
    },
  };
}
