// Looks things up in lists that are sorted by tick.

/**
 * The index of the first item that is later than `tick`.
 * @param {{tick: number}[]} items @param {number} tick
 */
export function after(items, tick) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (items[middle].tick <= tick) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @template {{tick: number}} T
 * @param {T[]} items @param {number} tick
 * @returns {T | undefined}
 */
export function nearest(items, tick) {
  const index = after(items, tick);
  const [earlier, later] = [items[index - 1], items[index]];
  return earlier && (!later || tick - earlier.tick <= later.tick - tick) ? earlier : later;
}

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}
