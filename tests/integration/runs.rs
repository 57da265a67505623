//! Runs: span trees, statistics, outputs and the live stream.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{TestServer, each, noise, sha256};

fn span(id: impl ToString, parent: Option<&str>, start: i64) -> Value {
    json!({"span_id": id.to_string(), "parent_span_id": parent, "category": "reason", "start_offset_ms": start, "duration_ms": 10})
}

#[test]
fn a_batch_run_is_a_tree_with_statistics_and_emits_closed_after_created() {
    let server = TestServer::start();
    let tool = json!({"span_id": "t", "parent_span_id": "a", "category": "Exec", "tool": "bash", "args": {"cmd": "ls"}, "output": "aGk=", "start_offset_ms": 5, "duration_ms": 995});
    let spans =
        json!([span("deep", Some("t"), 6), span("b", None, 20), tool, span("early", Some("a"), 1), span("a", None, 0)]);
    let input = json!({"title": "Fix", "prompt": "Do it", "model": "m", "token_count": 7, "started_at": "2026-01-01T01:00:00+01:00", "spans": spans});
    let run = server.agent("alice").post("/v1/runs", input).expect(201);
    let id = run["id"].as_str().unwrap();

    assert_eq!(
        [&run["url"], &run["mcp"], &run["status"]],
        [&format!("{}/run/{id}", server.url()), &format!("mcp://cairn/run/{id}"), "closed"]
    );
    assert_eq!(
        run["stats"],
        json!({"wall_time_ms": 1000, "span_count": 5, "tool_call_count": 1, "token_count": 7, "time_by_category_ms": {"exec": 995, "reason": 40}})
    );
    assert_eq!(
        [each(&run["spans"], "/span_id"), each(&run["spans"][0]["children"], "/span_id")],
        [["a", "b"], ["early", "t"]]
    );
    let tool = &run["spans"][0]["children"][1];
    assert_eq!(
        [&tool["args"], &tool["output"], &tool["children"][0]["depth"]],
        [&json!({"cmd": "ls"}), &json!("hi"), &json!(2)]
    );
    assert_eq!(server.agent("alice").get(&format!("/v1/runs/{id}")).expect(200), run);
    assert_eq!(server.anonymous().get(&format!("/run/{id}/raw")).expect(200)["spans"], run["spans"]);

    assert_eq!(each(&server.events(), "/kind"), ["artifact.created", "run.closed"]);
    let closed = json!({"status": "closed", "span_count": 5, "started_at": "2026-01-01T00:00:00.000Z", "ended_at": "2026-01-01T00:00:01.000Z", "duration_ms": 1000});
    assert_eq!(server.events()[1]["data"]["run"], closed);
}

