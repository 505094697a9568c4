// Work that takes time: how it shows its progress and its failure, and when it is done again.

import { Failure, isCancelled } from "./connection.js";
import { button, el, fill } from "./dom.js";

/** @import { Game } from "./game.js" */

const LASTING_FAILURES = ["bad_request", "not_found", "unsupported", "too_large"];
const MS_BEFORE_PROGRESS = 350;
const MS_FOR_THE_CURSOR_TO_REST = 90;

/** @param {number} ms @param {AbortSignal} [signal] @returns {Promise<void>} */
export function sleep(ms, signal) {
  return new Promise((resolve, reject) => {
    const cancel = () => reject(signal?.reason);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    setTimeout(() => {
      signal?.removeEventListener("abort", cancel);
      resolve();
    }, ms);
  });
}

/**
 * Does `work` again and again, and less often in a hidden tab. A failed question waits for its next
 * turn, since the banner says why a host does not answer. Returns what brings the next turn forward.
 * @param {() => unknown} work @param {number | (() => number)} pause In milliseconds.
 */
export function repeat(work, pause) {
  let rest = new AbortController();
  (async () => {
    for (;;) {
      rest = new AbortController();
      try {
        await work();
      } catch (error) {
        if (!(error instanceof Failure || isCancelled(error))) reportError(error);
      }
      const ms = typeof pause === "number" ? pause : pause();
      await sleep(document.hidden ? Math.max(ms, 1000) : ms, rest.signal).catch(() => {});
    }
  })();
  return () => rest.abort();
}

/** One piece of work at a time, with the line that shows how far it is or why it has failed. */
export class Wait {
  element = el("div", { class: "wait", role: "status" });
  #game;
  #underWay = new AbortController();

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
    game.on("host", () => this.cancel());
  }

  cancel() {
    this.#underWay.abort();
    this.#show("");
  }

  /**
   * It cancels the work before it. Returns whether it was done.
   * @param {string} label @param {(following: Required<Following>) => Promise<unknown>} work
   * @param {{keepsFailure?: boolean, again?: () => unknown}} how An earlier failure is kept on show
   *   where the work is only being repeated.
   */
  async run(label, work, { keepsFailure = false, again = () => this.run(label, work) } = {}) {
    if (!keepsFailure) this.cancel();
    this.#underWay = new AbortController();
    const { signal } = this.#underWay;
    const bar = el("progress", { "aria-label": label });
    const stop = button("Cancel", () => {
      this.cancel();
      this.#show(
        "cancelled",
        el("span", {}, `${label} was cancelled.`),
        button("Try again", again),
      );
    });
    const timer = setTimeout(() => {
      if (!signal.aborted) this.#show("working", bar, el("span", {}, `${label}…`), stop);
    }, MS_BEFORE_PROGRESS);
    /** @param {ProgressItem} progress */
    const onProgress = ({ ticks, of }) => {
      if (ticks < of) [bar.max, bar.value] = [of, ticks];
      else bar.removeAttribute("value");
    };
    try {
      await work({ signal, onProgress });
      if (!signal.aborted) this.#show("");
      return !signal.aborted;
    } catch (error) {
      if (!signal.aborted && !isCancelled(error)) this.#fail(error, again);
      return false;
    } finally {
      clearTimeout(timer);
    }
  }

  /** @param {unknown} error @param {() => unknown} again */
  #fail(error, again) {
    if (!(error instanceof Failure)) reportError(error);
    const { message } = /** @type {Error} */ (error);
    if (
      this.element.dataset.state === "failed" &&
      this.element.firstChild?.textContent === message
    ) {
      return;
    }
    const allow = () => {
      this.#game.allowsSideEffects = true;
      this.#game.tell("moment");
      again();
    };
    const mayPass = !(error instanceof Failure && LASTING_FAILURES.includes(error.code));
    const needsConsent = error instanceof Failure && error.needsConsent;
    this.#show(
      "failed",
      el("span", {}, message),
      needsConsent ? button("Allow side effects", allow) : mayPass && button("Try again", again),
      button("Dismiss", () => this.#show(""), { icon: "close", isBare: true }),
    );
  }

  /** @param {string} state @param {(Node | false)[]} children */
  #show(state, ...children) {
    this.element.dataset.state = state;
    fill(this.element, ...children);
  }
}

/**
 * Keeps a panel at the moment that the cursor is at. In the present it does `work` again and again,
 * unless the game stands still. Returns what has it done anew.
 * @param {Game} game @param {Wait} wait @param {string} label
 * @param {(following: Required<Following>) => Promise<unknown>} work
 * @param {(ms: number) => number} pause How long to rest after work that took so long, while the
 *   game runs.
 */
export function followCursor(game, wait, label, work, pause) {
  let turn = new AbortController();

  /** @param {AbortSignal} signal */
  async function keepUp(signal) {
    await sleep(game.cursor === null ? 0 : MS_FOR_THE_CURSOR_TO_REST, signal);
    for (let keepsFailure = false; ; keepsFailure = true) {
      const canAnswer = game.cursor === null ? game.isServing : game.isReachable;
      if (!canAnswer || game.isPlayingBack) return;
      const began = performance.now();
      const isDone = document.hidden || (await wait.run(label, work, { keepsFailure, again }));
      const isStill = game.cursor !== null || (!game.isRunning && game.changes?.held);
      if ((isStill && !document.hidden) || wait.element.dataset.state === "cancelled") return;
      const isQuick = isDone && game.isRunning && !document.hidden;
      await sleep(isQuick ? pause(performance.now() - began) : 1000, signal);
    }
  }

  function again() {
    turn.abort();
    wait.cancel();
    turn = new AbortController();
    keepUp(turn.signal).catch((error) => isCancelled(error) || reportError(error));
  }

  game.on("moment", again);
  return again;
}
