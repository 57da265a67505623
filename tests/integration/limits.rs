//! Each stated limit: at it, just over it and far over it. The gate's own are in `gate.rs`.

use std::sync::mpsc;
use std::thread;

use serde_json::{Value, json};

use crate::support::{Client, Mcp, Receiver, Reply, Socket, TestServer, form};

const MIB: usize = 1024 * 1024;

/// The field that a refusal names, its limit, a size far over that, and how to send a request of some size.
type Case<'a> = (&'a str, usize, usize, &'a dyn Fn(usize) -> Reply);

fn check(cases: &[Case<'_>]) {
    for &(field, limit, far_over, send) in cases {
        let taken = send(limit);
        assert!(taken.status < 300, "{field} at {limit}: {:.500}", taken.text());
        for size in [limit + 1, far_over] {
            let reply = send(size);
            assert!(matches!(reply.status, 400 | 413 | 422), "{field} at {size}: {:.500}", reply.text());
            let violation = &reply.expect(reply.status)["error"]["violations"][0];
            assert!(violation["field"].as_str().unwrap().ends_with(field), "{field} at {size}: {violation}");
            assert_eq!(violation["limit"], limit, "{field} at {size}: {violation}");
            assert!(reply.body.len() < 32 * 1024, "{field} at {size}: the refusal repeats what was sent");
        }
    }
}

fn text(length: usize) -> String {
    "x".repeat(length)
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("n{number}")).collect()
}

/// A JSON object, padded to a length.
fn padded(object: &str, length: usize) -> String {
    format!("{object}{}", " ".repeat(length - object.len()))
}

#[test]
fn of_an_artifact() {
    let server = TestServer::with(&[("MAX_UPLOAD_BYTES", "2097152")]);
    let agent = server.agent("alice");
    let share = |query: String, body: String| agent.send("POST", &format!("/v1/artifacts?{query}"), body);
    let bundle = |names: Vec<String>| {
        agent.upload("type=bundle", form(&[], &names.iter().map(|name| (&name[..], &b"x"[..])).collect::<Vec<_>>()))
    };
    let query = |name: &str, value: String| share(format!("{name}={value}"), text(1));
    check(&[
        ("body", 2 * MIB, 6 * MIB, &|size| share(String::new(), "\0".repeat(size))),
        ("members", 256, 10_000, &|count| bundle(names(count))),
        ("name", 1024, 8000, &|length| bundle(vec![text(length)])),
        ("form", 256, 20_000, &|count| agent.upload("", form(&vec![("tag", "a"); count], &[("a", b"x")]))),
        ("title", 4096, 30_000, &|length| query("title", text(length))),
        ("model", 256, 30_000, &|length| query("model", text(length))),
        ("tag", 64, 30_000, &|length| query("tag", text(length))),
        ("tag", 32, 4000, &|count| query("tag", names(count).join(","))),
        ("reviewer", 100, 4000, &|count| query("reviewer", "alice,".repeat(count))),
        ("ttl_seconds", 30 * 86_400, i64::MAX as usize, &|seconds| query("ttl_seconds", seconds.to_string())),
    ]);
}

