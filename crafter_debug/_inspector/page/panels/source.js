// The source at the line that matters: where the game stands or has crashed, or what `why` or
// `pick` has found. It also has the breaks, and the buttons that step by lines.

import { button, el, fill, hint, onEnter, onKeys, textField } from "../dom.js";
import { Wait } from "../waits.js";
import { figure, fileAndLine, fileName, HOW_TO_RECORD, hasHandle } from "../words.js";
import { CodeView } from "./code_view.js";

/** @import { Child } from "../dom.js" */
/** @import { Game } from "../game.js" */
/** @import { Tab } from "../layout.js" */

/** @param {Game} game @param {Tab} tab */
export function sourcePanel(game, tab) {
  const [wait, code] = [new Wait(game), new CodeView(game)];
  const card = el("div", { class: "card", "data-testid": "card" });
  const stack = el("div", { class: "stack scroll", role: "group", "aria-label": "Stack" });
  const files = el("select", { "aria-label": "File" });
  const breaks = el("div", { class: "chips" });
  const condition = textField("Pause when this holds", "Pause when…");
  /** @param {"next" | "into" | "out"} way */
  const stepper = (way) => () => {
    game.moveCursor(null);
    game.act(way, { wait: false });
  };
  const steps = [
    button("Next", stepper("next"), { title: "Run to the next line of this function (n)" }),
    button("Into", stepper("into"), { title: "Run to the next line, in any function (i)" }),
    button("Out", stepper("out"), { title: "Run until this function returns (u)" }),
  ];
  /** Whether an answer is on show, and not the place of the moment. */
  let hasAnswer = false;
  let [shownStack, shownStop] = ["", ""];

  fill(
    tab.body,
    card,
    stack,
    el("div", { class: "bar" }, files, ...steps),
    el(
      "div",
      { class: "body" },
      code.mismatch,
      code.element,
      el("div", { class: "waits" }, code.wait.element, wait.element),
    ),
    el("div", { class: "bar under" }, breaks, condition),
  );
  onKeys(tab.body, {
    n: () => steps[0].click(),
    i: () => steps[1].click(),
    u: () => steps[2].click(),
  });

  /** @param {Place} place */
  function showLine({ file, line, source }) {
    code.show(file, line, source);
    listFiles();
  }

  async function listFiles() {
    const own = game.isReachable ? await game.ask("files").catch(() => []) : [];
    const all = [...new Set([code.file, ...own])].filter(Boolean).sort();
    const names = all.map(fileName);
    /** @param {string} file @param {number} index */
    const label = (file, index) => {
      const isAlone = names.indexOf(names[index]) === names.lastIndexOf(names[index]);
      return isAlone ? names[index] : file.split(/[\\/]/).slice(-2).join("/");
    };
    fill(files, ...all.map((file, index) => el("option", { value: file }, label(file, index))));
    files.value = files.title = code.file;
    if (code.file || !game.isReachable) return;
    if (own.length) code.show(own[0], 0);
    else
      fill(
        code.element,
        hint("No source", "This game has no Python files. For C and C++, use a native debugger."),
      );
    files.value = code.file;
  }

  /** @param {Place[]} frames @param {number} chosen @param {(index: number) => void} [onChoose] */
  function showStack(frames, chosen, onChoose) {
    const rows = frames.map((frame, index) => {
      const choose = () => {
        for (const row of rows) row.ariaPressed = `${row === rows[index]}`;
        showLine(frame);
        onChoose?.(index);
      };
      const attributes = { type: "button", "aria-pressed": `${index === chosen}`, onclick: choose };
      return el(
        "button",
        attributes,
        el("code", {}, frame.function),
        el("span", { class: "dim" }, fileAndLine(frame)),
      );
    });
    fill(stack, ...rows);
    if (frames[chosen]) showLine(frames[chosen]);
  }

  /** @param {string} kind @param {Child[]} content */
  function showCard(kind, ...content) {
    card.dataset.kind = kind;
    hasAnswer = kind === "answer";
    const close =
      hasAnswer && button("Close the answer", closeAnswer, { icon: "close", isBare: true });
    fill(card, ...(content.length ? [el("div", {}, ...content), close] : []));
  }

  function closeAnswer() {
    wait.cancel();
    showCard("");
    shownStack = "";
    game.tell("moment");
  }

  // The place of the moment

  /** @param {AppFrame[]} frames */
  function showMoment(frames) {
    const stop = game.cursor === null && game.isInTick ? game.status?.stop : null;
    // A running game is always at its frame's end, and the user may be reading elsewhere.
    const now = JSON.stringify([
      game.status?.generation,
      stop,
      frames.map((each) => [each.file, each.line]),
    ]);
    const isNews =
      now !== shownStack &&
      !(game.isRunning && game.cursor === null && shownStack && !card.firstChild);
    const isNewStop = stop && shownStop !== JSON.stringify(stop);
    if (game.cursor === null) shownStop = JSON.stringify(stop);
    if (!isNews || (hasAnswer && !isNewStop)) return;
    shownStack = now;
    if (stop) {
      const isFault = ["crash", "exception"].includes(stop.reason);
      const traceback =
        stop.traceback &&
        el("details", {}, el("summary", {}, "Traceback"), el("pre", {}, stop.traceback));
      showCard(isFault ? "fault" : "stop", el("strong", {}, stop.message), traceback);
      tab.select();
    } else showCard("");
    const chosen = frames.findIndex((frame) => frame.stack_frame === game.stackFrame);
    showStack(frames, chosen, (index) => game.chooseStackFrame(frames[index].stack_frame));
    if (!frames.length) listFiles();
  }

  // Answers

  /** @param {Subject} subject @param {number | undefined} before */
  function askWhy(subject, before) {
    tab.select();
    if (!game.hasPast) {
      return showCard(
        "answer",
        el("strong", {}, "This game has no tape."),
        el("p", {}, `“Why?” needs one. ${HOW_TO_RECORD}`),
      );
    }
    showCard("answer", el("strong", {}, "Why ", el("code", {}, subject.label), "?"));
    wait.run("Looking for the change", async (following) => {
      const goTo = game.moverUnlessMoved();
      const expr = await subject.resolve(following);
      const found = await game.ask("why", { expr, before, ...game.consent }, following);
      goTo(found.tick);
      showChange(hasHandle(expr) ? { ...subject, resolve: async () => expr } : subject, found);
    });
  }

  /** @param {Subject} subject @param {WhyResult} found */
  function showChange(subject, found) {
    const value = (/** @type {unknown} */ text) => el("code", { class: "value" }, `${text}`);
    const change = found.initial
      ? [" began as ", value(found.new)]
      : [" went from ", value(found.old), " to ", value(found.new)];
    const cause = found.edit
      ? `A client did that: ${found.edit}`
      : !found.file && "No line of the game's thread did that.";
    const write = (/** @type {WriteInfo} */ each) =>
      button(`${each.old} → ${each.new} at ${fileAndLine(each)}`, () => showStack(each.stack, 0), {
        class: "link",
      });
    const tick = button(`tick ${figure(found.tick)}`, () => game.moveCursor(found.tick), {
      class: "link",
    });
    const canGoOn = !found.initial && found.tick > 0;
    showCard(
      "answer",
      el("strong", {}, el("code", {}, subject.label), ...change, " in ", tick),
      cause && el("p", {}, cause),
      found.unfinished !== null &&
        el("p", {}, `Tick ${figure(found.unfinished)} is not over, and is left out.`),
      found.writes.length > 1 && el("div", { class: "writes scroll" }, ...found.writes.map(write)),
      canGoOn &&
        el(
          "p",
          {},
          button("The change before", () => askWhy(subject, found.tick), { icon: "earlier" }),
        ),
    );
    showStack(found.stack, 0);
    if (!found.stack.length) code.clear();
  }

  // Breaks

  function showBreaks() {
    const chip = (/** @type {BreakInfo} */ each) => {
      const text = each.file
        ? fileAndLine({ file: each.file, line: each.line ?? 0 })
        : `${each.kind.replace("_", " ")} ${each.expr}`;
      const remove = () => game.act("remove_break", { id: each.id });
      const close = button(`Remove the break ${text}`, remove, { icon: "close", isBare: true });
      return el(
        "span",
        { class: "chip break", title: each.error ?? undefined },
        el("code", {}, text + (each.error ? " (fails)" : "")),
        close,
      );
    };
    fill(breaks, ...(game.changes?.breaks.map(chip) ?? []));
  }

  onEnter(condition, async (when) => {
    const added = await game.act("add_break", { when });
    if (added) condition.value = "";
    if (added?.error)
      game.tell("notice", `It cannot be evaluated now, but is kept. ${added.error}`);
  });
  files.onchange = () => code.show(files.value, 0);
  files.onpointerenter = () => document.activeElement !== files && listFiles();
  tab.onShow = () => code.reveal();
  game.on("breaks", showBreaks);
  game.on("stack", showMoment);
  game.on("why", (subject) => askWhy(subject, game.cursor === null ? undefined : game.cursor + 1));
  game.on("line", (place, title) => {
    tab.select();
    showCard("answer", el("strong", {}, title));
    fill(stack);
    showLine(place);
  });
  game.on("moment", () => {
    const at = game.cursor === null && game.status?.state === "stalled" && game.status.at;
    if (at) {
      showCard("stop", el("strong", {}, "The game is stalled here."));
      showStack([at], 0);
    } else if (card.dataset.kind !== "stop" || (game.cursor === null && game.isInTick)) return;
    else showCard("");
    shownStack = "";
  });
  game.on("status", () => {
    for (const each of steps)
      each.disabled = !game.isServing || game.isOver || !game.status?.paused;
  });
  game.on("generation", () => {
    shownStack = "";
    if (!game.status) {
      showCard("");
      for (const each of [stack, files, breaks]) fill(each);
      code.clear();
    }
  });
}
