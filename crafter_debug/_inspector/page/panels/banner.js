// The line that says when the game is not simply running or paused, and the passing notices.

import { button, el, fill } from "../dom.js";
import { figure, fileAndLine } from "../words.js";

/** @import { Game } from "../game.js" */

const MS_OF_A_NOTICE = 8000;

/** @param {Game} game @param {HTMLElement} root */
export function banner(game, root) {
  let shown = "";
  game.on("status", () => {
    const [severity, title, text] = condition(game) ?? ["", "", ""];
    if (shown === title + text) return;
    shown = title + text;
    root.dataset.severity = severity;
    const canStop = title === "The game is stalled." && game.isReachable;
    const stop = button("Stop it at its line", () => game.act("pause", { at_line: true }));
    fill(root, ...(title ? [el("strong", {}, title), el("span", {}, text), canStop && stop] : []));
  });
}

/** Its severity, title and text. @param {Game} game @returns {string[] | undefined} */
function condition({ connection, status, isGone, offers }) {
  if (isGone) {
    const last = status ? `It was last seen at tick ${figure(status.tick)}. ` : "";
    return ["note", "The game has ended.", `${last}Start it again, and it will show here.`];
  }
  if (connection.state === "lost") {
    const advice =
      "It keeps trying. If you have started `crafter-debug ui` anew, open its new address.";
    return ["error", "The page has lost its server.", advice];
  }
  if (!status) return undefined;
  if (offers && !offers.operations.includes("read")) {
    const advice =
      "The picture and the state need a newer one. Upgrade it in the game's environment.";
    return ["warning", "This game has an older crafter-debug.", advice];
  }
  const { state, stop, tape, at, notice, tick } = status;
  if (state === "stalled") {
    const place = at && `It is at ${fileAndLine(at)}, in ${at.function}.`;
    const stale = "The picture and the state are from before that.";
    return [
      "warning",
      "The game is stalled.",
      `${(!status.responding && notice) || place || ""} ${stale}`,
    ];
  }
  if (state === "starting") return ["note", "The game is starting.", notice ?? ""];
  if (state === "crashed") {
    return ["error", `The game crashed in tick ${figure(tick)}.`, stop?.message ?? ""];
  }
  if (state === "exited") return ["note", "The game has exited.", "Its past is still here."];
  if (stop?.reason === "seeking") return ["note", "The game is on its way to another tick.", ""];
  if (tape?.diverged)
    return ["warning", "The game has diverged from its tape.", tape.diverged.message];
  if (tape?.stopped) {
    return ["warning", `The recording stopped at tick ${figure(tape.last_tick)}.`, tape.stopped];
  }
  if (tape?.following && tape.last_tick > tick) {
    const title = status.generation ? "The game was rewound." : "The game replays a tape.";
    const until = `up to tick ${figure(tape.last_tick)}, unless you give it input or edit it`;
    return ["past", title, `It will do again what it did, ${until}.`];
  }
  return undefined;
}

/** An error stays until it is dismissed. @param {Game} game @param {HTMLElement} root */
export function notices(game, root) {
  game.on("notice", (text, isError) => {
    const close = button("Dismiss", () => notice.remove(), { icon: "close", isBare: true });
    /** @type {HTMLElement} */
    const notice = el("div", { class: isError ? "error" : "" }, el("span", {}, text), close);
    const others = [...root.children].filter((each) => each.textContent !== text);
    fill(root, ...others.slice(-2), notice);
    if (!isError) setTimeout(() => notice.remove(), MS_OF_A_NOTICE);
  });
}