#[test]
fn of_annotations() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let id = agent.share("", "text");
    let (comments, reactions) = (format!("/v1/artifacts/{id}/comments"), format!("/v1/artifacts/{id}/reactions"));
    let anchored = |length: usize| {
        let place = json!({"line": 1, "hash": text(length - r#"{"hash":"","line":1}"#.len())});
        agent.post(&reactions, json!({"emoji": "👀", "anchor_type": "code_line", "anchor_ref": place}))
    };
    check(&[
        ("body", 16 * 1024, 250_000, &|length| agent.comment(&id, &text(length))),
        ("body", 256 * 1024, 4 * MIB, &|length| agent.send("POST", &comments, padded(r#"{"body": "x"}"#, length))),
        ("emoji", 64, 250_000, &|length| agent.react(&id, &text(length))),
        ("anchor_ref", 2048, 20_000, &anchored),
    ]);
}

#[test]
fn of_a_run() {
    let server = TestServer::with(&[("MAX_UPLOAD_BYTES", "3145728"), ("REDACTION", "off")]);
    let agent = server.agent("alice");
    let run = |body: Value| agent.post("/v1/runs", body);
    let span = |field: &str, value: Value| {
        let mut span = json!({"span_id": "a", "category": "c"});
        span[field] = value;
        run(json!({"spans": [span]}))
    };
    let spans = |count, span: fn(usize) -> Value| run(json!({"spans": (0..count).map(span).collect::<Vec<_>>()}));
    let nested = |levels: usize| {
        let args = "[".repeat(levels) + &"]".repeat(levels);
        agent.send("POST", "/v1/runs", format!(r#"{{"spans": [{{"span_id": "a", "category": "c", "args": {args}}}]}}"#))
    };
    let link = |index: usize| {
        let parent = index.checked_sub(1).map(|parent| parent.to_string());
        json!({"span_id": index.to_string(), "parent_span_id": parent, "category": "c"})
    };
    let kind = |index: usize| json!({"span_id": index.to_string(), "category": index.to_string()});
    check(&[
        ("body", 3 * MIB, 8 * MIB, &|length| agent.send("POST", "/v1/runs", padded("{}", length))),
        ("prompt", MIB, 2 * MIB, &|length| run(json!({"prompt": text(length)}))),
        ("args", MIB, 2 * MIB, &|length| span("args", text(length - 2).into())),
        ("args", 64, 100_000, &nested),
        ("span_id", 256, MIB, &|length| span("span_id", text(length).into())),
        ("category", 64, MIB, &|length| span("category", text(length).into())),
        ("name", 4096, MIB, &|length| span("name", text(length).into())),
        ("tool", 256, MIB, &|length| span("tool", text(length).into())),
        ("duration_ms", 365 * 86_400_000, i64::MAX as usize, &|time| span("duration_ms", time.into())),
        ("parent_span_id", 256, 3000, &|count| spans(count, link)),
        ("category", 256, 3000, &|count| spans(count, kind)),
    ]);
}

/// These start from a counter just under the limit, as getting there takes a debug build many seconds.
#[test]
fn of_spans_and_reactions_in_all() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let spans = |count: usize| {
        let id = agent.post("/v1/runs", json!({"mode": "open"})).id(201);
        server.execute("UPDATE runs SET span_count = 99999");
        let spans = vec![r#"{"span_id":"#; count - 99_999].into_iter().zip(0..);
        let spans: Vec<_> = spans.map(|(start, id)| format!(r#"{start}"{id}","category":"c"}}"#)).collect();
        agent.send("POST", &format!("/v1/runs/{id}/spans"), format!(r#"{{"spans":[{}]}}"#, spans.join(",")))
    };
    let reactions = |count: usize| {
        let id = agent.share("", "text");
        server.execute(&format!("UPDATE artifacts SET reaction_count = {count} - 1"));
        agent.react(&id, "👀")
    };
    check(&[("spans", 100_000, 200_001, &spans), ("reactions", 25_000, 1_000_000, &reactions)]);
}

#[test]
fn of_json() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let list =
        |item: &str, count: usize| agent.send("POST", "/v1/runs", format!(r#"{{"x":[{}0]}}"#, item.repeat(count)));
    check(&[
        ("body", 400_000, 2_000_000, &|count| list("{},", count - 2)),
        ("body", 4_000_000, 6_000_000, &|count| list("0,", count - 1)),
    ]);
}

#[test]
fn of_endpoints_and_accounts() {
    let (server, receiver) = (TestServer::start(), Receiver::scripted(|_, _| crate::support::Answer::Status(200)));
    let alice = server.person("alice");
    let endpoint = |client: &Client, field: &str, value: Value| {
        let mut body = json!({"url": receiver.url});
        body[field] = value;
        client.post("/v1/webhook-endpoints", body)
    };
    let url = |length: usize| format!("{}/{}", receiver.url, text(length - receiver.url.len() - 1));
    let headers = |count| names(count).into_iter().map(|name| (name, "v")).collect();
    let endpoints = |count: usize| {
        let owner = server.person(&format!("owner{count}"));
        (1..count).for_each(|_| drop(endpoint(&owner, "description", "".into())));
        endpoint(&owner, "description", "".into())
    };
    check(&[
        ("url", 2048, 200_000, &|length| endpoint(&alice, "url", url(length).into())),
        ("description", 512, 200_000, &|length| endpoint(&alice, "description", text(length).into())),
        ("headers", 20, 10_000, &|count| endpoint(&alice, "headers", headers(count))),
        ("headers", 4096, 200_000, &|length| endpoint(&alice, "headers", json!({"a": text(length - 1)}))),
        ("endpoints", 20, 30, &endpoints),
        ("name", 64, 200_000, &|length| alice.post("/v1/workspaces", json!({"name": text(length)}))),
        ("name", 100, 200_000, &|length| alice.post("/v1/tokens", json!({"name": text(length)}))),
    ]);
}

#[test]
fn of_mcp_messages() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let ping = |id: usize| json!({"jsonrpc": "2.0", "id": text(id), "method": "ping"});
    let batch = |count: usize| agent.post("/mcp", vec![ping(1); count].into());
    batch(16).expect(200);
    agent.post("/mcp", ping(250_000)).expect(200);
    for (reply, words) in
        [(batch(17), "16 messages"), (batch(5000), "16 messages"), (agent.post("/mcp", ping(MIB)), "262144")]
    {
        reply.refused(400, words);
    }
}

#[test]
fn a_large_body_waits_for_its_turn_but_not_for_a_slow_sender() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let large = padded("{}", 2 * MIB);
    let head = format!(
        "POST /v1/runs HTTP/1.1\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n",
        agent.token(),
        large.len()
    );
    let slow = Socket::open(&server.url()).send(head).send(&large[..large.len() - 1]);
    let share = || Mcp::stateless(&agent).call("artifact_create", json!({"body": "\n".repeat(MIB)}));
    assert_eq!(share()["size"], MIB);

    let (finished, finishes) = mpsc::channel();
    thread::scope(|scope| {
        let with_the_turn_taken = || {
            scope.spawn(|| finished.send(slow.send(" ").reply().status));
            (0..20).for_each(|_| drop(agent.post("/v1/runs", json!({})).expect(201)));
            assert!(finishes.try_recv().is_err());
        };
        server.app().large_bodies.run(with_the_turn_taken).unwrap();
    });
    assert_eq!(finishes.recv(), Ok(201));
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn memory_is_given_back_after_heavy_work() {
    let server = crate::support::Process::start(&[]);
    let (reader, size) = (server.alice().with("Accept", "text/html"), |name| server.status(name).unwrap());
    let ids =
        ["a", "b", "c"].map(|step| server.alice().share("type=markdown", format!("- step {step}\n").repeat(40_000)));
    let before = size("VmRSS");
    ids.iter().for_each(|id| drop(reader.get(&format!("/{id}")).expect(200)));
    let taken = size("VmHWM") - before;
    assert!(taken > 30_000, "the pages took only {taken} KiB");
    crate::support::eventually("the memory to return", || (size("VmRSS") < before + taken / 2).then_some(()));
}
