// Chromium on the review page of the server that the test has started.

import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { setTimeout as pause } from "node:timers/promises";

const [link, id, ptln, playwright] = process.argv.slice(2);
const PATIENCE_MS = 90_000;

export const index = link;
export const url = link.replace("/?", `/w/${id}?`);
export const browser = await createRequire(playwright)("playwright-core").chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
export const page = await (await browser.newContext({ viewport: { width: 1440, height: 860 } })).newPage();
page.setDefaultTimeout(PATIENCE_MS);
export const example = page.frameLocator("iframe");

export const publish = (input) => execFileSync("sh", ["-c", 'cat | "$0" review "$1" --publish /dev/stdin', ptln, id], { input });

export async function until(what, holds) {
  for (const started = Date.now(); !(await holds()); await pause(30)) {
    if (Date.now() - started > PATIENCE_MS) throw new Error(`gave up waiting for ${what}`);
  }
}

export async function picture(name) {
  if (process.env.PTLN_SCREENSHOTS) await page.screenshot({ path: `${process.env.PTLN_SCREENSHOTS}/${name}.png` });
}
