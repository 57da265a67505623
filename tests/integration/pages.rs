//! The pages as the server sends them. `tests/e2e` has what needs a browser.

use serde_json::json;

use crate::support::{Client, Receiver, TestServer, eventually};

fn browser(client: &Client) -> Client {
    client.with("Accept", "text/html,*/*")
}

#[track_caller]
fn page(client: &Client, path: &str) -> String {
    let reply = browser(client).get(path);
    reply.expect(200);
    reply.text()
}

#[test]
fn one_address_gives_a_page_or_the_bytes() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let id = agent.with("Content-Type", "application/x-www-form-urlencoded").share("", "# Notes\n\na=b&c");
    let (shown, raw) = (browser(&agent).get(&format!("/{id}")), agent.get(&format!("/{id}")));
    assert!(shown.text().contains("<h1 id=\"h-notes\">"));
    assert_eq!(
        (raw.text().as_str(), raw.header("vary"), shown.header("vary")),
        ("# Notes\n\na=b&c", "Accept", "Accept")
    );
    assert_eq!(shown.header("referrer-policy"), "same-origin");
    let policy = shown.header("content-security-policy");
    assert!(
        policy.contains("script-src 'self';")
            && policy.contains("frame-ancestors 'none'")
            && !policy.contains("unsafe")
    );
}

#[test]
fn a_private_page_looks_unknown_even_once_it_is_cached() {
    let server = TestServer::start();
    let (owner, stranger) = (server.person("alice"), browser(&server.anonymous()));
    let id = owner.share("visibility=private", "# Mine");
    page(&owner, &format!("/{id}"));
    let [private, unknown] = [&id, "AAAAAAAAAAAA"].map(|id| {
        let reply = stranger.get(&format!("/{id}"));
        (reply.status, reply.text().replace(id, "ID"))
    });
    assert_eq!(private, unknown);
    assert!(private.0 == 404 && private.1.contains("/login?next=%2FID"));
    assert!(stranger.get("/no/such/page").text().contains("<h1>Not found</h1>"));
}

#[test]
fn a_cookie_alone_reads_no_csrf_token_and_writes_nothing() {
    let server = TestServer::start();
    let person = server.operator("alice");
    let (id, cookie) = (person.share("review=true", "# Plan"), person.without("X-CSRF-Token"));
    let token = &person.headers.iter().find(|(name, _)| name == "X-CSRF-Token").unwrap().1;
    for path in
        ["/", "/login", "/settings", "/settings/tokens", "/settings/webhooks", "/settings/server", &format!("/{id}")]
    {
        assert!(!page(&cookie, path).contains(token), "{path}");
    }
    cookie.react(&id, "👍").expect(403);
}

#[test]
fn a_cookie_alone_reads_no_secret() {
    let (server, receiver) = (TestServer::start(), Receiver::accepting());
    let person = server.operator("alice");
    let url = format!("{}/hush?key=hush", receiver.url);
    let fields = json!({"url": url, "secret": "hush".repeat(8), "headers": {"Authorization": "hush"}});
    let endpoint = person.post("/v1/webhook-endpoints", fields).id(201);
    person.post("/v1/tokens", json!({"name": "laptop"})).expect(201);
    person.post("/v1/invites", json!({})).expect(201);
    let path = format!("/v1/workspaces/me/webhook-endpoints/{endpoint}");
    let tested = person.post(&format!("{path}/test"), json!({})).expect(200);
    let delivery = tested["data"]["delivery_id"].as_str().unwrap();
    assert_eq!(person.patch(&path, json!({"description": "Chat"})).expect(200)["data"]["url"], url);
    assert_eq!(person.get(&path).expect(200)["data"]["url"], url);
    let cookie = person.without("X-CSRF-Token");
    cookie.with("X-CSRF-Token", "guessed").get(&path).refused(403, "X-CSRF-Token");

    let paths = [
        "/settings/tokens",
        "/settings/server",
        "/settings/webhooks",
        &format!("/settings/webhooks/{endpoint}"),
        &format!("/settings/webhooks/{delivery}"),
        "/v1/tokens",
        "/v1/invites",
        "/v1/sessions",
        "/v1/users",
        "/v1/webhook-endpoints",
        &path,
        &format!("/v1/webhook-deliveries/{delivery}"),
    ];
    let seen = paths.map(|path| page(&cookie, path)).concat();
    assert!(seen.contains(receiver.url.split("/hook").next().unwrap()));
    for secret in ["hush", "cairn_pat_", "cairn_inv_", "cairn_ses_", "$argon2"] {
        assert!(!seen.contains(secret), "{secret}");
    }
}

/// A link's fragment would give it the focus, and the reader's next key would work it.
#[test]
fn no_control_that_acts_at_once_has_an_id() {
    let (server, receiver) = (TestServer::start(), Receiver::accepting());
    server.team("crew", "alice", &[("bob", "member")]);
    let person = server.operator("alice");
    let [pending, approved] = [(); 2].map(|()| person.share("review=true", "# Plan"));
    person.react(&approved, "👍").expect(201);
    let endpoint = person.post("/v1/webhook-endpoints", json!({"url": receiver.url})).id(201);
    let control =
        regex::Regex::new(r"<(button|select)\b[^>]* data-(api|emoji|withdraw|react|submits)\b[^>]*>").unwrap();
    for path in
        [&pending, &approved, &format!("settings/webhooks/{endpoint}"), "settings/teams/crew", "settings/server"]
    {
        let shown = page(&person, &format!("/{path}"));
        let controls: Vec<_> = control.find_iter(&shown).map(|tag| tag.as_str()).collect();
        assert!(!controls.is_empty() && controls.iter().all(|tag| !tag.contains(" id=")), "{controls:#?}");
    }
}

