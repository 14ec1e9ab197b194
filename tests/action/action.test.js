// The GitHub action, with the real command. `.ci/github` builds that and runs this.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { parse } from "yaml";

import { ACTION, RELEASED_COMMIT, ROOT, Runner } from "./runner.js";

const LINUX = "x86_64-unknown-linux-musl";

/**
 * A runner with a release, whose workspace has a cut id in `cut/` and none in `whole/`.
 * @param {import("node:test").TestContext} t
 */
function withTranscripts(t) {
  const runner = new Runner(t);
  runner.release(LINUX);
  runner.shell(`cp -R "$ROOT/testdata/claude" workspace/cut; cp -R "$ROOT/testdata/gemini" workspace/whole`);
  return runner;
}

/**
 * Makes a repository whose `main` holds a cut id, and clones its branch `work` as the workspace.
 * @param {Runner} runner
 * @param {string} work Commits to that branch.
 * @param {string} [cloneFlags]
 */
function pullRequest(runner, work, cloneFlags = "") {
  const [base, head] = runner.shell(`
    mv workspace origin; cd origin; git init -qb main; git add cut; git commit -qm Old; git switch -qc work
    ${work}
    git clone -q --single-branch --branch work ${cloneFlags} "file://$PWD" ../workspace; git rev-parse main work
  `).split("\n");
  return { event: { pull_request: { base: { sha: base }, head: { sha: head } } } };
}

/**
 * @param {{ status: number, log: string }} job
 * @param {number} status
 * @param {RegExp} log
 */
function assertEnds(job, status, log) {
  assert.equal(job.status, status, job.log);
  assert.match(job.log, log);
}

test("a cut id fails the job, with an annotation on its line and a summary", (t) => {
  const job = withTranscripts(t).run({ paths: "cut" });
  assertEnds(job, 1, /^::error title=compaudit truncated-id,file=cut\/projects\/.*,line=45::/m);
  assert.match(job.summary, /compaudit check: failed[^]*atom:f6b7c841…/);
});

test("clean transcripts pass, and a missing path is incomplete", (t) => {
  const runner = withTranscripts(t);
  assertEnds(runner.run({ paths: "whole" }), 0, /^passed/m);
  assertEnds(runner.run({ paths: "whole\ngone" }), 2, /gone/);
});

test("with no paths and no commits the runner's own stores are checked", (t) => {
  const runner = withTranscripts(t);
  runner.shell("mv workspace/cut .claude");
  assertEnds(runner.run({}), 1, /truncated-id/);
});

test("each line of paths is one path, whatever it holds", (t) => {
  const runner = withTranscripts(t);
  runner.shell(`cd workspace; mv -- cut '--my $(touch ran) "runs" *'`);
  assertEnds(runner.run({ paths: 'whole\r\n\n  --my $(touch ran) "runs" *\n' }), 1, /^failed.* 3 summaries checked/m);
  assert.equal(readdirSync(runner.workspace).length, 2);
});

test("args are flags of the command, and never shell code", (t) => {
  const runner = withTranscripts(t);
  assertEnds(runner.run({ paths: "cut", args: "--allow\ntruncated-id --exclude *;>ran" }), 0, /^passed/m);
  assertEnds(runner.run({ paths: "whole", args: "--no-such-flag" }), 2, /--no-such-flag/);
  assert.deepEqual(readdirSync(runner.workspace), ["cut", "whole"]);
});

test("commits takes only what the pull request, the merge group or the range brought", (t) => {
  const runner = withTranscripts(t);
  const options = pullRequest(runner, "git add whole; git commit -qm New");
  const { base, head } = options.event.pull_request;
  const queued = { event: { merge_group: { base_sha: base.sha, head_sha: head.sha } } };
  const passed = /^passed.* 2 summaries checked/m;
  assertEnds(runner.run({ commits: "true" }, options), 0, passed);
  assertEnds(runner.run({ commits: "true" }, queued), 0, passed);
  assertEnds(runner.run({ commits: "HEAD~1..HEAD" }), 0, passed);
  assertEnds(runner.run({ commits: "true" }), 2, /no pull request/);
});

test("a shallow checkout is told what to set", (t) => {
  const runner = withTranscripts(t);
  const options = pullRequest(runner, "git add whole; git commit -qm New", "--depth 1");
  assertEnds(runner.run({ commits: "true" }, options), 2, /^::error .*fetch-depth: 0/m);
});

const ULID = "01KD3W5Y7Z9B2C4E6F8G0H1J3M";

/**
 * Commits work that names a checkpoint with a cut id, and stores that under a ref.
 * @param {string} id
 * @param {string} folder
 * @param {string} ref
 */
function checkpoint(id = ULID, folder = "0", ref = `refs/entire/checkpoints/3M/${ULID}`) {
  return `
    git commit -q --allow-empty -m New -m "Entire-Checkpoint: ${id}"
    git switch -q --orphan apart; mkdir -p ${folder}
    cp "$ROOT"/testdata/claude/projects/*/*.jsonl ${folder}/full.jsonl; echo {} > ${folder}/metadata.json
    git add ${folder}; git commit -qm Checkpoint; git update-ref ${ref} HEAD`;
}

