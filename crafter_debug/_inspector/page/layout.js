// Tabs, and the splitters between the columns.

import { el, onKeys } from "./dom.js";
import { clamp } from "./sorted.js";

/**
 * @typedef {object} Tab
 * @property {HTMLElement} body
 * @property {() => void} select Brings it to the front.
 * @property {() => void} onShow It is called when the tab has come to the front.
 */

/** @param {HTMLElement} root @param {Record<string, (tab: Tab) => void>} builders By label. */
export function tabs(root, builders) {
  const strip = el("div", { class: "bar tabs", role: "tablist" });
  root.append(strip);
  const all = Object.keys(builders).map((label, index) => {
    const head = el("button", { type: "button", role: "tab", onclick: () => select(index) }, label);
    const body = el("div", { class: "tab", role: "tabpanel", "aria-label": label });
    strip.append(head);
    root.append(body);
    return { label, head, body, select: () => select(index), onShow() {} };
  });
  let chosen = 0;

  /** @param {number} index @returns {HTMLElement} */
  function select(index) {
    chosen = (index + all.length) % all.length;
    for (const [at, { head, body }] of all.entries()) {
      head.ariaSelected = `${at === chosen}`;
      head.tabIndex = at === chosen ? 0 : -1;
      body.hidden = at !== chosen;
    }
    all[chosen].onShow();
    return all[chosen].head;
  }

  onKeys(strip, {
    ArrowLeft: () => select(chosen - 1).focus(),
    ArrowRight: () => select(chosen + 1).focus(),
  });
  for (const tab of all) builders[tab.label](tab);
  select(0);
}

/** Each of `columns` gets a splitter before it. @param {HTMLElement} row @param {HTMLElement[]} columns */
export function addSplitters(row, columns) {
  for (const column of columns) {
    const label = `Width of ${column.ariaLabel}`;
    const splitter = el("div", { class: "splitter", role: "separator", "aria-label": label });
    [splitter.tabIndex, splitter.ariaOrientation] = [0, "vertical"];
    column.before(splitter);
    /** @param {number} width */
    const resize = (width) => {
      const percent = clamp((100 * width) / row.clientWidth, 15, 60);
      column.style.flexBasis = `${percent}%`;
      splitter.ariaValueNow = percent.toFixed();
    };
    resize(column.offsetWidth || 0.3 * row.clientWidth);
    column.style.flexBasis = "";
    splitter.onpointerdown = (event) => splitter.setPointerCapture(event.pointerId);
    splitter.onpointermove = (event) => {
      if (splitter.hasPointerCapture(event.pointerId)) {
        resize(column.getBoundingClientRect().right - event.clientX);
      }
    };
    onKeys(splitter, {
      ArrowLeft: () => resize(column.offsetWidth + 30),
      ArrowRight: () => resize(column.offsetWidth - 30),
    });
  }
}
