use serde_json::{Value, json};

use super::assert_says;
use crate::support::{Mcp, TestServer, each};

fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

#[test]
fn a_401_points_to_the_metadata_and_cookies_do_not_count() {
    let server = TestServer::start();
    let pointer = format!("resource_metadata=\"{}/.well-known/oauth-protected-resource/mcp\"", server.url());
    let stale = server.anonymous().bearer("cairn_at_stale");
    for (caller, is_invalid) in [(server.anonymous(), false), (server.person("ann"), false), (stale, true)] {
        for reply in [caller.post("/mcp", request(1, "ping", json!({}))), caller.get("/mcp")] {
            reply.expect(401);
            assert_says(reply.header("www-authenticate"), &pointer);
            assert_eq!(reply.header("www-authenticate").contains("invalid_token"), is_invalid);
        }
    }
}

#[test]
fn another_sites_page_is_refused() {
    let server = TestServer::start();
    let from =
        |origin: &str| server.agent("ann").with("Origin", origin).post("/mcp", request(1, "ping", json!({}))).status;
    assert_eq!(
        [&server.url(), "https://elsewhere.example", "http://127.0.0.1:1", "null"].map(from),
        [200, 403, 403, 403]
    );
}

#[test]
fn initialize_agrees_on_a_revision() {
    let server = TestServer::start();
    let agent = server.agent("ann");
    for (asked, agreed) in [
        ("2025-03-26", "2025-03-26"),
        ("2025-06-18", "2025-06-18"),
        ("2025-11-25", "2025-11-25"),
        ("2024-11-05", "2025-11-25"),
        ("2026-07-28", "2025-11-25"),
    ] {
        let result =
            &agent.post("/mcp", request("a", "initialize", json!({"protocolVersion": asked}))).expect(200)["result"];
        assert_eq!([&result["protocolVersion"], &result["serverInfo"]["name"]], [agreed, "cairn"]);
    }
    let refusal =
        agent.with("MCP-Protocol-Version", "1999-01-01").post("/mcp", request(1, "ping", json!({}))).expect(400);
    assert_eq!(refusal["error"]["data"]["supported"][0], "2026-07-28");
}

#[test]
fn a_session_keeps_its_clients_name_across_a_restart() {
    let mut server = TestServer::start();
    let agent = server.agent("ann");
    let session = Mcp::in_session(&agent);
    server.restart();
    assert_eq!(session.call("artifact_create", json!({"body": "x"}))["provenance"]["on_behalf_of"], "harness/1.2");

    let create = request(1, "tools/call", json!({"name": "artifact_create", "arguments": {"body": "x"}}));
    agent.with("Mcp-Session-Id", "not ours").post("/mcp", create.clone()).expect(404);
    session.without("Authorization").post("/mcp", create.clone()).expect(401);
    let provenance = &agent.post("/mcp", create).expect(200)["result"]["structuredContent"]["provenance"];
    assert_eq!((&provenance["channel"], provenance.get("on_behalf_of")), (&json!("via MCP"), None));
}

#[test]
fn stateless_results_say_their_type_and_how_long_they_keep() {
    let server = TestServer::start();
    let agent = server.agent("ann");
    let (client, uri) = (Mcp::stateless(&agent), format!("mcp://cairn/{}", agent.share("", "text")));
    for (method, scope) in [
        ("server/discover", "public"),
        ("tools/list", "public"),
        ("prompts/list", "public"),
        ("resources/templates/list", "public"),
        ("resources/list", "private"),
        ("resources/read", "private"),
    ] {
        let result = client.result(method, json!({"uri": uri}));
        assert_eq!([&result["resultType"], &result["cacheScope"]], ["complete", scope], "{method}");
        assert!(result["ttlMs"].is_u64(), "{method}");
    }
    assert_eq!(client.result("tools/call", json!({"name": "artifact_list"}))["resultType"], "complete");
    assert_eq!(client.ask("server/discover", json!({})).header("mcp-session-id"), "");
}

