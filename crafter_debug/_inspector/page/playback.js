// Plays the past back. It moves the cursor through pictures that replays take a little ahead of it.

import { sleep } from "./waits.js";

/** @import { Game } from "./game.js" */
/** @import { Pictures } from "./pictures.js" */
/** @import { Wait } from "./waits.js" */

const PICTURES_A_SECOND = 30;
const MOST_PICTURES = 120; // of one `film`

export class Playback {
  #game;
  #pictures;
  #wait;
  #playing = new AbortController();

  /** @param {Game} game @param {Pictures} pictures @param {Wait} wait */
  constructor(game, pictures, wait) {
    this.#game = game;
    this.#pictures = pictures;
    this.#wait = wait;
    game.on("past", () => this.stop());
  }

  toggle() {
    if (this.#game.isPlayingBack) this.stop();
    else if (this.#game.hasPast) this.#start();
  }

  stop() {
    if (!this.#game.isPlayingBack) return;
    this.#playing.abort();
    this.#wait.cancel();
    this.#game.isPlayingBack = false;
    this.#game.tell("moment");
  }

  /** At the timeline's end, it plays the last five seconds. */
  async #start() {
    const game = this.#game;
    this.#playing = new AbortController();
    const { signal } = this.#playing;
    const isAtEnd = game.tick >= game.lastPast;
    game.isPlayingBack = true;
    if (isAtEnd) game.moveCursor(game.lastPast - 5 * game.ticksPerSecond);
    game.tell("moment");
    await this.#play(game.lastPast, signal).catch(() => {});
    if (signal.aborted) return;
    game.isPlayingBack = false;
    game.tell("moment");
  }

  /** @param {number} last @param {AbortSignal} signal */
  async #play(last, signal) {
    const game = this.#game;
    let stride = Math.max(Math.round(game.ticksPerSecond / PICTURES_A_SECOND), 1);
    let taken = game.tick;
    /** @type {number[]} */
    let ticks = [];
    const takeMore = () => {
      // With no checkpoints, each replay begins at tick 0.
      const count = game.status?.checkpoints?.count ? PICTURES_A_SECOND : MOST_PICTURES;
      const wanted = Array.from({ length: count }, (_, n) =>
        Math.min(taken + (n + 1) * stride, last),
      );
      ticks = taken < last ? [...new Set(wanted)] : [];
      taken = wanted[count - 1];
      return this.#take(ticks, signal);
    };
    for (let coming = takeMore(), isFirst = true; ticks.length; isFirst = false) {
      const [ready, began] = [ticks, performance.now()];
      const again = () => this.toggle();
      if (!(await this.#wait.run("Replaying", () => coming, { again }))) return;
      // Where the replays cannot keep up, fewer pictures help.
      if (!isFirst && performance.now() - began > 100 && stride < 8) stride++;
      coming = takeMore();
      coming.catch(() => {}); // It is shown in its turn.
      let due = performance.now();
      for (const tick of ready) {
        due += (1000 * (tick - game.tick)) / game.ticksPerSecond;
        await sleep(due - performance.now(), signal);
        game.moveCursor(tick);
      }
    }
  }

  /** @param {number[]} wanted @param {AbortSignal} signal */
  async #take(wanted, signal) {
    const { overlay, consent } = this.#game;
    const ticks = wanted.filter((tick) => !this.#pictures.exact(tick));
    if (!ticks.length) return;
    const { film } = await this.#game.ask(
      "film",
      { ticks, painted: false, ...consent },
      { signal },
    );
    this.#pictures.addFilm(film, ticks, overlay);
  }
}
