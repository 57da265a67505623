// The code in docs/webhooks.md, run as it is printed, and other people's verifiers, against real deliveries.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, before, test } from "node:test";

import { background, eventually, session } from "./support/people.mjs";
import { binary, python, root, run, startServer } from "./support/server.mjs";

const PASSWORD = "correct horse battery";
const TITLE = "naïve 日本語 👍🏽";
const OWN = "/v1/workspaces/me";

/** Each reads a list of deliveries, and prints which of them verify. */
const inPython = (imports, check) => [python, "-c", `
import base64, json, sys
${imports}
def passes(body, headers, secret):
    ${check}
print(json.dumps([passes(base64.b64decode(d["body"]), d["headers"], d["secret"]) for d in json.load(sys.stdin)]))`];
const raising = (call, error) => `try:\n        ${call}\n    except ${error}:\n        return False\n    return True`;
const VERIFIERS = {
  "the Python verifier": inPython("from verify import verify", 'return verify(body, headers["cairn-signature"], secret)'),
  "the Node.js verifier": [process.execPath, "--input-type=module", "-e", `
    import { json } from "node:stream/consumers";
    import { verify } from "./verify.mjs";
    const passes = (d) => verify(Buffer.from(d.body, "base64"), d.headers["cairn-signature"], d.secret);
    console.log(JSON.stringify((await json(process.stdin)).map(passes)));`],
  "the PHP verifier": ["php", "-r", `require 'verify.php';
    $passes = fn ($d) => verify(base64_decode($d['body']), $d['headers']['cairn-signature'], $d['secret']);
    echo json_encode(array_map($passes, json_decode(stream_get_contents(STDIN), true)));`],
  "the standardwebhooks library": inPython(
    "from standardwebhooks import Webhook, WebhookVerificationError",
    raising("Webhook(secret).verify(body, headers)", "WebhookVerificationError"),
  ),
  "the stripe library": inPython(
    "import stripe",
    raising('stripe.WebhookSignature.verify_header(body.decode(), headers["cairn-signature"], secret, 300)', "stripe.SignatureVerificationError"),
  ),
};

let server, alice, env, receiver, receiverUrl;
/** Real deliveries, each with a secret that it must verify under. */
const genuine = [];
const inbox = [];
const nextDelivery = () => eventually(() => inbox.shift());

async function cairn(...args) {
  const { status, stdout, stderr } = await server.cairn([...args, "--json"], { env, cwd: server.home });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

before(async () => {
  server = await startServer();
  await server.addUser("alice", PASSWORD);
  alice = await session(server.url, "alice", PASSWORD);
  env = { CAIRN_URL: server.url, CAIRN_TOKEN: await server.token("alice", "webhooks:manage") };
  const doc = await readFile(join(root, "docs/webhooks.md"), "utf8");
  for (const [, code, name] of doc.matchAll(/^```\w+\n((?:#|\/\/|<\?php \/\/) (\w+\.\w+)\n.*?)^```/gms)) {
    await writeFile(join(server.home, name), code);
  }
  receiver = createServer(async (request, response) => {
    inbox.push({ headers: request.headers, body: await buffer(request) });
    response.end();
  }).listen(0, "127.0.0.1");
  await once(receiver, "listening");
  receiverUrl = `http://127.0.0.1:${receiver.address().port}`;

  const { id, secret } = (await cairn("webhooks", "add", receiverUrl)).data;
  const keep = async (...secrets) => {
    const delivery = await nextDelivery();
    genuine.push(...secrets.map((secret) => ({ ...delivery, secret })));
    return JSON.parse(delivery.body).data;
  };
  await cairn("webhooks", "test", id);
  await keep(secret);
  const artifact = await cairn("verify.py", "--title", TITLE);
  assert.equal((await keep(secret)).title, TITLE);
  await cairn("comment", artifact.id, `${"x".repeat(4094)}👍 and more`);
  const { comment } = await keep(secret);
  assert.deepEqual([comment.body, comment.body_truncated], ["x".repeat(4094), true]);

  const rotated = (await alice("POST", `${OWN}/webhook-endpoints/${id}/rotate`)).data.secret;
  await cairn("react", artifact.id, "👀");
  await keep(secret, rotated);
  assert.equal(genuine.at(-1).headers["cairn-signature"].match(/v1=/g).length, 2);
  await cairn("webhooks", "rm", id);
});

after(async () => {
  receiver.close().closeAllConnections();
  await server.stop();
});

async function verdicts([program, ...args], deliveries) {
  const input = JSON.stringify(deliveries.map((delivery) => ({ ...delivery, body: delivery.body.toString("base64") })));
  const { status, stdout, stderr } = await run(program, args, { input, cwd: server.home });
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout);
}

/** The same delivery, signed correctly as the page describes it, at another time. */
function signedAgo(seconds, { headers, body, secret }) {
  const time = String(Math.floor(Date.now() / 1000) - seconds);
  const mac = (key, prefix) => createHmac("sha256", key).update(prefix).update(body);
  const standard = mac(Buffer.from(secret.slice("whsec_".length), "base64"), `${headers["webhook-id"]}.${time}.`);
  const signatures = {
    "cairn-signature": `t=${time},v1=${mac(secret, `${time}.`).digest("hex")}`,
    "webhook-signature": `v1,${standard.digest("base64")}`,
    "webhook-timestamp": time,
  };
  return { headers: { ...headers, ...signatures }, body, secret };
}

