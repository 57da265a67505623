//! Logging in through the browser, and keeping that login fresh.

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::account::CONFIG;
use super::{Running, Shell};
use crate::support::{Client, TestServer, eventually};

/// Starts a login, answers its consent page as alice, and gives the address that her browser is sent to.
fn consent(server: &TestServer, shell: &Shell, flags: &[&str], answer: Value) -> (Running, String) {
    let login = shell.start(&[&["login", "--no-browser", "--url", &server.url()], flags].concat());
    let link = login.word_after("err", "/oauth/authorize");
    let back = server.person("alice").post(link.strip_prefix(&server.url()).unwrap(), answer).expect(200);
    (login, back["redirect_to"].as_str().unwrap().into())
}

fn logged_in(server: &TestServer) -> Shell {
    let shell = Shell::new();
    log_in(server, &shell);
    shell
}

fn log_in(server: &TestServer, shell: &Shell) {
    let (login, back) = consent(server, shell, &[], json!({"allow": true}));
    assert_eq!(Client::new(&back).get("").status, 200);
    login.end().exits(0);
}

fn saved(shell: &Shell) -> toml::Table {
    fs::read_to_string(shell.path(CONFIG)).unwrap().parse().unwrap()
}

#[test]
fn a_login_is_saved_replaced_and_ended() {
    let server = TestServer::start();
    let shell = logged_in(&server);
    assert_eq!(fs::metadata(shell.path(CONFIG)).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(shell.pipe("x", &["--json"]).json()["provenance"]["channel"], "via CLI");

    let all = ["artifacts:read", "artifacts:write", "annotations:write", "sharing:manage"];
    let (login, back) = consent(&server, &shell, &["--scope", "Sharing:Manage"], json!({"allow": true, "scopes": all}));
    assert_eq!(Client::new(&back.replace("state=", "state=x")).get("").status, 404);
    Client::new(&back).get("");
    login.end().exits(0);
    assert_eq!(shell.run(&["whoami", "--json"]).json()["scopes"], json!(all));
    assert_eq!(server.count("oauth_grants"), 1);

    assert!(shell.run(&["logout"]).exits(0).starts_with("Logged out"));
    assert_eq!((server.count("oauth_grants"), saved(&shell).len()), (0, 1));
}

#[test]
fn asking_for_one_more_scope_keeps_the_others() {
    let (server, shell) = (TestServer::start(), Shell::new());
    let log_in_with = |flags: &[&str], ticked: &[&str]| {
        let (login, back) = consent(&server, &shell, flags, json!({"allow": true, "scopes": ticked}));
        Client::new(&back).get("");
        let ended = login.end();
        ended.exits(0);
        ended.stderr
    };
    let both = ["sharing:manage", "webhooks:manage"];
    assert!(log_in_with(&["--scope", both[1]], &both[1..]).contains("tick webhooks:manage, and press Allow"));
    assert!(log_in_with(&["--scope", both[0]], &both).contains("tick sharing:manage and webhooks:manage,"));
    assert_eq!(shell.run(&["whoami", "--json"]).json()["scopes"], json!(both));
    assert!(!log_in_with(&[], &["artifacts:read"]).contains("manage"));
}

#[test]
fn over_ssh_the_address_is_pasted() {
    let (server, shell) = (TestServer::start(), Shell::new());
    let (mut login, back) = consent(&server, &shell, &["--scope", "webhooks:manage"], json!({"allow": true}));
    write!(login.child.stdin.as_mut().unwrap(), "nonsense\n {back} \r\n").unwrap();
    let ended = login.end();
    assert!(ended.exits(4).ends_with("as alice.\n"));
    assert!(ended.stderr.contains("not this login's") && ended.stderr.contains("not given webhooks:manage"));

    let (login, back) = consent(&server, &shell, &[], json!({"allow": false}));
    Client::new(&back).get("");
    login.end().fails(3, "did not allow it");
    shell.run(&["whoami"]).exits(0);
}

#[test]
fn many_processes_refresh_once() {
    let server = TestServer::start();
    let shell = logged_in(&server);
    shell.write("large.txt", "x\n".repeat(200_000));
    for round in 1..=4 {
        server.advance("2h");
        // By turns, the clock here shows that the token has expired, and only the server's answer does.
        if round % 2 == 0 {
            let mut config = saved(&shell);
            config["expires_at"] = "2001-01-01T00:00:00Z".into();
            shell.write(CONFIG, config.to_string());
        }
        let before = server.count("oauth_refresh_tokens");
        let mut running: Vec<_> = (0..5).map(|number| shell.start(&[["ls", "large.txt"][number % 2]])).collect();
        running.push(shell.start(&[]));
        running[5].child.stdin.as_mut().unwrap().write_all(b"piped").unwrap();
        running.into_iter().for_each(|running| drop(running.end().exits(0)));
        assert_eq!((server.count("oauth_refresh_tokens"), server.count("artifacts")), (before + 1, 3 * round));
    }
    server.advance("31d");
    shell.run(&["ls"]).fails(3, "cairn login");
    shell.run(&["health"]).exits(0);
}

#[test]
fn a_wait_and_a_listen_outlast_their_token_and_a_new_login() {
    let server = TestServer::start();
    let (shell, alice) = (logged_in(&server), server.person("alice"));
    let id = alice.share("", "plan");
    let (listening, waiting) = (shell.start(&["listen", "--after", "0"]), shell.start(&["wait", &id]));
    listening.lines("out", "review.requested", 1);

    server.advance("2h");
    let first = saved(&shell);
    alice.comment(&id, "One").expect(201);
    eventually("a refresh", || (saved(&shell)["refresh_token"] != first["refresh_token"]).then_some(()));
    log_in(&server, &shell);
    alice.react(&id, "👍").expect(201);
    assert!(waiting.end().exits(0).ends_with("Approved by alice.\n"));
    let kinds: Vec<_> =
        listening.lines("out", "", 5).iter().map(|line| line.split("  ").nth(2).unwrap().to_owned()).collect();
    assert_eq!(kinds, ["artifact.created", "review.requested", "comment.created", "reaction.added", "review.approved"]);
}
