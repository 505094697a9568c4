// The timeline: its lanes, and the cursor that is dragged across them.

import { button, el, fill, setText } from "../dom.js";
import { clamp } from "../sorted.js";
import { figure } from "../words.js";
import { controls } from "./controls.js";
import { filmStrip } from "./film_strip.js";
import { inputBars } from "./input_bars.js";
import { Pin } from "./pin.js";
import { Ruler } from "./ruler.js";
import { Scale } from "./scale.js";
import { workBars } from "./work_bars.js";

/** @import { Game } from "../game.js" */
/** @import { Pictures } from "../pictures.js" */
/** @import { Lane } from "./lane.js" */

const MOST_PINS = 8;
const PIXELS_OF_A_CLICK = 3;

/** Returns its shortcuts. @param {Game} game @param {Pictures} pictures @param {HTMLElement} root */
export function timeline(game, pictures, root) {
  const scale = new Scale(game);
  const { element: bar, playback, goTo, mark } = controls(game, pictures);
  const ruler = new Ruler(game, scale);
  const cursor = el("div", {
    class: "cursor",
    role: "slider",
    tabindex: 0,
    "aria-label": "Time",
    "aria-valuemin": 0,
  });
  const [present, future] = [el("div", { class: "present" }), el("div", { class: "future" })];
  const across = el("div", { class: "across" }, future, present, cursor);
  const [rows, tip] = [el("div", { class: "lanes" }), el("div", { class: "tip", role: "tooltip" })];
  /** @type {Map<Lane, HTMLCanvasElement>} */
  const lanes = new Map();
  /** @type {Map<string, string>} */
  const colours = new Map();
  let isDue = false;

  bar.append(
    button("Show more ticks", () => zoom(1 / 2), { icon: "minus", isBare: true }),
    button("Show fewer ticks", () => zoom(2), { icon: "plus", isBare: true }),
  );
  fill(root, bar, el("div", { class: "tracks" }, rows, across), tip);

  /** @param {string} name */
  function colour(name) {
    if (!colours.has(name)) {
      across.style.color = `var(--${name})`;
      colours.set(name, getComputedStyle(across).color);
    }
    return colours.get(name) ?? "";
  }

  function draw() {
    isDue = false;
    scale.width = across.clientWidth || 1;
    if (game.isRunning && game.cursor === null) scale.reveal(game.now);
    for (const [lane, canvas] of lanes) {
      [canvas.width, canvas.height] = [
        scale.width * devicePixelRatio,
        lane.height * devicePixelRatio,
      ];
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      context.scale(devicePixelRatio, devicePixelRatio);
      [context.font, context.textBaseline] = ["10px system-ui, sans-serif", "middle"];
      lane.draw({ context, scale, height: lane.height, colour });
    }
    cursor.style.left = `${scale.x(game.tick)}px`;
    cursor.ariaValueNow = `${game.tick}`;
    cursor.ariaValueMax = `${game.end}`;
    present.style.left = future.style.left = `${scale.x(game.now)}px`;
    future.style.width = `${scale.x(game.end) - scale.x(game.now)}px`;
    Object.assign(across.dataset, { from: scale.from, to: scale.to });
    document.body.classList.toggle("in-past", game.cursor !== null);
  }

  function redraw() {
    if (!isDue) requestAnimationFrame(draw);
    isDue = true;
  }

  /** @param {number} factor @param {number} tick */
  function zoom(factor, tick = game.tick) {
    scale.zoom(factor, tick);
    redraw();
  }

  /** @param {Lane} lane @param {HTMLElement} [more] What lies over its canvas. */
  function addLane(lane, more) {
    const canvas = el("canvas", { role: "img", "aria-label": lane.name });
    canvas.style.height = `${lane.height}px`;
    rows.append(
      el(
        "div",
        { class: "lane" },
        lane.label ?? el("span", { class: "dim" }, lane.name),
        canvas,
        more,
      ),
    );
    lanes.set(lane, canvas);
    const xOf = (/** @type {MouseEvent} */ event) =>
      clamp(event.clientX - across.getBoundingClientRect().x, 0, scale.width);
    /** Where the button went down, until the pointer has moved away from there. @type {number | null} */
    let pressedAt = null;
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      event.preventDefault();
      canvas.setPointerCapture(event.pointerId);
      cursor.focus({ preventScroll: true });
      pressedAt = xOf(event);
      goTo(scale.tick(pressedAt));
    };
    canvas.onpointermove = (event) => {
      const x = xOf(event);
      const isDragging = canvas.hasPointerCapture(event.pointerId);
      if (isDragging && (pressedAt === null || Math.abs(x - pressedAt) > PIXELS_OF_A_CLICK)) {
        pressedAt = null;
        goTo(scale.tick(x) < game.end ? scale.tick(x) : game.end > game.now ? game.end : null);
      }
      const tick = `Tick ${figure(clamp(Math.round(scale.tick(x)), 0, game.end))}`;
      setText(tip, (!isDragging && lane.describe?.(x)) || tick);
      tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 8)}px`;
      tip.style.top = `${canvas.getBoundingClientRect().y - tip.offsetHeight - 2}px`;
    };
    canvas.onpointerup = () => {
      if (pressedAt !== null) lane.click?.(pressedAt);
      pressedAt = null;
    };
    canvas.onpointerleave = () => setText(tip, "");
    canvas.onwheel = (event) => {
      event.preventDefault();
      const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (isSideways) scale.pan(event.deltaX || event.deltaY);
      zoom(isSideways ? 1 : 2 ** (-event.deltaY / 200), scale.tick(xOf(event)));
    };
    redraw();
  }

  const pins = () => [...lanes.keys()].filter((lane) => lane instanceof Pin);

  /** @param {Pin} pin */
  function unpin(pin) {
    pin.remove();
    lanes.get(pin)?.parentElement?.remove();
    lanes.delete(pin);
  }

  for (const lane of [
    ruler,
    filmStrip(game, pictures, scale),
    workBars(game, scale),
    inputBars(game, scale),
  ])
    addLane(lane);
  game.on("pin", (subject) => {
    if (pins().length >= MOST_PINS)
      return game.tell("notice", `${MOST_PINS} values are pinned, which is the limit. Unpin one.`);
    /** @type {Pin} */
    const pin = new Pin(game, scale, subject, () => unpin(pin));
    addLane(pin, pin.wait.element);
    pin.label.scrollIntoView({ block: "nearest" });
  });
  game.on("past", (tick) => {
    for (const pin of pins()) pin.forgetFrom(tick);
  });
  game.on("generation", () => {
    for (const pin of pins().filter((each) => each.hasHandle || !game.status)) {
      unpin(pin);
      if (game.status)
        game.tell("notice", `${pin.name} is unpinned, since a rewind forgets picked objects.`);
    }
  });
  game.on("host", () => scale.showAll());
  game.on("moment", () => {
    scale.reveal(game.tick);
    redraw();
  });
  game.on("status", redraw);
  game.on("timeline", redraw);
  new ResizeObserver(redraw).observe(across);
  const recolour = () => {
    colours.clear();
    redraw();
  };
  addEventListener("themechange", recolour);
  matchMedia("(prefers-color-scheme: dark)").onchange = recolour;

  /** @param {number} way */
  const mover = (way) => (/** @type {KeyboardEvent} */ event) =>
    goTo(game.tick + way * (event.shiftKey ? 60 : 1));
  return {
    " ": () => playback.toggle(),
    ArrowLeft: mover(-1),
    ArrowRight: mover(1),
    Home: () => goTo(0),
    End: () => goTo(null),
    "[": () => ruler.jump(-1),
    "]": () => ruler.jump(1),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(1 / 2),
    0: () => zoom(0),
    m: () => mark.click(),
  };
}
