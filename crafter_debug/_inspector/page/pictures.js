// The pictures that the page has seen, by tick. Dragging the cursor shows the nearest at once.

import { after, nearest } from "./sorted.js";

/** @import { Game } from "./game.js" */

/**
 * @typedef {object} Picture
 * @property {number} tick
 * @property {Blob} png
 * @property {"live" | "past" | "small"} source A live one may be from the middle of its tick.
 * @property {number} since It stands for the ticks from this one on too, which drew nothing.
 * @property {string[]} overlay The expressions of its `outlines`.
 * @property {OutlineInfo[]} outlines
 * @property {string[]} warnings
 */

const MOST_BYTES = 200 * 2 ** 20;
const MOST_PICTURES = 2000;
const TICKS_BETWEEN_LIVE_ONES = 10;
const KEPT_AROUND_THE_CURSOR = 300; // ticks

export class Pictures {
  /** Of the game's whole picture, once one has come. @type {[number, number] | null} */
  size = null;
  /** @type {Picture[]} */
  #kept = [];
  #bytes = 0;
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.on("host", () => {
      this.size = null;
    });
    game.on("past", (tick) => this.#remove(after(this.#kept, tick - 1), Infinity));
  }

  /** @param {ScreenshotResult} shot @param {Picture["source"]} source @param {string[]} overlay */
  add(shot, source, overlay, since = shot.tick) {
    const text = atob(shot.png.base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    const { tick, outlines = [], warnings = [] } = shot;
    const png = new Blob([bytes], { type: "image/png" });
    /** @type {Picture} */
    const picture = { tick, since, png, source, overlay, outlines, warnings };
    const distance = Math.abs((this.nearest(tick)?.tick ?? Infinity) - tick);
    const least = source === "live" && this.#game.isRunning ? TICKS_BETWEEN_LIVE_ONES : 1;
    if (source === "past" || distance >= least) this.#keep(picture);
    return picture;
  }

  /** The answer to a `film` of `ticks`. @param {ScreenshotResult[]} film @param {number[]} ticks @param {string[]} overlay */
  addFilm(film, ticks, overlay) {
    for (const [index, shot] of film.entries()) {
      const since = ticks.find((tick) => tick > (film[index - 1]?.tick ?? -1));
      this.size = [shot.width, shot.height];
      this.add(shot, "past", overlay, since);
    }
  }

  /** @param {number} tick */
  nearest(tick) {
    return nearest(this.#kept, tick);
  }

  /** The picture of that very tick with today's outlines, if it is here. @param {number} tick */
  exact(tick) {
    const found = this.#kept[after(this.#kept, tick - 1)];
    const isExact = found?.source === "past" && found.since <= tick;
    return isExact && found.overlay === this.#game.overlay ? found : undefined;
  }

  /** @param {Picture} picture */
  #keep(picture) {
    const index = after(this.#kept, picture.tick - 1);
    if (this.#kept[index]?.tick === picture.tick) this.#remove(index, 1);
    this.#kept.splice(index, 0, picture);
    this.#bytes += picture.png.size;
    while (this.#kept.length > MOST_PICTURES || (this.#bytes > MOST_BYTES && this.#kept[2])) {
      this.#remove(this.#leastMissed(), 1);
    }
    this.#game.tell("timeline");
  }

  /** The index of the one that leaves the smallest gap, and is not near the cursor. */
  #leastMissed() {
    let [best, smallest] = [1, Infinity];
    for (let index = 1; index < this.#kept.length - 1; index++) {
      const isNear = Math.abs(this.#kept[index].tick - this.#game.tick) < KEPT_AROUND_THE_CURSOR;
      const gap = (this.#kept[index + 1].tick - this.#kept[index - 1].tick) * (isNear ? 100 : 1);
      if (gap < smallest) [best, smallest] = [index, gap];
    }
    return best;
  }

  /** @param {number} index @param {number} count */
  #remove(index, count) {
    for (const picture of this.#kept.splice(index, count)) this.#bytes -= picture.png.size;
  }
}
