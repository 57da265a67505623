// The Bin, teams, webhooks and the operator's page.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, test } from "node:test";

import { assertAccessible, launch, openPage, signIn } from "./support/browser.mjs";
import { clientOf, PASSWORD, PLAN, SECRET } from "./support/samples.mjs";
import { startServer } from "./support/server.mjs";

const [server, browser] = await Promise.all([startServer({ CAIRN_RETRY_SCHEDULE: "10ms" }), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));
await server.addUser("operator", PASSWORD, "--operator");
const agent = clientOf(server, await server.token("operator"));

async function open(t, path, options) {
  const page = await openPage(t, browser, { baseURL: server.url, ...options });
  await signIn(page, server.url, "operator", PASSWORD);
  await page.goto(path);
  return page;
}

const press = (page, name) => page.getByRole("button", { name, exact: true }).last().click();
const rawOf = async (page, name = "") => (await fetch(`${page.url()}/raw${name}`)).text();

async function share(page, button = "Share") {
  await press(page, button);
  await page.waitForURL(/\/\w{12}$/);
}

/** Gives what a dialog shows this once, and closes it. */
async function revealed(page) {
  const secret = await page.getByRole("dialog").locator("code").textContent();
  await press(page, "Done");
  return secret;
}

test("typed text is stored with LF, and files keep their own line ends", async (t) => {
  const page = await open(t, "/");
  await page.getByText(`cairn login --url ${server.url}`).waitFor();
  await page.getByLabel("Text to share").fill("# Typed\n\nline");
  await page.reload();
  await assertAccessible(page);
  await share(page);
  await page.getByRole("heading", { name: "Typed" }).waitFor();
  assert.equal(await rawOf(page), "# Typed\n\nline");

  await page.goto("/");
  await page.locator("#files").setInputFiles({ name: "chosen.txt", mimeType: "text/plain", buffer: Buffer.from("a\r\nb\r\n") });
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(["dropped"], "dropped.txt"));
    return transfer;
  });
  await page.dispatchEvent("main", "drop", { dataTransfer });
  await page.getByRole("button", { name: "Remove dropped.txt" }).waitFor();
  await share(page);
  assert.deepEqual([await rawOf(page, "/chosen.txt"), await rawOf(page, "/dropped.txt")], ["a\r\nb\r\n", "dropped"]);
});

test("code with a secret is refused, with the offer to mask it", async (t) => {
  const page = await open(t, "/", { refusals: [400] });
  await page.getByLabel("Text to share").fill(`token = "${SECRET}"`);
  await page.getByLabel("Title").fill("deploy.py");
  await press(page, "Share");
  await share(page, "Mask and share");
  await page.getByText("1 secret was replaced").waitFor();
  assert(!(await rawOf(page)).includes(SECRET));
});

test("the Bin puts reviews first, and filters and searches", async (t) => {
  await agent.share("title=plan.md&review=true&tag=infra", PLAN);
  const page = await open(t, "/");
  assert.deepEqual(await page.locator(".waiting .row-link").allTextContents(), ["plan.md"]);
  await assertAccessible(page);
  await page.getByRole("link", { name: "infra" }).first().click();
  await page.getByRole("searchbox").fill("compose");
  await page.keyboard.press("Enter");
  assert.equal(await page.locator(".snippet mark").textContent(), "compose");
  await assertAccessible(page);
  await page.getByLabel("Type", { exact: true }).selectOption("image");
  await press(page, "Filter");
  await page.getByText("Nothing matches.").waitFor();
});

test("a team's link brings in a new user, whom the operator can suspend", async (t) => {
  const page = await open(t, "/settings/teams");
  await page.getByLabel("New team's name").fill("c++crew");
  await assertAccessible(page);
  await press(page, "Create team");
  await press(page, "Create link");
  const guest = await openPage(t, browser);
  await guest.goto(await revealed(page));
  await assertAccessible(guest);
  await guest.getByLabel("Name").fill("guest");
  await guest.getByLabel("Password").fill(PASSWORD);
  await press(guest, "Create account");
  await guest.getByRole("link", { name: "c++crew" }).waitFor();

  await page.reload();
  await page.getByLabel("Role of guest").selectOption("admin");
  await page.getByText("Role changed").waitFor();
  await assertAccessible(page);
  await page.getByRole("link", { name: "Server" }).click();
  await page.getByText("Storage used").waitFor();
  await press(page, "Suspend");
  await press(page, "Suspend");
  await page.getByRole("button", { name: "Restore" }).waitFor();
  await assertAccessible(page);
  await guest.reload();
  assert.equal(new URL(guest.url()).pathname, "/login");
});

