//! A store of a million artifacts, events and deliveries against one of a thousand. `BENCH_ROWS` sets the million.

use std::time::{Duration, Instant};

use rustix::process::Signal;

use crate::harness::peers::Peer;
use crate::harness::report::{self, Target::*};
use crate::harness::{self, Arrivals, Load, Timings, median, memory, request, time};
use crate::support::{Process, each};
use crate::{delivery, search, tour};

/// Fills a server through REST. Its endpoint does not answer, so every event becomes backlog.
fn fill(server: &Process, rows: usize) -> (Arrivals, Timings) {
    let (agent, arrivals) = (harness::agent(server), Arrivals::start(rows, Duration::ZERO));
    arrivals.set_answering(false);
    delivery::subscribe(&agent, &arrivals.url);
    (arrivals, harness::fill(&agent, rows, 256))
}

/// The median time of each kind of request, in milliseconds.
fn time_requests(server: &Process, rows: usize) -> [f64; 4] {
    let agent = harness::agent(server);
    let get = |path: &dyn Fn(usize) -> String| {
        Load::flat_out(1, 1000).run(&agent, |number| request(&agent, "GET", &path(number), "")).percentile(50)
    };
    let page_at = |part: usize| {
        each(&agent.get(&format!("/v1/bin?cursor={}", rows * part / 20 + 1)).expect(200)["artifacts"], "/id")
    };
    let ids: Vec<_> = (1..=20).flat_map(page_at).collect();
    let read = get(&|number| format!("/{}/raw", ids[number % ids.len()]));
    let list = get(&|number| format!("/v1/bin?tag=group-{}", number % 20));
    let log = get(&|_| "/v1/webhook-deliveries".into());
    let create = Load::flat_out(1, 1000).run(&agent, |number| harness::create(&agent, rows + number)).percentile(50);
    [create, read, list, log]
}

fn among_a_thousand() -> [f64; 4] {
    let server = harness::start();
    let (arrivals, requests) = fill(&server, 1000);
    arrivals.set_answering(true);
    arrivals.after(&requests);
    search::wait_for_index(&server);
    time_requests(&server, 1000)
}

/// Leaves the store full, and its endpoint answering.
fn backlog(server: &mut Process, rows: usize) {
    let live_rate =
        Peer::new("creating and delivering", median(3, |_| delivery::rate(&harness::start(), Duration::ZERO)));
    let (arrivals, requests) = fill(server, rows);
    report::figure(&format!("Fill the store with {rows} artifacts and deliveries"), requests.per_second(), "/s");
    report::against("  memory at the peak", memory(server).1, "MB", AtMost(64.0));
    for path in ["/v1/webhook-deliveries?status=pending", "/v1/webhook-deliveries?status=delivered", "/metrics"] {
        let get = |_| time(|| server.alice().get(path).expect(200));
        report::figure(&format!("  GET {path}"), median(5, get), "ms");
    }
    server.stop(Signal::TERM);
    arrivals.set_answering(true);
    let began = Instant::now();
    server.restart();
    let last_arrival = arrivals.after(&requests).0.into_iter().map(|(_, arrived)| arrived).max().unwrap();
    let rate = rows as f64 / (last_arrival - began).as_secs_f64();
    report::beside("Drain that backlog", rate, "/s", &live_rate, AtLeast(1.0));
    report::against("  memory at the peak", memory(server).1, "MB", AtMost(64.0));
}

pub fn run() {
    let rows = std::env::var("BENCH_ROWS").map_or(1_000_000, |rows| rows.parse().unwrap());
    let mut server = harness::start();
    backlog(&mut server, rows);
    search::on(&server, rows);

    let start = median(5, |_| {
        server.stop(Signal::TERM);
        time(|| (server.restart(), server.anonymous().get("/healthz").expect(200)))
    });
    report::against("Start to first answer", start, "ms", AtMost(100.0));
    let works = ["Create", "Read", "List by tag", "List the delivery log"];
    for ((work, small), ours) in works.iter().zip(among_a_thousand()).zip(time_requests(&server, rows)) {
        report::beside(&format!("{work}, p50"), ours, "ms", &Peer::new("with a thousand", small), AtMost(2.0));
    }
    tour::on(&server);
    for command in [&["admin", "backup", "backup"][..], &["admin", "check"]] {
        let seconds = time(|| assert!(server.command(command).output().unwrap().status.success())) / 1000.0;
        report::figure(&format!("`cairn admin {}`", command[1]), seconds, "s");
    }
}
