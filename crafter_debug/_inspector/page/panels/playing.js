// Lets the user play the game from the page, with the keyboard and the mouse.

import { button, fill, icon } from "../dom.js";

/** @import { Game } from "../game.js" */

/** By the browser's name for a key, where the host has another. @type {Record<string, string>} */
const KEY_NAMES = {
  ShiftLeft: "lshift",
  ShiftRight: "rshift",
  ControlLeft: "lctrl",
  ControlRight: "rctrl",
  AltLeft: "lalt",
  AltRight: "ralt",
  ContextMenu: "menu",
  NumpadEnter: "kp_enter",
  NumpadAdd: "kp_plus",
  NumpadSubtract: "kp_minus",
  NumpadMultiply: "kp_multiply",
  NumpadDivide: "kp_divide",
  NumpadDecimal: "kp_period",
};
const SAME_NAME =
  /^(Arrow.*|Enter|Escape|Space|Tab|Backspace|Delete|Insert|Home|End|Page.*|Pause|F\d|F1[0-5]|Numpad\d|Minus|Equal|Bracket.*|Backslash|Semicolon|Quote|Backquote|Comma|Period|Slash)$/;
const BUTTONS = { "mouse-left": 1, "mouse-right": 2, "mouse-middle": 4 };

/** A letter goes by what it types, and any other key by its place. @param {KeyboardEvent} event */
function nameOf({ key, code }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  const plain = /^(?:Key|Digit)(.)$/.exec(code)?.[1].toLowerCase();
  return plain ?? KEY_NAMES[code] ?? (SAME_NAME.test(code) ? code : null);
}

/**
 * @param {Game} game @param {HTMLElement} view
 * @param {(event: MouseEvent) => [number, number] | null} pixelAt
 */
export function playFromPage(game, view, pixelAt) {
  const toggle = button("", () => turn(!playing.isOn), { class: "play" });
  const playing = { button: toggle, isOn: false };
  /** By the browser's code for each, or the button's name. @type {Map<string, string>} */
  const down = new Map();
  let [isMoving, hasPlayed] = [false, false];

  /** @param {boolean} isOn */
  function turn(isOn) {
    release();
    [playing.isOn, hasPlayed] = [isOn, false];
    toggle.ariaPressed = `${isOn}`;
    fill(toggle, icon("keys"), isOn ? "Shift+Esc stops" : "Take control");
    view.classList.toggle("playing", isOn);
    if (!isOn) return;
    game.moveCursor(null);
    if (game.status?.paused) game.act("resume");
    view.focus();
  }

  /** @param {[number, number] | null} move */
  async function send(move = null) {
    // After a rewind, input ends what the game would do again. These may not be meant as input.
    const isSlight = [...down.values()].every((name) => /^[lr](shift|ctrl|alt)$/.test(name));
    if (isSlight && game.status?.tape?.following && !hasPlayed) return;
    hasPlayed = true;
    const result = await game.act("hold", { keys: [...down.values()], move });
    if (!result && playing.isOn) turn(false);
  }

  function release() {
    if (!down.size) return;
    down.clear();
    send();
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    if (!playing.isOn || event.metaKey) return;
    event.preventDefault();
    const name = nameOf(event);
    if (event.key === "Escape" && event.shiftKey) return turn(false);
    if (event.repeat || !name) return;
    if (event.type === "keydown") down.set(event.code, name);
    else if (!down.delete(event.code)) return;
    send();
  }

  /** A mouse moves more often than a game ticks, so only one move is under way. @param {PointerEvent} event */
  async function onPointer(event) {
    if (!playing.isOn) return;
    if (event.type === "pointerdown") view.setPointerCapture(event.pointerId);
    const [before, pixel] = [[...down.keys()].join(), pixelAt(event)];
    for (const [name, bit] of Object.entries(BUTTONS)) {
      if (!(event.buttons & bit)) down.delete(name);
      else if (pixel) down.set(name, name);
    }
    if (before !== [...down.keys()].join()) return send(pixel);
    if (isMoving || !pixel || !game.isRunning) return;
    isMoving = true;
    await send(pixel);
    isMoving = false;
  }

  view.addEventListener("keydown", onKey);
  view.addEventListener("keyup", onKey);
  view.onpointerdown = view.onpointerup = view.onpointermove = onPointer;
  view.oncontextmenu = () => !playing.isOn;
  view.onblur = release;
  game.on("generation", () => turn(false));
  game.on("moment", () => playing.isOn && (game.cursor !== null || game.isGone) && turn(false));
  game.on("status", () => {
    toggle.disabled = !game.status?.engine || !game.isReachable;
    toggle.title = toggle.disabled
      ? "Only a game under `crafter-debug run`, or with Session(engine=...), takes input."
      : "Play the game with the keyboard and the mouse";
  });
  turn(false);
  return playing;
}
