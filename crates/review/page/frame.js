// The sandboxed frame, and the only code that listens to it.
// What it says can move a drawing or word an anchor, which the person then sees. It never leads to a request.

/** @import { Point, Rect } from "./api.js" */
import { html } from "./dom.js";

/** @typedef {{selector: string, text: string, repeated?: boolean}} Target */
/** @typedef {Target & {box: Rect, scroll: Point}} Description */

const PATIENCE_MS = 3000;
const FURTHEST = 1e6;

export class Frame {
  /** @type {HTMLIFrameElement | null} */
  #element = null;
  /** @type {Target[]} */
  #targets = [];
  /** @type {Map<string, Rect | null>} */
  #boxes = new Map();
  /** @type {((said: Description | null) => void) | null} */
  #onDescribed = null;
  #silence = 0;
  #isLoaded = false;
  #holder;
  #events;
  /** @type {Point} */
  scroll = [0, 0];

  /**
   * @param {HTMLElement} holder
   * @param {{moved: () => void, lost: (isLost: boolean) => void}} events
   */
  constructor(holder, events) {
    this.#holder = holder;
    this.#events = events;
    addEventListener("message", ({ source, data }) => {
      if (source && source === this.#element?.contentWindow) this.#hear(data);
    });
  }

  /** @param {string} path */
  load(path) {
    // A new element, since a new address would add to the tab's history.
    const element = html("iframe", { title: "The example", referrerPolicy: "no-referrer" });
    element.sandbox.add("allow-scripts", "allow-forms");
    element.src = path;
    // A navigation that is blocked leaves the browser's own error page, which does not answer.
    element.onload = () => {
      this.#isLoaded = true;
      clearTimeout(this.#silence);
      this.#silence = setTimeout(this.#events.lost, PATIENCE_MS, true);
      this.track(this.#targets);
    };
    clearTimeout(this.#silence);
    // A script that never ends keeps it from loading at all.
    this.#isLoaded = false;
    this.#silence = setTimeout(this.#events.lost, 2 * PATIENCE_MS, true);
    this.#events.lost(false);
    this.#element?.remove();
    this.#holder.prepend((this.#element = element));
    this.#boxes.clear();
    this.scroll = [0, 0];
  }

  /** @param {Target[]} targets */
  track(targets) {
    this.#targets = targets.map(({ selector, text, repeated }) => ({ selector, text, repeated }));
    this.#tell({ type: "track", targets: this.#targets });
  }

  /**
   * Where a target is in the frame: null if it is not in this version, and undefined until that is known.
   * @param {Target} target
   */
  boxOf(target) {
    return this.#boxes.get(keyOf(target));
  }

  /**
   * The element that best fits `area`, unless the example does not answer.
   * @param {Rect} area
   * @param {boolean} quote Whether to give the words in the area instead of the element's.
   * @returns {Promise<Description | null>}
   */
  describe(area, quote) {
    return new Promise((resolve) => {
      this.#onDescribed = resolve;
      setTimeout(resolve, PATIENCE_MS, null);
      this.#tell({ type: "describe", area, quote });
    });
  }

  /** @param {Target} target */
  reveal({ selector, text, repeated }) {
    this.#tell({ type: "reveal", selector, text, repeated });
  }

  /**
   * @param {Point} at
   * @param {Point} by
   */
  wheel([x, y], [dx, dy]) {
    this.#tell({ type: "scroll", x, y, dx, dy });
  }

  /** @param {object} message */
  #tell(message) {
    // Its origin is opaque, and so cannot be named.
    this.#element?.contentWindow?.postMessage(message, "*");
  }

  /** @param {unknown} data */
  #hear(data) {
    const said = fields(data);
    const scroll = /** @type {Point} */ ([0, 1].map((at) => number(fields(said.scroll)[at])));
    if (said.type === "described") {
      this.#onDescribed?.({ ...target(said), repeated: said.repeated === true, box: rect(said.box), scroll });
    } else if (said.type === "boxes" && Array.isArray(said.boxes)) {
      const boxes = said.boxes.slice(0, this.#targets.length).map(fields);
      this.#boxes = new Map(boxes.map((it) => [keyOf(target(it)), it.box ? rect(it.box) : null]));
      this.scroll = scroll;
      if (this.#isLoaded) {
        clearTimeout(this.#silence);
        this.#events.lost(false);
      }
      this.#events.moved();
    }
  }
}

/** @param {Target} target */
const keyOf = ({ selector, text }) => `${selector}\n${text}`;

/**
 * @param {unknown} value
 * @returns {Record<string, unknown>}
 */
const fields = (value) => Object(value);

/** @param {unknown} value */
const number = (value) => (typeof value === "number" && Math.abs(value) < FURTHEST ? value : 0);

/**
 * @param {unknown} value
 * @param {number} most
 */
const line = (value, most) => (typeof value === "string" ? value.slice(0, most).toWellFormed().replace(/\s+/g, " ") : "");

/** @param {Record<string, unknown>} said */
const target = (said) => ({ selector: line(said.selector, 300), text: line(said.text, 320) });

/** @param {unknown} value */
function rect(value) {
  const { x, y, width, height } = fields(value);
  return { x: number(x), y: number(y), width: number(width), height: number(height) };
}
