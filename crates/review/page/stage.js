// The example at the size of a viewport, with marks drawn over it. Only a stroke on this overlay starts a mark.

/** @import { Mark, Point, Shape, ShapeKind, Spot, Viewport } from "./api.js" */
import { find, part, svg } from "./dom.js";
import { Frame } from "./frame.js";
import { areaOf, draw, isSlip, placedOn, relativeTo, shapeOf } from "./shapes.js";

/** @typedef {ShapeKind | "use"} Tool */
/** @typedef {{marks: Mark[], selected: number | null, unsaved: Spot | null}} Scene */
/**
 * @typedef {object} Events
 * @property {(spot: Spot, near: Point) => void} drawn
 * @property {(mark: number) => void} chosen
 * @property {() => void} located Which marks' elements are missing has changed.
 * @property {(isLost: boolean) => void} lost
 */

/** A desktop takes any more room that there is. */
const WIDTHS = { mobile: 390, tablet: 820, desktop: 1024 };
const WHEEL_LINE = 16;

export class Stage {
  #room = part("stage");
  #device = part("device");
  #overlay = find("overlay", SVGSVGElement);
  #frame;
  #events;
  #scale = 1;
  #missing = "";
  /** @type {Tool} */
  #tool = "pin";
  /** @type {Viewport} */
  #viewport = "desktop";
  /** @type {Scene} */
  #scene = { marks: [], selected: null, unsaved: null };
  /** @type {{kind: ShapeKind, points: Point[], isOver: boolean} | null} */
  #stroke = null;

