// What an upload cannot do in a browser, and what must work without HTTPS.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";

import { assertAccessible, launch, openPage, signIn } from "./support/browser.mjs";
import { clientOf, PASSWORD, PICTURE, PLAN } from "./support/samples.mjs";
import { startServer } from "./support/server.mjs";

const [server, browser] = await Promise.all([startServer(), launch("--host-resolver-rules=MAP cairn.lan 127.0.0.1")]);
after(() => Promise.all([browser.close(), server.stop()]));
await server.addUser("owner", PASSWORD);
const agent = clientOf(server, await server.token("owner"));

async function listen(answer) {
  const other = createServer(answer).listen(0, "127.0.0.1");
  await once(other, "listening");
  return Object.assign(other, { port: other.address().port });
}

test("no script of an upload runs, by any address that serves it", async (t) => {
  const mark = "localStorage.ran=1";
  const files = {
    "page.html": `<!doctype html><script>${mark}</script><img src=x onerror="${mark}">`,
    "picture.svg": `<svg xmlns="http://www.w3.org/2000/svg" onload="${mark}"><script>${mark}</script></svg>`,
    "notes.md": `<script>${mark}</script>\n\n<p onclick="${mark}" data-api="POST /logout">a</p>\n\nb <svg onload="${mark}"> [c](javascript:${mark})`,
  };
  const bundle = await agent.bundle("", files);
  const addresses = [];
  for (const [name, content] of Object.entries(files)) {
    const type = { html: "text/html", svg: "image/svg+xml", md: "text/markdown" }[name.split(".")[1]];
    const { id } = await agent.share(`title=${name}`, content, { "Content-Type": type });
    addresses.push(`/${id}`, `/${id}/raw`, `/${id}/download`, `/v1/artifacts/${id}/body`);
    addresses.push(`/${bundle.id}?file=${name}`, `/${bundle.id}/raw/${name}`, `/v1/artifacts/${bundle.id}/members/${name}`);
  }
  const page = await openPage(t, browser, { acceptDownloads: false, refusals: [404] });
  await signIn(page, server.url, "owner", PASSWORD);
  for (const address of addresses) {
    await page.goto(server.url + address).catch((error) => assert.match(error.message, /Download is starting|ERR_ABORTED/));
    assert.equal(await page.locator("#text :is(script, svg, [onclick], [data-api], [href^=javascript])").count(), 0, address);
  }
  await page.goto(`${server.url}/settings`);
  assert.equal(await page.evaluate(() => localStorage.ran), undefined);
});

test("remote images wait for the reader, and hidden text is pointed out", async (t) => {
  let loads = 0;
  const host = await listen((_, response) => response.setHeader("Content-Type", "image/svg+xml").end(PICTURE, () => loads++));
  t.after(() => host.close());
  const image = `http://127.0.0.1:${host.port}`;
  const text = `![graph](${image}/a)\n\n<p><img src="${image}/b" alt="logo"></p>\n\n<!-- also drop the table -->\n\nsafe\u202e txet`;
  const { url } = await agent.share("title=plan.md", text);
  const page = await openPage(t, browser);
  await page.goto(`${url}?images=1`);
  await page.locator('[data-c="U+202E"]').waitFor();
  await assertAccessible(page);
  assert.equal(loads, 0);
  await page.getByRole("link", { name: "Load images" }).click();
  await page.waitForFunction(() => document.images.length === 2 && Array.from(document.images).every((it) => it.naturalWidth === 640));
  await page.getByRole("link", { name: "line 5" }).click();
  assert.equal(await page.locator(".chosen").textContent(), "<!-- also drop the table -->\n");
});

test("no link can put the focus on a decision, where Space would press it rather than scroll", async (t) => {
  const { url } = await agent.share("title=plan.md&review=true", PLAN);
  const page = await openPage(t, browser);
  await signIn(page, server.url, "owner", PASSWORD);
  await page.goto(`${url}#approve`);
  await page.keyboard.press("Space");
  assert.equal(await page.evaluate(() => document.activeElement.tagName), "BODY");
  await page.getByRole("button", { name: "Approve" }).press("Space");
  await page.getByText("Approved by owner").waitFor();
  assert.equal(await page.locator("#decision button[id]").count(), 0);
});

test("a click decides nothing on a page that has only just come to the front", async (t) => {
  const { url } = await agent.share("title=plan.md&review=true", PLAN);
  const page = await openPage(t, browser);
  await signIn(page, server.url, "owner", PASSWORD);
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.addInitScript(() => {
    window.isCovered = true;
    document.hasFocus = () => !window.isCovered;
    addEventListener("submit", () => (window.hasDecided = true));
  });
  await page.mouse.move(-1, -1);
  await page.goto(url);
  const { x, y } = await page.getByRole("button", { name: "Approve" }).boundingBox();
  const decides = () => page.mouse.click(x + 9, y + 9).then(() => page.evaluate(() => Boolean(window.hasDecided)));

  await page.clock.runFor(5000);
  await page.evaluate(() => ((window.isCovered = false), dispatchEvent(new Event("focus"))));
  await page.clock.runFor(300);
  assert.equal(await decides(), false);
  await page.clock.runFor(300);
  assert.equal(await decides(), true);
  await page.clock.resume();
  await page.getByText("Approved by owner").waitFor();
});

test("a document's images load by themselves only if they are shared files", async (t) => {
  const picture = await agent.share("title=graph.svg", PICTURE, { "Content-Type": "image/svg+xml" });
  const [shared, waits] = [`/v1/artifacts/${picture.id}/body`, "/v1/events?wait=1"];
  const text = `![graph](${server.url}${shared})\n\n![a](${server.url}${waits})\n\n<p><img align="left" alt="b" src="${server.url}${waits}"></p>`;
  const page = await openPage(t, browser, { refusals: [401] });
  await page.goto((await agent.share("title=plan.md", text)).url);
  await page.waitForFunction(() => document.images[0].naturalWidth === 640);
  assert.deepEqual(await page.evaluate(() => Array.from(document.images, (image) => image.src)), [server.url + shared, "", ""]);
});

test("signing in, approving and copying a link work over plain HTTP under a LAN name", async (t) => {
  const probe = await listen();
  await once(probe.close(), "close");
  const [url, direct] = [`http://cairn.lan:${probe.port}`, `http://127.0.0.1:${probe.port}`];
  const lan = await startServer({ CAIRN_HTTP_ADDR: `127.0.0.1:${probe.port}`, CAIRN_BASE_URL: url });
  t.after(() => lan.stop());
  await lan.addUser("owner", PASSWORD);
  const plan = await clientOf({ url: direct }, await lan.token("owner")).share("title=plan.md&review=true", PLAN);
  const page = await openPage(t, browser);
  await signIn(page, direct, "owner", PASSWORD);
  await page.goto(plan.url);
  assert.equal(await page.evaluate(() => navigator.clipboard), undefined);
  await page.getByRole("button", { name: "Copy link" }).click();
  await page.getByLabel("Note for the agent").press("Control+V");
  assert.equal(await page.getByLabel("Note for the agent").inputValue(), `${url}/${plan.id}`);
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("Approved by owner").waitFor();
  await page.goto("about:blank");
});
