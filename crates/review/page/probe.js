// Runs first inside the example's frame, and tells the page around it where elements are.
// The example can tamper with all of this, so the page takes what it is told as hearsay.

(() => {
  /** @typedef {{selector: string, text: string, repeated?: boolean}} Target */
  /** @typedef {{x: number, y: number, width: number, height: number}} Rect */

  const MAX_TEXT = 120;
  const page = parent;
  /** @type {(Target & {element?: Element | null})[]} */
  let targets = [];
  let isScheduled = false;
  document.currentScript?.remove();

  /** @param {string} text */
  const tidy = (text) => text.replace(/\s+/g, " ").trim();

  /** @param {Element} element */
  function textOf(element) {
    const labels = ["aria-label", "placeholder", "alt", "title"].map((name) => element.getAttribute(name));
    const shown = element instanceof HTMLElement ? element.innerText : element.textContent;
    return tidy(shown ?? "") || tidy(labels.find(Boolean) ?? "");
  }

  /**
   * @param {Element} element
   * @returns {string}
   */
  function selectorOf(element) {
    const [id, tag, above] = [`#${CSS.escape(element.id)}`, CSS.escape(element.localName), element.parentElement];
    if (element.id && document.querySelectorAll(id).length === 1) return id;
    if (!above || element === document.body) return tag;
    const alike = [...above.children].filter((it) => it.localName === element.localName);
    return `${selectorOf(above)} > ${tag}${alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : ""}`;
  }

  /**
   * The innermost elements that read `text` or, if there are none, that have it among their words.
   * @param {string} text
   */
  function holdersOf(text) {
    const holders = [...document.querySelectorAll("body *")].filter(
      (it) => it.getClientRects().length && textOf(it).includes(text),
    );
    const innermost = holders.filter((it, at) => !holders[at + 1] || !it.contains(holders[at + 1]));
    const exact = innermost.filter((it) => textOf(it) === text);
    return exact.length ? exact : innermost;
  }

  /**
   * The element that a target names in this version: by its id if it had one, else by words that are its alone,
   * else by its place.
   * @param {Target} target
   */
  function locate({ selector, text, repeated }) {
    let named = null;
    try {
      named = document.querySelector(selector);
    } catch {
      // It is empty, or was cut short.
    }
    if (!text || !selector.includes(" > ") || (named && textOf(named).includes(text))) return named;
    if (repeated) return null;
    const tag = selector.match(/> ([\w-]+)[^>]*$/)?.[1];
    const holders = holdersOf(text);
    return (tag && holders.length === 1 && holders[0].closest(tag)) || named;
  }

  /** @param {Element} element */
  function rectOf(element) {
    const { x, y, width, height } = element.getBoundingClientRect();
    return { x, y, width, height };
  }

  /**
   * How much of what either covers is covered by both.
   * @param {Rect} a
   * @param {Rect} b
   */
  function likeness(a, b) {
    const across = Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x));
    const down = Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));
    return (across * down) / (a.width * a.height + b.width * b.height - across * down || 1);
  }

  /**
   * The words from one side of `area` to the other.
   * @param {Rect} area
   */
  function wordsIn({ x, y, width, height }) {
    const inset = Math.min(height / 2, 10);
    const from = document.caretPositionFromPoint?.(x, y + inset);
    const to = document.caretPositionFromPoint?.(x + width, y + height - inset);
    if (!(from?.offsetNode instanceof Text && to?.offsetNode instanceof Text)) return "";
    const range = new Range();
    range.setStart(from.offsetNode, from.offset);
    range.setEnd(to.offsetNode, to.offset);
    return tidy(range.toString());
  }

  /** @param {{area: Rect, quote: boolean}} asked */
  function describe({ area, quote }) {
    const under = document.elementsFromPoint(area.x + area.width / 2, area.y + area.height / 2);
    const fit = (/** @type {Element} */ it) => likeness(rectOf(it), area);
    const element = under.reduce((best, it) => (fit(it) > fit(best) ? it : best), under[0] ?? document.body);
    const isWhole = element === document.body || element === document.documentElement;
    const text = (quote && wordsIn(area)) || (isWhole ? "" : textOf(element));
    const words = [...text].slice(0, MAX_TEXT).join("").trim();
    const repeated = words !== "" && holdersOf(words).length > 1;
    return { selector: selectorOf(element), text: words, repeated, box: rectOf(element), scroll: [scrollX, scrollY] };
  }

  /** @param {{x: number, y: number, dx: number, dy: number}} wheel */
  function scroll({ x, y, dx, dy }) {
    for (let it = document.elementFromPoint(x, y); it; it = it.parentElement) {
      if (!/auto|scroll/.test(getComputedStyle(it).overflow)) continue;
      const before = it.scrollTop + it.scrollLeft;
      it.scrollBy({ left: dx, top: dy, behavior: "instant" });
      if (it.scrollTop + it.scrollLeft !== before) return;
    }
    scrollBy({ left: dx, top: dy, behavior: "instant" });
  }

  function report() {
    isScheduled = false;
    const boxes = targets.map((target) => {
      if (target.element === undefined || target.element?.isConnected === false) target.element = locate(target);
      const { selector, text, element } = target;
      return { selector, text, box: element && rectOf(element) };
    });
    page.postMessage({ type: "boxes", boxes, scroll: [scrollX, scrollY] }, "*");
  }

  function schedule() {
    if (!isScheduled) requestAnimationFrame(report);
    isScheduled = true;
  }

  addEventListener("message", ({ source, data }) => {
    if (source !== page) return;
    if (data.type === "describe") page.postMessage({ type: "described", ...describe(data) }, "*");
    if (data.type === "scroll") scroll(data);
    if (data.type === "reveal") locate(data)?.scrollIntoView({ block: "nearest" });
    if (data.type === "track") {
      targets = data.targets;
      report();
    }
  });
  for (const type of ["scroll", "resize", "transitionend", "animationend", "input"]) addEventListener(type, schedule, true);
  new MutationObserver((changes) => {
    if (changes.some((it) => it.addedNodes.length)) targets.forEach((it) => (it.element ??= undefined));
    schedule();
  }).observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

  // Until a person has gone into the example, their keystrokes are for the page around it.
  for (const owner of [HTMLElement.prototype, SVGElement.prototype, window]) {
    const { focus } = owner;
    owner.focus = function (/** @type {unknown[]} */ ...options) {
      if (document.hasFocus()) Reflect.apply(focus, this ?? window, options);
    };
  }

  // A link or a form that leads elsewhere would only take the example off the screen.
  addEventListener("submit", (event) => event.preventDefault());
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a[href]") : null;
    if (link && !/^(#|javascript:)/i.test(link.getAttribute("href") ?? "")) event.preventDefault();
  });
})();
