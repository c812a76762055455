// The one box in which a person writes. No update from the server touches it, so unsent text is never lost.

/** @import { Kind, Point } from "./api.js" */
import { messageOf } from "./api.js";
import { find, part, segments } from "./dom.js";

/**
 * @typedef {object} Errand
 * @property {Point} near
 * @property {string} about
 * @property {Kind | null} kind An answer has none.
 * @property {string} [text]
 * @property {boolean} [isNew] Words that are typed for one new mark go with it if it is drawn again.
 * @property {(kind: Kind, text: string) => Promise<unknown>} save
 */

/** @type {{value: Kind, label: string}[]} */
const KINDS = [
  { value: "behaviour", label: "Behaviour" },
  { value: "scope", label: "Scope" },
  { value: "constraint", label: "Constraint" },
  { value: "question", label: "Question" },
];
const PROMPTS = {
  behaviour: "What should happen here?",
  scope: "What belongs in the work, or out of it?",
  constraint: "What must stay true?",
  question: "What has to be decided?",
};
const MARGIN = 12;
const DISCARD = "Press Esc again to discard this.";

export class Composer {
  #form = find("composer", HTMLFormElement);
  #words = find("words", HTMLTextAreaElement);
  #save = find("save", HTMLButtonElement);
  #showKind = segments(part("kinds"), KINDS, (kind) => this.#choose(kind));
  #onClose;
  /** @type {Errand | null} */
  #errand = null;

  /** @param {() => void} onClose */
  constructor(onClose) {
    this.#onClose = onClose;
    part("cancel").onclick = () => this.close();
    this.#form.onsubmit = (event) => this.#submit(event);
    this.#words.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      this.#form.requestSubmit();
    };
    this.#words.oninput = () => (part("refusal").textContent = "");
    // An example that takes the focus would get the keystrokes.
    addEventListener("blur", () =>
      setTimeout(() => this.isOpen && document.activeElement instanceof HTMLIFrameElement && this.#words.focus()),
    );
    addEventListener("resize", () => this.#place());
    addEventListener("beforeunload", (event) => this.#hasUnsentText() && event.preventDefault());
  }

  get isOpen() {
    return this.#errand !== null;
  }

  /**
   * False if it is kept for what has been typed already.
   * @param {Errand} errand
   */
  open(errand) {
    const isRedrawn = errand.isNew && this.#errand?.isNew;
    if (this.#hasUnsentText() && !isRedrawn) {
      part("refusal").textContent = "Save or cancel this first.";
      this.#words.focus();
      return false;
    }
    const kind = isRedrawn ? (this.#errand?.kind ?? null) : errand.kind;
    if (!isRedrawn) this.#words.value = errand.text ?? "";
    this.#errand = errand;
    this.#form.hidden = false;
    part("about").textContent = part("about").title = errand.about;
    part("refusal").textContent = "";
    this.#choose(kind);
    this.#place();
    return true;
  }

  escape() {
    if (!this.#hasUnsentText() || part("refusal").textContent === DISCARD) return this.close();
    part("refusal").textContent = DISCARD;
  }

  close() {
    this.#errand = null;
    this.#words.blur();
    this.#form.hidden = true;
    this.#onClose();
  }

  #hasUnsentText() {
    return this.#errand !== null && this.#words.value !== (this.#errand.text ?? "");
  }

  /** @param {Kind | null} kind */
  #choose(kind) {
    if (this.#errand) this.#errand.kind = kind;
    part("kinds").hidden = !kind;
    if (kind) this.#showKind(kind);
    part("effect").textContent = kind === "question" ? "Blocks until answered" : "Becomes a criterion";
    this.#words.placeholder = kind ? PROMPTS[kind] : "Your answer";
    this.#words.focus();
  }

  #place() {
    const [x, y] = this.#errand?.near ?? [0, 0];
    const { offsetWidth: width, offsetHeight: height, style } = this.#form;
    const top = y + height + 3 * MARGIN > innerHeight ? y - height - 2 * MARGIN : y + 2 * MARGIN;
    style.left = `${Math.max(MARGIN, Math.min(x - 2 * MARGIN, innerWidth - width - MARGIN))}px`;
    style.top = `${Math.max(MARGIN, Math.min(top, innerHeight - height - MARGIN))}px`;
  }

  /** @param {Event} event */
  async #submit(event) {
    event.preventDefault();
    const errand = this.#errand;
    if (!errand || this.#save.disabled) return;
    this.#save.disabled = true;
    try {
      await errand.save(errand.kind ?? "question", this.#words.value);
      if (this.#errand === errand) this.close();
    } catch (error) {
      part("refusal").textContent = messageOf(error);
    }
    this.#save.disabled = false;
  }
}
