// The lane that shows which keys and buttons were down. They are read from the tape.

import { Failure } from "../connection.js";
import { repeat } from "../waits.js";
import { figure } from "../words.js";
import { write, writeWithin } from "./lane.js";

/** @import { Game } from "../game.js" */
/** @import { Brush, Lane } from "./lane.js" */
/** @import { Scale } from "./scale.js" */

const ROWS = 2;
const ROW_HEIGHT = 12;

/** @param {Game} game @param {Scale} scale @returns {Lane} */
export function inputBars(game, scale) {
  /** A key was down in the ticks after `from`, up to `to`. @type {{key: string, from: number, to: number, row: number}[]} */
  let presses = [];
  /** @type {Map<string, (typeof presses)[0]>} */
  const down = new Map();
  let [version, known, failure] = [0, 0, ""];

  async function readMore() {
    if (!game.hasPast || !game.isReachable) return;
    const asked = version;
    const changes = await game.ask("keys", { version, known }).catch((error) => {
      failure = error instanceof Failure ? error.message : "";
      throw error;
    });
    if (asked !== version) return;
    [known, failure] = [known + changes.length, ""];
    for (const [tick, key, isDown] of changes) {
      const press = down.get(key);
      if (press && down.delete(key)) press.to = Math.max(tick - 1, press.from + 1);
      if (!isDown) continue;
      const row = [...down.values()].some((each) => each.row === 0) ? ROWS - 1 : 0;
      presses.push({ key, from: tick - 1, to: Infinity, row });
      down.set(key, presses[presses.length - 1]);
    }
    if (changes.length) game.tell("timeline");
  }

  repeat(readMore, 600);
  game.on("past", () => {
    [presses, known, failure] = [[], 0, ""];
    down.clear();
    version++;
  });

  /** @param {Brush} brush */
  function draw(brush) {
    if (failure) return write(brush, failure);
    for (const { key, from, to, row } of presses) {
      const [left, right] = [
        Math.max(scale.x(from), 0),
        Math.min(scale.x(Math.min(to, game.end)), scale.width),
      ];
      if (right < left) continue;
      const [y, width] = [1 + row * ROW_HEIGHT, Math.max(right - left - 0.5, 1.5)];
      brush.context.fillStyle = brush.colour("key");
      brush.context.fillRect(left, y, width, ROW_HEIGHT - 1);
      writeWithin(brush, key, [left, y + ROW_HEIGHT / 2, width]);
    }
  }

  /** @param {number} x */
  function describe(x) {
    const near = presses.filter(
      ({ from, to }) => scale.x(from) - 2 <= x && x <= scale.x(Math.min(to, game.end)) + 2,
    );
    const lines = near
      .slice(0, 4)
      .map(
        ({ key, from, to }) =>
          `${key}: tick ${figure(from + 1)} to ${figure(Math.min(to, game.end))}`,
      );
    return lines.join("\n") || undefined;
  }

  return { name: "Input", height: ROWS * ROW_HEIGHT + 2, draw, describe };
}
