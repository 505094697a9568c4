// Evaluates expressions at the cursor, and runs statements in the live game.

import { el, fill, hint } from "../dom.js";
import { clamp } from "../sorted.js";
import { Wait } from "../waits.js";
import { figure } from "../words.js";

/** @import { Game } from "../game.js" */
/** @import { Tab } from "../layout.js" */

const MOST_ANSWERS = 200;

/** @param {Game} game @param {Tab} tab */
export function consolePanel(game, tab) {
  const wait = new Wait(game);
  const advice = [
    "Enter reads it at the cursor, and Shift+Enter starts a new line. A statement is an edit, which ",
    "is recorded. For a call that changes the game, press Ctrl+Enter, so that it is recorded too.",
  ];
  const answers = el(
    "div",
    { class: "answers scroll", role: "log", tabindex: 0 },
    hint("Type a Python expression", ...advice),
  );
  const field = el("textarea", {
    rows: 1,
    "aria-label": "Python",
    placeholder: "Python",
    spellcheck: "false",
  });
  /** @type {string[]} */
  const typed = [];
  let recalled = 0;
  fill(
    tab.body,
    el("div", { class: "body" }, answers, wait.element),
    el("div", { class: "bar under" }, field),
  );

  /** @param {string} code @param {boolean} changes */
  function evaluate(code, changes) {
    const [tick, stack_frame] = [game.cursor, game.stackFrame || undefined];
    const when = tick === null && game.isRunning ? "live" : `tick ${figure(game.tick)}`;
    recalled = typed.at(-1) === code ? typed.length : typed.push(code);
    wait.run("Evaluating", async (following) => {
      const found = await game.ask(
        "evaluate",
        { code, changes, stack_frame, ...game.at(tick) },
        following,
      );
      const asked = el("div", {}, el("code", {}, code), el("span", { class: "dim" }, when));
      const answer = el("div", { class: "answer" }, asked, el("pre", {}, found.text));
      fill(answers, ...[...answers.querySelectorAll(".answer")].slice(-MOST_ANSWERS), answer);
      answers.scrollTop = answers.scrollHeight;
      if (field.value === code) field.value = "";
      if (found.notice) game.tell("notice", found.notice);
      game.refresh();
    });
  }

  field.onkeydown = (event) => {
    const way = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      if (field.value.trim()) evaluate(field.value, event.ctrlKey || event.metaKey);
    } else if (way && (!field.value || field.value === typed[recalled])) {
      event.preventDefault();
      recalled = clamp(recalled + way, 0, typed.length);
      field.value = typed[recalled] ?? "";
    }
  };
}
