// The game's state at the cursor, as a tree that can be searched and edited.

import { el, fill, hint, onEnter, setText, textField } from "../dom.js";
import { followCursor, sleep, Wait } from "../waits.js";
import { figure } from "../words.js";
import { keyOf, PAGE, TreeModel } from "./tree_model.js";
import { TreeView } from "./tree_view.js";

/** @import { Game } from "../game.js" */
/** @import { Group, Node, Reading } from "./tree_model.js" */

const CALL = /([\w.]*[\w\])])\s*\(/g;
const ONLY_READING =
  /^(abs|all|any|bool|float|int|len|list|max|min|round|sorted|str|sum|tuple|type|vars|and|else|if|in|is|not|or)$/;
const MOST_PICKED = 3;
const MS_FOR_TYPING_TO_REST = 300;

/** Returns its shortcuts. @param {Game} game @param {HTMLElement} root */
export function statePanel(game, root) {
  const [wait, searching, model] = [new Wait(game), new Wait(game), new TreeModel(game)];
  const search = textField("Search the state", "Search, or enter an expression");
  const caption = el("span", { "data-testid": "state-caption" });
  const legend = el("span", { class: "legend" });
  const empty = el("div");
  /** The objects and expressions that the user has added. @type {Group[]} */
  let added = [];
  /** @type {Group | null} */
  let matches = null;
  /** @type {Reading | null} */
  let reading = null;
  /** What the marks compare with. @type {Reading | null} */
  let earlier = null;
  let isCurrent = false;

  const registeredNames = () => [
    ...(game.offers?.watches.map((each) => each.name) ?? []),
    ...(game.offers?.roots ?? []),
  ];

  const view = new TreeView({
    setOpen(node, isOpen) {
      model.setOpen(node, isOpen);
      draw();
      if (isOpen) again();
    },
    turnPage({ parent }, pages) {
      const open = model.open.get(parent?.key ?? "");
      const offset = (open?.offset ?? 0) + pages * PAGE;
      if (!open || offset < 0 || offset >= (reading?.listings.get(open.node.key)?.total ?? 0))
        return;
      open.offset = offset;
      again();
    },
    why: (node) => mayAsk() && game.tell("why", subjectOf(node)),
    pin: (node) => mayAsk() && game.tell("pin", subjectOf(node)),
    outline(node) {
      searching.run("Outlining", async (following) => {
        const expr = await subjectOf(node).resolve(following);
        const others = game.overlay.filter((each) => each !== expr);
        await game.outline(game.overlay.includes(expr) ? others : [...others, expr]);
      });
    },
    remove({ group }) {
      added = added.filter((each) => each.id !== group.id);
      draw();
    },
    mayEdit({ group }) {
      const refusal =
        (typeof group.foundAt === "number" &&
          "It was picked in the past. Pick it at the present to edit it.") ||
        (game.cursor !== null && "The past can only be read. Choose “Go on from here” to edit it.");
      if (refusal) game.tell("notice", refusal);
      return !refusal;
    },
    async edit({ row, group }, text) {
      const stack_frame = group.roots ? undefined : reading?.stackFrame;
      const isDone = await game.act("set", { target: row?.expr, text, stack_frame });
      return isDone !== null;
    },
  });

  fill(
    root,
    el("div", { class: "bar" }, search),
    el(
      "div",
      { class: "body" },
      view.element,
      empty,
      el("div", { class: "waits" }, wait.element, searching.element),
    ),
    el("div", { class: "bar under dim" }, caption, el("span", { class: "spacer" }), legend),
  );

  /** @returns {Group[]} */
  function groups() {
    const roots = registeredNames().map((name) => ({ expr: name, label: name }));
    const usual = [
      ...(roots.length ? [{ id: "watches", title: "Watches", roots }] : []),
      { id: "locals", title: "Locals" },
      { id: "globals", title: "Globals" },
    ];
    return matches ? [matches] : [...added, ...usual];
  }

  /** @param {Node} node @returns {Subject} */
  function subjectOf(node) {
    const { group } = node;
    const expr = node.row?.expr ?? "";
    const name = /^(?:\[\*|vars\(|list\()*(\w*)/.exec(expr)?.[1] ?? "";
    const frames = reading?.stack ?? [];
    const shown = group.roots ? 0 : reading?.stackFrame;
    const stack = frames.slice(frames.findIndex((frame) => frame.stack_frame === shown));
    const isRegistered =
      group.id === "watches" || (group.roots && registeredNames().includes(name));
    const isSettled = isRegistered || !stack.length || /^(_\d+|__.*|)$/.test(name);
    const kind = reading?.listings.get(group.id)?.rows.find((row) => row.name === name)?.type;
    const asked = { expr, name, stack, kind, home: group.roots ? "unknown" : group.id };
    const [{ cursor, isInTick }, tick] = [game, reading?.tick ?? 0];
    const picked = group.roots?.find((each) => each.expr === name);

    /** What was the present may be the past by now. @param {Following} following */
    async function resolve(following) {
      if (isSettled || !game.isServing) return expr;
      const isStillNow = cursor === null && game.now === tick && game.isInTick === isInTick;
      const moment = isStillNow || !game.hasPast ? {} : game.at(Math.min(tick, game.lastPast));
      return game.ask("lasting_expression", { ...asked, ...moment }, following);
    }

    return { label: picked ? expr.replace(name, picked.label) : expr, resolve };
  }

  function draw() {
    const nodes = reading ? model.nodes(groups(), reading, earlier) : [];
    view.show(nodes);
    const isBare = reading && !nodes.length;
    const advice =
      "Register watches with the session, or in C with crafter_debug_watch_number and the like.";
    fill(empty, isBare && hint("This game shows no state", advice));
    const marks =
      earlier &&
      (earlier.tick === reading?.tick ? "the last look" : `tick ${figure(earlier.tick)}`);
    setText(legend, marks ? `changed since ${marks}` : "");
    describe();
  }

  function describe() {
    const isAnswered = game.cursor === null ? game.isServing : game.isReachable;
    const where = game.cursor === null && game.isInTick ? "In" : "After";
    const tick = `tick ${figure(reading?.tick ?? 0)}`;
    const isGood = isCurrent && isAnswered;
    setText(caption, !reading ? "" : isGood ? `${where} ${tick}` : `Still from ${tick}`);
    root.classList.toggle("stale", !isGood);
  }

  /** @param {Following} following */
  async function read(following) {
    const [{ cursor }, before] = [game, reading];
    if (!game.offers) return;
    try {
      reading = await model.read(groups(), cursor, following);
    } catch (error) {
      isCurrent &&= Boolean(following.signal?.aborted);
      describe();
      throw error;
    }
    const { tick, stack } = reading;
    isCurrent = true;
    const isInTick = cursor === null && game.isInTick;
    const usesTape = game.hasPast && !isInTick && (cursor !== null || !game.isRunning);
    if (usesTape) earlier = earlier?.tick === tick - 1 ? earlier : null;
    else if (before && (before.tick < tick || (before.tick === tick && isInTick))) earlier = before;
    else if (before?.tick !== tick) earlier = null;
    draw();
    if (!matches) game.tell("stack", stack);
    const lacks = [...reading.listings.keys()].some((key) => !earlier?.listings.has(key));
    // The marks are worth no error of their own: the legend shows whether there are any.
    if (usesTape && tick > 0 && lacks) {
      model.read(groups(), tick - 1, { signal: following.signal }).then(takeEarlier, () => {});
    }
  }

  /** @param {Reading} found */
  function takeEarlier(found) {
    earlier = found;
    draw();
  }

  const again = followCursor(game, wait, "Reading the state", read, (ms) =>
    Math.max(300 * Math.sqrt(game.restFactor), 20 * ms),
  );

  /** A row that is left from another moment may stand for another object by now. */
  function mayAsk() {
    if (!isCurrent)
      game.tell("notice", "This tick's state is not there yet. Try again once it is.");
    return isCurrent;
  }

  /** @param {Group} group */
  function add(group) {
    added = [group, ...added.filter((each) => each.id !== group.id)];
    const picked = added.filter((each) => each.id.startsWith("_"));
    added = added.filter((each) => !picked.slice(MOST_PICKED).includes(each));
    const heading = model.heading(group);
    const expr = group.roots?.[0].expr ?? "";
    model.setOpen(heading, true);
    const row = /** @type {Row} */ ({ expr });
    model.setOpen({ ...heading, key: keyOf(group, expr), parent: heading, row }, true);
    [search.value, matches, view.element.scrollTop] = ["", null, 0];
    searching.cancel();
    draw();
    again();
  }

  /** A search walks the game's objects, so it is made once and not with every reading. */
  function find() {
    const text = search.value.trim();
    searching.run("Searching", async (following) => {
      await sleep(text ? MS_FOR_TYPING_TO_REST : 0, following.signal);
      const requests = [{ op: "search", params: { text } }];
      const found = text
        ? (await game.ask("read", { requests, ...game.at() }, following)).replies[0]
        : null;
      const roots = found?.rows.map(({ expr }) => ({ expr, label: expr }));
      const title = found?.error ?? (found?.is_complete ? "Matches" : "The nearest matches");
      matches = roots ? { id: "matches", title, roots } : null;
      if (matches) model.setOpen(model.heading(matches), true);
      draw();
      again();
    });
  }

  search.oninput = find;
  onEnter(search, (expr) => {
    const call = [...expr.matchAll(CALL)].find(([, called]) => !ONLY_READING.test(called));
    if (call) {
      const why =
        "The tree evaluates its expressions again and again, and that call might change the game.";
      return game.tell("notice", `${why} Use the Console for ${call[1]}(…).`);
    }
    const isName = /^\w+$/.test(expr) && matches?.roots?.length;
    if (!isName)
      add({
        id: `typed ${expr}`,
        title: "Expression",
        roots: [{ expr, label: expr }],
        foundAt: null,
      });
    view.element.focus();
  });
  game.on("open", (expr, label, foundAt) =>
    add({ id: expr, title: "Picked", roots: [{ expr, label }], foundAt }),
  );
  game.on("moment", () => {
    isCurrent = false;
    describe();
  });
  game.on("status", describe);
  game.on("described", again);
  game.on("past", () => {
    earlier = null;
  });
  game.on("generation", () => {
    added = added.filter((each) => !each.id.startsWith("_"));
  });
  game.on("host", () => {
    [added, matches, reading, search.value] = [[], null, null, ""];
    model.open.clear();
    for (const id of ["watches", "locals"]) model.setOpen(model.heading({ id, title: "" }), true);
    draw();
  });
  return { "/": () => search.focus() };
}
