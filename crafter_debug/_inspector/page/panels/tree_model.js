// Which parts of the game's state are open in the tree, and how they are read at one moment.

import { figure } from "../words.js";

/** @import { Game } from "../game.js" */

export const PAGE = 100;
const MOST_OPEN = 100;
const MOST_ROOTS = 100; // of one group

/**
 * @typedef {object} Group A heading of the tree.
 * @property {string} id
 * @property {string} title
 * @property {{expr: string, label: string}[]} [roots] Without them, it lists a frame's variables.
 * @property {number | null} [foundAt] The past tick at which its handles were found.
 */

/**
 * @typedef {object} Node One line of the tree.
 * @property {string} key
 * @property {Group} group
 * @property {Node | null} parent
 * @property {number} depth
 * @property {"group" | "value" | "pages" | "note"} kind
 * @property {string} label
 * @property {Row} [row]
 * @property {boolean} [isOpen] It is missing where there is nothing to open.
 * @property {boolean} [isChanged]
 */

/**
 * @typedef {object} Reading All that is open, at one tick.
 * @property {number} tick
 * @property {number} stackFrame
 * @property {AppFrame[]} stack
 * @property {Map<string, number>} recordedAt By group: the tick whose recording stands in for now.
 * @property {Map<string, Listing>} listings By the key of the node whose children they are.
 */

export class TreeModel {
  /** By key, the open nodes. @type {Map<string, {node: Node, offset: number}>} */
  open = new Map();
  #game;

  /** @param {Game} game */
  constructor(game) {
    this.#game = game;
  }

  /** @param {Group} group @returns {Node} */
  heading(group) {
    const isOpen = this.open.has(group.id);
    return {
      key: group.id,
      group,
      parent: null,
      depth: 0,
      kind: "group",
      label: group.title,
      isOpen,
    };
  }

  /** @param {Node} node @param {boolean} isOpen */
  setOpen(node, isOpen) {
    if (!isOpen) this.open.delete(node.key);
    else if (!this.open.has(node.key)) this.open.set(node.key, { node, offset: 0 });
  }

  /** @param {Node | null} node @returns {boolean} */
  #isInSight(node) {
    return !node || (this.open.has(node.key) && this.#isInSight(node.parent));
  }

  /** By key. @param {Group} group @param {number} stack_frame */
  #requests(group, stack_frame) {
    /** @type {Map<string, object>} */
    const requests = new Map();
    const frame = group.roots ? {} : { stack_frame };
    const page = (/** @type {string} */ key) => ({
      offset: this.open.get(key)?.offset,
      limit: PAGE,
    });
    if (!group.roots) {
      const wanted = this.open.has(group.id) ? page(group.id) : { limit: 1 };
      const params = { ...frame, ...wanted, data_only: true, globals: group.id === "globals" };
      requests.set(group.id, { op: "locals", params });
    }
    for (const { expr } of (this.open.has(group.id) && group.roots?.slice(0, MOST_ROOTS)) || []) {
      requests.set(keyOf(group, expr), { op: "inspect", params: { expr, limit: 1 } });
    }
    const open = [...this.open.values()].map((each) => each.node);
    const inSight = open.filter((node) => node.group.id === group.id && this.#isInSight(node));
    for (const { key, row } of inSight.slice(-MOST_OPEN)) {
      if (row)
        requests.set(key, { op: "inspect", params: { expr: row.expr, ...frame, ...page(key) } });
    }
    return requests;
  }