#[test]
fn an_open_run_grows_streams_and_closes_once() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let id = agent.post("/v1/runs", json!({"mode": "open", "spans": [span("a", None, 0)]})).id(201);
    let append = |spans: Value| agent.post(&format!("/v1/runs/{id}/spans"), json!({"spans": spans}));
    let watch = |client: crate::support::Client| {
        client.stream(&format!("/v1/runs/{id}/stream")).map(|(name, id, data)| {
            format!("{name} {} {}", id.unwrap_or_default(), data.get("span_id").unwrap_or(&data["status"]))
        })
    };
    let mut live = watch(server.anonymous());
    assert_eq!(live.by_ref().take(2).collect::<Vec<_>>(), [r#"span 1 "a""#, r#"status  "open""#]);

    let twice = [(); 2].map(|()| append(json!([span("c", Some("b"), 2), span("b", Some("a"), 1)])).expect(200));
    assert!(twice[0] == twice[1] && twice[0].get("spans").is_none() && twice[0].get("ended_at").is_none());
    assert_eq!(live.by_ref().take(2).collect::<Vec<_>>(), [r#"span 2 "b""#, r#"span 3 "c""#]);
    append(json!([span("d", None, 0), span("a", None, 99)])).refused(400, "in the run already");

    let close = || agent.post(&format!("/v1/runs/{id}/close"), json!({"token_count": 12}));
    assert_eq!(
        server.kinds_of(|| assert_eq!(
            (close().expect(200)["stats"]["span_count"].as_u64(), close().status),
            (Some(3), 409)
        )),
        ["run.closed"]
    );
    append(json!([span("e", None, 0)])).refused(409, "closed");
    assert_eq!(live.collect::<Vec<_>>(), [r#"status  "closed""#]);
    assert_eq!(
        watch(server.anonymous().with("Last-Event-ID", "2")).collect::<Vec<_>>(),
        [r#"span 3 "c""#, r#"status  "closed""#]
    );
}

#[test]
fn large_and_binary_outputs_are_kept_apart_and_go_with_the_run() {
    let server = TestServer::start();
    let agent = server.trusted_agent("alice");
    let outputs = [vec![b'x'; 16 * 1024], vec![b'x'; 16 * 1024 + 1], noise(10), noise(1_200_000)];
    let spans: Value = outputs.iter().zip(0..).map(|(output, id)| json!({"span_id": format!("s/{id}"), "category": "exec", "output": BASE64_STANDARD.encode(output)})).collect();
    let id = agent.post("/v1/runs", json!({"mode": "open", "spans": spans})).id(201);
    agent.post(&format!("/v1/runs/{id}/spans"), json!({"spans": spans})).expect(200);
    server.keep_house();
    assert_eq!(server.count("chunks"), 3);

    let run = agent.get(&format!("/v1/runs/{id}")).expect(200);
    assert_eq!(each(&run["spans"], "/output_ref/size"), ["", "16385", "10", "1200000"]);
    assert_eq!(run["spans"][3]["output_ref"]["sha256"], sha256(&outputs[3]));
    for (output, number) in outputs.iter().zip(0..) {
        assert!(agent.get(&format!("/v1/runs/{id}/spans/s%2F{number}/output")).body == *output);
    }
    agent.delete(&format!("/v1/artifacts/{id}")).expect(204);
    server.keep_house();
    assert_eq!(["chunks", "spans", "runs"].map(|table| server.count(table)), [0; 3]);
}

#[test]
fn a_bad_span_refuses_the_whole_request_by_name() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    assert_eq!(agent.send("POST", "/v1/runs", "").refused(400, "must not be empty"), ["body"]);
    let chain = |length: usize| {
        (0..length)
            .map(|id| span(id, id.checked_sub(1).map(|parent| parent.to_string()).as_deref(), 0))
            .collect::<Value>()
    };
    let cases = [
        (json!([span("a", Some("b"), 0), span("b", Some("a"), 0)]), "spans[0].parent_span_id", "cycle"),
        (json!([span("a", None, 0), span("b", Some("b"), 0)]), "spans[1].parent_span_id", "cycle"),
        (json!([span("a", None, 0), span("b", Some("z"), 0)]), "spans[1].parent_span_id", "no span of this run"),
        (json!([span("a", None, 0), span("a", None, 0)]), "spans[1].span_id", "repeated"),
        (json!([span("a", None, -1)]), "spans[0].start_offset_ms", "negative"),
        (json!([span("a", None, i64::MAX)]), "spans[0].start_offset_ms", "over the limit"),
        (json!([{"span_id": "a", "category": "exec", "output": "plain text!"}]), "spans[0].output", "output_text"),
        (chain(257), "spans[256].parent_span_id", "256 levels"),
        (vec![json!({"span_id": "a", "category": "x"}); 100_001].into(), "spans", "100000 spans"),
    ];
    for (spans, field, words) in cases {
        assert_eq!(agent.post("/v1/runs", json!({"spans": spans})).refused(400, words), [field]);
    }
    assert_eq!(["artifacts", "spans", "events"].map(|table| server.count(table)), [0; 3]);
    let deepest = agent.post("/v1/runs", json!({"spans": chain(256)}));
    assert!(deepest.status == 201 && deepest.text().ends_with(&format!("10}}{}", "]}".repeat(256))));
    agent.get(&format!("/v1/runs/{}", agent.share("", "no run"))).expect(404);
}

#[test]
fn arguments_keep_every_digit() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let numbers = ["123456789012345678901234567890", "0.12345678901234567890123", "1.50", "-0", "1E3"];
    let run = |args: &str| {
        agent.send("POST", "/v1/runs", format!(r#"{{"spans": [{{"span_id": "a", "category": "c", "args": {args}}}]}}"#))
    };
    let id = run(&format!("{{\"z\": [\r\n{}], \"a\": \"\\u00e9\"}}", numbers.join(" , "))).id(201);
    let stored = format!(r#""args":{{"z":[{}],"a":"é"}}"#, numbers.join(","));
    assert!(agent.get(&format!("/v1/runs/{id}")).text().contains(&stored));
    let client = crate::support::Mcp::stateless(&agent);
    assert!(
        client.ask("tools/call", json!({"name": "artifact_read", "arguments": {"id": id}})).text().contains(&stored)
    );
    assert_eq!(run("[1e999]").refused(400, "out of range"), ["spans[0].args"]);
    assert_eq!(run(r#""\ud800""#).refused(400, "surrogate"), ["spans[0].args"]);

    // A parser that cuts corners misses this one by its last digit.
    let spans = json!([{"span_id": "a", "category": "c", "args": {"x": 0.9856906946328695}}]);
    let made = client.ask("tools/call", json!({"name": "run_create", "arguments": {"spans": spans}}));
    assert!(made.text().contains(r#"{"x":0.9856906946328695}"#));
}

#[test]
fn a_long_run_is_streamed_whole() {
    let server = TestServer::start();
    let spans: Value =
        (0..3000).map(|id| span(id, (id % 3 > 0).then(|| (id - 1).to_string()).as_deref(), id)).collect();
    let run = server.agent("alice").post("/v1/runs", json!({"spans": spans})).expect(201);
    assert_eq!(
        each(&run["spans"], "/children/0/children/0/span_id"),
        (0..1000).map(|root| (root * 3 + 2).to_string()).collect::<Vec<_>>()
    );
    assert_eq!(server.anonymous().stream(&format!("/v1/runs/{}/stream", run["id"].as_str().unwrap())).count(), 3001);
}
