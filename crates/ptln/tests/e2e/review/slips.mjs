// A person's slips, and examples that misbehave by accident.

import assert from "node:assert/strict";

import { browser, example, page, publish, url } from "./browser.mjs";

const button = (name) => page.getByRole("button", { name, exact: true });
const [words, card] = [page.locator("#words"), page.locator("#mark-1")];
const row = "<p><button>Remove</button></p>";

publish(`${row}${row}<input id=search><script>setInterval(() => search.focus(), 5)</script>`);
await page.goto(url);
const second = example.locator("button").nth(1);
const [x, y] = await second.evaluate((it) => [it.offsetLeft + 9, it.offsetTop + 9]);
await page.locator("#overlay").click({ position: { x, y } });
await button("Question").click();
await page.keyboard.type("Ask first?", { delay: 20 });
await page.keyboard.press("Escape");
await page.getByText("Esc again").waitFor();
assert.equal(await words.inputValue(), "Ask first?");

await button("Save").hover();
assert.equal(await button("Save").evaluate((it) => getComputedStyle(it).backgroundColor), "rgb(59, 91, 219)");
await words.fill("x".repeat(2001));
await page.keyboard.press("Enter");
await page.getByText("from 1 to 2000 characters").waitFor();
await words.fill("Ask first?");
await page.keyboard.press("Enter");
await card.getByText("“Remove”").waitFor();
await page.locator("#composer").waitFor({ state: "hidden" });

publish(row);
await card.getByText("not in this version").waitFor();

await button("Answer").click();
await words.fill("Always");
await page.keyboard.press("Enter");
await card.getByText("Always").waitFor();
await page.locator("#composer").waitFor({ state: "hidden" });
await button("Reopen").click();
await button("Erase the answer").click();
await button("Answer").waitFor();

publish("<script>while (1);</script>");
await page.getByText("is stuck").waitFor();
await browser.close();
