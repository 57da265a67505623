// Reading, annotating and reviewing.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { assertAccessible, launch, openPage, signIn, submitSignIn } from "./support/browser.mjs";
import { clientOf, CODE, DIFF, PASSWORD, PICTURE, PLAN, SECRET, SPANS } from "./support/samples.mjs";
import { startServer } from "./support/server.mjs";

const [server, browser] = await Promise.all([startServer(), launch()]);
after(() => Promise.all([browser.close(), server.stop()]));
await Promise.all(["owner", "stranger"].map((name) => server.addUser(name, PASSWORD)));
const agent = clientOf(server, await server.token("owner", "sharing:manage"));

async function open(t, url, { as = "owner", ...options } = {}) {
  const page = await openPage(t, browser, options);
  if (as) await signIn(page, server.url, as, PASSWORD);
  await page.goto(url);
  return page;
}

/** Sends a comment from the editor that has just opened, and gives its anchor as it was stored. */
async function write(page, { id }, text) {
  await page.locator("textarea:focus").fill(text);
  await page.keyboard.press("Control+Enter");
  await page.locator(".comment", { hasText: text }).waitFor();
  await page.locator("form[aria-busy]").waitFor({ state: "detached" });
  const { anchor_type, anchor_ref } = (await agent.comments(id)).find(({ body }) => body === text);
  return [anchor_type, anchor_ref];
}

async function commentOn(page, target) {
  await target.hover();
  await page.getByRole("button", { name: "Comment here" }).click();
}

/** Selects from the start of one text to the end of another, as a drag would. */
function select(page, from, to) {
  return page.evaluate((texts) => {
    const [start, end] = texts.map((text) => {
      const walker = document.createTreeWalker(document.querySelector("#text"), NodeFilter.SHOW_TEXT);
      while (walker.nextNode() && !walker.currentNode.data.includes(text));
      return [walker.currentNode, walker.currentNode.data.indexOf(text)];
    });
    getSelection().setBaseAndExtent(...start, end[0], end[1] + texts[1].length);
  }, [from, to]);
}

test("markdown takes comments on a block, an item and a selection", async (t) => {
  const plan = await agent.share("title=plan.md", `😀 &amp; \\* first\r\n\r\n${PLAN}`);
  const page = await open(t, plan.url);
  assert.equal(await page.getByRole("cell", { name: "0.2 ms" }).getAttribute("align"), "right");
  assert.equal(await page.getByRole("checkbox", { checked: true }).count(), 1);
  assert.equal(await page.locator("pre b.k").first().textContent(), "fn");

  await page.getByRole("heading", { name: "Steps" }).hover();
  await agent.comment(plan.id, { body: "arriving meanwhile" });
  await page.getByText("arriving meanwhile").waitFor();
  await page.getByRole("button", { name: "Comment here" }).click();
  assert.deepEqual(await write(page, plan, "on a block"), ["md_block", { block_id: "b4" }]);
  await commentOn(page, page.getByText("Start with staff"));
  assert.deepEqual(await write(page, plan, "on an item"), ["md_bullet", { block_id: "b5", path: [1, 0] }]);
  for (const [from, to, quote] of [["live in", "today", "live in **Redis** today"], ["first", "first", "first"], ["Only", "hash", "Only the hash"]]) {
    await select(page, from, to);
    await page.getByRole("button", { name: "Comment on selection" }).click();
    assert.equal((await write(page, plan, `about ${from}`))[1].quote, quote);
  }

  await page.reload();
  assert.equal(await page.locator("#text .thread").count(), 5);
  const highlighted = await page.evaluate(() => Array.from(CSS.highlights.get("noted"), String).sort());
  assert.deepEqual(highlighted, ["Only the hash", "first", "live in Redis today"]);
  await assertAccessible(page);
});