for (const [name, verifier] of Object.entries(VERIFIERS)) {
  test(`${name} takes real deliveries, and no tampered or stale one`, async () => {
    const good = [...genuine, signedAgo(200, genuine[1])];
    const bad = [
      ...genuine.map((delivery) => ({ ...delivery, body: Buffer.from(String(delivery.body).replace("alice", "alise")) })),
      { ...genuine[0], secret: genuine.at(-1).secret },
      signedAgo(302, genuine[1]),
    ];
    if (name.endsWith("verifier")) {
      const [stamp, signature] = genuine[0].headers["cairn-signature"].split(",");
      const malformed = ["", stamp, signature, `${stamp},v1=`, `${stamp},v1=é`, `${stamp},${signature}00`, `t=x,${signature}`];
      bad.push(signedAgo(-400, genuine[1]), ...malformed.map((header) => ({ ...genuine[0], headers: { "cairn-signature": header } })));
    }
    assert.deepEqual(await verdicts(verifier, [...good, ...bad]), [...good.map(() => true), ...bad.map(() => false)]);
  });
}

test("every verifier takes what `cairn listen` forwards", async (t) => {
  const listening = background(t, binary, ["listen", "--forward-to", receiverUrl], { env });
  const [secret] = await listening.shows(/whsec_\w{64}/);
  await listening.shows(/Listening/);
  await cairn("verify.py", "--title", TITLE);
  const forwarded = { ...(await nextDelivery()), secret };
  for (const verifier of Object.values(VERIFIERS)) assert.deepEqual(await verdicts(verifier, [forwarded]), [true]);
});

test("the phone alert comes for a request for review, and opens the artifact", async () => {
  const { id } = (await cairn("webhooks", "add", `${receiverUrl}/topic`, "--format", "ntfy", "--header", "Authorization: Bearer tk_1")).data;
  const { stdout } = await server.cairn(["ask", "--title", "Plan", "--timeout", "0"], { env, input: "# Plan" });
  const { headers } = await nextDelivery();
  assert.deepEqual([headers["x-title"], headers["x-click"], headers.authorization], ["Review requested: Plan", stdout.split("\n")[0], "Bearer tk_1"]);
  await cairn("webhooks", "rm", id);
});

test("the deploy recipe deploys what a person approved, once, and only while that holds", async (t) => {
  const file = (name) => join(server.home, name);
  await writeFile(file("deploy"), '#!/bin/sh\ntest ! -e broken && cat "$1" >> deployments\n', { mode: 0o755 });
  await writeFile(file("deployments"), "");
  const secret = "a-secret-that-the-receiver-already-has";
  const PATH = dirname(binary) + delimiter + process.env.PATH;
  const deployer = background(t, python, ["deploy.py"], { cwd: server.home, env: { ...env, PATH, PORT: "0", WEBHOOK_SECRET: secret } });
  const [url] = await deployer.shows(/http:\S+(?=\n)/);
  const { id } = (await cairn("webhooks", "add", url, "--event", "review.approved", "--tag", "deploy", "--secret", secret)).data;
  const log = async (status) => (await cairn("webhooks", "log", id, "--status", status)).data;
  const settled = async (count) => {
    await eventually(async () => (await log("delivered")).length === count);
    return readFile(file("deployments"), "utf8");
  };
  const ask = async (text, tag) => {
    const { stdout } = await server.cairn(["ask", "--tag", tag, "--timeout", "0"], { env, input: text });
    return stdout.match(/\/(\w{12})\n/)[1];
  };
  const thumb = (method, artifact) => alice(method, `/v1/artifacts/${artifact}/reactions`, { emoji: "👍" });

  await cairn("react", await ask("by the agent itself\n", "deploy"), "👍");
  await thumb("POST", await ask("not for deploying\n", "other"));
  await thumb("POST", await ask("first\n", "deploy"));
  assert.equal(await settled(1), "first\n");

  const [delivered] = await log("delivered");
  await cairn("webhooks", "redeliver", delivered.id);
  assert.equal(await settled(2), "first\n");
  const forged = await fetch(url, { method: "POST", body: (await cairn("webhooks", "log", delivered.id)).data.body });
  assert.equal(forged.status, 401);

  // The deploy fails at first, and by the time that it is tried again the approval has been taken back.
  await writeFile(file("broken"), "");
  const regretted = await ask("regretted\n", "deploy");
  await thumb("POST", regretted);
  await deployer.shows(/CalledProcessError/);
  await thumb("DELETE", regretted);
  assert.equal(await settled(3), "first\n");
  assert.equal(existsSync(file(`deployed/${(await log("delivered"))[0].event_id}`)), false);
  await rm(file("broken"));
  await thumb("POST", regretted);
  assert.equal(await settled(4), "first\nregretted\n");
});

test("`make demo` prints a link and its verified event, and the receiver refuses a forgery", async (t) => {
  const { status, stdout, stderr } = await run("make", ["demo", "PROFILE=dev"], { cwd: root });
  assert.equal(status, 0, stderr);
  const [link] = stdout.match(/^http:\S+$/m);
  const event = JSON.parse(stdout.match(/^\{.*^\}/ms)[0]);
  assert.deepEqual([event.kind, event.data.url], ["artifact.created", link]);
  await assert.rejects(fetch(link));

  const example = background(t, join(dirname(binary), "examples/receiver"), ["127.0.0.1:0"], { env: { CAIRN_OUTBOUND_WEBHOOK_SECRET: genuine[0].secret } });
  const [url] = await example.shows(/http:\S+(?=\n)/);
  const headers = { "X-Cairn-Signature": genuine[0].headers["x-cairn-signature"] };
  const statusFor = async (body) => (await fetch(url, { method: "POST", headers, body })).status;
  assert.deepEqual([await statusFor(genuine[0].body), await statusFor(genuine[1].body)], [204, 401]);
});
