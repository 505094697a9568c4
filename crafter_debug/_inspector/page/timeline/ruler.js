// The lane with the numbers of the ticks, and a marker for each mark, break, crash and log entry.

import { nearest } from "../sorted.js";
import { figure } from "../words.js";

/** @import { Game } from "../game.js" */
/** @import { Brush } from "./lane.js" */
/** @import { Scale } from "./scale.js" */

/** @typedef {{tick: number, kind: keyof typeof RANKS, text: string}} Marker */

/** Where several fall together, the highest is on top. Each is also the name of a colour. */
const RANKS = { dim: 0, accent: 1, warning: 2, mark: 3, break: 4, error: 5 };
const UNMARKED = ["pause", "resume", "speed", "seek", "mark"];
const PIXELS_TO_HIT = 6;

export class Ruler {
  name = "Ticks";
  height = 30;
  /** @type {Marker[]} */
  #markers = [];
  #game;
  #scale;

  /** @param {Game} game @param {Scale} scale */
  constructor(game, scale) {
    this.#game = game;
    this.#scale = scale;
    let marks = 0;
    game.on("log", () => this.#gather());
    game.on("status", () => {
      const before = marks;
      marks = game.status?.tape?.marks.length ?? -1;
      if (marks !== before) this.#gather();
    });
  }

  #gather() {
    const { log, status } = this.#game;
    // With a tape, input has a lane of its own, and marks outlast the log.
    const hidden = status?.tape
      ? [...UNMARKED, "input"]
      : UNMARKED.filter((kind) => kind !== "mark");
    const entries = log.filter((entry) => !entry.abandoned && !hidden.includes(entry.kind));
    /** @type {Marker[]} */
    const marks =
      status?.tape?.marks.map(({ tick, text }) => ({ tick, kind: "mark", text: `mark ${text}` })) ??
      [];
    this.#markers = [...entries.map(markerOf), ...marks].sort((a, b) => a.tick - b.tick);
    this.#game.tell("timeline");
  }

  /** @param {Brush} brush */
  draw({ context, scale, colour, height }) {
    const rough = Math.max((scale.span / scale.width) * 80, 1);
    const unit = 10 ** Math.floor(Math.log10(rough));
    const stride = unit * ([1, 2, 5].find((each) => each * unit >= rough) ?? 10);
    for (let tick = Math.ceil(scale.from / stride) * stride; tick <= scale.to; tick += stride) {
      const x = Math.round(scale.x(tick));
      context.fillStyle = colour("line");
      context.fillRect(x, 0, 1, height);
      context.fillStyle = colour("dim");
      context.fillText(figure(tick), x + 4, 8);
    }
    /** @type {Map<number, Marker>} */
    const byPlace = new Map();
    for (const marker of this.#markers) {
      const place = Math.round(scale.x(marker.tick) / 3);
      if (RANKS[marker.kind] >= RANKS[byPlace.get(place)?.kind ?? "dim"])
        byPlace.set(place, marker);
    }
    for (const { tick, kind } of [...byPlace.values()].sort(
      (a, b) => RANKS[a.kind] - RANKS[b.kind],
    )) {
      const [x, y] = [scale.x(tick), height - 8];
      context.fillStyle = colour(kind);
      context.fill(new Path2D(`M${x} ${y}${SHAPES[kind]}`));
    }
  }

  /** @param {number} x */
  #at(x) {
    const near = this.#markers.filter(
      (each) => Math.abs(this.#scale.x(each.tick) - x) <= PIXELS_TO_HIT,
    );
    const top = Math.max(...near.map((each) => RANKS[each.kind]));
    return nearest(
      near.filter((each) => RANKS[each.kind] === top),
      this.#scale.tick(x),
    );
  }

  /** @param {number} x */
  describe(x) {
    const marker = this.#at(x);
    return marker && `Tick ${figure(marker.tick)}: ${marker.text}`;
  }

  /** @param {number} x */
  click(x) {
    const marker = this.#at(x);
    if (marker) this.#game.moveCursor(marker.tick);
  }

  /** Moves the cursor to the marker before it or after it. @param {number} way */
  jump(way) {
    const { tick } = this.#game;
    const marker =
      way > 0
        ? this.#markers.find((each) => each.tick > tick)
        : this.#markers.findLast((each) => each.tick < tick);
    if (marker) this.#game.moveCursor(marker.tick);
  }
}

/** They differ in shape as well as in colour. */
const SHAPES = {
  dim: "m-1-3h2v6h-2z",
  accent: "m-3-3h6v6h-6z",
  warning: "m0-5l5 9h-10z",
  mark: "m-4-6h8v12l-4-3l-4 3z",
  break: "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  error: "m0-6l6 6l-6 6l-6-6z",
};

/** @param {LogEntry} entry @returns {Marker} */
function markerOf({ tick, kind, severity, message }) {
  const text = `${kind}: ${message.trim().split("\n").at(-1)}`;
  if (kind === "crash" || ["error", "critical"].includes(severity))
    return { tick, kind: "error", text };
  if (kind === "break" || kind === "mark") return { tick, kind, text };
  if (severity === "warning") return { tick, kind: "warning", text };
  return {
    tick,
    kind: ["set", "exec", "call", "reload", "input"].includes(kind) ? "accent" : "dim",
    text,
  };
}
