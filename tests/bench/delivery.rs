//! From a request to its event's arrival at an endpoint.

use std::time::Duration;

use serde_json::json;

use crate::harness::peers::{Svix, take_turns};
use crate::harness::report::{self, Target::*};
use crate::harness::{self, Arrivals, Load, Timings, memory};
use crate::support::{Client, Process, eventually};

pub fn subscribe(agent: &Client, url: &str) -> String {
    agent.post("/v1/webhook-endpoints", json!({"url": url})).id(201)
}

/// Runs the load against a new endpoint, and checks that the log shows every event as delivered.
fn ours(server: &Process, load: Load, delay: Duration) -> Timings {
    let (agent, arrivals) = (harness::agent(server), Arrivals::start(load.count, delay));
    let endpoint = subscribe(&agent, &arrivals.url);
    let timings = arrivals.after(&load.run(&agent, |number| harness::create(&agent, number)));
    let none = |status| {
        agent.get(&format!("/v1/webhook-deliveries?endpoint_id={endpoint}&status={status}")).expect(200)["data"]
            == json!([])
    };
    eventually("the log to catch up", || ["pending", "failed", "skipped"].into_iter().all(none).then_some(()));
    agent.delete(&format!("/v1/webhook-endpoints/{endpoint}")).expect(204);
    timings
}

fn theirs(svix: &Svix, load: Load, delay: Duration) -> Timings {
    let arrivals = Arrivals::start(load.count, delay);
    arrivals.after(&load.run(&svix.0, svix.subscribe(&arrivals.url)))
}

/// Events a second, flat out, for a receiver that takes `delay`.
pub fn rate(server: &Process, delay: Duration) -> f64 {
    ours(server, Load::flat_out(32, 30_000), delay).per_second()
}

pub fn run() {
    let (server, svix) = (harness::start(), Svix::running());
    let compare_rates = |work, delay, baseline, ratio| {
        let their_rate = |_| Some(theirs(svix.as_ref()?, Load::flat_out(32, 5_000), delay).per_second());
        let (ours, peer) = take_turns(3, |_| rate(&server, delay), ("Svix", baseline), their_rate);
        report::beside(work, ours, "/s", &peer, AtLeast(ratio));
    };
    compare_rates("Create 1 KiB and deliver its event, 32 clients", Duration::ZERO, 1860.0, 4.0);
    report::against("  memory at the peak", memory(&server).1, "MB", AtMost(64.0));
    compare_rates("The same, to a receiver that takes 50 ms", Duration::from_millis(50), 1660.0, 2.0);

    let (server, steady) = (harness::start(), Load::paced(200, 1000));
    let both =
        |_| (ours(&server, steady, Duration::ZERO), svix.as_ref().map(|svix| theirs(svix, steady, Duration::ZERO)));
    let rounds: Vec<_> = (0..5).map(both).collect();
    for (percent, baseline, ratio) in [(50, 1.4, 0.5), (99, 3.0, 1.0)] {
        let (ours, peer) = take_turns(
            rounds.len(),
            |round| rounds[round].0.percentile(percent),
            ("Svix", baseline),
            |round| Some(rounds[round].1.as_ref()?.percentile(percent)),
        );
        report::beside(&format!("Request to arrival at 200/s, p{percent}"), ours, "ms", &peer, AtMost(ratio));
    }

    let dead = Arrivals::start(0, Duration::ZERO);
    dead.set_answering(false);
    (0..10).for_each(|_| drop(subscribe(&server.alice(), &dead.url)));
    report::against(
        "A healthy endpoint beside 10 that never answer, p99",
        ours(&server, Load::paced(200, 3000), Duration::ZERO).percentile(99),
        "ms",
        AtMost(50.0),
    );
}
