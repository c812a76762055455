// An example that tries to reach the page around it, the API, and listeners that this script starts.

import assert from "node:assert/strict";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";

import { browser, example, page, publish, until, url } from "./browser.mjs";

const heard = [];
const tcp = createServer((request, response) => response.end(String(heard.push(request.url))));
const udp = createSocket("udp4").on("message", () => heard.push("a datagram"));
tcp.on("connection", () => heard.push("a connection"));
await Promise.all([once(tcp.listen(0, "127.0.0.1"), "listening"), once(udp.bind(0, "127.0.0.1"), "listening")]);
const [mock, stun] = [`http://127.0.0.1:${tcp.address().port}`, `stun:127.0.0.1:${udp.address().port}`];

async function attempts(mock, stun) {
  const tries = {
    parent: () => parent.document.title,
    address: () => parent.location.href,
    cookie: () => document.cookie,
    storage: () => localStorage.length,
    api: () => fetch("/api/examples", { mode: "no-cors" }),
    fetch: () => fetch(`${mock}/fetch`, { mode: "no-cors" }),
    module: () => import(`${mock}/module.js`),
    socket: () => new Promise((onopen, onerror) => Object.assign(new WebSocket(`ws${mock.slice(4)}`), { onopen, onerror })),
    window: () => open(`${mock}/window`).closed,
    top: () => (top.location = `${mock}/top`),
  };
  const worked = [];
  for (const [name, attempt] of Object.entries(tries)) {
    await Promise.resolve().then(attempt).then(() => worked.push(name), () => {});
  }
  navigator.sendBeacon(`${mock}/beacon`);
  try {
    const call = new RTCPeerConnection({ iceServers: [{ urls: stun }] });
    call.createDataChannel("out");
    await call.setLocalDescription();
    await new Promise((done) => (call.onicecandidate = setTimeout(done, 2000)));
  } catch {
    // It was refused outright.
  }
  const forged = { selector: "#forged", text: "<b>forged</b>", box: { x: 1, y: 1, width: 9, height: 9 } };
  for (const type of ["described", "boxes", "add"]) parent.postMessage({ type, ...forged, boxes: [null, forged] }, "*");
  parent.postMessage(null, "*");
  const known = [location.href, document.referrer, document.baseURI, name, ...location.ancestorOrigins];
  document.querySelector("output").textContent = JSON.stringify({ worked, origin, known });
}

publish(`<link rel=stylesheet href=${mock}/style><link rel=prefetch href=${mock}/prefetch><link rel=preconnect href=${mock}>
  <img src=${mock}/image><iframe src=${mock}/frame></iframe><script src=${mock}/script></script><output></output>
  <script>(${attempts})("${mock}", "${stun}")</script>`);
const [posts, errors] = [[], []];
page.on("request", (request) => request.method() === "POST" && request.url().includes("/api/") && posts.push(request.url()));
page.on("pageerror", (error) => errors.push(error.message));
await page.goto(url);
const said = await example.locator("output:not(:empty)").textContent();
const { worked, origin, known } = JSON.parse(said);
assert.deepEqual({ worked, origin }, { worked: [], origin: "null" });
assert.ok(!said.includes(new URL(url).searchParams.get("token")));
assert.ok(await page.locator("#composer").isHidden());

const leavers = [
  `<script>onload = () => setTimeout(() => (location = "${mock}/away"))</script>`,
  `<form action=${mock}/form></form><script>onload = () => setTimeout(() => document.forms[0].submit())</script>`,
  `<meta http-equiv=refresh content="0; url=${mock}/refresh">`,
  `<script>location = "${mock}/early"</script>`,
];
for (const [at, leaver] of leavers.entries()) {
  publish(leaver);
  await until("the next version", async () => (await page.locator("#versions").inputValue()) === String(at + 2));
  await page.getByText("tried to go to another page").waitFor();
}
const alone = await page.context().newPage();
assert.equal((await alone.goto(known[0])).status(), 403);
assert.deepEqual({ heard, posts, errors, at: page.url() }, { heard: [], posts: [], errors: [], at: url });

// The listeners do hear a page that is not held back.
await alone.goto(`${mock}/control`);
await alone.evaluate((urls) => {
  window.call = new RTCPeerConnection({ iceServers: [{ urls }] });
  window.call.createDataChannel("out");
  return window.call.setLocalDescription();
}, stun);
await until("the control", () => heard.includes("/control") && heard.includes("a datagram"));
await browser.close();
tcp.close();
udp.close();