  /**
   * @param {Group[]} groups @param {number | null} tick @param {Following} following
   * @returns {Promise<Reading>}
   */
  async read(groups, tick, following) {
    const game = this.#game;
    const { stackFrame } = game;
    /** @param {Group[]} some @param {number | null} at */
    const ask = async (some, at) => {
      const requests = some
        .flatMap((group) => [...this.#requests(group, stackFrame)])
        .slice(0, 256);
      const asked = { requests: requests.map(([, request]) => request), ...game.at(at) };
      const found = await game.ask("read", asked, following);
      for (const [index, [key]] of requests.entries()) listings.set(key, found.replies[index]);
      return found.tick;
    };
    /** @type {Map<string, Listing>} */
    const listings = new Map();
    // An object that cannot be followed to this tick must not take the other groups with it.
    const isApart = (/** @type {Group} */ group) => group.foundAt !== undefined;
    const readTick = await ask(
      groups.filter((group) => !isApart(group)),
      tick,
    );
    const [lastFinished, recordedAt] = [Math.max(readTick - Number(game.isInTick), 0), new Map()];
    for (const group of groups.filter((each) => isApart(each) && this.open.has(each.id))) {
      const fail = (/** @type {string} */ error) => listings.set(group.id, { ...NOTHING, error });
      if (tick === null && group.foundAt !== null && game.isRunning) {
        fail("It was picked in the past. Pause, or move the cursor, to see it.");
        continue;
      }
      const at = tick ?? (group.foundAt === null ? null : lastFinished);
      if (at !== tick) recordedAt.set(group.id, lastFinished);
      await ask([group], at).catch((error) => {
        following.signal?.throwIfAborted();
        fail(error.message);
      });
    }
    return {
      tick: readTick,
      stackFrame,
      stack: listings.get("locals")?.stack ?? [],
      listings,
      recordedAt,
    };
  }

  /**
   * The lines of the tree. Those that differ from the `earlier` reading are marked.
   * @param {Group[]} groups @param {Reading} reading @param {Reading | null} earlier
   */
  nodes(groups, reading, earlier) {
    /** @type {Node[]} */
    const nodes = [];
    const frames = [reading, earlier].map((each) => frameOf(each));
    const isSameFrame =
      frames[0]?.file === frames[1]?.file && frames[0]?.function === frames[1]?.function;

    /** @param {Node} parent @param {Reading} from @returns {Row[] | undefined} */
    const rowsOf = (parent, { listings }) => {
      if (parent.row || !parent.group.roots) return listings.get(parent.key)?.rows;
      return parent.group.roots.flatMap(({ expr, label }) => {
        const found = listings.get(keyOf(parent.group, expr));
        return found ? [{ ...(found.own ?? failedRow(found.error)), expr, name: label }] : [];
      });
    };

    /** @param {Node} parent */
    const addChildren = (parent) => {
      const { group, key } = parent;
      const below = { group, parent, depth: parent.depth + 1 };
      const note = (/** @type {string} */ label) =>
        nodes.push({ ...below, key: `${key}!`, kind: "note", label });
      const [listing, rows] = [reading.listings.get(key), rowsOf(parent, reading)];
      if (listing?.error) return note(listing.error);
      if (!rows?.length)
        return note(rows && (listing || !group.roots?.length) ? "None" : "Reading…");
      const isComparable =
        earlier && (group.roots || isSameFrame) && !earlier.listings.get(key)?.error;
      const before = isComparable ? rowsOf(parent, earlier) : undefined;
      const texts = new Map(before?.map((row) => [row.expr, row.text]));
      const offset = this.open.get(key)?.offset ?? 0;
      if (listing && (listing.total > PAGE || offset)) {
        const label = `${offset + 1} to ${offset + rows.length} of ${figure(listing.total)}`;
        nodes.push({ ...below, key: `${key}#`, kind: "pages", label });
      }
      // A row that the earlier listing lacks is new, unless that was another page of it.
      const isSamePage =
        Boolean(parent.row || !group.roots) && before && !offset && before.length < PAGE;
      for (const row of rows) {
        const childKey = keyOf(group, row.expr);
        const isOpen = row.total ? this.open.has(childKey) : undefined;
        const isChanged = texts.has(row.expr)
          ? texts.get(row.expr) !== row.text
          : Boolean(isSamePage);
        /** @type {Node} */
        const node = {
          ...below,
          key: childKey,
          kind: "value",
          label: row.name ?? "",
          row,
          isOpen,
          isChanged,
        };
        nodes.push(node);
        if (isOpen) addChildren(node);
      }
    };

    const isAtTopLevel = !frames[0] || frames[0].function === "<module>";
    for (const group of groups) {
      const heading = this.heading(group);
      if (group.id === "globals" && isAtTopLevel) continue; // Those are its variables.
      if (group.id === "locals") {
        if (!frames[0] && !reading.listings.get("locals")?.total) continue;
        if (!isAtTopLevel) heading.label += ` of ${frames[0]?.function}`;
      }
      const recorded = reading.recordedAt.get(group.id);
      if (recorded !== undefined) heading.label += `, as recorded for tick ${figure(recorded)}`;
      nodes.push(heading);
      if (heading.isOpen) addChildren(heading);
    }
    return nodes;
  }
}

/** @type {Listing} */
const NOTHING = { own: null, rows: [], total: 0, is_complete: true, stack: [], error: null };

/** @param {string | null} error @returns {Omit<Row, "expr">} */
function failedRow(error) {
  return { type: "", total: 0, text: error ?? "", look: "error", numbers: null, typed: null };
}

/** @param {Group} group @param {string} expr */
export function keyOf(group, expr) {
  return `${group.id} ${expr}`;
}

/** @param {Reading | null} reading */
function frameOf(reading) {
  return reading?.stack.find((frame) => frame.stack_frame === reading.stackFrame);
}
