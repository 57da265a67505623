//! The tools beside the REST routes that do the same.

use serde_json::{Value, json};

use crate::harness::peers::take_turns;
use crate::harness::report::{self, Target::AtLeast};
use crate::harness::{self, Load, request, stamp, text};
use crate::support::{Client, Mcp};

pub fn run() {
    let server = harness::start();
    let agent = harness::agent(&server);
    let eras: Vec<_> = ["in a session", "stateless"].into_iter().zip(Mcp::of_each_era(&agent)).collect();
    // Reads come first, or the indexing of what was created would run meanwhile.
    let id = agent.share("", text(0, 1024));
    for (era, client) in &eras {
        let by_rest = request(&agent, "GET", &format!("/v1/artifacts/{id}/body"), "");
        let pair = [prepare(client, "artifact_read", json!({"id": id})), by_rest];
        compare(&format!("artifact_read, 1 KiB, {era}"), &agent, 20_000, &[pair]);
    }
    for (era, client) in &eras {
        let pair = |number| {
            let arguments = json!({"title": stamp(number), "body": text(number, 1024)});
            [prepare(client, "artifact_create", arguments), harness::create(&agent, number)]
        };
        compare(&format!("artifact_create, 1 KiB, {era}"), &agent, 5_000, &(0..256).map(pair).collect::<Vec<_>>());
    }
}

/// The bytes of a call, which is tried once here: a tool fails inside a 200, which the load would not notice.
fn prepare(client: &Mcp, tool: &str, arguments: Value) -> Vec<u8> {
    client.call(tool, arguments.clone());
    let (http, body) = client.prepare("tools/call", json!({"name": tool, "arguments": arguments}));
    request(&http, "POST", "/mcp", body.to_string())
}

/// Each of `pairs` is a request by MCP and by REST. They are made beforehand, as the load shares its cores with the server.
fn compare(work: &str, agent: &Client, count: usize, pairs: &[[Vec<u8>; 2]]) {
    let rate = |side: usize| {
        Load::flat_out(32, count).run(agent, |number| pairs[number % pairs.len()][side].clone()).per_second()
    };
    let (by_mcp, by_rest) = take_turns(15, |_| rate(0), ("REST", f64::NAN), |_| Some(rate(1)));
    report::beside(work, by_mcp, "/s", &by_rest, AtLeast(0.75));
}
