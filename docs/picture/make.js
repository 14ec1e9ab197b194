// Makes the README's picture of the HTML report. `.ci/browser picture` builds the command and runs this.

import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const PICTURE = fileURLToPath(new URL("report.png", import.meta.url));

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
  const page = await browser.newPage({ offline: true, colorScheme: "light", viewport: { width: 1000, height: 760 } });
  await page.setContent(html);
  await page.screenshot({ path: PICTURE });
} finally {
  await browser.close();
}
