// The lane with small pictures of the run. Those that the page has not seen, replays take.

import { Failure } from "../connection.js";
import { repeat } from "../waits.js";
import { HOW_TO_RECORD } from "../words.js";
import { write } from "./lane.js";

/** @import { Game } from "../game.js" */
/** @import { Picture, Pictures } from "../pictures.js" */
/** @import { Brush, Lane } from "./lane.js" */
/** @import { Scale } from "./scale.js" */

const HEIGHT = 46;
const PREVIEW_WIDTH = 400; // They also stand in for the picture while the cursor is dragged.

/** @param {Game} game @param {Pictures} pictures @param {Scale} scale @returns {Lane} */
export function filmStrip(game, pictures, scale) {
  /** Null while it is being made. @type {Map<Picture, ImageBitmap | null>} */
  const thumbnails = new Map();
  /** The ticks that have been asked for. A game need not have drawn near each. @type {Set<number>} */
  const asked = new Set();
  let [failure, needsConsent] = ["", false];

  /** Each place for a picture has the tick at its middle, and how far off a picture may be. */
  function slots() {
    const [across, down] = pictures.size ?? [4, 3];
    const width = Math.max((HEIGHT * across) / down, 30) + 1;
    const all = Array.from({ length: Math.ceil(scale.width / width) }, (_, index) => {
      const x = index * width;
      const tick = Math.min(Math.round(scale.tick(x + width / 2)), game.lastPast);
      const within = Math.floor((width / scale.width) * scale.span * 0.5);
      const near = pictures.nearest(tick);
      const picture = near && Math.abs(near.tick - tick) <= within ? near : undefined;
      return { x, width: width - 1, tick, within, picture };
    });
    return all.filter(({ x }) => scale.tick(x) <= game.end);
  }

  /** @param {Picture} picture @param {number} width */
  function thumbnail(picture, width) {
    if (!thumbnails.has(picture)) {
      thumbnails.set(picture, null);
      const size = {
        resizeWidth: Math.ceil(width * devicePixelRatio),
        resizeHeight: Math.ceil(HEIGHT * devicePixelRatio),
      };
      createImageBitmap(picture.png, { ...size, resizeQuality: "high" }).then((bitmap) => {
        thumbnails.set(picture, bitmap);
        game.tell("timeline");
      });
    }
    return thumbnails.get(picture);
  }

  async function takeMissing() {
    const { size } = pictures;
    if (!size || !game.hasPast || !game.isReachable || game.isPlayingBack) return;
    if (game.isBusy && game.cursor === null) return; // A replay would slow it.
    if (needsConsent && !game.allowsSideEffects) return;
    // The live pictures fill the end of a running game's strip.
    const isSettled = (/** @type {number} */ tick) => !game.isRunning || tick < game.now - 60;
    const missing = slots().filter(
      ({ picture, tick }) => !picture && !asked.has(tick) && isSettled(tick),
    );
    missing.sort((a, b) => Math.abs(a.tick - game.tick) - Math.abs(b.tick - game.tick));
    // With no checkpoints, each replay begins at tick 0, so one takes them all.
    const ticks = missing
      .slice(0, game.status?.checkpoints?.count ? 2 : 120)
      .map((each) => each.tick);
    if (!ticks.length) return;
    const params = {
      ticks,
      within: missing[0].within,
      scale: Math.min(PREVIEW_WIDTH / size[0], 1),
      overlay: [],
    };
    const { signal } = past;
    try {
      const { film } = await game.ask("film", { ...params, ...game.consent }, { signal });
      for (const tick of ticks) asked.add(tick);
      for (const shot of film) pictures.add(shot, "small", []);
      wake();
    } catch (error) {
      if (!(error instanceof Failure) || error.code === "closed") throw error;
      needsConsent = error.needsConsent;
      for (const tick of needsConsent ? [] : ticks) asked.add(tick);
      failure = needsConsent
        ? "Earlier pictures need a replay, which has side effects. Move the cursor to allow them."
        : error.message;
      game.tell("timeline");
    }
  }

  let past = new AbortController();
  const wake = repeat(takeMissing, 500);
  game.on("past", () => {
    past.abort();
    [past, failure, needsConsent] = [new AbortController(), "", false];
    asked.clear();
  });
  game.on("moment", () => {
    if (game.allowsSideEffects && needsConsent) [failure, needsConsent] = ["", false];
  });

  /** @param {Brush} brush */
  function draw(brush) {
    const { context, colour } = brush;
    if (!game.status) return;
    if (!game.status.tape)
      return write(brush, `This game has no tape, so it has no past to look at. ${HOW_TO_RECORD}`);
    if (!pictures.size) return write(brush, "No pictures");
    const all = slots();
    context.save();
    context.clip(new Path2D(`M0 0H${scale.x(game.end)}V${HEIGHT}H0z`));
    for (const { x, width, picture } of all) {
      // An old thumbnail is better than a flicker while the new one is made.
      const bitmap = (picture && thumbnail(picture, width)) || (picture && drawn.get(x));
      context.fillStyle = colour("sunken");
      if (bitmap) context.drawImage(bitmap, x, 0, width, HEIGHT);
      else context.fillRect(x, 0, width, HEIGHT);
      drawn.set(x, bitmap);
    }
    context.restore();
    for (const picture of thumbnails.keys()) {
      if (!all.some((each) => each.picture === picture)) thumbnails.delete(picture);
    }
    if (failure && !all[0]?.picture) write(brush, failure);
  }

  /** By x. @type {Map<number, ImageBitmap | undefined>} */
  const drawn = new Map();
  return { name: "Film", height: HEIGHT, draw, describe: () => failure || undefined };
}
