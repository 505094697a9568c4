// The game that the page shows, and the one time cursor that every panel follows.
//
// Panels do not know each other. They read this object, and tell each other `News` through it.
// watching.js keeps it up to date.

import { Connection, isCancelled } from "./connection.js";
import { clamp } from "./sorted.js";
import { TickTimes } from "./tick_times.js";

const BUSY_SHARE = 0.65; // of a frame

export class Game {
  connection = new Connection(() => {
    this.tell("status");
    this.tell("moment");
    this.refresh();
  });
  /** @type {Host[] | null} */
  hosts = null;
  /** @type {Host | null} */
  host = null;
  /** @type {StatusResult | null} */
  status = null;
  /** @type {ChangesResult | null} */
  changes = null;
  /** @type {Answers["describe"] | null} */
  offers = null;
  /** Whether the host's process has ended. */
  isGone = false;
  /** The past tick that is shown, or null for the present. @type {number | null} */
  cursor = null;
  /** The stack frame whose variables are shown. */
  stackFrame = 0;
  isPlayingBack = false;
  allowsSideEffects = false;
  ticksPerSecond = 60;
  /** The expressions that are outlined. @type {string[]} */
  overlay = [];
  /** @type {LogEntry[]} */
  log = [];
  times = new TickTimes();
  /** Has the host looked at again at once. watching.js sets it. */
  refresh = () => {};
  /** @type {Map<string, Function[]>} */
  #listeners = new Map();
  #questions = new AbortController();

  /** @template {keyof News} Name @param {Name} name @param {(...news: News[Name]) => unknown} listener */
  on(name, listener) {
    this.#listeners.set(name, [...(this.#listeners.get(name) ?? []), listener]);
  }

  /** @template {keyof News} Name @param {Name} name @param {News[Name]} news */
  tell(name, ...news) {
    for (const listener of this.#listeners.get(name) ?? []) listener(...news);
  }

  /** @param {Host} host */
  show(host) {
    this.#questions.abort();
    this.#questions = new AbortController();
    this.host = host;
    this.status = this.changes = this.offers = this.cursor = null;
    this.isGone = this.allowsSideEffects = false;
    this.stackFrame = 0;
    [this.overlay, this.log] = [[], []];
    this.tell("past", 0);
    for (const name of /** @type {const} */ (["host", "generation", "status", "moment"])) {
      this.tell(name);
    }
    this.refresh();
  }

  /** The game's own tick. */
  get now() {
    return this.status?.tick ?? 0;
  }

  /** The tick that the panels show. */
  get tick() {
    return this.cursor ?? this.now;
  }

  /** The last tick of the timeline. After a rewind, it is later than `now`. */
  get end() {
    const tape = this.status?.tape;
    return tape && !tape.diverged ? Math.max(this.now, tape.last_tick) : this.now;
  }

  /** The last tick that is over and recorded. */
  get lastPast() {
    const tape = this.status?.tape;
    if (tape?.stopped) return tape.last_tick;
    const isUnfinished = this.isInTick || this.status?.state === "stalled";
    return this.end === this.now && isUnfinished ? Math.max(this.now - 1, 0) : this.end;
  }

  get hasPast() {
    return Boolean(this.status?.tape) && !this.isGone;
  }

  get isRunning() {
    return this.status?.state === "running" && !this.isGone;
  }

  /** Whether the game stands at a line, or has crashed at one, in the middle of a tick. */
  get isInTick() {
    return Boolean(this.status?.stop?.at) || this.status?.state === "crashed";
  }

  /** Whether the game needs most of its time, so that it loses whatever the page takes. */
  get isBusy() {
    const share = (this.times.latest * (this.status?.fps ?? 0)) / 1000;
    return this.isRunning && share > BUSY_SHARE;
  }

  /** How many times as long the page rests between its looks at a running game. */
  get restFactor() {
    return this.isBusy ? (navigator.hardwareConcurrency > 4 ? 2 : 8) : 1;
  }

  /** Whether it has crashed or exited, and is only held to be looked at. */
  get isOver() {
    return ["crashed", "exited"].includes(this.status?.state ?? "");
  }

  get isReachable() {
    return this.connection.state === "open" && Boolean(this.status?.responding) && !this.isGone;
  }

  /** Whether the game itself would answer now, as it must for the present. */
  get isServing() {
    const isAway = ["stalled", "starting"].includes(this.status?.state ?? "");
    return this.isReachable && !isAway && this.status?.stop?.reason !== "seeking";
  }

  /** The parameters with which a question is about a past tick. @param {number | null} tick */
  at(tick = this.cursor) {
    return tick === null ? {} : { tick, ...this.consent };
  }

  get consent() {
    return this.allowsSideEffects ? { allow_side_effects: true } : {};
  }

  /** The game's own tick, and null, mean the present. @param {number | null} tick */
  moveCursor(tick) {
    if (tick !== null && !this.hasPast) return;
    const wanted = tick === null ? this.now : clamp(Math.round(tick), 0, this.end);
    const isPresent = tick === null || (wanted === this.now && !this.isRunning);
    const cursor = isPresent ? null : Math.min(wanted, this.lastPast);
    if (cursor === this.cursor) return;
    [this.cursor, this.stackFrame] = [cursor, 0];
    this.tell("moment");
  }

  /** For an answer that takes a while. The cursor stays if the user has moved it meanwhile. */
  moverUnlessMoved() {
    const { cursor } = this;
    return (/** @type {number} */ tick) => this.cursor === cursor && this.moveCursor(tick);
  }

  /** @param {number} number */
  chooseStackFrame(number) {
    this.stackFrame = number;
    this.tell("moment");
  }

  /**
   * It is cancelled when another host is shown.
   * @template {keyof Answers} Question
   * @param {Question} question @param {object} params @param {Following} following
   */
  ask(question, params = {}, following = {}) {
    const signals = [this.#questions.signal, ...(following.signal ? [following.signal] : [])];
    const signal = AbortSignal.any(signals);
    return this.connection.ask(this.host?.id ?? null, question, params, { ...following, signal });
  }

  /**
   * For a question that is quickly answered, and whose failure or notice is simply shown.
   * @template {keyof Answers} Question
   * @param {Question} question @param {object} params
   */
  async act(question, params = {}) {
    try {
      const result = await this.ask(question, params);
      const notice = /** @type {Notice} */ (result).notice;
      if (notice) this.tell("notice", notice);
      return result;
    } catch (error) {
      if (!isCancelled(error)) this.tell("notice", /** @type {Error} */ (error).message, true);
      return null;
    } finally {
      if (question !== "hold") this.refresh();
    }
  }

  /** @param {string[]} exprs */
  async outline(exprs) {
    this.takeOverlay((await this.act("overlay", { exprs }))?.exprs ?? this.overlay);
  }

  /** @param {string[]} exprs */
  takeOverlay(exprs) {
    if (exprs.join("\n") === this.overlay.join("\n")) return;
    this.overlay = exprs;
    this.tell("overlay");
  }
}
