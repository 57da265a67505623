//! The pages: code as a pastebin shows it, and the largest things that a page must hold.

use serde_json::{Value, json};

use crate::harness::peers::{Wastebin, take_turns};
use crate::harness::report::{self, Target::*};
use crate::harness::{self, Load, code, markdown, median, request, text, time};
use crate::support::Client;

fn browser(client: &Client) -> Client {
    client.with("Accept", "text/html")
}

fn view(client: &Client, path: &str) -> f64 {
    time(|| assert_eq!(browser(client).get(path).status, 200))
}

pub fn run() {
    let server = harness::start();
    let (agent, reader) = (harness::agent(&server), server.anonymous());
    let share = |title: &str, body: &str| format!("/{}", agent.share(&format!("title={title}"), body));

    report::figure(
        "Page of 10 KB of Rust, the first since the start",
        view(&reader, &share("a.rs", &code(0, 10_000))),
        "ms",
    );
    let wastebin = Wastebin::running();
    let compare = |rounds, first_seed, baseline, measure: fn(&Client, &str) -> f64| {
        let source = |round| code(first_seed + round, 10_000);
        take_turns(
            rounds,
            |round| measure(&reader, &share("a.rs", &source(round))),
            ("wastebin", baseline),
            |round| wastebin.as_ref().map(|peer| measure(&peer.0, &peer.share(&source(round), Some("rs")))),
        )
    };
    let (ours, peer) = compare(9, 1, 47.0, view);
    report::beside("Page of 10 KB of Rust, first view", ours, "ms", &peer, AtMost(1.0));
    let (ours, peer) = compare(3, 100, 13_800.0, |client, path| harness::read_rate(&browser(client), path));
    report::beside("Page of 10 KB of Rust, later views, 32 clients", ours, "/s", &peer, AtLeast(1.0));

    let first_and_later = |work: &str, path: &str| {
        report::against(&format!("{work}, first view"), view(&reader, path), "ms", AtMost(1000.0));
        report::figure("  later views", median(5, |_| view(&reader, path)), "ms");
    };
    first_and_later("5 MiB of markdown", &share("a.md", &markdown(0, 5 << 20)));
    first_and_later("5 MiB of Rust", &share("a.rs", &code(0, 5 << 20)));
    first_and_later(
        "200 shell lines of 1,800 characters",
        &share("a.sh", &format!("echo {}\n", "QUJD".repeat(450)).repeat(200)),
    );
    first_and_later("1 MB of JSON on one line", &share("a.json", &json!(vec![json!({"k": 1}); 125_000]).to_string()));

    let span = |number: usize| json!({"span_id": format!("s{number}"), "category": "exec", "name": text(number, 30).replace('\n', " "), "start_offset_ms": number, "duration_ms": 5});
    let run = agent.post("/v1/runs", json!({"spans": (0..10_000).map(span).collect::<Value>()})).id(201);
    first_and_later("A run of 10,000 spans", &format!("/run/{run}"));

    let discussed = share("a.rs", &code(0, 10_000));
    Load::flat_out(8, 2000).run(&agent, |number| {
        let comment =
            json!({"anchor_type": "code_line", "anchor_ref": {"line": 1 + number % 100}, "body": text(number, 200)});
        request(&agent, "POST", &format!("/v1/artifacts{discussed}/comments"), comment.to_string())
    });
    first_and_later("An artifact with 2,000 comments", &discussed);
}