test("code takes comments on a line and a range by keyboard, and has links to lines", async (t) => {
  const code = await agent.share("title=backoff.rs", CODE);
  const page = await open(t, `${code.url}#L4`);
  await page.locator("#text").focus();
  await page.keyboard.press("Enter");
  assert.deepEqual(await write(page, code, "on a line"), ["code_line", { line: 4 }]);
  for (const key of ["ArrowDown", "Shift+ArrowDown", "Shift+ArrowDown", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await write(page, code, "on a range"), ["code_range", { start: 5, end: 7 }]);
  assert.equal(page.url(), `${code.url}#L5-L7`);
  await page.locator('[data-n="1"]').click({ position: { x: 50, y: 8 } });
  assert.equal(page.url(), `${code.url}#L1`);
  await select(page, "from_secs", "from_secs");
  await page.getByRole("button", { name: "Comment on selection" }).click();
  assert.equal((await write(page, code, "below the threads"))[1].start, CODE.indexOf("from_secs"));
  await assertAccessible(page);
});

test("threads are replied to, edited and deleted, and others' annotations arrive by themselves", async (t) => {
  const diff = await agent.share("", DIFF);
  const page = await open(t, diff.url);
  assert.equal(await page.locator(".add").count(), 2);
  const place = { anchor_type: "code_line", anchor_ref: { line: 6 } };
  await agent.comment(diff.id, { ...place, body: "This had **no** ceiling." });
  await page.getByRole("button", { name: "Reply" }).click();
  await page.keyboard.type("half written");
  await agent.call("POST", `/v1/artifacts/${diff.id}/reactions`, { ...place, emoji: "👍" });
  const tally = page.locator("[aria-live=polite]").getByRole("button", { name: "reacted by an agent" });
  await tally.waitFor();
  assert.equal(await page.locator("textarea:focus").inputValue(), "half written");
  await write(page, diff, "agreed");
  await tally.press("Enter");
  await page.getByRole("button", { name: "1 person", pressed: true }).waitFor();
  await assertAccessible(page);

  await page.getByRole("button", { name: "Edit" }).click();
  await write(page, diff, `agreed, with care`);
  await page.getByText("edited").waitFor();
  await page.locator(".comment").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
  await page.getByText("agreed").waitFor({ state: "detached" });
  await agent.call("DELETE", `/v1/artifacts/${diff.id}`);
  await page.getByRole("alert").getByText("has been deleted").waitFor();
});

test("a picture takes pins and regions", async (t) => {
  const picture = await agent.share("title=mock.svg", PICTURE);
  const page = await open(t, picture.url);
  const { x, y, width } = await page.locator("#canvas").boundingBox();
  assert.equal(width, 640);
  await page.mouse.move(x + 160, y + 75);
  await page.mouse.down();
  await page.mouse.move(x + 480, y + 150);
  await page.mouse.up();
  const [type, region] = await write(page, picture, "on a region");
  assert.deepEqual([type, ...["x", "y", "w", "h"].map((side) => region[side].toFixed(2))], ["image_region", "0.25", "0.25", "0.50", "0.25"]);
  await page.reload();
  await page.locator("#canvas").focus();
  for (const key of ["ArrowRight", "Enter"]) await page.keyboard.press(key);
  assert.deepEqual(await write(page, picture, "on a pin"), ["image_region", { x: 0.52, y: 0.5 }]);
  assert.equal(await page.getByRole("button", { name: /^Pin \d/ }).count(), 2);
  await assertAccessible(page);
});

test("a bundle has a tree, links within itself, and comments on files", async (t) => {
  const readme = "See [the code](src/back%20off.rs).\n\n![](mock.svg)";
  const bundle = await agent.bundle("", { "src/back off.rs": CODE, "README.md": readme, "mock.svg": PICTURE, "core.bin": new Uint8Array(9) });
  const page = await open(t, bundle.url);
  assert.equal(await page.locator("#text img").evaluate((image) => image.naturalWidth), 640);
  const phone = await open(t, bundle.url, { viewport: { width: 390, height: 844 } });
  assert.equal(await phone.locator("#viewer > header strong").evaluate((name) => name.getClientRects().length), 1);
  await page.getByRole("link", { name: "the code" }).click();
  await page.waitForURL(/file=src/);
  await commentOn(page, page.locator('[data-n="3"]'));
  assert.deepEqual(await write(page, bundle, "on a line"), ["bundle_file", { name: "src/back off.rs", line: 3 }]);
  await page.getByRole("navigation", { name: "Files" }).getByText("core.bin").click();
  await page.waitForURL(/file=core/);
  await page.getByRole("link", { name: "Download 9 B" }).waitFor();
  await page.getByRole("button", { name: "Comment on this file" }).click();
  assert.deepEqual(await write(page, bundle, "on a file"), ["bundle_file", { name: "core.bin" }]);
  await assertAccessible(page);
  await page.getByRole("link", { name: "back off.rs · Line 3" }).click();
  await page.locator("#text .comment").waitFor();
});

test("a run grows while it is open, and its spans take comments", async (t) => {
  const run = await agent.call("POST", "/v1/runs", { mode: "open", prompt: "Fix it", spans: SPANS.slice(0, 2) });
  const page = await open(t, run.url);
  await page.locator("summary", { hasText: "Read auth.rs" }).press("Enter");
  await page.getByText("fn sign_in() {}").waitFor();
  await agent.call("POST", `/v1/runs/${run.id}/spans`, { spans: SPANS.slice(2) });
  await agent.call("POST", `/v1/runs/${run.id}/close`);
  await page.getByText("Finished").waitFor();
  assert.deepEqual(await page.locator("[data-span]").evaluateAll((rows) => rows.map((row) => row.dataset.span)), ["turn", "read", "test", "fix"]);
  const [turn, fix] = await Promise.all(["turn", "fix"].map((name) => page.locator(`[data-span=${name}] summary > i`).boundingBox()));
  assert.equal(Math.round(turn.width / fix.width), 5);
  await page.getByRole("button", { name: "Comment on this span" }).click();
  assert.deepEqual(await write(page, run, "on a span"), ["trajectory_toolcall", { span_id: "read" }]);
  await assertAccessible(page);
});

test("an approval on a phone releases `cairn wait`, with its note, and can be withdrawn", async (t) => {
  const plan = await agent.share("title=plan.md&review=true", PLAN);
  const waiting = server.cairn(["wait", plan.id], { env: { CAIRN_TOKEN: agent.token } });
  const page = await open(t, plan.url, { as: null, viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });
  await page.getByText("Drop Redis").tap();
  await page.getByRole("button", { name: "Comment here" }).tap();
  await page.keyboard.type("written before signing in");
  await page.getByRole("link", { name: "Sign in to review" }).tap();
  await page.waitForURL(/login/);
  await submitSignIn(page, "owner", PASSWORD);
  await page.locator("#text").getByRole("button", { name: "Comment", exact: true }).tap();
  await page.locator(".comment", { hasText: "written before signing in" }).waitFor();
  await page.getByLabel("Note for the agent").fill("Ship it after lunch");
  await page.reload();
  await assertAccessible(page);
  await page.getByRole("button", { name: "Approve" }).tap();
  const { status, stdout } = await waiting;
  assert.equal(status, 0);
  assert.match(stdout, /Ship it after lunch/);

  await page.getByText("Approved by owner").waitFor();
  await page.getByRole("button", { name: "Withdraw" }).tap();
  await page.getByText("Awaiting review").waitFor();
  await page.locator("form[aria-busy]").waitFor({ state: "detached" });
  await page.getByRole("button", { name: "Request changes" }).tap();
  await page.getByText("Changes requested by owner").waitFor();
  await assertAccessible(page);
});

test("a stranger is told that they are no reviewer, and a revision shows what changed", async (t) => {
  const first = await agent.share("title=plan.md&review=true", PLAN);
  const page = await open(t, first.url, { as: "stranger" });
  await page.getByText("You are not a reviewer").waitFor();
  assert.equal(await page.getByRole("button", { name: "Approve" }).count(), 0);
  await agent.share(`title=plan.md&revises=${first.id}`, PLAN.replace("staff", "test"));
  await page.getByRole("link", { name: "Open it" }).click();
  await page.getByRole("link", { name: "See what changed" }).click();
  await page.waitForURL(/changes/);
  assert.deepEqual(await page.locator(".del, .add").allTextContents(), ["-  - Start with staff accounts\n", "+  - Start with test accounts\n"]);
  await assertAccessible(page);
});

test("a lost CSRF token leads to signing in again, and the draft is kept", async (t) => {
  const code = await agent.share("title=backoff.rs", CODE);
  const page = await open(t, code.url, { refusals: [403] });
  await page.evaluate(() => localStorage.clear());
  await page.getByLabel("Comment on the whole artifact").fill(`keep ${SECRET}`);
  await page.keyboard.press("Control+Enter");
  await page.getByText("Sign in again").waitFor();
  await submitSignIn(page, "owner", PASSWORD);
  await page.getByRole("button", { name: "Comment", exact: true }).click();
  await page.getByText("A secret in your comment was masked").waitFor();
  assert.equal((await agent.comments(code.id))[0].body, "keep [REDACTED]");
});

test("the owner changes who can open it, replaces its link and deletes it", async (t) => {
  const code = await agent.share("title=backoff.rs", CODE);
  const page = await open(t, code.url);
  const manage = async (action, isConfirmed) => {
    await page.getByText("Manage").click();
    if (action === "Save") await page.getByLabel("Who can open it").selectOption("private");
    const loaded = page.waitForEvent("load");
    await page.getByRole("button", { name: action }).click();
    if (isConfirmed) await page.getByRole("dialog").getByRole("button", { name: action }).click();
    await loaded;
  };
  await manage("Save");
  assert.equal((await fetch(code.url)).status, 404);
  await manage("Keep for good");
  await page.getByText("Kept for good").waitFor();
  await manage("Replace the link", true);
  assert.notEqual(page.url(), code.url);
  await manage("Delete", true);
  assert.equal(page.url(), `${server.url}/`);
});

test("a long text comes in pages, and a link to a line finds its page", async (t) => {
  const log = await agent.share("title=build.log", Array.from({ length: 9000 }, (_, index) => `step ${index + 1}\n`).join(""));
  const page = await open(t, `${log.url}#L8500`);
  assert.equal(await page.locator(".chosen").textContent(), "step 8500\n");
  await page.getByText("Page 3 of 3").first().waitFor();
});
