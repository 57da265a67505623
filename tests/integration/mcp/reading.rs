use base64::prelude::*;
use serde_json::{Value, json};

use super::assert_says;
use crate::support::{Mcp, TestServer, each, form, noise};

/// Follows `next_offset` to the end.
fn pages(client: &Mcp, mut arguments: Value) -> Vec<Value> {
    let mut pages = vec![client.call("artifact_read", arguments.clone())];
    while let Some(offset) = pages.last().unwrap().get("next_offset") {
        arguments["offset"] = offset.clone();
        pages.push(client.call("artifact_read", arguments.clone()));
    }
    pages
}

fn joined(pages: &[Value]) -> Vec<u8> {
    let bytes = |page: &Value| match (page["body"].as_str().unwrap(), page["body_encoding"].as_str().unwrap()) {
        (body, "base64") => BASE64_STANDARD.decode(body).unwrap(),
        (body, _) => body.into(),
    };
    pages.iter().flat_map(bytes).collect()
}

#[test]
fn the_pages_of_any_content_join_to_its_exact_bytes() {
    let server = TestServer::start();
    let client = Mcp::stateless(&server.agent("ann"));
    let text = "\u{feff}naïve 日本語 👍🏽\r\n".repeat(25_000);
    let utf16: Vec<u8> = text[..99_000].encode_utf16().flat_map(u16::to_le_bytes).collect();
    let flawed = [&b"caf\xe9 "[..], &text.as_bytes()[..99_000], b"\xf0\x9f"].concat();
    for (body, is_utf8) in [(text.as_bytes(), true), (&noise(100_000), false), (&utf16, false), (&flawed, false)] {
        let created =
            client.call("artifact_create", json!({"body": BASE64_STANDARD.encode(body), "body_encoding": "base64"}));
        let pages = pages(&client, json!({"id": created["id"]}));
        assert!(joined(&pages) == body);
        assert_eq!(pages.iter().all(|page| page["body_encoding"] == "utf8"), is_utf8);
        assert!(pages.iter().all(|page| page.to_string().len() < 48_000));
        assert_eq!((&pages[0]["body_truncated"], pages.last().unwrap().get("body_truncated")), (&json!(true), None));
        if body == utf16 {
            pages.iter().for_each(|page| assert_says(page["text"].clone(), "naïve 日本語"));
        }
    }
    for limit in 1..12 {
        let pages = pages(&client, json!({"id": client.share("", "a👍🏽é日本"), "limit": limit}));
        assert_eq!(each(&pages.into(), "/body").concat(), "a👍🏽é日本");
    }
}

#[test]
fn each_page_of_markdown_has_its_blocks_and_says_who_wrote_it() {
    let server = TestServer::start();
    let client = Mcp::in_session(&server.agent("ann"));
    let text: String = (1..=1500).map(|number| format!("## Step {number}\r\n\r\n")).collect();
    let id = server.person("bob").share("title=plan.md", text);
    let pages = pages(&client, json!({"id": id}));
    assert_says(pages[0]["note"].clone(), "Written by bob (human)");
    assert_eq!(pages[0]["blocks"][1], json!({"block_id": "b2", "line": 3, "starts": "## Step 2"}));

    let later = client.call("artifact_read", json!({"id": id, "offset": 13 * 9 + 14 * 90, "limit": 60}));
    assert_eq!((&later["first_line"], &later["blocks"][0]["starts"]), (&json!(199), &json!("## Step 100")));
    let anchor_ref = json!({"block_id": later["blocks"][0]["block_id"]});
    let comment = client.call(
        "artifact_comment",
        json!({"id": id, "body": "Hm.", "anchor_type": "md_block", "anchor_ref": anchor_ref}),
    );
    assert_eq!(comment["anchor_ref"]["block_id"], "b100");
}

#[test]
fn a_later_page_knows_its_line_without_reading_again_what_is_before_it() {
    let server = TestServer::start();
    let client = Mcp::stateless(&server.agent("ann"));
    let id = client.share("", "fourteen bytes\r\n".repeat(100_000));
    let line_at = |offset: u64| client.call("artifact_read", json!({"id": id, "offset": offset}))["first_line"].take();
    assert_eq!(line_at(16), 2);
    server.execute("DELETE FROM chunks WHERE id = (SELECT min(id) + 1 FROM chunks)");
    assert_eq!(line_at(16 * 90_000 + 3), 90_001);
}

