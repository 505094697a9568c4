// The game's output and what clients have done to it, around the cursor.

import { button, el, fill, hint, textField } from "../dom.js";
import { count, figure } from "../words.js";

/** @import { Game } from "../game.js" */
/** @import { Tab } from "../layout.js" */

const SEVERITIES = ["debug", "info", "warning", "error", "critical"];
const MOST_ROWS = 200; // on each side of the cursor

/** @param {Game} game @param {Tab} tab */
export function logPanel(game, tab) {
  const filter = textField("Filter the log", "Filter");
  const choices = { debug: "All", warning: "Warnings", error: "Errors" };
  const options = Object.entries(choices).map(([value, label]) => el("option", { value }, label));
  const severity = el("select", { "aria-label": "Least severity" }, ...options);
  const list = el("div", { class: "entries scroll", role: "log", tabindex: 0, "aria-live": "off" });
  /** @type {WeakMap<LogEntry, HTMLElement>} */
  const rows = new WeakMap();
  let most = MOST_ROWS;
  fill(tab.body, el("div", { class: "bar" }, filter, severity), el("div", { class: "body" }, list));

  /** @param {LogEntry} entry */
  function row(entry) {
    const made =
      rows.get(entry) ??
      el(
        "div",
        { class: "entry", "data-severity": entry.severity },
        button(figure(entry.tick), () => game.moveCursor(entry.tick), {
          class: "link",
          title: "Go to this tick",
        }),
        el("span", { class: "dim" }, entry.kind === "log" ? entry.severity : entry.kind),
        el("code", {}, entry.message),
      );
    rows.set(entry, made);
    made.classList.toggle("abandoned", entry.abandoned);
    made.classList.toggle("later", game.cursor !== null && entry.tick > game.cursor);
    made.title = entry.abandoned ? "A rewind has undone this." : "";
    return made;
  }

  /** @param {boolean} scrolls Whether to bring the cursor's entry into view. */
  function show(scrolls) {
    if (tab.body.hidden) return;
    const [words, least] = [filter.value.trim().toLowerCase(), SEVERITIES.indexOf(severity.value)];
    const entries = game.log.filter(
      (entry) =>
        SEVERITIES.indexOf(entry.severity) >= least &&
        `${entry.kind} ${entry.message}`.toLowerCase().includes(words),
    );
    const isPast = (/** @type {LogEntry} */ entry) =>
      game.cursor === null || (entry.tick <= game.cursor && !entry.abandoned);
    const last = entries.findLastIndex(isPast);
    const [start, end] = [Math.max(last + 1 - most, 0), last + 1 + most];
    const more = (/** @type {number} */ left) => {
      const showMore = () => {
        most += 5 * MOST_ROWS;
        show(false);
      };
      return left > 0 && button(`${count(left, "more line")}`, showMore, { class: "link more" });
    };
    const none = hint(
      "Nothing here",
      game.log.length
        ? "No entry fits the filter."
        : "What the game prints or logs will appear here.",
    );
    fill(
      list,
      more(start),
      ...entries.slice(start, end).map(row),
      more(entries.length - end),
      !entries.length && none,
    );
    const at = rows.get(entries[last]);
    if (scrolls) list.scrollTop = at ? at.offsetTop - list.clientHeight / 2 : 0;
  }

  const isAtEnd = () => list.scrollTop + list.clientHeight > list.scrollHeight - 30;
  filter.oninput = severity.onchange = tab.onShow = () => show(true);
  game.on("moment", () => show(true));
  // A reader who has scrolled away is left in peace.
  game.on("log", () => (game.cursor === null ? isAtEnd() && show(true) : show(false)));
}
