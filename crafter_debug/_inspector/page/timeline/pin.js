// A pinned value: the lane that plots it over the whole run.
//
// Its past is replayed outward from the cursor, in spans that double, so what is near shows first.
// A running game's new ticks are only sampled, as dots, until it pauses or the cursor goes back.

import { Failure } from "../connection.js";
import { button, el, setText } from "../dom.js";
import { after } from "../sorted.js";
import { sleep, Wait } from "../waits.js";
import { figure, hasHandle } from "../words.js";
import { plot } from "./plot.js";

/** @import { Game } from "../game.js" */
/** @import { Brush } from "./lane.js" */
/** @import { Scale } from "./scale.js" */

const TICKS_AT_FIRST = 600;
const MS_BETWEEN_SAMPLES = 300;

export class Pin {
  height = 40;
  /** The first value of each span, and each change. @type {Sample[]} */
  #samples = [];
  /** The first and the last tick that `#samples` cover. @type {[number, number] | null} */
  #covered = null;
  /** @type {Sample[]} */
  #dots = [];
  /** The value in the live game, which an edit may have changed since its tick. @type {Sample | undefined} */
  #present;
  #value = el("code", { class: "value", "data-testid": "pinned" });
  #expr = "";
  #isRemoved = false;
  #game;
  #scale;
  #subject;

  /** @param {Game} game @param {Scale} scale @param {Subject} subject @param {() => void} onRemove */
  constructor(game, scale, subject, onRemove) {
    this.#game = game;
    this.#scale = scale;
    this.#subject = subject;
    this.name = subject.label;
    this.wait = new Wait(game);
    const why = () =>
      game.tell("why", { label: this.name, resolve: (following) => this.#resolve(following) });
    this.label = el(
      "div",
      { class: "pin", title: this.name },
      el("code", { class: "expr" }, el("bdi", {}, this.name)),
      button(`Unpin ${this.name}`, onRemove, { icon: "close", isBare: true }),
      this.#value,
      button("Why?", why, { class: "quiet" }),
    );
    this.#keepUp();
  }

  get hasHandle() {
    return hasHandle(this.#expr);
  }

  remove() {
    this.#isRemoved = true;
    this.wait.cancel();
  }

  /** @param {number} tick */
  forgetFrom(tick) {
    this.wait.cancel();
    this.#present = undefined;
    this.#samples.length = after(this.#samples, tick - 1);
    this.#dots.length = after(this.#dots, tick - 1);
    const [first, last] = this.#covered ?? [tick, tick];
    this.#covered = first < tick ? [first, Math.min(last, tick - 1)] : null;
  }

  async #keepUp() {
    const game = this.#game;
    const pinnedAt = game.lastPast;
    while (!this.#isRemoved) {
      const isLive = game.isRunning && game.cursor === null;
      const span =
        game.hasPast && this.#nextSpan(isLive ? Math.min(pinnedAt, game.lastPast) : game.lastPast);
      const isHeld = ["failed", "cancelled"].includes(this.wait.element.dataset.state ?? "");
      const again = () => this.wait.cancel();
      const isAtLine = game.isInTick && game.status?.state !== "crashed";
      const mayReplay = !game.isPlayingBack && !(isAtLine && this.#covered);
      if (game.isReachable && !isHeld && (!this.#expr || (span && mayReplay))) {
        await this.wait.run("Replaying", (following) => this.#replay(span || null, following), {
          again,
        });
        game.tell("timeline");
        continue;
      }
      // In the middle of a tick, its name may mean another variable.
      const isItself = this.#expr && (this.hasHandle || !game.isInTick);
      if (isItself && game.isServing && game.cursor === null && !document.hidden)
        await this.#sample();
      else this.#present = undefined;
      await sleep(MS_BETWEEN_SAMPLES);
    }
  }

  /** @param {number} end @returns {[number, number] | null} */
  #nextSpan(end) {
    const game = this.#game;
    // Otherwise each span would cost a replay of all that comes before it, or after it.
    const isPiecewise = game.status?.checkpoints?.count && !this.hasHandle;
    const [first, last] = this.#covered ?? [0, -1];
    const reach = isPiecewise ? Math.max(TICKS_AT_FIRST, last - first) : Infinity;
    const around = Math.min(game.tick, end);
    if (!this.#covered) return [Math.max(around - reach, 0), Math.min(around + reach, end)];
    // While the cursor is in the past of a running game, its end moves on for ever.
    const lacksLater =
      end - last > (game.isRunning ? TICKS_AT_FIRST : 0) || (around > last && game.cursor !== null);
    if (lacksLater && (first === 0 || around - first > last - around))
      return [last + 1, Math.min(last + reach, end)];
    return first > 0 ? [Math.max(first - reach, 0), first - 1] : null;
  }

  /** @param {Following} following */
  async #resolve(following) {
    if (!this.hasHandle) this.#expr = await this.#subject.resolve(following);
    return this.#expr;
  }

  /** @param {[number, number] | null} span @param {Following} following */
  async #replay(span, following) {
    const hadHandle = this.hasHandle;
    const expr = await this.#resolve(following);
    if (!span || this.hasHandle !== hadHandle) return; // It needs another span.
    const [from_tick, to_tick] = span;
    const params = { expr, from_tick, to_tick, ...this.#game.consent };
    const found = await this.#game.ask("history", params, following).catch((error) => {
      if (!(error instanceof Failure && error.code === "not_found")) throw error;
      return [
        /** @type {Sample} */ ({
          tick: from_tick,
          text: error.message,
          numbers: null,
          look: "error",
        }),
      ];
    });
    const [first, last] = this.#covered ?? span;
    this.#samples = from_tick < first ? found.concat(this.#samples) : this.#samples.concat(found);
    this.#covered = [Math.min(first, from_tick), Math.max(last, to_tick)];
    this.#dots = this.#dots.filter((dot) => dot.tick > Math.max(last, to_tick));
  }

  async #sample() {
    const requests = [{ op: "inspect", params: { expr: this.#expr, limit: 1 } }];
    const found = await this.#game.ask("read", { requests }).catch(() => null);
    const row = found?.replies[0].own;
    this.#present = found && row ? { ...row, tick: found.tick } : undefined;
    if (this.#present && this.#present.tick > (this.#covered?.[1] ?? -1)) {
      this.#dots.length = after(this.#dots, this.#present.tick - 1);
      this.#dots.push(this.#present);
    }
    this.#game.tell("timeline");
  }

  /** Only a value that is known to be of that very tick. @param {number} tick */
  #at(tick) {
    const [first, last] = this.#covered ?? [0, -1];
    if (first <= tick && tick <= last) return this.#samples[after(this.#samples, tick) - 1];
    return this.#dots.findLast((dot) => dot.tick === tick);
  }

  /** @param {Brush} brush */
  draw(brush) {
    const game = this.#game;
    const isPresent = game.cursor === null && (game.isRunning || this.#present?.tick === game.now);
    const sample = (isPresent && this.#present) || this.#at(game.tick);
    setText(this.#value, !sample ? "…" : sample.look === "error" ? "no value" : sample.text);
    this.#value.title = sample?.text ?? "";
    plot(brush, this.#samples, this.#covered?.[1] ?? 0, this.#dots);
  }

  /** @param {number} x */
  describe(x) {
    const tick = Math.round(this.#scale.tick(x));
    const sample = this.#at(tick);
    return sample && `Tick ${figure(tick)}: ${sample.text}`;
  }
}
