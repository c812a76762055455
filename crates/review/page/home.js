// The index of every example.

/** @import { Entry } from "./api.js" */
import { call, linkTo, messageOf } from "./api.js";
import { count, html, part } from "./dom.js";

const NONE = "There are none yet. `ptln review ID` draws the first for a draft or a work item.";

export async function showHome() {
  part("home").hidden = false;
  addEventListener("focus", refresh);
  await refresh();
}

async function refresh() {
  const say = (/** @type {string} */ text) => [html("li", { className: "dim" }, text)];
  /** @type {Promise<Entry[]>} */
  const listed = call("").then((response) => response.json());
  const rows = await listed.then((all) => (all.length ? all.map(row) : say(NONE)), (error) => say(messageOf(error)));
  // Replacing a link in the middle of a click would lose the click.
  const [list, text] = [part("examples"), rows.map((it) => it.textContent).join("")];
  if (list.textContent !== text) list.replaceChildren(...rows);
}

/** @param {Entry} entry */
function row({ id, title, repo, versions, accepted, open, questions }) {
  const facts = [repo, id.slice(0, 8), count(versions, "version"), accepted && `version ${accepted} accepted`];
  const detail = [...facts, count(open, "open mark")].filter(Boolean).join(" · ");
  const naming = html("div", { className: "naming" }, html("h2", {}, title), html("p", { className: "dim" }, detail));
  const waiting = questions ? html("span", { className: "kind question" }, count(questions, "question")) : "";
  return html("li", {}, html("a", { href: linkTo(`/w/${encodeURIComponent(id)}`) }, naming, waiting));
}
