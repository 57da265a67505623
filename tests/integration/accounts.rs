//! Accounts, sessions, tokens and teams.

use std::io::Write;
use std::process::Stdio;

use cairn::identity::invites;
use serde_json::{Value, json};

use crate::support::{Client, Process, Reply, TestServer, each, eventually};

const PASSWORD: &str = "correct horse";

fn token_of(link: &str) -> &str {
    link.trim().rsplit('=').next().unwrap()
}

fn sign_up(client: &Client, link: &str, name: &str) -> Reply {
    client.post("/join", json!({"token": token_of(link), "actor": name, "password": PASSWORD}))
}

fn sign_in(client: &Client, name: &str, password: &str) -> Reply {
    client.post("/login", json!({"actor": name, "password": password}))
}

fn invite(client: &Client, path: &str, fields: Value) -> String {
    client.post(path, fields).expect(201)["url"].as_str().unwrap().into()
}

/// A server without the development switch, and its operator `alice`.
fn set_up(settings: &[(&str, &str)]) -> (TestServer, Client) {
    let server = TestServer::with(&[&[("DEV_LOGIN_PASSWORD", "")], settings].concat());
    let link = invites::setup_link(server.app()).unwrap().unwrap();
    let alice = server.anonymous().signed_in_by(sign_up(&server.anonymous(), &link, "alice"));
    (server, alice)
}

#[test]
fn each_start_prints_a_single_use_link_until_there_is_an_operator() {
    let mut server = Process::start(&[]);
    let first = server.output();
    server.restart();
    let (second, browser) = (server.output(), server.anonymous());
    assert!(second.contains(&format!("{}/setup?token=", server.url)));

    sign_up(&browser, &first, "alice").refused(404, "was replaced");
    browser
        .post("/setup", json!({"token": token_of(&second), "actor": "alice", "password": "short"}))
        .refused(400, "8 characters");
    // The name exists through CAIRN_API_TOKENS, and this link may claim it.
    let operator = browser.signed_in_by(sign_up(&browser, &second, " Alice "));
    assert_eq!(each(&operator.get("/v1/users").expect(200)["users"], "/operator"), ["true"]);
    sign_up(&browser, &second, "mallory").expect(404);
    server.restart();
    assert!(!server.output().contains("setup") && !server.log().contains(token_of(&second)));
}

#[test]
fn signing_in_gives_a_guarded_cookie_and_the_csrf_token_once() {
    let (server, _) = set_up(&[]);
    let browser = server.anonymous();
    let refusals = [sign_in(&browser, "alice", "wrong"), sign_in(&browser, "nobody", PASSWORD)];
    refusals.iter().for_each(|refusal| drop(refusal.refused(401, "the name or password is wrong")));
    for origin in ["http://127.0.0.1:1", "null"] {
        sign_in(&browser.with("Origin", origin), "alice", PASSWORD).refused(403, "CAIRN_BASE_URL");
    }

    let reply = sign_in(&browser.with("Origin", &server.url()), "ALICE ", PASSWORD);
    let (cookie, csrf_token) =
        (reply.header("set-cookie").to_owned(), reply.expect(200)["csrf_token"].as_str().unwrap().to_owned());
    assert!(cookie.contains("; HttpOnly; SameSite=Lax") && !cookie.contains("Secure") && !cookie.contains(&csrf_token));
    let alice = browser.signed_in_by(reply);
    let expected = json!({
        "actor_id": "alice", "actor_kind": "human", "auth": "session", "authenticated": true, "channel": "via web", "workspace": "me",
        "scopes": ["artifacts:read", "artifacts:write", "annotations:write", "sharing:manage", "webhooks:manage"],
    });
    assert_eq!(alice.get("/v1/whoami").expect(200), expected);
    alice
        .without("X-CSRF-Token")
        .with("X-CSRF-Token", "guessed")
        .send("POST", "/v1/artifacts", "x")
        .refused(403, "X-CSRF-Token");

    eventually("a checkpoint", || server.app().db.checkpoint().unwrap().then_some(()));
    let stored = String::from_utf8_lossy(&std::fs::read(server.folder.path().join("cairn.db")).unwrap()).into_owned();
    assert!(
        stored.contains("$argon2id$")
            && !["cairn_ses_", &csrf_token, PASSWORD].iter().any(|secret| stored.contains(secret))
    );
    alice.post("/logout", json!({})).expect(204);
    alice.get("/v1/whoami").expect(401);
}

#[test]
fn the_cookie_is_secure_under_https() {
    let (server, _) = set_up(&[("BASE_URL", "https://cairn.example")]);
    assert!(sign_in(&server.anonymous(), "alice", PASSWORD).header("set-cookie").contains("; Secure"));
}

