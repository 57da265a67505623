//! The tools beside the REST routes that do the same.

use serde_json::{Value, json};

use crate::harness::peers::{Peer, take_turns};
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
        judge(&format!("artifact_read, 1 KiB, {era}"), rates(&agent, 20_000, &[read(&agent, client, &id)]));
    }
    larger_reads(&agent, &eras[1].1);
    for (era, client) in &eras {
        let pair = |number| {
            let arguments = json!({"title": stamp(number), "body": text(number, 1024)});
            [prepare(client, "artifact_create", arguments), harness::create(&agent, number)]
        };
        let pairs: Vec<_> = (0..256).map(pair).collect();
        judge(&format!("artifact_create, 1 KiB, {era}"), rates(&agent, 5_000, &pairs));
    }
}

fn read(agent: &Client, client: &Mcp, id: &str) -> [Vec<u8>; 2] {
    [
        prepare(client, "artifact_read", json!({"id": id})),
        request(agent, "GET", &format!("/v1/artifacts/{id}/body"), ""),
    ]
}

fn larger_reads(agent: &Client, client: &Mcp) {
    let id = agent.share("title=plan.md", harness::markdown(0, 10_000));
    let (by_mcp, by_rest) = rates(agent, 4_000, &[read(agent, client, &id)]);
    report::figure("artifact_read, 10 KB of markdown, stateless", by_mcp, "/s");
    report::figure("  its body by REST", by_rest.figure, "/s");

    let id = agent.share("title=long.md", harness::markdown(1, 5 << 20));
    let next =
        |offset: &Value| client.call("artifact_read", json!({"id": id, "offset": offset})).get("next_offset").cloned();
    let milliseconds = harness::time(|| std::iter::successors(Some(json!(0)), next).for_each(drop));
    report::figure("artifact_read, every page of 5 MiB of markdown", milliseconds, "ms");
}

/// The bytes of a call, which is tried once here: a tool fails inside a 200, which the load would not notice.
fn prepare(client: &Mcp, tool: &str, arguments: Value) -> Vec<u8> {
    client.call(tool, arguments.clone());
    let (http, body) = client.prepare("tools/call", json!({"name": tool, "arguments": arguments}));
    request(&http, "POST", "/mcp", body.to_string())
}

/// Each of `pairs` is a request by MCP and by REST. They are made beforehand, as the load shares its cores with the server.
fn rates(agent: &Client, count: usize, pairs: &[[Vec<u8>; 2]]) -> (f64, Peer) {
    let rate = |side: usize| {
        Load::flat_out(32, count).run(agent, |number| pairs[number % pairs.len()][side].clone()).per_second()
    };
    take_turns(15, |_| rate(0), ("REST", f64::NAN), |_| Some(rate(1)))
}

fn judge(work: &str, (by_mcp, by_rest): (f64, Peer)) {
    report::beside(work, by_mcp, "/s", &by_rest, AtLeast(0.75));
}
