import assert from "node:assert/strict";
import test from "node:test";

import extension from "../../integrations/pi/compaudit.js";
import { program } from "./program.js";

function start(t) {
  const [stub, handlers, sent] = [program(t), {}, []];
  extension({
    on: (name, handler) => (handlers[name] = handler),
    sendMessage: ({ content }, options) => sent.push([content, options]),
  });
  const sessionManager = { getSessionId: () => "s1", getSessionFile: () => "/s1.jsonl" };
  const emit = (type, more) => handlers[type]({ type, ...more }, { cwd: stub.folder, sessionManager });
  return { stub, sent, emit };
}

test("the hook is told of a compaction beforehand, and cannot cancel it", async (t) => {
  const { stub, emit } = start(t);
  stub.say("anything");
  assert.equal(await emit("session_before_compact"), undefined);
  assert.deepEqual(stub.payloads(), [
    { harness: "pi", hook_event_name: "session_before_compact", session_id: "s1", transcript_path: "/s1.jsonl" },
  ]);
});

test("the brief steers a working agent, and does not wake one that has stopped", async (t) => {
  const { stub, sent, emit } = start(t);
  for (const [state, willRetry] of [["agent_start", false], ["agent_end", false], ["agent_end", true]]) {
    emit(state);
    stub.say("brief");
    await emit("session_compact", { willRetry });
  }
  assert.deepEqual(sent, [["brief", {}], ["brief", { triggerTurn: false }], ["brief", {}]]);
});

test("nothing is sent when the hook is silent or missing", async (t) => {
  const { stub, sent, emit } = start(t);
  await emit("session_compact");
  stub.remove();
  await emit("session_compact");
  assert.deepEqual(sent, []);
});
