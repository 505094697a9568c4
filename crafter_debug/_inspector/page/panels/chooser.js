// What the page shows while it has no game: those that run, or how to start one.

import { el, fill, hint } from "../dom.js";

/** @import { Game } from "../game.js" */

/** @param {Game} game @param {HTMLElement} root */
export function chooser(game, root) {
  let shown = "";

  /** @param {Host} host */
  const card = (host) =>
    el(
      "button",
      { type: "button", onclick: () => game.show(host) },
      el("strong", {}, host.name),
      el("span", { class: "dim" }, `pid ${host.pid}`),
      el("span", { class: "pill", "data-state": host.state }, host.state),
    );

  function show() {
    const { hosts, host } = game;
    document.body.classList.toggle("choosing", !host);
    const now = JSON.stringify(hosts?.map((each) => [each.id, each.state]));
    if (!hosts || now === shown) return;
    shown = now;
    const command = el("code", {}, "crafter-debug run game.py");
    const none = hint(
      "No game is running",
      "Start one with ",
      command,
      ", and it will appear here.",
    );
    fill(root, ...(hosts.length ? [el("h1", {}, "Choose a game"), ...hosts.map(card)] : [none]));
  }

  game.on("hosts", show);
  game.on("host", show);
  show();
}