#[test]
fn guessing_is_throttled_for_the_guesser_and_not_for_others() {
    let (server, _) = set_up(&[("TRUSTED_PROXIES", "127.0.0.1")]);
    let from = |address| server.anonymous().with("X-Forwarded-For", address);
    let mut statuses: Vec<_> = std::thread::scope(|scope| {
        let guesses: Vec<_> =
            (0..8).map(|_| scope.spawn(|| sign_in(&from("192.0.2.1"), "alice", "guess").status)).collect();
        guesses.into_iter().map(|guess| guess.join().unwrap()).collect()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [401, 401, 401, 401, 401, 429, 429, 429]);
    sign_in(&from("192.0.2.1"), "Alice", PASSWORD).refused(429, "try again in");
    sign_in(&from("192.0.2.2"), "alice", PASSWORD).expect(200);
    server.advance("5m");
    sign_in(&from("192.0.2.1"), "alice", PASSWORD).expect(200);
}

#[test]
fn a_sessions_life_counts_from_its_last_use() {
    let server = TestServer::with(&[("SESSION_TTL", "30d")]);
    let (used, unused) = (server.person("alice"), server.person("alice"));
    server.advance("20d");
    used.share("", "a write, which also waits for the use to be noted");
    server.advance("20d");
    assert_eq!((used.get("/v1/whoami").status, unused.get("/v1/whoami").status), (200, 401));
}

#[test]
fn changing_a_password_needs_the_old_one_and_ends_other_sessions() {
    let (server, alice) = set_up(&[]);
    let other = server.anonymous().signed_in_by(sign_in(&server.anonymous(), "alice", PASSWORD));
    alice
        .post("/v1/password", json!({"current_password": "wrong", "password": "a new password"}))
        .refused(400, "current_password");
    alice.post("/v1/password", json!({"current_password": PASSWORD, "password": "a new password"})).expect(204);
    assert_eq!((alice.get("/v1/whoami").status, other.get("/v1/whoami").status), (200, 401));
    assert_eq!(
        [PASSWORD, "a new password"].map(|password| sign_in(&server.anonymous(), "alice", password).status),
        [401, 200]
    );
}

#[test]
fn only_a_link_made_for_a_name_can_claim_it() {
    let (server, alice) = set_up(&[("API_TOKENS", "0123456789abcdef:robot")]);
    alice.post("/v1/workspaces", json!({"name": "crew"})).expect(201);
    let browser = server.anonymous();
    for link in [invite(&alice, "/v1/invites", json!({})), invite(&alice, "/v1/workspaces/crew/invites", json!({}))] {
        ["robot", "ALICE", "crew"]
            .into_iter()
            .for_each(|name| drop(sign_up(&browser, &link, name).refused(409, "is taken")));
        sign_up(&browser, &link, "аlice").refused(400, "a-z");
    }
    sign_up(&browser, &invite(&alice, "/v1/invites", json!({"actor": "alice"})), "alice").expect(409);
    let for_robot = invite(&alice, "/v1/invites", json!({"actor": "robot"}));
    sign_up(&browser, &for_robot, "bob").refused(400, "must be robot");
    sign_up(&browser, &for_robot, "robot").expect(200);

    let late = invite(&alice, "/v1/invites", json!({}));
    server.advance("7d");
    sign_up(&browser, &late, "bob").refused(404, "expired");
}

#[test]
fn every_bearer_is_an_agent_and_outranks_a_cookie() {
    let server = TestServer::with(&[
        ("API_TOKENS", " 0123456789abcdef:ann , 0123456789abcdeg:ben:HUMAN"),
        ("DEV_INSECURE_BEARER_AUTH", "true"),
    ]);
    let person = server.person("cat");
    let personal = server.token("cat", json!({"is_agent": false}));
    let cases = [
        ("0123456789abcdef", "ann", "api_token", 3),
        ("0123456789abcdeg", "ben", "api_token", 5),
        ("dan", "dan", "api_token", 5),
        (personal.token(), "cat", "pat", 3),
    ];
    for (token, name, auth, scopes) in cases {
        let who = person.with("Authorization", &format!("bearer  {token}")).get("/v1/whoami").expect(200);
        assert_eq!(
            [&who["actor_id"], &who["actor_kind"], &who["auth"], &who["channel"]],
            [name, "agent", auth, "via API"]
        );
        assert_eq!(who["scopes"].as_array().unwrap().len(), scopes);
    }
    person.bearer("cairn_pat_unknown").get("/v1/whoami").refused(401, "cairn login");
    assert_eq!(person.with("Authorization", "Basic cHJveHk6bG9naW4=").get("/v1/whoami").expect(200)["auth"], "session");
    personal.delete("/v1/artifacts/AAAAAAAAAAAA").refused(403, "cairn login --scope sharing:manage");
}

#[test]
fn a_token_is_shown_once_and_can_be_revoked() {
    let server = TestServer::start();
    let alice = server.person("alice");
    assert_eq!(
        alice.post("/v1/tokens", json!({"name": " ", "scopes": ["root"]})).refused(400, "\"root\" is unknown"),
        ["name", "scopes"]
    );
    let minted = alice.post("/v1/tokens", json!({"name": "laptop"})).expect(201);
    let agent = server.anonymous().bearer(minted["token"].as_str().unwrap());
    agent.share("", "text");

    let listed = alice.get("/v1/tokens");
    assert!(listed.expect(200)["tokens"][0]["last_used_at"].is_string() && !listed.text().contains("cairn_pat_"));
    alice.delete(&format!("/v1/tokens/{}", minted["id"])).expect(204);
    agent.get("/v1/whoami").expect(401);
}

#[test]
fn the_host_manages_users_while_the_server_runs_and_suspension_is_immediate() {
    let server = Process::start(&[]);
    let admin = |arguments: &[&str], input: &str| {
        let mut child = server
            .command(&[&["admin"], arguments].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
    };
    admin(&["user", "add", "alice", "--password-stdin", "--operator", "--workspace", "crew"], "correct horse\r\n")
        .unwrap();
    assert!(admin(&["user", "add", "Alice"], "").is_none() && admin(&["token", "nobody"], "").is_none());
    admin(&["user", "add", "bob"], "").unwrap();
    let agent = server
        .anonymous()
        .bearer(admin(&["token", "alice", "--scope", "sharing:manage", "--workspace", "crew"], "").unwrap().trim());
    let who = agent.get("/v1/whoami").expect(200);
    assert_eq!((&who["workspace"], who["scopes"].as_array().unwrap().len()), (&json!("crew"), 4));
    let person = server.anonymous().signed_in_by(sign_in(&server.anonymous(), "alice", PASSWORD));

    admin(&["user", "suspend", "alice"], "").unwrap();
    assert_eq!([&agent, &person, &server.alice()].map(|client| client.get("/v1/whoami").status), [401; 3]);
    sign_in(&server.anonymous(), "alice", PASSWORD).refused(403, "suspended");
    let listed = admin(&["user", "ls"], "").unwrap();
    assert_eq!(listed.split_whitespace().collect::<Vec<_>>().join(" "), "alice operator, suspended bob no password");

    admin(&["user", "unsuspend", "alice"], "").unwrap();
    admin(&["user", "password", "alice"], "another password\n").unwrap();
    sign_in(&server.anonymous(), "alice", "another password").expect(200);
    agent.get("/v1/whoami").expect(401);
}

#[test]
fn a_team_shares_its_artifacts_and_its_admins_own_them() {
    let server = TestServer::start();
    server.team("crew", "olga", &[("adam", "admin"), ("mia", "member"), ("max", "member")]);
    let mia = server.person("mia");
    let artifact = mia.send("POST", "/v1/artifacts?workspace=Crew", "text").expect(201);
    let path = format!("/v1/artifacts/{}", artifact["id"].as_str().unwrap());
    assert_eq!(artifact["visibility"], "team");
    mia.send("POST", "/v1/artifacts?workspace=crew&visibility=private", "x").refused(400, "team or link");
    server.agent("mia").send("POST", "/v1/artifacts?workspace=crew", "x").refused(403, "acts in the workspace me");
    server.agent("mia").get(&path).expect(404);

    let extend = |name| server.person(name).patch(&format!("{path}/ttl"), json!({"ttl_seconds": 600})).status;
    assert_eq!(["mia", "max", "adam", "olga", "stranger"].map(extend), [200, 403, 200, 200, 404]);
    let listed = |query| mia.get(&format!("/v1/bin{query}")).expect(200)["artifacts"].as_array().unwrap().len();
    assert_eq!((listed(""), listed("?workspace=crew")), (0, 1));

    let her_token = server.token("mia", json!({"workspace": "crew"}));
    mia.delete("/v1/workspaces/crew/members/mia").expect(204);
    assert_eq!((mia.get(&path).status, her_token.get(&path).status), (404, 401));
}

#[test]
fn nobody_rises_above_whoever_let_them_in_and_a_team_keeps_an_owner() {
    let server = TestServer::start();
    server.team("crew", "olga", &[("adam", "admin")]);
    let (olga, adam) = (server.person("olga"), server.person("adam"));
    adam.patch("/v1/workspaces/crew/members/adam", json!({"role": "owner"})).refused(403, "only an owner");
    adam.delete("/v1/workspaces/crew/members/olga").expect(403);
    adam.post("/v1/workspaces/crew/invites", json!({"role": "owner"})).expect(403);
    olga.delete("/v1/workspaces/crew/members/olga").refused(409, "needs an owner");
    olga.post("/v1/workspaces/me/invites", json!({})).refused(409, "make a team");

    let links = [(); 2].map(|()| invite(&adam, "/v1/workspaces/crew/invites", json!({"role": "admin"})));
    sign_up(&server.anonymous(), &links[0], "newcomer").expect(200);
    olga.delete("/v1/workspaces/crew/members/adam").expect(204);
    adam.post("/v1/invites/accept", json!({"token": token_of(&links[1])})).expect(404);
    let members = &olga.get("/v1/workspaces/crew/members").expect(200)["members"];
    assert_eq!([each(members, "/actor_id"), each(members, "/role")], [["newcomer", "olga"], ["admin", "owner"]]);
}

#[test]
fn adding_a_member_again_leaves_their_role() {
    let server = TestServer::start();
    server.team("crew", "olga", &[("adam", "admin")]);
    let again = server.person("olga").post("/v1/workspaces/crew/members", json!({"actor": " ADAM "}));
    assert_eq!(again.expect(201), json!({"actor_id": "adam", "role": "admin"}));
}
