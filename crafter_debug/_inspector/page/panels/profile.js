// Where the time went in one tick, or in the next few.

import { button, el, fill, hint } from "../dom.js";
import { Wait } from "../waits.js";
import { count, duration, figure, fileAndLine } from "../words.js";

/** @import { Game } from "../game.js" */
/** @import { Tab } from "../layout.js" */

const COMING_TICKS = 60;
const MOST_FUNCTIONS = 50;

/** @param {Game} game @param {Tab} tab */
export function profilePanel(game, tab) {
  const wait = new Wait(game);
  const report = el("div", { class: "report scroll", tabindex: 0 });
  fill(
    tab.body,
    el(
      "div",
      { class: "bar" },
      button("Slowest tick", () => profile({})),
      button("This tick", () => profile({ tick: game.tick })),
      button(`Next ${COMING_TICKS} ticks`, () => profile({ ticks: COMING_TICKS }), {
        title: "A paused game is stepped.",
      }),
    ),
    el("div", { class: "body" }, report, wait.element),
  );

  /** @param {{tick?: number, ticks?: number}} which */
  function profile(which) {
    tab.select();
    fill(report);
    wait.run("Profiling", async (following) => {
      const goTo = game.moverUnlessMoved();
      const found = await game.ask("profile", { ...which, ...game.consent }, following);
      if (found.tick !== null) goTo(found.tick);
      show(found);
    });
  }

  /** @param {Answers["profile"]} found */
  function show({ tick, ticks, ms, median_ms, functions, slowest, notes }) {
    const subject = tick === null ? count(ticks, "tick") : `Tick ${figure(tick)}`;
    const usual = median_ms === null ? "" : ` A usual one takes ${duration(median_ms)}.`;
    const most = Math.max(...functions.map((each) => each.self_ms));
    const heads = ["Function", "Itself", "In all", "Calls"].map((text) => el("th", {}, text));
    const rows = functions.slice(0, MOST_FUNCTIONS).map((each) => row(each, most));
    const slow = slowest.map((each) => {
      const label = `${figure(each.tick)}: ${duration(each.ms)}`;
      return button(label, () => profile({ tick: each.tick }), { title: each.remark || undefined });
    });
    fill(
      report,
      ms !== null && el("p", {}, el("strong", {}, `${subject} took ${duration(ms)}.`), usual),
      ...notes.map((note) => el("p", { class: "dim" }, note)),
      rows.length > 0 && el("table", {}, el("tr", {}, ...heads), ...rows),
      slow.length > 0 && el("h3", {}, "The slowest ticks"),
      el("div", { class: "chips" }, ...slow),
    );
  }

  /** @param {FunctionTime} time @param {number} most */
  function row(time, most) {
    const place = /** @type {Place} */ ({ ...time, source: "" });
    const show = () => game.tell("line", place, `${time.function} took ${duration(time.total_ms)}`);
    const name = time.file
      ? button(time.function, show, { class: "link", title: fileAndLine(time) })
      : time.function;
    const figures = [
      duration(time.self_ms),
      duration(time.total_ms),
      time.calls === null ? "" : figure(time.calls),
    ];
    const line = el(
      "tr",
      {},
      el("td", { class: "mono" }, name),
      ...figures.map((text) => el("td", {}, text)),
    );
    line.style.setProperty("--share", `${(100 * time.self_ms) / most}%`);
    return line;
  }

  game.on("profile", (tick) => profile({ tick }));
  game.on("generation", () => {
    fill(report, hint("Why was a tick slow?", "Click a bar under “Work” on the timeline."));
  });
}
