// Keeps a `Game` up to date, by asking its host a few times a second. None of these questions needs
// the game's own thread, so they are answered while it hangs too.

import { Failure } from "./connection.js";
import { repeat } from "./waits.js";

/** @import { Game } from "./game.js" */

const MOST_ENTRIES = 10_000;
const MOST_TIMES_AT_FIRST = 2 ** 20;
const MOST_TIMES_A_TURN = 2_000; // of a running game, which pays for each
const EDITS = ["set", "exec", "call", "reload"];

/** @param {Game} game */
export function watch(game) {
  const pace = () => (game.isRunning ? 125 * game.restFactor : 250);
  const slowly = () => Math.max(400, pace());
  const isThere = () => game.isReachable;
  const wakers = [
    repeat(statusWatcher(game), pace),
    repeat(() => isThere() && watchChanges(game), slowly),
    repeat(logWatcher(game), slowly),
  ];
  const wakeOffers = repeat(() => isThere() && watchOffers(game), 3000);
  const wakeTimes = repeat(timesWatcher(game), slowly);
  const wakeHosts = repeat(
    () => watchHosts(game),
    () => (game.isReachable ? 2000 : 700),
  );
  game.on("described", wakeTimes);
  game.refresh = () => {
    for (const wake of wakers) wake();
    if (!game.offers) wakeOffers();
    if (!game.host) wakeHosts();
  };
}

/** A host that has ended gives way to a new one of its name. @param {Game} game */
async function watchHosts(game) {
  const hosts = await game.ask("hosts");
  const known = new Set(game.hosts?.map((host) => host.id));
  const isNew = (/** @type {Host} */ host) => host.name === game.host?.name && !known.has(host.id);
  const isMissing = !hosts.some((host) => host.id === game.host?.id);
  const next = hosts.find(
    game.host ? (host) => isMissing && isNew(host) : (host) => host.is_wanted,
  );
  game.hosts = hosts;
  if (next) game.show(next);
  game.tell("hosts");
}

/** @param {Game} game */
function statusWatcher(game) {
  let moment = "";
  let measured = { tick: 0, time: 0 };

  /** @param {StatusResult} status */
  function measureRate({ state, speed, tick }) {
    const time = performance.now();
    if (state !== "running" || speed === "max" || !measured.time) measured = { tick, time };
    else if (time - measured.time > 2000) {
      const rate = (1000 * (tick - measured.tick)) / (time - measured.time) / (speed ?? 1);
      if (rate >= 1) game.ticksPerSecond = rate;
      measured = { tick, time };
    }
  }

  return async () => {
    if (!game.host || game.connection.state !== "open") return;
    const before = game.status;
    let status;
    try {
      status = await game.ask("status");
    } catch (error) {
      if (!(error instanceof Failure && error.code === "not_found") || game.isGone) throw error;
      game.isGone = true;
      game.tell("status");
      return game.tell("moment");
    }
    // A host that does not respond cannot say what it has.
    game.status = status.responding ? status : { ...status, tape: before?.tape ?? null };
    game.isGone = false;
    measureRate(status);
    const changedFrom = before && firstChangedTick(before, game.status);
    if (changedFrom !== null) game.tell("past", changedFrom);
    if (before && before.generation !== status.generation) {
      game.cursor = null;
      game.tell("generation");
    }
    if (game.cursor !== null && game.cursor > game.lastPast) game.cursor = null;
    game.tell("status");
    if (!before) game.refresh();
    const place = game.isRunning ? null : [status.tick, status.stop];
    const now = JSON.stringify([status.id, status.generation, status.state, place]);
    if (changedFrom !== null || (now !== moment && game.cursor === null)) {
      if (game.cursor === null) game.stackFrame = 0;
      game.tell("moment");
    }
    moment = now;
  };
}

/**
 * From which tick on the past is another, if it is. A seek may have run edited code from tick 0.
 * @param {StatusResult} before @param {StatusResult} after
 */
function firstChangedTick(before, after) {
  if (before.generation !== after.generation) return 0;
  const hasLeftTape = before.tape?.following && !after.tape?.following;
  const hasDiverged = !before.tape?.diverged && after.tape?.diverged;
  return hasLeftTape || hasDiverged ? before.tick + 1 : null;
}

/** @param {Game} game */
async function watchChanges(game) {
  const before = game.changes;
  game.changes = await game.ask("changes");
  if (JSON.stringify(before?.breaks) !== JSON.stringify(game.changes.breaks)) game.tell("breaks");
  // A stop at the same line of the same tick, as in a loop, looks like the last one.
  if (before && before.stop_count !== game.changes.stop_count && game.isInTick) {
    if (game.cursor === null) game.tell("moment");
  }
}

/** @param {Game} game */
function logWatcher(game) {
  let since = 0;
  let version = 0;
  game.on("past", () => {
    since = 0; // Some of its entries are abandoned now.
    version++;
  });
  return async () => {
    if (!game.isReachable) return;
    const asked = version;
    const { entries, last_seq } = await game.ask("log", { since });
    if (asked !== version || (since && !entries.length)) return;
    const isEdited = since && entries.some((entry) => EDITS.includes(entry.kind));
    if (since && entries.some((entry) => entry.kind === "reload")) game.tell("reloaded");
    game.log = [...(since ? game.log : []), ...entries].slice(-MOST_ENTRIES);
    since = last_seq;
    game.tell("log");
    if (isEdited && game.cursor === null) game.tell("moment");
  };
}

/** @param {Game} game */
function timesWatcher(game) {
  let version = 0;
  game.on("past", (tick) => {
    game.times.forgetFrom(tick);
    version++;
  });
  return async () => {
    if (!game.isReachable || !game.offers?.operations.includes("tick_times")) return;
    const [{ times, now }, asked] = [game, version];
    const isFast = times.next > 1 && game.isRunning && game.ticksPerSecond > MOST_TIMES_A_TURN;
    let from_tick = Math.max(times.next, now - (isFast ? MOST_TIMES_A_TURN : MOST_TIMES_AT_FIRST));
    while (from_tick <= now) {
      const page = await game.ask("tick_times", { from_tick });
      if (!page.ms.length || asked !== version) return;
      times.add(page);
      game.tell("timeline");
      from_tick = times.next;
    }
  };
}

/** @param {Game} game */
async function watchOffers(game) {
  const offers = await game.ask("describe");
  if (JSON.stringify(offers) !== JSON.stringify(game.offers)) {
    game.offers = offers;
    game.tell("described");
  }
  if (game.isServing && offers.operations.includes("overlay")) {
    game.takeOverlay((await game.ask("overlay")).exprs);
  }
}