  /** @param {Events} events */
  constructor(events) {
    this.#events = events;
    this.#frame = new Frame(this.#device, { moved: () => this.#moved(), lost: events.lost });
    new ResizeObserver(() => this.#fit()).observe(this.#room);
    this.#overlay.onpointerdown = (event) => this.#press(event);
    this.#overlay.onpointermove = (event) => this.#drag(event);
    this.#overlay.onpointerup = (event) => this.#release(event);
    this.#overlay.onpointercancel = () => this.#endStroke();
    this.#overlay.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  get isDrawing() {
    return this.#stroke !== null;
  }

  /** @param {Tool} tool */
  set tool(tool) {
    this.#overlay.dataset.tool = this.#tool = tool;
  }

  /** @param {Viewport} viewport */
  set viewport(viewport) {
    this.#viewport = viewport;
    this.#fit();
  }

  /** @param {string} path */
  load(path) {
    this.#frame.load(path);
  }

  /** @param {Scene} scene */
  show(scene) {
    this.#scene = scene;
    this.#frame.track([...scene.marks, scene.unsaved ?? []].flat().map((spot) => spot.anchor));
    this.#paint();
  }

  /** @param {Mark} mark */
  reveal(mark) {
    this.#frame.reveal(mark.anchor);
  }

  /**
   * Whether the element that it was made on is not in this version.
   * @param {Spot} spot
   */
  isMissing({ anchor }) {
    return anchor.selector !== "" && this.#frame.boxOf(anchor) === null;
  }

  /** @returns {Spot} */
  wholePage() {
    const rect = { x: 0, y: 0, width: 0, height: 0 };
    return { anchor: { selector: "", text: "", rect, viewport: this.#viewport }, shape: null };
  }

  #fit() {
    const { clientWidth: room, clientHeight: height } = this.#room;
    if (!room) return;
    const width = Math.max(WIDTHS[this.#viewport], this.#viewport === "desktop" ? room : 0);
    this.#scale = Math.min(1, room / width);
    const sizes = { "--width": `${width}px`, "--height": `${height}px`, "--scale": String(this.#scale) };
    for (const [name, value] of Object.entries(sizes)) this.#device.style.setProperty(name, value);
    this.#paint();
  }

  #moved() {
    this.#paint();
    const missing = this.#scene.marks.filter((it) => this.isMissing(it)).map((it) => it.number).join();
    if (missing === this.#missing) return;
    this.#missing = missing;
    this.#events.located();
  }

  #paint() {
    const { marks, selected, unsaved } = this.#scene;
    const drawings = marks.map((mark) => {
      const states = [mark.kind, mark.number === selected && "selected", mark.resolved_in !== null && "resolved"];
      return this.#drawing(this.#placed(mark), mark.number, [...states, this.isMissing(mark) && "missing"]);
    });
    const fresh = this.#stroke ? shapeOf(this.#stroke.kind, this.#stroke.points) : unsaved && this.#placed(unsaved);
    this.#overlay.replaceChildren(...drawings, this.#drawing(fresh, null, ["unsaved"]));
  }

  /**
   * @param {Shape | null} shape
   * @param {number | null} number
   * @param {(string | false)[]} states
   */
  #drawing(shape, number, states) {
    if (!shape) return "";
    const attributes = { class: states.filter(Boolean).join(" "), "data-mark": number ?? "" };
    return svg("g", attributes, ...draw(shape, this.#scale, String(number ?? "+")));
  }

  /**
   * A spot's shape on its element or, if that is gone, where it was. One whose element is hidden has none.
   * @param {Spot} spot
   */
  #placed({ anchor, shape }) {
    const [box, [left, top], { rect }] = [this.#frame.boxOf(anchor), this.#frame.scroll, anchor];
    if (!shape || (box && !box.width && !box.height)) return null;
    return placedOn(shape, box ?? { ...rect, x: rect.x - left, y: rect.y - top });
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0 || this.#stroke) return;
    const pressed = event.target instanceof Element ? event.target.closest("[data-mark]") : null;
    const number = Number(pressed?.getAttribute("data-mark"));
    if (number) return this.#events.chosen(number);
    if (this.#tool === "use") return;
    this.#stroke = { kind: this.#tool, points: [this.#pointOf(event)], isOver: false };
    this.#overlay.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #drag(event) {
    if (!this.#stroke || this.#stroke.isOver) return;
    this.#stroke.points.push(this.#pointOf(event));
    this.#paint();
  }

  /** @param {PointerEvent} event */
  async #release(event) {
    const stroke = this.#stroke;
    if (!stroke || stroke.isOver) return;
    this.#drag(event);
    stroke.isOver = true;
    if (isSlip(stroke.kind, stroke.points)) return this.#endStroke();

    const shape = shapeOf(stroke.kind, stroke.points);
    const area = areaOf(shape);
    const found = await this.#frame.describe(area, shape.kind === "highlight");
    const { selector, text, box, scroll } = found ?? { selector: "", text: "", box: area, scroll: this.#frame.scroll };
    const rect = { ...box, x: box.x + scroll[0], y: box.y + scroll[1] };
    const start = areaOf({ kind: "pin", points: shape.points.slice(0, 1) });
    const from = found && shape.kind === "arrow" ? await this.#frame.describe(start, false) : null;
    // One that starts on the background, or on what holds its target, only points.
    const isFromOther = from && from.selector !== "html" && from.selector !== "body"
      && !`${selector} > `.startsWith(`${from.selector} > `);
    const tail = isFromOther ? { selector: from.selector, text: from.text } : null;
    const anchor = { selector, text, rect, viewport: this.#viewport, repeated: found?.repeated, tail };
    this.#endStroke();
    this.#events.drawn({ anchor, shape: relativeTo(shape, box) }, [event.clientX, event.clientY]);
  }

  #endStroke() {
    this.#stroke = null;
    this.#paint();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    if (event.ctrlKey) return;
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE;
    this.#frame.wheel(this.#pointOf(event), [event.deltaX * unit, event.deltaY * unit]);
  }

  /**
   * In the example's own pixels.
   * @param {MouseEvent} event
   * @returns {Point}
   */
  #pointOf({ clientX, clientY }) {
    const { left, top, right, bottom } = this.#overlay.getBoundingClientRect();
    const [x, y] = [Math.min(Math.max(clientX, left), right - 1), Math.min(Math.max(clientY, top), bottom - 1)];
    return [(x - left) / this.#scale, (y - top) / this.#scale];
  }
}