#[test]
fn text_as_it_is_really_saved_shows_its_characters_and_lines() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let utf16: Vec<u8> = "\u{feff}café\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved: [(&str, &[u8]); 4] = [
        ("", "\u{feff}café\r\nb".as_bytes()),
        ("", "café\rb".as_bytes()),
        ("", &utf16),
        ("; charset=windows-1252", b"caf\xe9\r\nb"),
    ];
    for (charset, bytes) in saved {
        let id = agent.with("Content-Type", &format!("text/plain{charset}")).share("title=a.txt", bytes);
        assert!(
            page(&agent, &format!("/{id}")).contains("<div data-n=1>café\n</div><div data-n=2>b</div>"),
            "{bytes:?}"
        );
        assert_eq!(agent.get(&format!("/{id}/download")).body, bytes);
    }
    assert!(page(&agent, &format!("/{}", agent.share("", b"caf\xe9"))).contains("not valid in the file's encoding"));
}

#[test]
fn whatever_a_preview_leaves_out_is_pointed_out() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let warns = |text: &str| {
        page(&agent, &format!("/{}", agent.share("type=markdown", text))).contains("this preview leaves out")
    };
    let hiding = [
        "<!-- x -->",
        "a <!-- x -->",
        "[//]: # (x)",
        "[^unused]: x",
        "[a]\n\n[a]: http://a.example\n[a]: http://x.example",
        "[a](http://a.example 'x')",
        "[](http://x.example)",
        "[a](file:///x)",
        "![](file:///x)",
        "![[a](x.md)](a.png)",
        "```sh x\n```",
        "|a|\n|-|\n|b|x|",
        "<div title=x>a</div>",
        "<style>x</style>",
    ];
    for text in hiding {
        assert!(warns(text), "{text}");
    }
    let open = "[a] b[^1] <kbd>c</kbd> Vec<T>\n\n> |a|b|\n> |-|-|\n> |c\\|d|e|\n\n<details>\n<summary>f</summary>\n\n```sh\ng\n```\n\n</details>\n\n[a]: http://a.example\n\n[^1]: h";
    assert!(!warns(open));
    let id = agent.share("title=a%E2%80%AEb", "x");
    agent.comment(&id, "fine <!-- and this -->").expect(201);
    let shown = page(&agent, &format!("/{id}"));
    assert!(shown.contains("fine &lt;!-- and this --&gt;") && shown.contains("<title>a[U+202E]b"));
}

#[test]
fn a_path_that_leads_nowhere_is_shown_rather_than_warned_of() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let id = agent.share("type=markdown", "Edit [the parser](src/&lt;b&gt;.rs). ![A chart](chart.png)");
    agent.comment(&id, "See **[this](notes.md)**").expect(201);
    let shown = page(&agent, &format!("/{id}"));
    for path in ["src/&lt;b&gt;.rs", "chart.png", "notes.md"] {
        assert!(shown.contains(&format!("({path})</small>")), "{path}");
    }
    assert!(!shown.contains("this preview leaves out"));
}

#[test]
fn awkward_content_gives_a_page_of_bounded_size() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let table = ["|a".repeat(2000), "\n".into(), "|-".repeat(2000), "\nx".repeat(2000)].concat();
    let awkward = [
        ("a.sh", format!("echo {}\n", "QUJD".repeat(450)).repeat(200), "data-n=100>"),
        ("a.json", json!(vec![json!({"k": 1}); 125_000]).to_string(), "data-n=1>"),
        ("a.txt", format!("a{}", "\n".repeat(400_000)), "Page 1 of 100"),
        ("a.md", table, "too intricate"),
        ("a.md", format!("{}a", "> ".repeat(50_000)), "<blockquote>"),
        ("a.md", format!("{}a{}", "*a **a ".repeat(5000), " a** a*".repeat(5000)), "<strong>"),
        ("a.md", "<div>".repeat(50_000), "&lt;div&gt;"),
    ];
    for (name, text, expected) in awkward {
        let shown = page(&agent, &format!("/{}", agent.share(&format!("title={name}"), &text)));
        assert!(shown.contains(expected) && shown.len() < 4 << 20, "{text:.30}: {} bytes", shown.len());
    }
}

#[test]
fn settings_tell_everyone_of_instance_targets() {
    let receiver = Receiver::accepting();
    let server = TestServer::with(&[("OUTBOUND_WEBHOOK_URLS", &receiver.url)]);
    let shown = page(&server.person("bob"), "/settings");
    assert!(shown.contains("instance targets") && !shown.contains(&receiver.url));
    assert!(!page(&TestServer::start().person("bob"), "/settings").contains("instance targets"));
}

#[test]
fn the_health_chart_forgets_the_week_before() {
    let (server, receiver) = (TestServer::start(), Receiver::accepting());
    let person = server.person("alice");
    let endpoint = person.post("/v1/webhook-endpoints", json!({"url": receiver.url})).id(201);
    let chart = || page(&person, &format!("/settings/webhooks/{endpoint}?range=week"));
    for shared in [2, 1] {
        assert!(chart().contains(": 0 succeeded and 0 failed"));
        (0..shared).for_each(|_| drop(person.share("", "text")));
        eventually("the attempts", || chart().contains(&format!(": {shared} succeeded and 0 failed")).then_some(()));
        server.advance("7d");
    }
}

#[test]
fn a_tag_leads_to_the_bin_that_holds_its_artifact() {
    let server = TestServer::start();
    server.team("crew", "alice", &[]);
    let person = server.person("alice");
    let path = format!("/{}", person.share("workspace=crew&visibility=link&tag=deploy", "text"));
    assert!(page(&person, &path).contains("/?workspace=crew&amp;tag=deploy"));
    assert!(!page(&server.person("stranger"), &path).contains("crew"));
}
