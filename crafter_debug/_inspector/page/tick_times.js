// How long the work of each tick took. A host may run millions of ticks a minute, so it has gaps,
// and forgets its oldest.

const BLOCK = 4096; // ticks
const MOST_BLOCKS = 512;

export class TickTimes {
  /** The first tick that has not been added. */
  next = 1;
  /** The median of the last few, in milliseconds. */
  latest = 0;
  /** By their number, the earliest first. A tick with no time has -1. @type {Map<number, Float32Array>} */
  #blocks = new Map();

  /** @param {TickTimesResult} page */
  add({ from_tick, ms }) {
    for (const [index, each] of ms.entries()) {
      const number = Math.floor((from_tick + index) / BLOCK);
      const block = this.#blocks.get(number) ?? new Float32Array(BLOCK).fill(-1);
      block[(from_tick + index) % BLOCK] = each ?? -1;
      this.#blocks.set(number, block);
    }
    this.next = from_tick + ms.length;
    const last = ms
      .slice(-30)
      .map((each) => each ?? 0)
      .sort((a, b) => a - b);
    this.latest = last[last.length >> 1] ?? 0;
    for (const number of [...this.#blocks.keys()].slice(0, -MOST_BLOCKS))
      this.#blocks.delete(number);
  }

  /** @param {number} tick */
  forgetFrom(tick) {
    this.next = Math.max(Math.min(this.next, tick), 1);
    for (const [number, block] of this.#blocks) {
      if (number * BLOCK >= tick) this.#blocks.delete(number);
      else block.fill(-1, tick - number * BLOCK);
    }
  }

  /** Null if none of them has a time. @param {number} first @param {number} last */
  slowest(first, last) {
    let [tick, ms] = [0, -1];
    for (let start = first - (first % BLOCK); start <= last; start += BLOCK) {
      const block = this.#blocks.get(start / BLOCK);
      const end = block ? Math.min(last - start, BLOCK - 1) : -1;
      for (let index = Math.max(first - start, 0); block && index <= end; index++) {
        if (block[index] > ms) [tick, ms] = [start + index, block[index]];
      }
    }
    return ms < 0 ? null : { tick, ms };
  }
}