#[test]
fn stateless_headers_must_agree_with_the_body() {
    let server = TestServer::start();
    let call = json!({"name": "artifact_create", "arguments": {"body": "x"}});
    let (http, body) = Mcp::stateless(&server.agent("ann")).prepare("tools/call", call);
    for header in ["MCP-Protocol-Version", "Mcp-Method", "Mcp-Name"] {
        for http in [http.without(header), http.without(header).with(header, "2025-11-25")] {
            assert_eq!(http.post("/mcp", body.clone()).expect(400)["error"]["code"], -32020, "{header}");
        }
    }
    assert_eq!(server.count("artifacts"), 0);
    http.without("Mcp-Name").with("Mcp-Name", "=?base64?YXJ0aWZhY3RfY3JlYXRl?=").post("/mcp", body).expect(200);
}

#[test]
fn what_is_no_request_gets_the_protocols_own_answer() {
    let server = TestServer::start();
    let agent = server.agent("ann");
    let deep = "[".repeat(100_000);
    for (body, status, code) in [
        ("", 400, Some(-32700)),
        (r#"{"jsonrpc": "2.0", "id""#, 400, Some(-32700)),
        (&deep, 400, Some(-32700)),
        ("7", 400, Some(-32600)),
        ("[]", 400, Some(-32600)),
        (r#"{"id": 1, "method": "ping"}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "1.0", "id": 1, "method": "ping"}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": 0, "id": 1, "method": "ping"}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": null, "method": "ping"}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": [1]}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": {"_meta": []}}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "ping", "method": "tools/list"}"#, 400, Some(-32600)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": 7, "#, 400, Some(-32700)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "ping"} 7"#, 400, Some(-32700)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "ping", "params": null, "more": [1]}"#, 200, None),
        (r#"{"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "no"}}"#, 202, None),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "nothing"}"#, 200, Some(-32601)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call"}"#, 200, Some(-32602)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "nothing"}}"#, 200, Some(-32602)),
        (r#"{"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": {"name": "nothing"}}"#, 200, Some(-32602)),
        (r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#, 202, None),
        (r#"{"jsonrpc": "2.0", "id": 1, "result": {}}"#, 202, None),
        ("\u{feff}{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"ping\"}\r\n", 200, None),
    ] {
        assert_eq!(agent.send("POST", "/mcp", body).expect(status)["error"]["code"].as_i64(), code, "{body:.80}");
    }
    assert_eq!(Mcp::stateless(&agent).ask("ping", json!({})).expect(404)["error"]["code"], -32601);
    assert_eq!([agent.get("/mcp").status, agent.delete("/mcp").status], [405, 405]);
}

#[test]
fn a_batch_is_answered_in_order() {
    let server = TestServer::start();
    let (agent, notice) = (server.agent("ann"), json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
    let batch = json!([request("a", "ping", json!({})), notice, request(2, "nothing", json!({}))]);
    let replies = agent.post("/mcp", batch).expect(200);
    assert_eq!([each(&replies, "/id"), each(&replies, "/error/code")], [["a", "2"], ["", "-32601"]]);
    let replies = agent.post("/mcp", json!([["2.0", 1, "ping"], request(2, "ping", json!([]))])).expect(200);
    assert_eq!([each(&replies, "/id"), each(&replies, "/error/code")], [["", "2"], ["-32600", "-32600"]]);
    agent.post("/mcp", json!([notice])).expect(202);
    agent.post("/mcp", vec![notice; 17].into()).expect(400);
}

#[test]
fn every_schema_has_concrete_types_all_the_way_down() {
    fn check(schema: &Value, path: &str) {
        let kind = schema["type"].as_str().unwrap_or_else(|| panic!("{path} has no single type: {schema}"));
        for keyword in schema.as_object().unwrap().keys() {
            let plain = ["type", "description", "properties", "required", "items", "enum", "minimum"];
            assert!(plain.contains(&keyword.as_str()), "{path} has {keyword}");
        }
        if kind == "array" {
            check(&schema["items"], path);
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            check(field, &format!("{path}.{name}"));
        }
    }
    let server = TestServer::start();
    let tools = Mcp::in_session(&server.agent("ann")).result("tools/list", json!({}))["tools"].take();
    for tool in tools.as_array().unwrap() {
        check(&tool["inputSchema"], tool["name"].as_str().unwrap());
    }
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["body"]));
    assert_eq!(tools[0]["inputSchema"]["properties"]["title"]["type"], "string");
}
