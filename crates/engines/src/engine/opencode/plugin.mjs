// An opencode plugin that runs ptln's hook on what a session does, and continues a turn when told to.
import { execFile } from "node:child_process";
import process from "node:process";

/**
 * @typedef {object} Message
 * @property {{ role: string, agent?: string, mode?: string, providerID?: string, modelID?: string,
 *   variant?: string, finish?: string, error?: object }} info
 * @property {{ type: string, text?: string }[]} parts
 *
 * @typedef {object} Sessions
 * @property {(request: object) => Promise<{ data?: { parentID?: string } }>} get
 * @property {(request: object) => Promise<{ data?: Message[] }>} messages
 * @property {(request: object) => Promise<unknown>} promptAsync
 *
 * @typedef {object} Event
 * @property {string} type
 * @property {{ sessionID: string, id?: string, requestID?: string, status?: { type: string },
 *   permission?: string, patterns?: string[], metadata?: { command?: string }, questions?: object[],
 *   error?: { data?: { message?: string } } }} properties
 */

const EVENTS = /^(session\.(status|error)|(permission|question)\.(asked|replied|rejected))$/;
const HOOK_TIMEOUT_MS = 60_000;

/**
 * @param {{ client: { session: Sessions } }} context
 * @param {{ hook: string[] }} options
 */
export async function PtlnHost({ client }, { hook }) {
  // An opencode that this one starts inherits our settings, but is not the hosted session.
  process.env.PARTYLINE_OPENCODE_PID ||= String(process.pid);
  if (process.env.PARTYLINE_OPENCODE_PID !== String(process.pid)) return {};

  /** @type {Set<string>} */
  const busy = new Set();
  /** @type {Map<string | undefined, object>} */
  const unanswered = new Map();
  /** @type {Map<string, string | undefined>} */
  const errors = new Map();
  let queue = Promise.resolve();

  /** @param {Event} event */
  async function handle({ type, properties }) {
    const { sessionID: id, status } = properties;
    if (status) {
      // It repeats a status at every step.
      if (busy.has(id) === (status.type !== "idle")) return;
      if (!busy.delete(id)) busy.add(id);
      if ((await topOf(id)) !== id) return;
      unanswered.clear();
      if (busy.has(id)) await run(hook, "Working", { session_id: id });
      else await finish(id);
      errors.delete(id);
      return;
    }
    if (type === "session.error") {
      errors.set(id, properties.error?.data?.message);
      return;
    }
    if (type.endsWith(".asked")) {
      const { permission, metadata, patterns, questions } = properties;
      const command = metadata?.command ?? patterns?.join(" ");
      unanswered.set(properties.id, { tool_name: permission, tool_input: { command, questions } });
    } else if (!unanswered.delete(properties.requestID)) {
      return;
    }
    const [question] = unanswered.values();
    await run(hook, question ? "PermissionRequest" : "Working", { session_id: await topOf(id), ...question });
  }

  /**
   * The session that the person sits at, when `id` may be a sub-agent's.
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function topOf(id) {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? topOf(parent) : id;
  }

  /** @param {string} id */
  async function finish(id) {
    const last = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.at(-1);
    if (last?.info.finish !== "stop" || last.info.error) {
      await run(hook, "StopFailure", { session_id: id, last_assistant_message: errors.get(id) });
      return;
    }
    const texts = last.parts.filter((part) => part.type === "text").map((part) => part.text);
    const reply = await run(hook, "Stop", { session_id: id, last_assistant_message: texts.join("\n") });
    if (!reply.trim()) return;
    // Left to itself, it would go back to the default agent, which may do more than this one.
    const { agent, mode, providerID, modelID, variant } = last.info;
    const parts = [{ type: "text", text: JSON.parse(reply).reason }];
    const body = { agent: agent ?? mode, model: { providerID, modelID }, variant, parts };
    await client.session.promptAsync({ path: { id }, body });
  }

  return {
    /** @param {{ event: Event }} input */
    event: async ({ event }) => {
      // One at a time, so that they arrive in order. A failure must not reach the person's session.
      if (EVENTS.test(event.type)) queue = queue.then(() => handle(event)).catch(() => {});
    },
  };
}

/**
 * Gives what the hook printed, or nothing if it failed.
 * @param {string[]} hook
 * @param {string} name
 * @param {object} details
 * @returns {Promise<string>}
 */
function run([program, ...args], name, details) {
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: HOOK_TIMEOUT_MS }, (error, out) => resolve(error ? "" : out));
    child.stdin?.on("error", () => {}).end(JSON.stringify({ hook_event_name: name, ...details }));
  });
}
