// Stands in for compaudit on PATH, so that the tests see what a script sends and choose the reply.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const SCRIPT = `#!/bin/sh
PATH=/usr/bin:/bin
{ cat; echo; } >> payloads
if [ -f reply ]; then cat reply; rm reply; fi
`;

/** @param {import("node:test").TestContext} test */
export function program(test) {
  const folder = mkdtempSync(join(tmpdir(), "compaudit-"));
  test.after(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "compaudit"), SCRIPT, { mode: 0o755 });
  process.env.PATH = folder;
  const log = join(folder, "payloads");
  return {
    folder,
    /** @param {string} text What the next call prints. */
    say: (text) => writeFileSync(join(folder, "reply"), text),
    remove: () => rmSync(join(folder, "compaudit")),
    payloads: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []).map((line) => JSON.parse(line)),
  };
}
