// The HTML report in a real browser. `.ci/browser` builds the command and runs this.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

const TESTDATA = fileURLToPath(new URL("../../testdata", import.meta.url));
const MARKUP = `</pre></code></title>"'><script>window.ran = 1</script><img src=x.png onerror="window.ran = 1">`;

const home = mkdtempSync(join(tmpdir(), "compaudit-"));
/** @type {import("playwright-core").Browser} */
let browser;

before(async () => {
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    chromiumSandbox: process.getuid?.() !== 0,
    args: ["--disable-gpu", "--disable-quic", "--disable-sync"],
  });
});

after(async () => {
  await browser?.close();
  rmSync(home, { recursive: true });
});

/**
 * Scans a store and opens the report as a file, noting each other request and each error.
 * @param {string} store
 * @param {import("playwright-core").BrowserContextOptions} [options]
 * @param {string[]} [flags]
 */
async function open(store, options, flags = []) {
  const file = join(home, "report.html");
  const settings = { cwd: home, env: { HOME: home }, maxBuffer: Infinity };
  writeFileSync(file, execFileSync(process.env.COMPAUDIT, ["scan", store, "--format", "html", ...flags], settings));
  const url = pathToFileURL(file).href;
  const page = await browser.newPage({ offline: true, ...options });
  /** @type {string[][]} */
  const [requests, errors] = [[], []];
  page.on("request", (request) => request.url() === url || requests.push(request.url()));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  return { page, requests, errors };
}

/**
 * Writes a pi session with markup in its file name and in each text that the report quotes.
 * @returns {string} its file name
 */