test("a failed delivery is read and redelivered, and a paused endpoint is recovered", async (t) => {
  let status = 500;
  const receiver = createServer((request, response) => request.resume().on("end", () => response.writeHead(status).end("<b>busy</b>")));
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  t.after(() => receiver.close().closeAllConnections());
  const page = await open(t, "/settings/webhooks");
  await assertAccessible(page);
  const url = `http://127.0.0.1:${receiver.address().port}/hook`;
  await page.getByLabel("URL").fill(url);
  await page.getByLabel("Description").fill("Deploys");
  await page.getByLabel("artifact.created").check();
  await press(page, "Add endpoint");
  const secret = await revealed(page);
  await page.waitForURL(/ep_/);
  const endpoint = page.url();
  assert.match(secret, /^whsec_/);
  for (const hidden of [secret, url]) assert(!(await page.content()).includes(hidden));
  await page.getByRole("heading", { name: "Edit" }).click();
  await press(page, "Save");
  await page.getByText("Endpoint saved").waitFor();
  await press(page, "Show in full");
  assert.equal(await revealed(page), url);

  await agent.share("title=release.md", "# Release");
  await page.reload();
  await page.getByRole("link", { name: "artifact.created" }).click();
  await page.getByRole("button", { name: "Redeliver" }).waitFor();
  assert.equal(await page.getByText("<b>busy</b>").count(), 2);
  await page.getByText('"title": "release.md"').waitFor();
  await assertAccessible(page);
  status = 200;
  await press(page, "Redeliver");
  await page.getByText("Delivered", { exact: true }).waitFor();
  await page.goto(endpoint);
  await page.getByRole("img", { name: "1 succeeded and 2 failed" }).waitFor();

  await press(page, "Rotate secret");
  await press(page, "Rotate secret");
  assert.notEqual(await revealed(page), secret);
  await press(page, "Pause");
  await page.getByText("Endpoint paused").waitFor();
  await assertAccessible(page);
  await page.goto((await agent.share("", "missed")).url);
  await page.getByRole("link", { name: "Deploys" }).click();
  await page.waitForURL(endpoint);
  await press(page, "Enable");
  await page.getByText("Endpoint enabled").waitFor();
  await press(page, "Recover");
  await page.getByText("Sending 1 again").waitFor();
  await press(page, "Send a test");
  await page.getByRole("heading", { name: "endpoint.tested Delivered" }).waitFor();
});

test("a button elsewhere on the page leaves what is being typed, and only that", async (t) => {
  const page = await open(t, "/settings/webhooks");
  await page.locator("details.fold").evaluate((fold) => (fold.open = true));
  await page.getByLabel("URL").fill(`${server.url}/never-called`);
  await page.getByLabel("review.rejected").check();
  await press(page, "Add endpoint");
  await revealed(page);
  await page.waitForURL(/ep_/);
  await page.getByRole("heading", { name: "Edit" }).click();
  await page.getByLabel("Description").fill("Half typed");
  await page.getByLabel("review.approved").check();
  await page.getByLabel("review.rejected").uncheck();
  await page.getByLabel("Extra headers").fill("X-Key: 1");
  await press(page, "Pause");
  await page.getByText("Endpoint paused").waitFor();
  await press(page, "Enable");
  await page.getByText("Endpoint enabled").waitFor();
  assert.equal(await page.getByLabel("Description").inputValue(), "Half typed");
  assert.equal(await page.getByLabel("Extra headers").inputValue(), "X-Key: 1");
  assert.deepEqual(await page.locator("input:checked").evaluateAll((boxes) => boxes.map((box) => box.value)), ["review.approved"]);

  await press(page, "Save");
  await page.getByRole("heading", { name: "Half typed" }).waitFor();
  assert.equal(await page.getByLabel("Extra headers").inputValue(), "");
  await press(page, "Delete");
  await press(page, "Delete");
  await page.waitForURL(/webhooks(\?|$)/);
});
