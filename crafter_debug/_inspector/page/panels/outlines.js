// What is drawn over the picture: the overlay's outlines, the chosen pixel and a draw's rect.
// They are lines and text of the page's, so they stay sharp at any zoom.

import { svg } from "../dom.js";

/** @import { Picture } from "../pictures.js" */

const COLOURS = ["#ff4fd8", "#00e5ff", "#ffe600", "#5dff5d", "#ff9f1c", "#b69cff"];
const MOST_LABELS = 40; // of one expression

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
    const parts = (this.#picture?.overlay ?? []).map((expr, index) => {
      const outlines = this.#picture?.outlines.filter((each) => each.expr === expr) ?? [];
      const group = svg("g", { color: colourOf(index) });
      group.append(...lined(outlines.map((each) => this.#path(each.points)).join("")));
      if (outlines.length <= MOST_LABELS)
        group.append(...outlines.map((each) => this.#label(each)));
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

  /** @param {OutlineInfo} outline */
  #label({ points, label, guess }) {
    const [x, y] = [0, 1].map(
      (axis) => Math.min(...points.map((each) => each[axis])) * this.#scale,
    );
    const text = svg("text", { x: Math.max(x, 2), y: Math.max(y - 4, 11) });
    text.textContent = guess ? `${label}?` : label;
    return text;
  }
}

/** A dark line under the coloured one shows it on any picture. @param {string} d */
function lined(d) {
  return [svg("path", { d, class: "under" }), svg("path", { d })];
}
