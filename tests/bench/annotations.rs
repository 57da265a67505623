//! Reactions, comments and spans.

use serde_json::{Value, json};

use crate::harness::peers::Peer;
use crate::harness::report::{self, Target::*};
use crate::harness::{self, Load, median, request, spans, text, time};

pub fn run() {
    let server = harness::start();
    let agent = harness::agent(&server);
    let post = |connections, count, path: &str, body: &dyn Fn(usize) -> Value| {
        Load::flat_out(connections, count)
            .run(&agent, |number| request(&agent, "POST", path, body(number).to_string()))
            .per_second()
    };

    let code = format!("/v1/artifacts/{}", agent.share("type=code", "let x = 1;\n".repeat(20_000)));
    let on_line = |number: usize| json!({"anchor_type": "code_line", "anchor_ref": {"line": number + 1}, "emoji": "🎉", "body": text(number, 200)});
    report::figure("React on a line, 32 clients", post(32, 20_000, &format!("{code}/reactions"), &on_line), "/s");
    report::figure("Comment on a line, 32 clients", post(32, 20_000, &format!("{code}/comments"), &on_line), "/s");
    report::figure("Comment on a line, 1 client", post(1, 3_000, &format!("{code}/comments"), &on_line), "/s");
    report::figure("List 23,000 comments", median(3, |_| time(|| agent.get(&format!("{code}/comments")))), "ms");
    report::figure("List 20,000 reactions", median(3, |_| time(|| agent.get(&format!("{code}/reactions")))), "ms");

    let append_to_run_of = |length: usize| {
        let body = json!({"mode": "open", "spans": spans(0..length)}).to_string();
        let id = agent.send("POST", "/v1/runs", body).id(201);
        (
            post(
                1,
                3_000,
                &format!("/v1/runs/{id}/spans"),
                &|number| json!({"spans": spans(length + number..length + number + 1)}),
            ),
            id,
        )
    };
    let ((short, _), (long, id)) = (append_to_run_of(0), append_to_run_of(97_000));
    report::figure("Append a span to a new run, 1 client", short, "/s");
    report::beside(
        "Append the last spans of a run of 100,000",
        long,
        "/s",
        &Peer::new("a new run", short),
        AtLeast(0.5),
    );
    report::figure("Read a run of 100,000 spans", median(3, |_| time(|| agent.get(&format!("/v1/runs/{id}")))), "ms");
}