function hostileStore() {
  const message = (/** @type {object} */ message) => ({ type: "message", message });
  const read = { type: "toolCall", id: "call", name: "read", arguments: { path: `/srv/"><b id=x>/a.rs` } };
  const entries = [
    message({ role: "user", content: "Look at tests/t.py" }),
    message({ role: "assistant", model: MARKUP, content: [read] }),
    message({ role: "toolResult", toolCallId: "call", toolName: "read", content: "fn main() {}" }),
    { type: "compaction", summary: `${MARKUP} \u202e tests/t.py::test_x f6b7c841…`, firstKeptEntryId: "3" },
    message({ role: "user", content: MARKUP }),
  ].map((entry, at) => ({ ...entry, id: `${at}`, parentId: at ? `${at - 1}` : null }));
  const records = [{ type: "session", version: 3, id: MARKUP, cwd: MARKUP }, ...entries];
  const name = `"><img src=y.png>.jsonl`;
  writeFileSync(join(home, name), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  return name;
}

test("the identifiers can be reached and filtered by keyboard alone", async () => {
  const { page, requests, errors } = await open(join(TESTDATA, "claude"));
  const { keyboard } = page;
  /** @param {number} count */
  const shows = async (count) => {
    assert.equal(await page.locator(".identifiers tbody tr:visible").count(), count);
    assert.equal(await page.getByRole("status").textContent(), `${count} of 176 shown`);
  };

  for (let tabs = 0; !(await page.locator(".identifiers > summary:focus").count()); tabs++) {
    assert.ok(tabs < 40, "Tab never reached the list");
    await keyboard.press("Tab");
  }
  await keyboard.press("Enter");
  await shows(176);

  await keyboard.press("Tab");
  await keyboard.type("ATOM:F6B7C841");
  await keyboard.press("Enter");
  await shows(1);
  assert.match(await page.locator(".identifiers tbody tr:visible").innerText(), /^atom:f6b7c841.*truncated/s);
  await keyboard.type(".*");
  await shows(0);
  await keyboard.press("Escape");
  await shows(176);

  await keyboard.press("Tab");
  await keyboard.type("path");
  await shows(101);
  await keyboard.press("Tab");
  await keyboard.type("kept");
  await shows(5);

  assert.deepEqual({ requests, errors }, { requests: [], errors: [] });
});

test("the filter finds a cut id as it is pasted", async () => {
  const { page } = await open(join(TESTDATA, "claude"));
  await page.locator(".identifiers > summary").press("Enter");
  for (const pasted of ["atom:f6b7c841…", "`f6b7c841...`", "f6b7c841….", "f6b7…4f01", "…e7c3b24f01"]) {
    await page.getByRole("searchbox").fill(pasted);
    const found = await page.locator(".identifiers tbody tr:visible code").allTextContents();
    assert.deepEqual(found, ["atom:f6b7c841329064dd9c3a99e7c3b24f01"], pasted);
  }
});

test("the first screen says what to open, and its link leads to the section and on to the row", async () => {
  const { page } = await open(TESTDATA, { viewport: { width: 1280, height: 800 } });
  /** @param {string} selector */
  const isOnScreen = async (selector) => {
    const box = await page.locator(selector).first().boundingBox();
    return box !== null && box.y >= 0 && box.y + box.height <= 800;
  };
  assert.ok((await isOnScreen("#first ol")) && (await isOnScreen("#answers table")));

  await page.locator("#first a").first().click();
  assert.match(await page.locator(":target > h3").innerText(), /^Boundary #1 of claude 60f3625b/);
  await page.locator(":target").getByRole("link", { name: "Its row" }).click();
  assert.match(await page.locator("tr:target").innerText(), /claude\s+60f3625b #1/);
  assert.ok(await isOnScreen("tr:target"));
});

/**
 * The first line of each visible cell under a heading of the table of boundaries.
 * @param {import("playwright-core").Page} page
 * @param {string} heading
 */
async function column(page, heading) {
  const place = (await page.locator("#overview thead th").allTextContents()).indexOf(heading);
  const cells = await page.locator(`#overview tbody tr:visible > :nth-child(${place + 1})`).allInnerTexts();
  return cells.map((text) => text.split("\n")[0].trim());
}

test("the table sorts by any column, both ways, with what is unknown last", async () => {
  const { page, errors } = await open(TESTDATA);
  const sortBy = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true }).press("Enter");
  const ranks = await column(page, "rank");

  const projects = await column(page, "project");
  await sortBy("project");
  const known = projects.filter((name) => name !== "unknown").sort();
  const unknown = projects.filter((name) => name === "unknown");
  assert.deepEqual(await column(page, "project"), [...known, ...unknown]);
  await sortBy("project");
  assert.deepEqual(await column(page, "project"), [...known.reverse(), ...unknown]);

  await sortBy("tokens before");
  const sizes = (await column(page, "tokens before")).map((size) => parseFloat(size) * (size.endsWith("k") ? 1000 : 1));
  assert.equal(sizes[0], 653000);
  assert.deepEqual(sizes, sizes.toSorted((a, b) => b - a));

  for (const order of ["descending", "ascending"]) {
    await sortBy("findable of cited");
    const cells = await column(page, "findable of cited");
    const shares = cells.filter((cell) => cell.includes("/")).map((cell) => cell.split("/").map(Number));
    const rates = shares.map(([count, of]) => count / of);
    assert.deepEqual(rates, rates.toSorted((a, b) => (order === "ascending" ? a - b : b - a)));
    assert.ok(cells.slice(shares.length).includes("unknown"), String(cells));
  }

  for (const name of await page.locator("#overview thead th").allTextContents()) {
    await sortBy(name);
    const once = await column(page, "rank");
    await sortBy(name);
    assert.notDeepEqual(await column(page, "rank"), once, name);
    assert.deepEqual(await page.locator("#overview [aria-sort]").allTextContents(), [name]);
  }
  await sortBy("rank");
  assert.deepEqual(await column(page, "rank"), ranks);
  assert.deepEqual(errors, []);
});

test("the table is filtered by words, by leads and by a group's link", async () => {
  const { page } = await open(TESTDATA, {}, ["--by", "harness"]);
  const all = (await column(page, "rank")).length;
  const filter = page.locator("#overview").getByRole("searchbox");

  await filter.fill("ATLAS 2026-10");
  assert.deepEqual(await column(page, "project"), ["atlas"]);
  assert.equal(await page.locator("#overview output").textContent(), `1 of ${all} shown`);
  await filter.fill("");
  await page.getByRole("checkbox").check();
  const flagged = await column(page, "leads and findings");
  assert.ok(flagged.length > 0 && flagged.length < all && !flagged.includes(""), String(flagged));

  await page.locator("#groups").getByRole("link", { name: "pi", exact: true }).click();
  const names = await column(page, "boundary");
  assert.ok(names.length === 3 && names.every((name) => name.startsWith("pi")), String(names));

  // A link to a row that is filtered out brings it back.
  await page.getByRole("link", { name: "Its row" }).first().click();
  assert.ok(await page.locator("tr:target").isVisible());
  assert.equal((await column(page, "rank")).length, all);
});

test("the table's headings stay in view while its rows scroll", async () => {
  const { page } = await open(TESTDATA, { viewport: { width: 1280, height: 500 } });
  await page.locator("#overview tbody tr").last().scrollIntoViewIfNeeded();
  const box = page.locator("#overview .scroll");
  assert.ok((await box.evaluate((element) => element.scrollTop)) > 0);
  const heading = await page.locator("#overview thead th").first().boundingBox();
  assert.ok(Math.abs(heading.y - (await box.boundingBox()).y) < 2);
});

test("a lead's link unfolds the summary at its place", async () => {
  const { page } = await open(TESTDATA);
  await page.getByRole("link", { name: "In the summary" }).first().click();
  assert.equal(await page.locator(".summary :target:visible").textContent(), "atom:f6b7c841…");
});

test("hostile text stays text and nothing is requested, even without the policy", async () => {
  const store = hostileStore();
  const { page, requests, errors } = await open(store, { bypassCSP: true });

  assert.equal(await page.evaluate(() => "ran" in window), false);
  assert.equal(await page.locator("img, #x").count(), 0);
  assert.equal(await page.locator("script").count(), 1);
  assert.equal(await page.locator(".summary").textContent(), `${MARKUP} \\u{202e} tests/t.py::test_x f6b7c841…\n`);
  assert.equal(await page.locator(".story .user > bdi").last().textContent(), MARKUP);
  assert.equal(await page.locator(".session > h2 code").textContent(), MARKUP);
  assert.equal(await page.locator(".session dd").first().textContent(), store);
  assert.deepEqual({ requests, errors }, { requests: [], errors: [] });
});

test("the policy admits the report's style and refuses any other", async () => {
  const { page } = await open(join(TESTDATA, "claude"));
  const display = await page.evaluate(() => {
    document.head.appendChild(document.createElement("style")).textContent = ".opening { display: none }";
    return getComputedStyle(document.querySelector(".opening")).display;
  });
  assert.equal(display, "grid");
});

test("without JavaScript the whole list is there and the filter is not offered", async () => {
  const { page } = await open(join(TESTDATA, "claude"), { javaScriptEnabled: false });
  await page.locator(".identifiers > summary").press("Enter");
  assert.equal(await page.locator(".identifiers tbody tr:visible").count(), 176);
  assert.equal(await page.getByRole("searchbox").count(), 0);
  assert.equal(await page.getByRole("button").count(), 0);
});

test("a narrow screen does not scroll sideways, and a table that does says so", async () => {
  const { page } = await open(TESTDATA, { viewport: { width: 360, height: 740 } });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.locator("#overview .scrolls").waitFor();
  const unmarked = await page.locator(":not(.scrolls) > .scroll:visible").evaluateAll((all) =>
    all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel),
  );
  assert.deepEqual(unmarked, []);

  await page.setViewportSize({ width: 1280, height: 800 });
  await page.locator(".scrolls").first().waitFor({ state: "detached" });
});

test("print is dark on light and cuts no summary short, even from the dark scheme", async () => {
  const { page } = await open(join(TESTDATA, "claude"), { colorScheme: "dark" });
  await page.emulateMedia({ media: "print" });
  const style = await page.evaluate(() => [
    getComputedStyle(document.body).backgroundColor,
    getComputedStyle(document.querySelector(".summary")).maxHeight,
  ]);
  assert.deepEqual(style, ["rgb(255, 255, 255)", "none"]);
});

for (const colorScheme of ["light", "dark"]) {
  test(`axe finds no barrier in the ${colorScheme} scheme`, async () => {
    const { page } = await open(join(TESTDATA, "pi"), { colorScheme });
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
    assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), []);
  });
}
