// Makes the README's picture of the HTML report. `.ci/browser picture` builds the command and runs this.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const PICTURE = fileURLToPath(new URL("report.png", import.meta.url));
const WIDTH = 1000;
const MARGIN = 12;

const html = execFileSync(process.env.COMPAUDIT ?? "compaudit", ["show", "testdata/claude", "--format", "html"], {
  cwd: CHECKOUT,
  encoding: "utf8",
});

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  chromiumSandbox: process.getuid?.() !== 0,
  // Coloured fringes on text suit only the screen that they were drawn for.
  args: ["--disable-gpu", "--disable-lcd-text"],
});
try {
  const page = await browser.newPage({ offline: true, colorScheme: "light", viewport: { width: WIDTH, height: 800 } });
  await page.setContent(html);
  // The top of the page repeats the text that the README shows, so the picture starts at the boundary.
  const first = await page.locator(".boundary").boundingBox();
  const last = await page.locator("dl.story").last().boundingBox();
  if (!first || !last) throw new Error("the page hides its boundary or its story");
  const y = first.y - MARGIN;
  const clip = { x: 0, y, width: WIDTH, height: last.y + last.height + MARGIN - y };
  await page.screenshot({ path: PICTURE, fullPage: true, clip });
} finally {
  await browser.close();
}
