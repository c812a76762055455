// The geometry of marks, and how each shape is drawn.

/** @import { Point, Rect, Shape, ShapeKind } from "./api.js" */
import { svg } from "./dom.js";

const MAX_POINTS = 400;
const MARKER_HEIGHT = 20;
const SHORTEST_DRAG = 6;

/** @param {Point[]} points */
function bounds(points) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return { x, y, width: Math.max(...xs) - x, height: Math.max(...ys) - y };
}

/**
 * The shape that a stroke of the pointer makes with a tool.
 * @param {ShapeKind} kind
 * @param {Point[]} stroke
 * @returns {Shape}
 */
export function shapeOf(kind, stroke) {
  const [first, last] = [stroke[0], stroke[stroke.length - 1]];
  if (kind === "pin") return { kind, points: [last] };
  if (kind === "arrow") return { kind, points: [first, last] };
  if (kind === "freehand") {
    const step = Math.ceil(stroke.length / (MAX_POINTS - 1));
    return { kind, points: [...stroke.filter((_, at) => at % step === 0), last] };
  }
  const { x, y, width, height } = bounds([first, last]);
  const spare = kind === "highlight" ? Math.max(0, MARKER_HEIGHT - height) / 2 : 0;
  return { kind, points: [[x, y - spare], [x + width, y + height + spare]] };
}

/**
 * Whether a stroke was only a click, with a tool that needs a drag.
 * @param {ShapeKind} kind
 * @param {Point[]} stroke
 */
export function isSlip(kind, stroke) {
  const { width, height } = bounds(stroke);
  return kind !== "pin" && Math.hypot(width, height) < SHORTEST_DRAG;
}

/**
 * What a shape is about: an arrow's tip, or else all that it covers.
 * @param {Shape} shape
 */
export const areaOf = ({ kind, points }) => bounds(kind === "arrow" ? points.slice(-1) : points);

/**
 * The same shape in fractions of `box`.
 * @param {Shape} shape
 * @param {Rect} box
 * @returns {Shape}
 */
export function relativeTo({ kind, points }, box) {
  const fraction = (/** @type {number} */ part, /** @type {number} */ whole) => +(part / Math.max(whole, 1)).toFixed(4);
  return { kind, points: points.map(([x, y]) => [fraction(x - box.x, box.width), fraction(y - box.y, box.height)]) };
}

/**
 * The inverse of {@link relativeTo}.
 * @param {Shape} shape
 * @param {Rect} box
 * @returns {Shape}
 */
export function placedOn({ kind, points }, box) {
  const [width, height] = [Math.max(box.width, 1), Math.max(box.height, 1)];
  return { kind, points: points.map(([x, y]) => [box.x + x * width, box.y + y * height]) };
}

/**
 * @param {Shape} shape
 * @param {number} scale
 * @param {string} label What its badge says.
 */
export function draw({ kind, points: unscaled }, scale, label) {
  const points = unscaled.map(([x, y]) => /** @type {Point} */ ([x * scale, y * scale]));
  const [x, y] = points[0];
  const at = kind === "highlight" ? `${x - 6} ${y - 6}` : `${x} ${y}`;
  const badge = svg("g", { class: "badge", transform: `translate(${at})` }, svg("circle", { r: 11 }), svg("text", {}, label));
  if (kind === "pin") return [badge];
  if (kind === "rect" || kind === "highlight") return [svg("rect", { class: kind, rx: 3, ...bounds(points) }), badge];
  const path = `M${points.join(" L")}`;
  return [svg("path", { class: kind, d: kind === "arrow" ? path + head(points) : path }), badge];
}

/** @param {Point[]} arrow */
function head([[fromX, fromY], [x, y]]) {
  const angle = Math.atan2(y - fromY, x - fromX);
  const barb = (/** @type {number} */ turn) => [x - 13 * Math.cos(angle + turn), y - 13 * Math.sin(angle + turn)];
  return ` M${barb(0.45)} L${x},${y} L${barb(-0.45)}`;
}
