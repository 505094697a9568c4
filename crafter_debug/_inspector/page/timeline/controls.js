// The bar above the timeline: what moves the cursor, and what takes the game to it.

import { button, el, fill, icon, onEnter, setText, textField } from "../dom.js";
import { Playback } from "../playback.js";
import { Wait } from "../waits.js";
import { figure } from "../words.js";

/** @import { Game } from "../game.js" */
/** @import { Pictures } from "../pictures.js" */

/** @param {Game} game @param {Pictures} pictures */
export function controls(game, pictures) {
  const [replaying, seeking] = [new Wait(game), new Wait(game)];
  const playback = new Playback(game, pictures, replaying);
  const field = textField("Tick");
  const of = el("span", { class: "dim" });
  const play = button("", () => playback.toggle(), { title: "Play the past back (Space)" });
  const earlier = button("A tick earlier", () => goTo(game.tick - 1), {
    icon: "earlier",
    isBare: true,
  });
  const later = button("A tick later", () => goTo(game.tick + 1), { icon: "later", isBare: true });
  const now = button("Back to now", () => goTo(null), { icon: "now", title: "End" });
  const rewinds = "Seek: take the game itself to this tick, and pause it there";
  const goOn = button("Go on from here", seek, {
    icon: "branch",
    class: "primary",
    title: rewinds,
  });
  const mark = button("Mark", () => game.act("mark"), {
    icon: "mark",
    title: "Put a mark at the game's tick (m)",
  });
  const waits = el("div", { class: "waits" }, replaying.element, seeking.element);
  const element = el(
    "div",
    { class: "bar" },
    play,
    earlier,
    field,
    later,
    of,
    now,
    goOn,
    waits,
    mark,
  );

  /** @param {number | null} tick */
  function goTo(tick) {
    playback.stop();
    game.moveCursor(tick);
  }

  function seek() {
    const { tick } = game;
    playback.stop();
    seeking.run(`Going to tick ${figure(tick)}`, async (following) => {
      const { notice } = await game
        .ask("seek", { tick, ...game.consent }, following)
        .finally(game.refresh);
      if (notice) game.tell("notice", notice);
    });
  }

  function show() {
    if (document.activeElement !== field) field.value = figure(game.tick);
    setText(of, `of ${figure(game.end)}`);
    const label = game.isPlayingBack ? "Stop" : "Play back";
    if (play.textContent !== label) fill(play, icon(game.isPlayingBack ? "pause" : "play"), label);
    for (const each of [play, earlier, later, field]) each.disabled = !game.hasPast;
    now.hidden = goOn.hidden = game.cursor === null;
    mark.disabled = !game.isReachable || !game.hasPast || game.cursor !== null;
  }

  field.onfocus = () => field.select();
  field.onblur = show;
  onEnter(field, (text) => {
    const isWhole = /^-?(\d+|\d{1,3}([,_ ]\d{3})+)$/.test(text);
    const number = Number(text.replace(/[,_ ]/g, ""));
    const tick = number < 0 ? game.now + number : number;
    if (isWhole && tick >= 0 && tick <= game.end) goTo(tick);
    else
      game.tell(
        "notice",
        `Give a tick from 0 to ${figure(game.end)}. A negative one counts back from now.`,
      );
  });
  game.on("status", show);
  game.on("moment", show);
  show();
  return { element, playback, goTo, mark };
}
