// The game's picture at the cursor. A click on it asks what drew that pixel.

import { Failure } from "../connection.js";
import { button, el, fill, hint, onEnter, onKeys, setText, textField } from "../dom.js";
import { clamp } from "../sorted.js";
import { followCursor, Wait } from "../waits.js";
import { figure } from "../words.js";
import { colourOf, Outlines } from "./outlines.js";
import { playFromPage } from "./playing.js";

/** @import { Game } from "../game.js" */
/** @import { Picture, Pictures } from "../pictures.js" */

const ZOOMS = [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
const MS_BETWEEN_PICTURES = 1000 / 30;

/** @param {Game} game @param {Pictures} pictures @param {HTMLElement} root */
export function picturePanel(game, pictures, root) {
  const wait = new Wait(game);
  const canvas = el("canvas", { role: "img", "aria-label": "The game's picture" });
  const outlines = new Outlines();
  const frame = el("div", { class: "frame", hidden: true }, canvas, outlines.element);
  const empty = el("div");
  const view = el("div", { class: "view", tabindex: 0, "data-testid": "view" }, frame, empty);
  const caption = el("span", { class: "caption", "data-testid": "caption" });
  const pointed = el("span", { class: "dim mono" });
  const zoomLabel = button("Fit", () => zoomTo(null), { class: "quiet zoom", title: "Fit it" });
  const chips = el("span", { class: "chips" });
  const outlined = textField("Outline an expression", "Outline…");
  const warnings = el("div", { class: "warnings" });
  const playing = playFromPage(game, view, pixelAt);
  /** @type {Picture | null} */
  let shown = null;
  /** @type {Picture | null} */
  let wanted = null;
  /** Null fits the picture to the panel. @type {number | null} */
  let zoom = null;
  /** @type {[number, number] | null} */
  let pixel = null;

  fill(
    root,
    el(
      "div",
      { class: "bar" },
      ...[caption, el("span", { class: "spacer" }), pointed],
      button("Zoom out", () => zoomBy(-1), { icon: "minus", isBare: true }),
      zoomLabel,
      button("Zoom in", () => zoomBy(1), { icon: "plus", isBare: true }),
      playing.button,
    ),
    el("div", { class: "body" }, view, warnings, wait.element),
    el("div", { class: "bar under" }, chips, outlined),
  );

  // Which picture

  /** @param {Picture} picture */
  async function show(picture) {
    if (picture === wanted) return;
    wanted = picture;
    const bitmap = await createImageBitmap(picture.png);
    if (picture === wanted) {
      [shown, canvas.width, canvas.height] = [picture, bitmap.width, bitmap.height];
      canvas.getContext("2d")?.drawImage(bitmap, 0, 0);
      outlines.show(picture.overlay === game.overlay ? picture : null);
      setText(warnings, picture.warnings.join("\n"));
      fill(empty);
      layOut();
      describe();
    }
    bitmap.close();
  }

  function describe() {
    const tick = `tick ${figure(shown?.tick ?? 0)}`;
    const isPresent = game.cursor === null;
    const isExact = isPresent
      ? shown?.source === "live" && game.isServing && (game.isRunning || shown.tick === game.now)
      : shown === pictures.exact(game.tick);
    const exact = game.isRunning && isPresent ? "Live" : `${isPresent ? "Now" : "Past"}, ${tick}`;
    const rough =
      game.isReachable && !(isPresent && !game.isServing) ? "Preview from" : "Last seen at";
    const next = !isPresent && shown?.tick !== game.tick && `The next picture, from ${tick}`;
    setText(caption, shown ? (isExact ? next || exact : `${rough} ${tick}`) : "Picture");
    root.dataset.shows = shown && isExact ? (isPresent ? "now" : "past") : "other";
  }

  /** @param {Following} following */
  async function take(following) {
    const { cursor, overlay } = game;
    try {
      if (cursor === null) return await takeLive(following);
      if (!pictures.exact(cursor)) {
        const params = { ticks: [cursor], painted: false, ...game.consent };
        pictures.addFilm((await game.ask("film", params, following)).film, [cursor], overlay);
      }
      const exact = pictures.exact(cursor);
      const message = "The game has drawn no picture since that tick.";
      if (!exact) throw new Failure({ code: "unmet", message });
      await show(exact);
    } catch (error) {
      if (shown || !(error instanceof Failure && error.code === "unsupported")) throw error;
      if (!empty.firstChild) fill(empty, hint("No picture", error.message));
    }
  }

  /** A running game sends no more pixels than the screen can show. @param {Following} following */
  async function takeLive(following) {
    const [{ overlay, isRunning }, { size }] = [game, pictures];
    const shrink = isRunning && size ? clamp(Math.floor(1 / scale() / devicePixelRatio), 1, 8) : 1;
    const params = { painted: false, quick: isRunning, scale: 1 / shrink };
    const shot = await game.ask("screenshot", params, following);
    const whole = [shot.width * shrink, shot.height * shrink];
    if (shrink === 1) pictures.size = [shot.width, shot.height];
    else if (size?.some((side, axis) => Math.abs(side - whole[axis]) > shrink)) {
      pictures.size = null; // Its window has been resized.
      return;
    }
    await show(pictures.add(shot, "live", overlay));
  }

  /** @param {number} ms How long the last picture took to come. */
  function pause(ms) {
    const rest = Math.max(MS_BETWEEN_PICTURES - ms, playing.isOn ? 0 : ms / 2);
    return game.isBusy && !playing.isOn ? rest + 100 * game.restFactor : rest;
  }

  const again = followCursor(game, wait, "Getting the picture", take, pause);
  game.on("status", describe);
  game.on("moment", () => {
    const near =
      game.cursor !== null && (pictures.exact(game.cursor) ?? pictures.nearest(game.cursor));
    if (near) show(near);
    describe();
  });
  game.on("host", () => {
    shown = wanted = zoom = pixel = null;
    fill(empty);
    outlines.point(null);
    showChips();
    layOut();
  });

  // Its size

  function scale() {
    const [width, height] = pictures.size ?? [canvas.width, canvas.height];
    const fit = Math.min((view.offsetWidth - 16) / width, (view.offsetHeight - 16) / height);
    // Where it can be enlarged well, each of its pixels gets as many of the screen's.
    return (
      zoom ??
      (fit * devicePixelRatio >= 3 ? Math.floor(fit * devicePixelRatio) / devicePixelRatio : fit)
    );
  }

  function layOut() {
    const [[width, height], factor] = [pictures.size ?? [canvas.width, canvas.height], scale()];
    frame.hidden = !shown;
    Object.assign(frame.style, { width: `${width * factor}px`, height: `${height * factor}px` });
    frame.classList.toggle("enlarged", factor * devicePixelRatio >= 1 && canvas.width === width);
    outlines.scaleTo(factor);
    setText(zoomLabel, zoom === null ? "Fit" : `${zoom * 100}%`);
  }

  /** The point of the picture that is `around` stays where it is. @param {number | null} factor @param {{x: number, y: number}} [around] */
  function zoomTo(factor, around) {
    const [box, before, old] = [
      view.getBoundingClientRect(),
      frame.getBoundingClientRect(),
      scale(),
    ];
    const middle = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    const picked = pixel && { x: before.x + pixel[0] * old, y: before.y + pixel[1] * old };
    const from = around ?? picked ?? middle;
    const to = around ?? middle;
    zoom = factor;
    layOut();
    const [now, growth] = [frame.getBoundingClientRect(), scale() / old];
    view.scrollBy(
      now.x + (from.x - before.x) * growth - to.x,
      now.y + (from.y - before.y) * growth - to.y,
    );
  }

  /** @param {number} way @param {{x: number, y: number}} [around] */
  function zoomBy(way, around) {
    const next =
      way > 0 ? ZOOMS.find((each) => each > scale()) : ZOOMS.findLast((each) => each < scale());
    if (next) zoomTo(next, around);
  }

  new ResizeObserver(layOut).observe(view, { box: "border-box" });
  view.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoomBy(-event.deltaY, event);
  });

  // Picking

  /** @param {MouseEvent} event @returns {[number, number] | null} */
  function pixelAt(event) {
    const box = frame.getBoundingClientRect();
    const x = Math.floor((event.clientX - box.x) / scale());
    const y = Math.floor((event.clientY - box.y) / scale());
    const [width, height] = pictures.size ?? [0, 0];
    return x >= 0 && y >= 0 && x < width && y < height ? [x, y] : null;
  }

  /** @param {[number, number] | null} chosen */
  function choose(chosen) {
    pixel = chosen;
    outlines.point(pixel);
    setText(pointed, pixel?.join(", ") ?? "");
  }

  /** The question is about the picture that is on show, which a running game has left already. */
  function pick() {
    if (!pixel || !shown) return;
    game.moveCursor(shown.tick);
    game.tell("pick", ...pixel);
  }

  /** @param {number} across @param {number} down */
  const mover = (across, down) => (/** @type {KeyboardEvent} */ event) => {
    const [[width, height], stride] = [pictures.size ?? [1, 1], event.shiftKey ? 16 : 1];
    const [x, y] = pixel ?? [width >> 1, height >> 1];
    choose([clamp(x + across * stride, 0, width - 1), clamp(y + down * stride, 0, height - 1)]);
  };
  onKeys(view, {
    ArrowLeft: mover(-1, 0),
    ArrowRight: mover(1, 0),
    ArrowUp: mover(0, -1),
    ArrowDown: mover(0, 1),
    Enter: pick,
  });
  frame.onpointermove = (event) => setText(pointed, pixelAt(event)?.join(", ") ?? "");
  frame.onpointerleave = () => choose(pixel);
  frame.onclick = (event) => {
    if (playing.isOn) return;
    choose(pixelAt(event));
    pick();
  };
  game.on("highlight", (rect) => {
    outlines.highlight(rect);
    if (!rect && !root.contains(document.activeElement)) choose(null);
  });

  // Outlines

  function showChips() {
    const chip = (/** @type {string} */ expr, /** @type {number} */ index) => {
      const remove = () => game.outline(game.overlay.filter((each) => each !== expr));
      const close = button(`Stop outlining ${expr}`, remove, { icon: "close", isBare: true });
      const element = el("span", { class: "chip" }, el("code", {}, expr), close);
      element.style.setProperty("--colour", colourOf(index));
      return element;
    };
    fill(chips, ...game.overlay.map(chip));
  }

  onEnter(outlined, async (expr) => {
    await game.outline([...new Set([...game.overlay, expr])]);
    if (game.overlay.includes(expr)) outlined.value = "";
  });
  game.on("overlay", () => {
    showChips();
    again();
  });
}