/** @param {string} repository Gets the checkpoint, which `origin` loses. */
function moveCheckpointTo(repository) {
  return `
    git clone -q --mirror . ../server/${repository}; git update-ref -d refs/entire/checkpoints/3M/${ULID}`;
}

for (const [kind, work] of [
  ["the branch", checkpoint("a1b2c3d4e5f6", "a1/b2c3d4e5f6/0", "refs/heads/entire/checkpoints/v1")],
  ["a ref of its own", checkpoint()],
]) {
  test(`a checkpoint in ${kind} is fetched unless that is turned off`, (t) => {
    const runner = withTranscripts(t);
    const options = pullRequest(runner, work);
    assertEnds(runner.run({ commits: "true", "fetch-checkpoints": "false" }, options), 2, /not in the repository/);
    assertEnds(runner.run({ commits: "true" }, options), 1, /truncated-id/);
  });
}

test("nothing is fetched for commits that name no checkpoint, unless that is asked for", (t) => {
  const runner = withTranscripts(t);
  const options = pullRequest(runner, "git add whole; git commit -qm New");
  runner.shell("rm -rf origin");
  assertEnds(runner.run({ commits: "true" }, options), 0, /^passed/m);
  assertEnds(runner.run({ commits: "true", "fetch-checkpoints": "true" }, options), 2, /could not be fetched from origin/);
});

test("a checkpoint is fetched from the pull request's fork, which may be gone", (t) => {
  const runner = withTranscripts(t);
  const { event } = pullRequest(runner, checkpoint() + moveCheckpointTo("guest/shop"));
  const from = (/** @type {string} */ name) => {
    const head = { ...event.pull_request.head, repo: { full_name: name } };
    return runner.run({ commits: "true" }, { event: { pull_request: { ...event.pull_request, head } } });
  };
  assertEnds(from("gone/shop"), 2, /^::warning .*gone\/shop[^]*not in the repository/m);
  assertEnds(from("guest/shop"), 1, /truncated-id/);
});

test("a checkpoint is fetched from the repository that the input or Entire's settings name", (t) => {
  const runner = withTranscripts(t);
  const options = pullRequest(runner, checkpoint() + moveCheckpointTo("team/records"));
  const remote = { provider: "github", repo: "team/records" };
  runner.write("workspace/.entire/settings.json", JSON.stringify({ strategy_options: { checkpoint_remote: remote } }));
  const from = (/** @type {string} */ name) => runner.run({ commits: "true", "checkpoint-repository": name }, options);
  assertEnds(from("team/gone"), 2, /^::error .*checkpoint-token/m);
  assertEnds(from("../origin"), 2, /^::error .*OWNER\/NAME/m);
  assertEnds(from(""), 1, /truncated-id/);
});

test("each system downloads an archive that the release workflow builds", (t) => {
  const workflow = parse(readFileSync(join(ROOT, ".github/workflows/release.yml"), "utf8"));
  const targets = workflow.jobs.archive.strategy.matrix.include.map(({ target }) => target);
  assert.equal(targets.length, 5);
  for (const target of targets) {
    const runner = withTranscripts(t);
    runner.shell("rm -r release");
    runner.release(target);
    runner.env.RUNNER_OS = { unknown: "Linux", apple: "macOS", pc: "Windows" }[target.split("-")[1]];
    runner.env.RUNNER_ARCH = target.startsWith("x86_64") ? "X64" : "ARM64";
    const { status, built } = runner.run({ paths: "whole" });
    assert.deepEqual({ status, built }, { status: 0, built: false }, target);
  }
});

test("the release's binary is used for the release's commit alone", (t) => {
  for (const [ref, expected] of [[RELEASED_COMMIT, false], ["main", true], ["", true]]) {
    const { status, built } = withTranscripts(t).run({ paths: "whole" }, { ref });
    assert.deepEqual({ status, built }, { status: 0, built: expected }, ref);
  }
});

test("an archive that does not match its checksum is not run", (t) => {
  const runner = withTranscripts(t);
  runner.shell(`printf '\\0' >> release/compaudit-${LINUX}.tar.gz`);
  const job = runner.run({ paths: "whole" });
  assertEnds(job, 2, /does not match its checksum/);
  assert.equal(job.summary, "");
});

test("with no binary it builds once for each source, even if the gate fails", (t) => {
  const runner = withTranscripts(t);
  runner.shell(`rm -r release; mkdir action; cd "$ROOT"; cp -R Cargo.* src parsers integrations ~/action`);
  runner.action = join(runner.home, "action");
  const builds = () => {
    const job = runner.run({ paths: "cut" });
    assertEnds(job, 1, /^failed/m);
    return job.built;
  };
  assert.deepEqual([builds(), builds()], [true, false]);
  runner.shell("echo >> action/parsers/src/lib.rs");
  assert.deepEqual([builds(), builds()], [true, false]);
  runner.env.RUNNER_ARCH = "ARM";
  assert.equal(builds(), true);
});

test("each script holds no expression and passes shellcheck, which actionlint runs only on workflows", () => {
  for (const { name, run } of ACTION.runs.steps.filter((step) => step.run)) {
    assert.ok(!run.includes("${{"), name);
    const lint = spawnSync("shellcheck", ["--shell=bash", "-"], { input: `set -e\n${run}`, encoding: "utf8" });
    assert.equal(lint.status, 0, `${name}: ${lint.stdout}`);
  }
});
