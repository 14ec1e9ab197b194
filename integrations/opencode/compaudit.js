// Gives opencode the recovery brief after each compaction. Written by `compaudit hook install opencode`.
//
// The brief is added to the request that is being built, and stored for the requests after it.
import { execFile } from "node:child_process";

const PROGRAM = "compaudit";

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
 * opencode 2.x.
 * @param {import("./api.js").Context} context
 */
async function setup({ session, location }) {
  await session.hook("compaction", async ({ sessionID }) => {
    await hook("compaction", sessionID, location.directory);
  });
  await session.hook("context", async ({ sessionID, messages }) => {
    const text = await hook("request", sessionID, location.directory);
    if (!text) return;
    messages.push({ role: "user", content: [{ type: "text", text }] });
    await session.synthetic({ sessionID, text, resume: false }).catch(() => {});
  });
}

/**
 * opencode 1.x.
 * @param {import("./api.js").Input} input
 * @returns {Promise<import("./api.js").Hooks>}
 */
async function server({ client, directory }) {
  /** @type {Set<string>} The sessions whose next request is the summariser's. */
  const compacting = new Set();
  return {
    "experimental.session.compacting": async ({ sessionID }, { context }) => {
      compacting.add(sessionID);
      const advice = await hook("compaction", sessionID, directory);
      if (advice) context.push(advice);
    },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const prompt = messages.findLast(({ info }) => info.role === "user");
      if (!prompt || compacting.delete(prompt.info.sessionID)) return;
      const { id: messageID, sessionID } = prompt.info;
      const text = await hook("request", sessionID, directory);
      if (!text) return;
      // Parts are ordered by id. A message of its own would make the agent take another turn.
      const id = `${prompt.parts.at(-1)?.id ?? `prt_${messageID}`}z`;
      const body = { id, messageID, sessionID, type: "text", text, synthetic: true };
      prompt.parts.push(body);
      const url = `/session/${sessionID}/message/${messageID}/part/${id}`;
      await client._client?.patch({ url, body }).catch(() => {});
    },
  };
}

export default { id: "compaudit", setup, server };
