import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { browser, example, index, page, picture, publish, until, url } from "./browser.mjs";

const errors = [];
page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
page.on("pageerror", (error) => errors.push(error.message));
const button = (name, within = page) => within.getByRole("button", { name, exact: true });
const card = (number) => page.locator(`#mark-${number}`);

// A point on the screen, in fractions of one of the example's elements.
async function pointOn(selector, [across, down]) {
  const frame = await page.locator("iframe").boundingBox();
  const [x, y] = await example.locator(selector).evaluate((element, [across, down]) => {
    const box = element.getBoundingClientRect();
    return [(box.x + across * box.width) / innerWidth, (box.y + down * box.height) / innerHeight];
  }, [across, down]);
  return [frame.x + x * frame.width, frame.y + y * frame.height];
}

async function stroke(key, selector, points) {
  await page.keyboard.press(key);
  for (const [at, point] of points.entries()) {
    await page.mouse.move(...(await pointOn(selector, point)), { steps: at ? 3 : 1 });
    if (!at) await page.mouse.down();
  }
  await page.mouse.up();
}

async function comment(number, kind, words) {
  await button(kind).click();
  await page.locator("#words").fill(words);
  await page.keyboard.press("Enter");
  await card(number).waitFor();
  await page.locator("#composer").waitFor({ state: "hidden" });
}

const isAt = (number, selector, point) =>
  until(`mark ${number} to be on ${selector}`, async () => {
    const [x, y] = await pointOn(selector, point);
    const box = await page.locator(`[data-mark="${number}"] circle`).boundingBox();
    return box && Math.hypot(box.x + box.width / 2 - x, box.y + box.height / 2 - y) < 4;
  });

await page.goto(url);
await page.getByText("No example yet").waitFor();
await picture("empty");
await button("Draw it from the plan").click();
await example.locator("#pay").waitFor();

const apron = "li:has-text('Linen apron') span";
const markup = '<img src=x onerror="document.title = 1"> stays text';
await stroke("p", "#pay", [[0.7, 0.5]]);
await comment(1, "Behaviour", "Disable it while paying");
await stroke("b", "#coupon", [[-0.01, -0.1], [1.01, 1.1]]);
await comment(2, "Scope", "No coupons yet");
await stroke("a", "#total b", [[0.5, 2.5], [0.5, 0.5]]);
await comment(3, "Question", "Which currency?");
await stroke("f", apron, [[0, 0], [0.5, -0.3], [1.1, 0], [1.1, 1.1], [-0.1, 1.2], [-0.1, 0.3]]);
await comment(4, "Constraint", markup);
await stroke("h", "#returns", [[0.002, 0.5], [0.998, 0.5]]);
await comment(5, "Behaviour", "Link to the policy");
const targets = await page.locator(".target").allTextContents();
assert.deepEqual(targets, [
  "“Pay now” #pay",
  "“Coupon code” #coupon",
  "“Coupon code” #coupon → “€60” #total > b",
  "“Linen apron” body > main > ul > li:nth-of-type(2) > span",
  "“Returns are free for thirty days.” #returns",
]);
for (const shape of ["rect", "arrow", "freehand", "highlight"]) await page.locator(`#overlay .${shape}`).waitFor();
assert.equal(await card(4).locator(".words").textContent(), markup);
await picture("wide-light");

await page.mouse.wheel(0, 150);
await until("the example to scroll", () => example.locator("body").evaluate(() => scrollY > 100));
await isAt(1, "#pay", [0.7, 0.5]);
await page.keyboard.press("1");
await until("a phone's width", () => example.locator("body").evaluate(() => innerWidth === 390));
await isAt(1, "#pay", [0.7, 0.5]);
await page.keyboard.press("3");
await until("a desktop's width", () => example.locator("body").evaluate(() => innerWidth > 1000));

await page.keyboard.press("u");
await page.mouse.click(...(await pointOn("#pay", [0.2, 0.5])));
await example.getByText("Paid").waitFor();

await button("Revise").click();
await example.getByText("Free delivery").waitFor();
await isAt(1, "#pay", [0.7, 0.5]);
await isAt(4, apron, [0, 0]);
await card(2).getByText("not in this version").waitFor();
await button("Resolve", card(2)).click();
await button("Reopen", card(2)).waitFor();
await button("Edit", card(5)).click();
await comment(5, "Constraint", "Keep these words");
await card(5).getByText("Keep these words").waitFor();
await button("Delete", card(4)).click();
await button("Delete for good").click();
await card(4).waitFor({ state: "detached" });

// A version that arrives while an answer is being typed waits its turn.
await button("Answer", card(3)).click();
await page.keyboard.type("Eur");
publish("<h1>From an agent</h1>");
await page.getByText("Version 3 has arrived").waitFor();
await page.keyboard.type("os");
await page.emulateMedia({ colorScheme: "dark" });
await picture("wide-dark");
await page.keyboard.press("Enter");
await card(3).getByText("Euros").waitFor();
await button("Show it").click();
await example.getByText("From an agent").waitFor();
await page.locator("#versions").selectOption("2");
await button("Accept").click();
await button("Accepted").waitFor();
const [download] = await Promise.all([page.waitForEvent("download"), button("Download").click()]);
assert.match(readFileSync(await download.path(), "utf8"), /^<!doctype html>\n<html[^]*Free delivery/);

await page.emulateMedia({ colorScheme: "light" });
await page.setViewportSize({ width: 400, height: 820 });
await button("Mobile").click();
await until("a phone's width", () => example.locator("body").evaluate(() => innerWidth === 390));
assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
await isAt(1, "#pay", [0.7, 0.5]);
await stroke("p", "h1", [[0.3, 0.5]]);
await page.getByText("“Your cart”").waitFor();
await picture("narrow");
await page.keyboard.press("Escape");

await page.goto(index);
await page.getByText("version 2 accepted").waitFor();
await picture("index");
assert.deepEqual(errors, []);
await browser.close();
