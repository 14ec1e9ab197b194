// Gives pi the recovery brief after each compaction. Written by `compaudit hook install pi`.
import { execFile } from "node:child_process";

const PROGRAM = "compaudit";

/**
 * The parts of pi's extension API that are used here.
 * @typedef {{ type: string, willRetry?: boolean }} PiEvent
 * @typedef {{ getSessionId(): string, getSessionFile(): string | undefined }} SessionManager
 * @typedef {{ cwd: string, sessionManager: SessionManager }} Context
 * @typedef {object} Pi
 * @property {(name: string, handler: (event: PiEvent, context: Context) => unknown) => void} on
 * @property {(message: object, options: { triggerTurn?: boolean }) => void} sendMessage
 */

/**
 * What the hook has to say; empty on any trouble.
 * @param {PiEvent} event
 * @param {Context} context
 * @returns {Promise<string>}
 */
function hook({ type }, { cwd, sessionManager }) {
  const payload = {
    harness: "pi",
    hook_event_name: type,
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
  };
  return new Promise((resolve) => {
    execFile(PROGRAM, ["hook"], { cwd, timeout: 30_000 }, (error, text) => resolve(error ? "" : text))
      .stdin?.on("error", () => {})
      .end(JSON.stringify(payload));
  });
}

/** @param {Pi} pi */
export default function compaudit(pi) {
  let running = false;
  pi.on("agent_start", () => void (running = true));
  pi.on("agent_end", () => void (running = false));
  pi.on("session_before_compact", async (event, context) => void (await hook(event, context)));
  pi.on("session_compact", async (event, context) => {
    const content = await hook(event, context);
    // Once the agent has finished, the brief waits for the next prompt rather than start a turn.
    const options = running || event.willRetry ? {} : { triggerTurn: false };
    if (content) pi.sendMessage({ customType: "compaudit", content, display: false }, options);
  });
}
