// The marks as a list, and what they mean for the work.

/** @import { Anchor, Mark, Point, View } from "./api.js" */
import { count, html, part } from "./dom.js";

/**
 * @typedef {object} Actions
 * @property {(mark: Mark) => void} select
 * @property {(mark: Mark, near: Point) => void} edit
 * @property {(mark: Mark, near: Point) => void} answer
 * @property {(verb: "resolve" | "reopen" | "delete", mark: Mark) => void} change
 * @property {(mark: Mark) => boolean} isMissing
 */

/** @param {Mark} mark */
export const isOpen = (mark) => mark.resolved_in === null;

/**
 * Open marks first.
 * @param {Mark[]} marks
 */
export const inOrder = (marks) => [...marks.filter(isOpen), ...marks.filter((mark) => !isOpen(mark))];

/** @param {{selector: string, text: string}} element */
const name = ({ selector, text }) => [text && `“${text}”`, selector].filter(Boolean).join(" ") || "The whole page";

/** @param {Anchor} anchor */
export const describe = (anchor) => (anchor.tail ? `${name(anchor.tail)} → ${name(anchor)}` : name(anchor));

/**
 * @param {View} view
 * @param {number | null} selected
 * @param {Actions} actions
 */
export function showMarks(view, selected, actions) {
  part("standing").textContent = standing(view);
  const [list, focused] = [part("marks"), document.activeElement?.id];
  const cards = inOrder(view.marks).map((mark) => card(mark, mark.number === selected, actions));
  // Replacing a button in the middle of a click would lose the click.
  if (cards.length === list.children.length && cards.every((it, at) => it.isEqualNode(list.children[at]))) return;
  list.replaceChildren(...cards);
  if (focused?.startsWith("mark-")) document.getElementById(focused)?.focus();
}

/** @param {View} view */
function standing({ marks, loose }) {
  if (!marks.length) return "Choose a tool, and click or drag on the example to say what should change.";
  if (loose) return "Nothing is saved. Download the version that you want to keep.";
  const blocking = marks.filter((mark) => mark.kind === "question" && isOpen(mark)).length;
  const binding = marks.filter((mark) => (mark.kind === "question") !== isOpen(mark)).length;
  const sentences = [
    blocking && `The work cannot be filed or started with ${count(blocking, "question")} unanswered.`,
    binding && `Its reviewer will hold it to ${count(binding, "mark")}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "Every mark is resolved.";
}

/**
 * @param {Mark} mark
 * @param {boolean} isSelected
 * @param {Actions} actions
 */
function card(mark, isSelected, actions) {
  /**
   * @param {string} label
   * @param {(near: Point, button: HTMLElement) => void} act
   */
  const button = (label, act) => {
    const element = html("button", { className: "quiet", id: `mark-${mark.number}-${label}` }, label);
    element.onclick = (event) => {
      event.stopPropagation();
      const { left, top } = element.getBoundingClientRect();
      act([left, top], element);
    };
    return element;
  };
  /**
   * One that takes a second click.
   * @param {string} label
   * @param {string} warning
   * @param {"reopen" | "delete"} verb
   */
  const guarded = (label, warning, verb) =>
    button(label, (_, element) => {
      if (element.classList.contains("danger")) return actions.change(verb, mark);
      element.classList.add("danger");
      element.textContent = warning;
    });
  const reopen =
    mark.answer === null
      ? button("Reopen", () => actions.change("reopen", mark))
      : guarded("Reopen", "Erase the answer", "reopen");
  const settle =
    mark.kind === "question"
      ? button("Answer", (near) => actions.answer(mark, near))
      : button("Resolve", () => actions.change("resolve", mark));
  const verbs = isOpen(mark) ? [settle, button("Edit", (near) => actions.edit(mark, near))] : [reopen];
  const remove = guarded("Delete", "Delete for good", "delete");

  const facts = [isOpen(mark) ? "" : "resolved", `v${mark.version}`, mark.anchor.viewport].filter(Boolean).join(" · ");
  const className = [mark.kind, isSelected && "selected", !isOpen(mark) && "resolved"].filter(Boolean).join(" ");
  return html(
    "li",
    { className, id: `mark-${mark.number}`, onclick: () => actions.select(mark) },
    html(
      "div",
      { className: "row" },
      html("span", { className: "number" }, String(mark.number)),
      html("span", { className: "kind" }, mark.kind),
      html("span", { className: "dim facts" }, facts),
    ),
    html("p", { className: "words" }, mark.body),
    mark.answer === null ? "" : html("p", { className: "words answer" }, mark.answer),
    html("p", { className: "dim target", title: describe(mark.anchor) }, describe(mark.anchor)),
    actions.isMissing(mark) ? html("p", { className: "dim" }, "What it pointed at is not in this version.") : "",
    html("div", { className: "row verbs" }, ...verbs, remove),
  );
}
