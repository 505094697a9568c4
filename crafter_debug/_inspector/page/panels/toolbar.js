// The bar at the top: which game is shown, what it is doing, and what pauses and steps it.

import { button, el, fill, icon, setText } from "../dom.js";
import { figure } from "../words.js";
import { help } from "./help.js";

/** @import { Game } from "../game.js" */

const SPEEDS = ["0.1", "0.25", "0.5", "1", "2", "4", "max"];

/** Returns its shortcuts. @param {Game} game @param {HTMLElement} root */
export function toolbar(game, root) {
  const hosts = el("select", { class: "hosts", "aria-label": "Game" });
  const state = el("span", { class: "pill", "data-testid": "state" });
  const facts = el("span", { class: "facts" });
  const run = button("", pauseOrResume, { class: "run", title: "Space" });
  const step = button("Step", stepOnce, { icon: "step", title: "Run one tick (.)" });
  const speed = el("select", { "aria-label": "Speed" });
  const shortcuts = help();
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  fill(
    root,
    el("img", { src: "icon.svg", alt: "crafter-debug", width: 20, height: 20 }),
    ...[hosts, run, step, speed, state, facts],
    button("Light or dark", switchTheme, { icon: "theme", isBare: true }),
    button("Keyboard shortcuts", () => shortcuts.showModal(), { icon: "help", isBare: true }),
    shortcuts,
  );

  function pauseOrResume() {
    game.act(game.status?.paused ? "resume" : "pause");
  }

  function stepOnce() {
    game.moveCursor(null);
    game.act("step");
  }

  hosts.onchange = () => {
    const host = game.hosts?.find((each) => each.id === hosts.value);
    if (host) game.show(host);
  };
  speed.onchange = () => {
    game.act("speed", { factor: speed.value === "max" ? "max" : Number(speed.value) });
  };

  function showHosts() {
    const listed = new Map([game.host, ...(game.hosts ?? [])].map((host) => [host?.id, host]));
    const all = [...listed.values()].filter((host) => host !== null);
    all.sort((a, b) => a.name.localeCompare(b.name) || a.pid - b.pid);
    /** @param {Host} host */
    const label = (host) => (all.length > 1 ? `${host.name} (pid ${host.pid})` : host.name);
    offer(
      hosts,
      all.map((host) => [host.id, label(host)]),
      game.host?.id ?? "",
    );
  }

  function showStatus() {
    const { status, isOver } = game;
    const word = stateOf(game);
    setText(state, word);
    state.dataset.state = word;
    const rate = game.isRunning && status?.fps ? `${status.fps.toFixed()} fps` : null;
    const stop = status?.stop && !isOver && !game.isGone ? status.stop.message : null;
    setText(
      facts,
      [status && `tick ${figure(status.tick)}`, rate, stop].filter(Boolean).join(" · "),
    );
    const label = status?.paused ? "Resume" : "Pause";
    if (run.textContent !== label) fill(run, icon(status?.paused ? "play" : "pause"), label);
    run.disabled = !game.isReachable || isOver;
    step.disabled = !game.isServing || isOver;
    const now = `${status?.speed ?? 1}`;
    const speeds = SPEEDS.includes(now) ? SPEEDS : [now, ...SPEEDS];
    offer(
      speed,
      speeds.map((each) => [each, each === "max" ? "max" : `${each}×`]),
      now,
    );
    speed.disabled = !game.isReachable || status?.speed === null;
    speed.title = speed.disabled ? "Only a game under `crafter-debug run` has a speed." : "Speed";
    const title = game.host ? `${game.host.name} (${word}) · crafter-debug` : "crafter-debug";
    if (document.title !== title) document.title = title;
    root.classList.toggle("empty", !game.host);
  }

  game.on("hosts", showHosts);
  game.on("host", showHosts);
  game.on("status", showStatus);
  showStatus();
  return {
    " ": () => run.click(),
    ".": () => step.click(),
    "?": () => shortcuts.showModal(),
  };
}

/** @param {Game} game */
function stateOf({ connection, isGone, status }) {
  if (isGone) return "ended";
  if (connection.state === "lost") return "disconnected";
  return status?.stop?.reason === "seeking" ? "seeking" : (status?.state ?? "connecting");
}

/**
 * It leaves a list alone that has not changed, since the user may have it open.
 * @param {HTMLSelectElement} select @param {string[][]} choices Each is a value and a label.
 * @param {string} chosen
 */
function offer(select, choices, chosen) {
  const offered = JSON.stringify([choices, chosen]);
  if (select.dataset.offered === offered) return;
  select.dataset.offered = offered;
  fill(select, ...choices.map(([value, label]) => el("option", { value }, label)));
  select.value = chosen;
}

function switchTheme() {
  const { style } = document.documentElement;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : prefersDark;
  style.colorScheme = isDark ? "light" : "dark";
  localStorage.setItem("theme", style.colorScheme);
  dispatchEvent(new Event("themechange"));
}
