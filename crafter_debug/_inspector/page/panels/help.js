// The list of keyboard shortcuts.

import { button, el } from "../dom.js";

const SHORTCUTS = {
  Time: [
    ["Space", "Pause or resume the game. In the past, play that back."],
    [".", "Step the game by one tick"],
    ["← →", "Move the cursor by a tick, or with Shift by 60"],
    ["[ ]", "Go to the marker before or after"],
    ["Home End", "Go to the start, or back to now"],
    ["+ - 0", "Zoom the timeline, or show all of it"],
    ["m", "Put a mark at the game's tick"],
  ],
  State: [
    ["/", "Search"],
    ["↑ ↓ ← →", "Choose, close and open rows"],
    ["w", "Ask why the row has its value"],
    ["p", "Pin the row, which plots it"],
    ["o", "Outline the row in the picture"],
    ["Enter", "Edit the row"],
  ],
  Picture: [
    ["↑ ↓ ← →", "Choose a pixel. Shift takes larger steps."],
    ["Enter", "Ask what drew that pixel"],
    ["Shift+Esc", "Stop playing the game from the page"],
  ],
  Source: [
    ["↑ ↓", "Choose a line"],
    ["b", "Set or remove a breakpoint there"],
    ["n i u", "Step to the next line, into a call, or out of one"],
  ],
};

export function help() {
  const sections = Object.entries(SHORTCUTS).map(([title, rows]) => {
    const items = rows.flatMap(([keys, meaning]) => [
      el("dt", {}, ...keys.split(" ").map((key) => el("kbd", {}, key))),
      el("dd", {}, meaning),
    ]);
    return el("section", {}, el("h3", {}, title), el("dl", {}, ...items));
  });
  const close = button("Close", () => dialog.close(), { icon: "close", isBare: true });
  /** @type {HTMLDialogElement} */
  const dialog = el(
    "dialog",
    { "aria-label": "Keyboard shortcuts" },
    el("header", {}, el("h2", {}, "Keyboard shortcuts"), close),
    el("div", { class: "shortcuts" }, ...sections),
  );
  return dialog;
}
