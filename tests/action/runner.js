// Runs action.yml's steps as GitHub's runner would, with stand-ins for the cache, `gh` and `cargo`.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runInNewContext } from "node:vm";

import { parse } from "yaml";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const ACTION = parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
export const TAG = `v${execFileSync(process.env.COMPAUDIT, ["--version"], { encoding: "utf8" }).split(/\s/)[1]}`;
export const RELEASED_COMMIT = "5d".repeat(20);

const PROGRAM = `#!/bin/sh\nexec '${process.env.COMPAUDIT}' "$@"\n`;
const GH = `#!/bin/sh
case "$*" in
  "api repos/owner/compaudit/commits/${TAG} --jq .sha") echo ${RELEASED_COMMIT} ;;
  "release download ${TAG} --repo owner/compaudit --pattern "*) cp "$HOME"/release/$7 . ;;
  *) exit 1 ;;
esac
`;
const CARGO = `#!/bin/sh
while [ "$1" != --root ]; do shift; done
mkdir -p "$2/bin" && cp "$HOME/compaudit" "$2/bin"
`;

/**
 * The value of an expression. Once its names are looked up, what action.yml uses is JavaScript too.
 * @param {string} expression
 * @param {object} contexts
 */
function evaluate(expression, contexts) {
  const value = (/** @type {string} */ name) => name.split(".").reduce((parent, key) => parent?.[key], contexts);
  return runInNewContext(expression.replace(/\w+(\.[\w-]+)+/g, (name) => JSON.stringify(value(name) ?? "")));
}

/** A machine with a workspace. Its cache and its release outlive a job. */
export class Runner {
  /** @param {import("node:test").TestContext} test */
  constructor(test) {
    this.home = mkdtempSync(join(tmpdir(), "compaudit-"));
    test.after(() => rmSync(this.home, { recursive: true }));
    this.workspace = join(this.home, "workspace");
    this.action = ROOT;
    this.env = { HOME: this.home, PATH: `${this.home}/bin:${process.env.PATH}`, RUNNER_OS: "Linux", RUNNER_ARCH: "X64" };
    // Other repositories are folders under `server`.
    Object.assign(this.env, { GITHUB_SERVER_URL: `file://${this.home}/server`, GITHUB_REPOSITORY: "team/shop" });
    mkdirSync(this.workspace);
    this.write("bin/gh", GH).write("bin/cargo", CARGO).write("compaudit", PROGRAM);
    this.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n");
  }

  /**
   * @param {string} name From the home folder.
   * @param {string} text
   */
  write(name, text) {
    mkdirSync(dirname(join(this.home, name)), { recursive: true });
    writeFileSync(join(this.home, name), text, { mode: 0o755 });
    return this;
  }

  /**
   * Prepares something, in the home folder. `$ROOT` is this repository.
   * @param {string} script
   */
  shell(script) {
    return execFileSync("bash", ["-ec", script], { cwd: this.home, env: { ...this.env, ROOT }, encoding: "utf8" }).trim();
  }

  /** @param {string} target Gets an archive and its checksum, as the release workflow names them. */
  release(target) {
    const name = `compaudit-${target}`;
    this.shell(`mkdir -p release; cd release; tar -czf ${name}.tar.gz -C .. compaudit; sha256sum ${name}.tar.gz > ${name}.sha256`);
  }

  /**
   * Runs the action, up to the first step that fails.
   * @param {Record<string, string>} given The inputs.
   * @param {{ ref?: string, event?: object }} [options]
   */
  run(given, { ref = TAG, event = {} } = {}) {
    const temp = mkdtempSync(join(this.home, "job-"));
    const [summary, output] = [join(temp, "summary"), join(temp, "output")];
    const github = { action_repository: "owner/compaudit", action_ref: ref, token: "token", event };
    const contexts = { github, runner: { temp }, steps: {} };
    const expand = (/** @type {Record<string, string>} */ texts = {}) =>
      Object.fromEntries(
        Object.entries(texts).map(([name, text]) => [name, text.replace(/\$\{\{(.*?)\}\}/g, (_, inner) => evaluate(inner, contexts))]),
      );
    const defaults = Object.entries(ACTION.inputs).map(([name, input]) => [name, input.default ?? ""]);
    contexts.inputs = { ...expand(Object.fromEntries(defaults)), ...given };
    const files = { GITHUB_STEP_SUMMARY: summary, GITHUB_OUTPUT: output, RUNNER_TEMP: temp };
    const env = { ...this.env, ...files, GITHUB_WORKSPACE: this.workspace, GITHUB_ACTION_PATH: this.action };

    const job = { status: 0, log: "", built: false, summary: "" };
    writeFileSync(summary, "");
    for (const step of ACTION.runs.steps) {
      if (job.status !== 0 || (step.if && !evaluate(step.if, contexts))) continue;
      let outputs;
      if (step.uses) {
        outputs = this.#cache(step.uses, expand(step.with));
      } else {
        writeFileSync(output, "");
        const options = { cwd: this.workspace, env: { ...env, ...expand(step.env) }, encoding: "utf8" };
        const done = spawnSync("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], options);
        job.status = done.status;
        job.log += done.stdout + done.stderr;
        outputs = Object.fromEntries(readFileSync(output, "utf8").split("\n").map((line) => line.split("=")));
      }
      contexts.steps[step.id] = { outputs, outcome: job.status === 0 ? "success" : "failure" };
    }
    return { ...job, built: "build" in contexts.steps, summary: readFileSync(summary, "utf8") };
  }

  /**
   * @param {string} action
   * @param {Record<string, string>} inputs
   */
  #cache(action, { path, key }) {
    assert.match(action, /^actions\/cache\/(save|restore)@/);
    const kept = join(this.home, "cache", key);
    const hit = existsSync(kept);
    if (action.includes("/save@")) cpSync(path, kept, { recursive: true });
    else if (hit) cpSync(kept, path, { recursive: true });
    return { "cache-hit": String(hit) };
  }
}
