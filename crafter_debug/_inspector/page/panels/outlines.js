// What is drawn over the picture: the overlay's outlines, the chosen pixel and a draw's rect.
// They are lines and text of the page's, so they stay sharp at any zoom.

import { svg } from "../dom.js";

/** @import { Picture } from "../pictures.js" */

const COLOURS = ["#ff4fd8", "#00e5ff", "#ffe600", "#5dff5d", "#ff9f1c", "#b69cff"];
const MOST_LABELS = 40; // of one expression
const [LETTER_WIDTH, LINE_HEIGHT] = [7, 13]; // pixels of a label, roughly

/** As in the game's window. @param {number} index That of its expression in the overlay. */
export function colourOf(index) {
  return COLOURS[index % COLOURS.length];
}

export class Outlines {
  element = svg("svg", { class: "outlines", "data-testid": "outlines" });
  #scale = 1;
  /** @type {Picture | null} */
  #picture = null;
  /** @type {number[] | null} */
  #pixel = null;
  /** @type {number[] | null} */
  #rect = null;

  /** @param {Picture | null} picture */
  show(picture) {
    this.#picture = picture;
    this.#draw();
  }

  /** @param {number} scale */
  scaleTo(scale) {
    if (scale === this.#scale) return;
    this.#scale = scale;
    this.#draw();
  }

  /** @param {number[] | null} pixel */
  point(pixel) {
    this.#pixel = pixel;
    this.#draw();
  }

  /** @param {number[] | null} rect */
  highlight(rect) {
    this.#rect = rect;
    this.#draw();
  }

  #draw() {
    /** @type {number[][]} */
    const taken = [];
    const parts = (this.#picture?.overlay ?? []).map((expr, index) => {
      const outlines = this.#picture?.outlines.filter((each) => each.expr === expr) ?? [];
      const group = svg("g", { color: colourOf(index) });
      group.append(...lined(outlines.map((each) => this.#path(each.points)).join("")));
      if (outlines.length <= MOST_LABELS)
        group.append(...outlines.flatMap((each) => this.#label(each, taken)));
      return group;
    });
    const marks = svg("g", { color: "#fff" });
    if (this.#rect) {
      const [x, y, width, height] = this.#rect;
      const corners = [
        [x, y],
        [x + width, y],
        [x + width, y + height],
        [x, y + height],
      ];
      marks.append(...lined(this.#path(corners)));
    }
    if (this.#pixel) {
      const [x, y] = this.#pixel.map((each) => (each + 0.5) * this.#scale);
      const gap = this.#scale / 2 + 2;
      marks.append(
        ...lined(`M${x - gap} ${y}h-6M${x + gap} ${y}h6M${x} ${y - gap}v-6M${x} ${y + gap}v6`),
      );
    }
    this.element.replaceChildren(...parts, marks);
  }

  /** @param {number[][]} points */
  #path(points) {
    const scaled = points.map(([x, y]) => `${x * this.#scale} ${y * this.#scale}`);
    return points.length > 1 ? `M${scaled.join("L")}z` : `M${scaled[0]}m-5 0h10m-5-5v10`;
  }

  /**
   * Its label, or none if that would cover an earlier one.
   * @param {OutlineInfo} outline
   * @param {number[][]} taken The left, right and baseline of each earlier one.
   */
  #label({ points, label, guess }, taken) {
    const [left, top] = [0, 1].map(
      (axis) => Math.min(...points.map((each) => each[axis])) * this.#scale,
    );
    const [x, y, words] = [Math.max(left, 2), Math.max(top - 4, 11), guess ? `${label}?` : label];
    const end = x + LETTER_WIDTH * words.length;
    if (taken.some(([from, to, at]) => from < end && x < to && Math.abs(at - y) < LINE_HEIGHT))
      return [];
    taken.push([x, end, y]);
    const text = svg("text", { x, y });
    text.textContent = words;
    return [text];
  }
}

/** A dark line under the coloured one shows it on any picture. @param {string} d */
function lined(d) {
  return [svg("path", { d, class: "under" }), svg("path", { d })];
}
