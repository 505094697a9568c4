// Numbers, places and expressions as the page writes them.

/** @param {number} number */
export function figure(number) {
  return number.toLocaleString("en-US", { maximumFractionDigits: 2 });
}

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function duration(ms) {
  return `${ms.toFixed(ms < 10 ? 2 : 1)} ms`;
}

/** @param {string} file */
export function fileName(file) {
  return file.replace(/^.*[\\/]/, "");
}

/** @param {{file: string | null, line: number | null}} place */
export function fileAndLine(place) {
  return `${fileName(place.file ?? "")}:${place.line}`;
}

/** Whether it names an object by a handle, which a seek forgets. @param {string} expr */
export function hasHandle(expr) {
  return /\b_\d+\b/.test(expr);
}

/** What would give a game a past. */
export const HOW_TO_RECORD = "`crafter-debug run` records a Python game on a tape.";
