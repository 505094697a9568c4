// What drew the pixel that was picked: a row for each draw, the topmost first.

import { button, el, fill, setText } from "../dom.js";
import { Wait } from "../waits.js";
import { figure, fileAndLine } from "../words.js";

/** @import { Game } from "../game.js" */

/** @param {Game} game @param {HTMLElement} root */
export function pixelPanel(game, root) {
  const wait = new Wait(game);
  const title = el("span", { class: "caption" });
  const list = el("ol", { class: "draws scroll" });
  const closer = button("Close the pixel", close, { icon: "close", isBare: true });
  const bar = el("div", { class: "bar" }, title, el("span", { class: "spacer" }), closer);
  fill(root, bar, el("div", { class: "body" }, list, wait.element));
  /** The tick that the draws are of, and the cursor at which they were asked for. */
  let [tick, cursor] = [0, game.cursor];
  /** @type {number[] | null} */
  let topmost = null;

  function close() {
    wait.cancel();
    root.hidden = true;
    topmost = null;
    game.tell("highlight", null);
  }

  /** A rect fits only the picture of its own tick. @param {number[] | null} rect */
  function highlight(rect) {
    game.tell("highlight", game.tick === tick ? rect : null);
  }

  /** @param {Draw} draw */
  function open({ handle, type }) {
    if (handle) game.tell("open", handle, type ?? handle, cursor);
  }

  /** @param {DrawingCall} call */
  function showLine(call) {
    game.tell("line", /** @type {Place} */ (call), `Drawn in ${call.function}`);
  }

  /** @param {DrawingCall} call @param {string} label */
  function line(call, label) {
    const show = () => showLine(call);
    return call.file
      ? button(label, show, { class: "link" })
      : el("span", { class: "dim" }, call.call);
  }

  /** @param {Draw} draw */
  function row(draw) {
    const remarks = [
      draw.hidden && "hidden here",
      draw.tick !== tick && `tick ${figure(draw.tick)}`,
    ];
    const owner = draw.handle
      ? button(draw.type ?? "", () => open(draw), {
          class: "link strong",
          title: "Open it in the tree",
        })
      : el("strong", {}, draw.type ?? draw.call);
    const point = () => highlight(draw.rect);
    return el(
      "li",
      { class: draw.hidden ? "hidden" : "", onpointerenter: point, onfocusin: point },
      el(
        "div",
        {},
        owner,
        ...remarks.map((text) => text && el("span", { class: "tag" }, text)),
        el(
          "code",
          { class: "dim" },
          draw.value?.replace(`<${draw.type} `, "").replace(/>$/, "") ?? "",
        ),
      ),
      el(
        "div",
        {},
        line(draw, fileAndLine(draw)),
        el("code", { title: draw.source ?? undefined }, draw.source ?? ""),
        ...draw.through.map((call) => line(call, `then ${call.call}`)),
      ),
    );
  }

  list.onpointerleave = () => highlight(topmost);
  game.on("generation", close);
  game.on("why", close); // Its answer needs the room.
  let wasInTick = false;
  game.on("moment", () => {
    if (game.isInTick && !wasInTick) close(); // And so does a stop or a crash.
    wasInTick = game.isInTick;
    if (topmost) highlight(topmost);
  });
  game.on("pick", (x, y) => {
    root.hidden = false;
    [cursor, topmost] = [game.cursor, null];
    setText(title, `Pixel ${x}, ${y}`);
    fill(list);
    const at = () => ({ ...game.consent, ...game.at(cursor) });
    wait.run("Following the draws", async (following) => {
      const found = await game.ask("pick", { x, y, ...at() }, following);
      tick = found.tick;
      // In the middle of a tick, the last picture is of the past, and so are its objects.
      if (cursor === null && tick !== game.now && game.hasPast) cursor = tick;
      setText(title, `Pixel ${x}, ${y} at tick ${figure(tick)}`);
      const notes = found.notes.map((note) => el("li", { class: "dim" }, note));
      fill(list, ...found.draws.map(row), ...notes);
      topmost = found.draws[0]?.rect ?? null;
      highlight(topmost);
      const [top] = found.draws;
      if (top) open(top);
      if (top?.file) showLine(top);
    });
  });
}