#[test]
fn a_bundle_is_read_by_member_and_a_picture_is_shown() {
    let server = TestServer::start();
    let client = Mcp::stateless(&server.agent("ann"));
    let picture = BASE64_STANDARD.encode([&b"\x89PNG\r\n\x1a\n\0"[..], &noise(50)].concat());
    let members = json!([{"name": "doc/a b.md", "body": "# A"}, {"name": "shot.png", "body": picture, "body_encoding": "base64"}]);
    let id = client.call("bundle_create", json!({"members": members}))["id"].take();
    let whole = client.call("artifact_read", json!({"id": id}));
    assert_eq!(
        (each(&whole["members"], "/name"), whole.get("body")),
        (vec!["doc/a b.md".into(), "shot.png".into()], None)
    );
    assert_eq!(client.call("artifact_read", json!({"id": id, "path": "doc/a b.md"}))["body"], "# A");
    let shown =
        client.result("tools/call", json!({"name": "artifact_read", "arguments": {"id": id, "path": "shot.png"}}));
    assert_eq!(shown["content"][1], json!({"type": "image", "mimeType": "image/png", "data": picture}));
    assert_says(client.refusal("artifact_read", json!({"id": id, "path": "b.md"})), "no member");
}

#[test]
fn a_run_is_read_by_spans_and_a_long_output_by_its_span() {
    let server = TestServer::start();
    let (client, long) = (Mcp::stateless(&server.agent("ann")), "é line\n".repeat(10_000));
    let output = |number: usize| if number == 0 { long.clone() } else { "x".repeat(number * 10) };
    let spans: Value =
        (0..200).map(|number| json!({"span_id": number, "category": "exec", "output": output(number)})).collect();
    let run = client.call("run_create", json!({"prompt": "Fix it", "spans": spans}));
    assert_eq!((&run["stats"]["span_count"], run.get("spans")), (&json!(200), None));
    let listed = pages(&client, json!({"id": run["id"]}));
    assert_eq!(
        listed.iter().flat_map(|page| each(&page["spans"], "/span_id")).collect::<Vec<_>>(),
        each(&spans, "/span_id")
    );
    assert!(listed.iter().all(|page| page.to_string().len() < 36_000));
    assert_eq!((&listed[0]["run"]["prompt"], listed[1]["run"].get("prompt")), (&json!("Fix it"), None));
    for (span_id, expected) in [("0", &long), ("3", &output(3))] {
        assert!(joined(&pages(&client, json!({"id": run["id"], "path": span_id}))) == expected.as_bytes());
    }
}

#[test]
fn artifacts_bundles_and_runs_are_resources() {
    let server = TestServer::start();
    let agent = server.agent("ann");
    let plan = agent.share("title=plan.md", "# Plan");
    let bundle = agent.upload("", form(&[], &[("a b/é.txt", b"text"), ("data.bin", b"\0\xff")])).id(201);
    let run = agent.post("/v1/runs", json!({"spans": [{"span_id": "s", "category": "exec"}]})).id(201);
    let large = agent.share("", noise(5 << 20));
    for (client, not_found) in Mcp::of_each_era(&agent).into_iter().zip([-32002, -32602]) {
        let uris = each(&client.result("resources/list", json!({}))["resources"], "/uri");
        assert_eq!(
            uris,
            [large.clone(), format!("run/{run}"), bundle.clone(), plan.clone()]
                .map(|path| format!("mcp://cairn/{path}"))
        );
        let read = |uri: &str| client.result("resources/read", json!({"uri": uri}))["contents"].take();
        let content = &read(&uris[3])[0];
        assert_eq!([&content["text"], &content["mimeType"]], ["# Plan", "text/markdown"]);
        assert_eq!(content["_meta"]["cairn/provenance"]["actor_kind"], "agent");
        let members = read(&uris[2]);
        assert_eq!([&members[0]["text"], &members[1]["blob"]], ["text", "AP8="]);
        assert_eq!(read(members[0]["uri"].as_str().unwrap())[0], members[0]);
        assert_says(read(&uris[1])[0]["text"].take(), r#""span_id":"s""#);

        let error = |uri: &str| client.ask("resources/read", json!({"uri": uri})).expect(200)["error"].take();
        assert_says(error(&uris[0])["message"].take(), "artifact_read");
        assert_eq!([&error("mcp://cairn/aaaaaaaaaaaa")["code"], &error("other://x")["code"]], [not_found; 2]);
        let typed = json!({"ref": {"type": "ref/resource", "uri": "mcp://cairn/run/{id}"}, "argument": {"name": "id", "value": ""}});
        assert_eq!(client.result("completion/complete", typed)["completion"]["values"], json!([run]));
    }
    let writer = Mcp::in_session(&server.token("ann", json!({"scopes": ["artifacts:write"]})));
    assert_eq!(writer.result("resources/list", json!({}))["resources"], json!([]));
}
