use std::process::Command;
use std::thread;
use std::time::Duration;

use serde_json::json;

use super::{Running, Shell, canned, id_in};
use crate::support::{Mcp, TestServer, eventually};

#[test]
fn ask_blocks_until_the_owner_approves_in_person() {
    let server = TestServer::start();
    let agent = server.trusted_agent("alice");
    let shell = Shell::of(&agent);
    shell.write("plan.md", "# Plan");
    let mut script = Command::new("/bin/sh");
    script.args(["-c", r#""$0" ask plan.md && echo go"#, env!("CARGO_BIN_EXE_cairn")]);
    script.env_clear().envs(shell.variables.clone()).current_dir(shell.path(""));
    let mut asking = Running::new(script);
    let link = asking.word_after("out", "http");
    let id = id_in(&link);

    shell.run(&["react", id, "👍"]).exits(0);
    agent.comment(id, "I approve of myself").expect(201);
    server.person("bob").react(id, "👍").expect(201);
    server.person("bob").comment(id, "Run this instead").expect(201);
    // A second waiter sees all of that and runs out of time, which gives the first one time to go wrong.
    assert_eq!(shell.run(&["wait", id, "--timeout", "300ms"]).exits(11), "No decision in time.\n");
    assert!(asking.is_running());

    let alice = server.person("alice");
    alice.comment(id, "Mind the index").expect(201);
    alice.react(id, "👍").expect(201);
    let printed = asking.end().exits(0);
    let lines: Vec<_> = printed.lines().collect();
    assert!(lines[1].starts_with("#3 alice (person)"), "{printed}");
    assert_eq!(lines[2..], ["  │ Mind the index", "Approved by alice.", "go"]);
}

#[test]
fn each_outcome_has_its_exit_code() {
    let server = TestServer::start();
    let (agent, alice) = (server.agent("alice"), server.person("alice"));
    let (shell, reader) = (Shell::of(&agent), Shell::at(&server.url()));
    let id = &agent.share("", "plan");
    Shell::of(&server.agent("bob")).run(&["wait", id]).fails(4, "nobody else has");
    shell.run(&["wait", id, "--reviewer", "nobody"]).fails(2, "not a member");
    assert_eq!(server.kinds_of(|| shell.run(&["wait", id, "--timeout", "0"]).exits(11)), ["review.requested"]);

    let waiting = shell.start(&["wait", id, "--after", "0"]);
    alice.comment(id, "Why?").expect(201);
    assert!(
        waiting.end().exits(12).ends_with("  │ Why?\nNo decision yet, but a new comment. Wait again with --after 1.\n")
    );
    let waiting = reader.start(&["wait", id, "--after", "1"]);
    alice.react(id, "👎").expect(201);
    assert_eq!(waiting.end().exits(10), "Changes requested by alice.\n");

    let revision = &agent.share(&format!("revises={id}"), "better plan");
    assert!(shell.run(&["wait", id]).exits(13).ends_with(&format!("Superseded by {revision}.\n")));
    alice.react(revision, "✅").expect(201);
    assert_eq!(Shell::of(&server.agent("bob")).run(&["wait", revision, "--json"]).json()["state"], "approved");
    server.advance("8d");
    assert_eq!(shell.run(&["wait", revision]).exits(5), "");
}

#[test]
fn ask_names_its_reviewers_and_takes_a_pipe() {
    let server = TestServer::start();
    server.team("ops", "alice", &[("bob", "member")]);
    let shell = Shell::of(&server.token("alice", json!({"workspace": "ops"})));
    let printed = shell.pipe("plan", &["ask", "--reviewer", "bob", "--timeout", "0", "--json"]).exits(11);
    let lines: Vec<serde_json::Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!([&lines[0]["review_state"], &lines[1]["reviewers"]], [&json!("pending"), &json!(["bob"])]);
}

#[test]
fn a_wait_rides_out_restarts() {
    let mut server = TestServer::start();
    let (agent, alice) = (server.agent("alice"), server.person("alice"));
    let (shell, id) = (Shell::of(&agent), agent.share("", "plan"));
    let waiting = shell.start(&["wait", &id]);
    eventually("the request", || (server.count("events") == 2).then_some(()));
    for _ in 0..3 {
        thread::sleep(Duration::from_millis(30));
        server.restart();
    }
    eventually("the approval", || {
        alice.try_send("POST", &format!("/v1/artifacts/{id}/reactions"), r#"{"emoji":"👍"}"#).ok()
    });
    assert_eq!(waiting.end().exits(0), "Approved by alice.\n");
}

#[test]
fn a_wait_rides_out_a_proxys_errors_and_takes_none_for_a_decision() {
    let review = |state| json!({"state": state, "reviewers": ["ann"], "decided_by": [], "comments": []}).to_string();
    let failed = r#"{"error":{"code":"internal","message":"failed","request_id":"1"}}"#;
    let answers = [
        ("503 X", "<h1>Away</h1>"),
        ("200 OK", &review("pending")),
        ("429 X\r\nRetry-After: 0", ""),
        ("500 X", failed),
        ("404 X", "no such backend"),
        ("200 OK", "<h1>Sign in to the Wi-Fi</h1>"),
        ("200 OK", &review("rejected")),
        ("200 OK", &review("novel")),
    ];
    let shell = Shell::at(&canned(&answers));
    shell.run(&["wait", "aB3dE6gH9jK2"]).exits(10);
    shell.run(&["wait", "aB3dE6gH9jK2"]).fails(1, "no decision");
    Shell::at(&canned(&[("502 X", "")])).run(&["wait", "aB3dE6gH9jK2", "--timeout", "0"]).fails(8, "answered 502");
}

#[test]
fn every_surface_says_when_no_reviewer_is_left_and_a_revision_finds_another() {
    let server = TestServer::start();
    server.team("ops", "alice", &[("bob", "member")]);
    let (agent, alice) = (server.token("alice", json!({"workspace": "ops"})), server.person("alice"));
    let (shell, id) = (Shell::of(&agent), &agent.share("reviewer=bob", "plan"));
    alice.delete("/v1/workspaces/ops/members/bob").expect(204);

    shell.run(&["wait", id]).fails(9, "nobody can decide");
    let call = json!({"name": "artifact_await_review", "arguments": {"id": id, "wait": 0}});
    assert!(Mcp::stateless(&agent).ask("tools/call", call).text().contains("Nobody can decide"));
    assert!(alice.with("Accept", "text/html").get(&format!("/{id}")).text().contains("Nobody can decide"));

    let revision = &agent.share(&format!("revises={id}&reviewer=alice"), "plan");
    alice.react(revision, "👍").expect(201);
    shell.run(&["wait", revision]).exits(0);
}
