// Gives opencode the recovery brief after each compaction. Written by `compaudit hook install opencode`.
import { execFile } from "node:child_process";

const PROGRAM = "compaudit";
// Each build names its version in the arguments that it gives its runtime.
const VERSION = /--user-agent=opencode\/(\S+)/.exec(process.execArgv.join(" "))?.[1] ?? "";
const STOPPED = /^session\.execution\.(succeeded|failed|interrupted)$/;

/**
 * What the hook has to say; empty on any trouble.
 * @param {"compaction" | "request"} event
 * @param {string} session
 * @param {string} cwd
 * @returns {Promise<string>}
 */
function hook(event, session, cwd) {
  const payload = { harness: "opencode", hook_event_name: event, session_id: session };
  return new Promise((resolve) => {
    execFile(PROGRAM, ["hook"], { cwd, timeout: 30_000 }, (error, text) => resolve(error ? "" : text))
      .stdin?.on("error", () => {})
      .end(JSON.stringify(payload));
  });
}

/**
 * opencode 2.x. A message stored while the agent is working would make it take another turn, so the
 * brief is held, and put in each request, until the agent stops.
 * @param {import("./api.js").Context} context
 */
async function setup({ session, event, location }) {
  /** @type {Map<string, { text: string, place: number }>} */
  const held = new Map();
  await session.hook("compaction", async ({ sessionID }) => {
    held.delete(sessionID);
    await hook("compaction", sessionID, location.directory);
  });
  await session.hook("context", async ({ sessionID, messages }) => {
    const text = await hook("request", sessionID, location.directory);
    if (text) held.set(sessionID, { text, place: messages.length });
    const brief = held.get(sessionID);
    if (brief) messages.splice(brief.place, 0, { role: "user", content: [{ type: "text", text: brief.text }] });
  });

  const unload = new AbortController();
  async function storeWhenStopped() {
    for await (const { type, data } of event.subscribe({ signal: unload.signal })) {
      const brief = STOPPED.test(type) && held.get(data.sessionID);
      if (!brief) continue;
      held.delete(data.sessionID);
      await session.synthetic({ sessionID: data.sessionID, text: brief.text, resume: false }).catch(() => {});
    }
  }
  storeWhenStopped().catch(() => {});
  return () => unload.abort();
}

/**
 * opencode 1.x. The brief is added to the request that is being built, and stored for later ones.
 * @param {import("./api.js").Input} input
 * @returns {Promise<import("./api.js").Hooks>}
 */
async function server({ client, directory }) {
  /** @type {Set<string>} The sessions whose next request is the summariser's. */
  const compacting = new Set();
  /** @type {Map<string, { id: string, messageID: string }>} Each session's brief, in case storing it fails. */
  const held = new Map();
  return {
    // Early releases build the summariser's request without the transform below.
    event: async ({ event }) => {
      if (event.type === "session.compacted") compacting.delete(event.properties.sessionID);
    },
    "experimental.session.compacting": async ({ sessionID }, { context }) => {
      compacting.add(sessionID);
      held.delete(sessionID);
      const advice = await hook("compaction", sessionID, directory);
      if (advice) context.push(advice);
    },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const prompt = messages.findLast(({ info }) => info.role === "user");
      if (!prompt || compacting.delete(prompt.info.sessionID)) return;
      const { id: messageID, sessionID } = prompt.info;
      const text = await hook("request", sessionID, directory);
      if (text) {
        // Parts are ordered by id. A message of its own would make the agent take another turn.
        const id = `${prompt.parts.at(-1)?.id ?? `prt_${messageID}`}z`;
        const body = { id, messageID, sessionID, type: "text", text, synthetic: true };
        held.set(sessionID, body);
        const url = `/session/${sessionID}/message/${messageID}/part/${id}`;
        const headers = { "Content-Type": "application/json" };
        // Early servers pass an unknown route on to their website, and 1.0 may not know this one.
        if (!VERSION.startsWith("1.0.")) await client._client?.patch({ url, body, headers }).catch(() => {});
      }
      const brief = held.get(sessionID);
      const parts = messages.find(({ info }) => info.id === brief?.messageID)?.parts;
      if (brief && parts?.every(({ id }) => id !== brief.id)) parts.push(brief);
    },
  };
}

// 2.x takes only an object. Early releases call every export, and start no session if one is not a function.
export default /^[01]\./.test(VERSION) ? server : { id: "compaudit", setup, server };
