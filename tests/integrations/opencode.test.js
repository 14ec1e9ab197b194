import assert from "node:assert/strict";
import { PassThrough } from "node:stream";
import test from "node:test";
import { setImmediate } from "node:timers/promises";

import plugin from "../../integrations/opencode/compaudit.js";
import { program } from "./program.js";

async function second(t) {
  const [stub, hooks, stored, events] = [program(t), {}, [], new PassThrough({ objectMode: true })];
  await plugin.setup({
    location: { directory: stub.folder },
    event: { subscribe: () => events },
    session: {
      hook: async (name, handler) => (hooks[name] = handler),
      synthetic: async (message) => stored.push(message),
    },
  });
  async function request(sessionID, ...texts) {
    const messages = texts.map((text) => ({ role: "user", content: [{ type: "text", text }] }));
    await hooks.context({ sessionID, messages });
    return messages.map(({ content }) => content[0].text);
  }
  async function emit(type, sessionID) {
    events.write({ type, data: { sessionID } });
    await setImmediate();
  }
  return { stub, hooks, stored, request, emit };
}

test("2.x keeps the brief in its place in each request, and stores it when the agent stops", async (t) => {
  const { stub, stored, request, emit } = await second(t);
  stub.say("brief");
  assert.deepEqual(await request("a", "summary"), ["summary", "brief"]);
  assert.deepEqual(await request("a", "summary", "result"), ["summary", "brief", "result"]);
  assert.deepEqual(await request("b", "other"), ["other"]);
  await emit("session.execution.started", "a");
  assert.deepEqual(stored, []);
  await emit("session.execution.succeeded", "a");
  assert.deepEqual(stored, [{ sessionID: "a", text: "brief", resume: false }]);
  assert.deepEqual(await request("a", "summary"), ["summary"]);
});

test("2.x drops a held brief at the next compaction", async (t) => {
  const { stub, hooks, request } = await second(t);
  stub.say("brief");
  await request("a", "summary");
  await hooks.compaction({ sessionID: "a" });
  assert.deepEqual(await request("a", "next summary"), ["next summary"]);
});

test("a missing program leaves the request as it was", async (t) => {
  const { stub, request } = await second(t);
  stub.remove();
  assert.deepEqual(await request("a", "summary"), ["summary"]);
});

test("1.x advises the summariser, and gives the brief to the request after it", async (t) => {
  const [stub, stored, context] = [program(t), [], []];
  const client = { _client: { patch: async ({ url }) => stored.push(url) } };
  const hooks = await plugin.server({ client, directory: stub.folder });
  async function request() {
    const prompt = { info: { id: "m", sessionID: "a", role: "user" }, parts: [{ id: "p", text: "Go on" }] };
    await hooks["experimental.chat.messages.transform"]({}, { messages: [prompt] });
    return prompt.parts.map(({ text }) => text);
  }
  stub.say("advice");
  await hooks["experimental.session.compacting"]({ sessionID: "a" }, { context });
  stub.say("brief");
  assert.deepEqual([context, await request(), await request()], [["advice"], ["Go on"], ["Go on", "brief"]]);
  // The stand-in stored nothing, so this is the plugin's own copy.
  assert.deepEqual(await request(), ["Go on", "brief"]);
  assert.deepEqual(stored, ["/session/a/message/m/part/pz"]);
  assert.deepEqual(stub.payloads().map((payload) => payload.hook_event_name), ["compaction", "request", "request"]);
});

test("1.x is given nothing but a function", async (t) => {
  process.execArgv.push("--user-agent=opencode/1.1.65");
  t.after(() => process.execArgv.pop());
  const exports = await import("../../integrations/opencode/compaudit.js?first");
  assert.deepEqual(Object.values(exports).map((own) => typeof own), ["function"]);
});
