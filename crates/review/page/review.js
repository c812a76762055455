// One example under review: what is shown of it, and what each control does.

/** @import { Mark, Point, Spot, View, Viewport } from "./api.js" */
/** @import { Tool } from "./stage.js" */
import { call, follow, linkTo, messageOf } from "./api.js";
import { Composer } from "./composer.js";
import { find, html, notify, part, segments } from "./dom.js";
import { describe, inOrder, isOpen, showMarks } from "./list.js";
import { Stage } from "./stage.js";

/** @type {{value: Tool, label: string, key: string, icon: string}[]} */
const TOOLS = [
  { value: "use", label: "Use", key: "u", icon: "M5 3l10 7-4.5 1.2L8 16z" },
  { value: "pin", label: "Pin", key: "p", icon: "M10 17s-5-5-5-9a5 5 0 0 1 10 0c0 4-5 9-5 9zM10 7.5v1" },
  { value: "rect", label: "Box", key: "b", icon: "M4 5h12v10H4z" },
  { value: "arrow", label: "Arrow", key: "a", icon: "M5 15L15 5M8 5h7v7" },
  { value: "freehand", label: "Freehand", key: "f", icon: "M3 13c3-9 6-9 6-4s3 7 8-2" },
  { value: "highlight", label: "Highlight", key: "h", icon: "M6 11l7-7 3 3-7 7H6zM4 17h12" },
];
/** @type {{value: Viewport, label: string, key: string, icon: string}[]} */
const VIEWPORTS = [
  { value: "mobile", label: "Mobile", key: "1", icon: "M7 3h6v14H7z" },
  { value: "tablet", label: "Tablet", key: "2", icon: "M4 3h12v14H4zM9 14h2" },
  { value: "desktop", label: "Desktop", key: "3", icon: "M3 4h14v9H3zM7 17h6M10 13v4" },
];

/** @param {string} id */
export async function showReview(id) {
  part("review").hidden = false;
  const review = new Review(id);
  await follow(id, (view) => review.update(view), (problem) => notify("offline", problem));
}

