// The server's API, and the records that it speaks of.

/** @typedef {"scope" | "behaviour" | "constraint" | "question"} Kind */
/** @typedef {"mobile" | "tablet" | "desktop"} Viewport */
/** @typedef {"pin" | "rect" | "arrow" | "freehand" | "highlight"} ShapeKind */
/** @typedef {[number, number]} Point */
/** @typedef {{x: number, y: number, width: number, height: number}} Rect */
/** @typedef {{kind: ShapeKind, points: Point[]}} Shape */
/**
 * @typedef {{selector: string, text: string, rect: Rect, viewport: Viewport, repeated?: boolean,
 *   tail?: {selector: string, text: string} | null}} Anchor
 */
/** @typedef {{anchor: Anchor, shape: Shape | null}} Spot */
/**
 * @typedef {Spot & {number: number, version: number, kind: Kind, body: string, resolved_in: number | null,
 *   answer: string | null}} Mark
 */
/** @typedef {{number: number, title: string, note: string, author: string, created: string, frame: string}} Version */
/** @typedef {{state: "working", since: string, activity: string} | {state: "failed", message: string}} Turn */
/**
 * @typedef {{id: string, title: string, promoted: boolean, loose: boolean, indexed: boolean, versions: Version[],
 *   accepted: number | null, marks: Mark[], turn: Turn | null, stamp: string}} View
 */
/**
 * @typedef {{id: string, title: string, repo: string | null, versions: number, accepted: number | null,
 *   open: number, questions: number}} Entry
 */

const RETRY_MS = 2000;
const token = new URLSearchParams(location.search).get("token") ?? "";

/** @param {string} path */
export const linkTo = (path) => `${path}?token=${encodeURIComponent(token)}`;

/**
 * Throws an error whose message is for the person.
 * @param {string} path What follows `/api/examples`.
 * @param {{method?: string, body?: object, signal?: AbortSignal}} [options]
 */
export async function call(path, { body, method = body ? "POST" : "GET", signal } = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`/api/examples${path}`, { method, headers, signal, body: JSON.stringify(body) }).catch(
    (cause) => Promise.reject(new Error("The server cannot be reached. Is `ptln review` still running?", { cause })),
  );
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/**
 * Reports an example as it is now, and again each time that it changes.
 * @param {string} id
 * @param {(view: View) => void} onView
 * @param {(problem: string) => void} onProblem It is given "" once the problem is over.
 */
export async function follow(id, onView, onProblem) {
  let stamp = "";
  let waiting = new AbortController();
  // A browser has few connections for each server, so a tab that is out of sight gives up its own.
  document.addEventListener("visibilitychange", () => waiting.abort());
  for (;;) {
    const { signal } = (waiting = new AbortController());
    if (document.hidden && stamp) {
      await new Promise((resolve) => signal.addEventListener("abort", resolve));
      continue;
    }
    try {
      /** @type {View} */
      const view = await (await call(`/${id}?seen=${stamp}`, { signal })).json();
      onProblem("");
      if (view.stamp !== stamp) onView(view);
      stamp = view.stamp;
    } catch (error) {
      if (signal.aborted) continue;
      onProblem(messageOf(error));
      stamp = "lost";
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