class Review {
  #id;
  /** @type {View} */
  #view = {
    id: "", title: "", promoted: false, loose: false, indexed: false,
    versions: [], accepted: null, marks: [], turn: null, stamp: "",
  };
  /** The version on the stage, or 0. */
  #version = 0;
  /** The latest version that has been on the stage or was there from the start. */
  #known = 0;
  /** @type {number | null} */
  #selected = null;
  /** @type {Spot | null} */
  #unsaved = null;
  #versions = find("versions", HTMLSelectElement);
  #showTool = segments(part("tools"), TOOLS, (tool) => this.#useTool(tool));
  #showViewport = segments(part("viewports"), VIEWPORTS, (viewport) => this.#useViewport(viewport));
  #composer = new Composer(() => {
    this.#unsaved = null;
    this.#render();
  });
  #stage = new Stage({
    drawn: (spot, near) => this.#compose(spot, near),
    chosen: (number) => this.#select(number),
    located: () => this.#renderMarks(),
    lost: (isLost) => (part("lost").hidden = !isLost),
  });

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
    const clicks = {
      accept: () => this.#accept(),
      revise: () => this.#send("revision", { from: this.#version }),
      draw: () => this.#send("revision", { from: null }),
      stop: () => call(`/${this.#id}/revision`, { method: "DELETE" }),
      download: () => this.#download(),
      note: () => this.#composeNote(),
      reload: () => this.#show(this.#version),
      "show-newer": () => this.#show(this.#view.versions.length),
      dismiss: () => {},
    };
    for (const [name, act] of Object.entries(clicks)) part(name).onclick = () => attempt(act);
    find("back", HTMLAnchorElement).href = linkTo("/");
    this.#versions.onchange = () => this.#show(Number(this.#versions.value));
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("beforeunload", (event) => this.#view.loose && this.#view.marks.length && event.preventDefault());
    setInterval(() => this.#view.turn?.state === "working" && this.#renderTurn(), 1000);
    this.#useTool("pin");
    this.#useViewport("desktop");
  }

  /** @param {View} view */
  update(view) {
    const [before, latest] = [this.#view.versions.length, view.versions.length];
    // The address may have only the start of the id.
    [this.#view, this.#id] = [view, view.id];
    if (!before && latest) {
      const asked = Number(new URLSearchParams(location.search).get("version"));
      this.#known = latest;
      this.#show(view.versions[asked - 1] ? asked : latest);
    } else if (latest > before && this.#version === before && !this.#composer.isOpen && !this.#stage.isDrawing) {
      this.#show(latest);
    }
    this.#render();
  }

  /** @param {number} number */
  #show(number) {
    const version = this.#view.versions[number - 1];
    if (!version) return;
    [this.#version, this.#known] = [number, Math.max(number, this.#known)];
    this.#stage.load(version.frame);
    this.#render();
  }

  #render() {
    const { title, versions, accepted, marks, turn, loose, indexed, promoted } = this.#view;
    const [version, latest] = [versions[this.#version - 1], versions.length];
    document.title = `${title} · ptln review`;
    part("title").textContent = title;
    part("subtitle").textContent = part("subtitle").title = [version?.title, version?.note].filter(Boolean).join(" · ");
    part("review").classList.toggle("has-example", latest > 0);
    const shown = { empty: !latest, back: indexed, accept: !loose, promoted };
    for (const [name, isShown] of Object.entries(shown)) part(name).hidden = !isShown;
    notify("newer", latest > this.#known ? `Version ${latest} has arrived.` : "");

    const labels = versions.map(({ number }) => `Version ${number}${number === accepted ? " ✓" : ""}`);
    if (this.#versions.textContent !== labels.join("")) {
      this.#versions.replaceChildren(...labels.map((label, at) => html("option", { value: String(at + 1) }, label)));
    }
    this.#versions.value = String(this.#version);
    part("accept").ariaPressed = String(accepted === this.#version);
    part("accept").textContent = accepted === this.#version ? "Accepted" : "Accept";
    const isWorking = turn?.state === "working";
    find("draw", HTMLButtonElement).disabled = isWorking;
    find("revise", HTMLButtonElement).disabled = isWorking || !marks.some((it) => isOpen(it) || it.answer);
    this.#renderTurn();

    const drawn = marks.filter((it) => it.number === this.#selected || (isOpen(it) && it.version <= this.#version));
    this.#stage.show({ marks: drawn, selected: this.#selected, unsaved: this.#unsaved });
    this.#renderMarks();
  }

  #renderTurn() {
    const { turn } = this.#view;
    part("turn").className = `notice ${turn?.state === "failed" ? "bad" : "working"}`;
    part("stop").textContent = turn?.state === "failed" ? "Dismiss" : "Stop";
    if (turn?.state !== "working") return notify("turn", turn?.message ?? "");
    const seconds = Math.max(0, Math.round((Date.now() - Date.parse(turn.since)) / 1000));
    const clock = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    notify("turn", ["Drawing the next version", clock, turn.activity].filter(Boolean).join(" · "));
  }

  #renderMarks() {
    showMarks(this.#view, this.#selected, {
      select: (mark) => this.#select(mark.number),
      edit: (mark, near) => this.#edit(mark, near),
      answer: (mark, near) => this.#answer(mark, near),
      change: (verb, mark) => attempt(() => this.#send("markup", { do: verb, mark: mark.number })),
      isMissing: (mark) => this.#stage.isMissing(mark),
    });
  }

  /** @param {number | null} number */
  #select(number) {
    this.#selected = number;
    this.#render();
    const mark = this.#view.marks.find((it) => it.number === number);
    if (!mark) return;
    this.#stage.reveal(mark);
    part(`mark-${number}`).scrollIntoView({ block: "nearest" });
  }

  /** @param {number} step */
  #selectNext(step) {
    const numbers = inOrder(this.#view.marks).map((mark) => mark.number);
    const at = numbers.indexOf(this.#selected ?? 0);
    this.#select(numbers.at(at < 0 ? Math.min(step, 0) : (at + step) % numbers.length) ?? null);
  }

  /** @param {Tool} tool */
  #useTool(tool) {
    this.#showTool((this.#stage.tool = tool));
  }

  /** @param {Viewport} viewport */
  #useViewport(viewport) {
    this.#showViewport((this.#stage.viewport = viewport));
  }

  /**
   * @param {Spot} spot
   * @param {Point} near
   */
  #compose(spot, near) {
    const mark = { do: "add", version: this.#version, ...spot };
    const isTaken = this.#composer.open({
      near,
      about: describe(spot.anchor),
      kind: "behaviour",
      isNew: true,
      save: (kind, body) => this.#send("markup", { ...mark, kind, body }),
    });
    if (isTaken) this.#unsaved = spot;
    this.#render();
  }

  #composeNote() {
    const { left, top } = part("note").getBoundingClientRect();
    this.#compose(this.#stage.wholePage(), [left, top + 12]);
  }

  /**
   * @param {Mark} mark
   * @param {Point} near
   */
  #edit({ number: mark, anchor, kind, body: text }, near) {
    const about = describe(anchor);
    this.#composer.open({ near, about, kind, text, save: (kind, body) => this.#send("markup", { do: "edit", mark, kind, body }) });
  }

  /**
   * @param {Mark} mark
   * @param {Point} near
   */
  #answer({ number: mark, body: about }, near) {
    this.#composer.open({ near, about, kind: null, save: (_, answer) => this.#send("markup", { do: "resolve", mark, answer }) });
  }

  #accept() {
    return this.#send("markup", { do: "accept", version: this.#view.accepted === this.#version ? null : this.#version });
  }

  async #download() {
    const page = await (await call(`/${this.#id}/versions/${this.#version}`)).blob();
    const name = this.#view.loose ? this.#view.title.replace(/\.html?$/i, "") : `example-${this.#id.slice(0, 8)}`;
    const href = URL.createObjectURL(page);
    html("a", { href, download: `${name}-v${this.#version}.html` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  /**
   * @param {"markup" | "revision"} what
   * @param {object} body
   */
  #send(what, body) {
    return call(`/${this.#id}/${what}`, { body });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.key === "Escape" && !event.isComposing) return this.#composer.isOpen ? this.#composer.escape() : this.#select(null);
    if (!this.#version || event.target instanceof HTMLTextAreaElement || event.ctrlKey || event.metaKey) return;
    /** @type {Record<string, (() => void) | undefined>} */
    const keys = {
      ...Object.fromEntries(TOOLS.map(({ key, value }) => [key, () => this.#useTool(value)])),
      ...Object.fromEntries(VIEWPORTS.map(({ key, value }) => [key, () => this.#useViewport(value)])),
      n: () => this.#composeNote(),
      j: () => this.#selectNext(1),
      k: () => this.#selectNext(-1),
      "[": () => this.#show(this.#version - 1),
      "]": () => this.#show(this.#version + 1),
      "?": () => part("keys").togglePopover(),
    };
    const act = keys[event.key.toLowerCase()];
    if (act) event.preventDefault();
    act?.();
  }
}

/**
 * Shows why `act` failed, in place of any earlier failure.
 * @param {() => unknown} act
 */
async function attempt(act) {
  try {
    await act();
    notify("problem", "");
  } catch (error) {
    notify("problem", messageOf(error));
  }
}
