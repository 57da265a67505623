//! What the groups share: a load generator, a receiver, varied text, the peers, and the report.

mod load;
pub mod peers;
mod receiver;
pub mod report;
mod text;

use std::time::{Duration, Instant};

pub use load::{Load, Timings, request};
pub use receiver::{Arrivals, stamp};
use serde_json::json;
pub use text::{code, markdown, spans, text, word};

use crate::support::{Client, Process};

/// The server with its default settings, but for no rate limit and receivers allowed on loopback.
pub fn start() -> Process {
    Process::start(&[("CAIRN_DEV_LOGIN_PASSWORD", "bench")])
}

/// A browser that is signed in as `alice`.
pub fn person(server: &Process) -> Client {
    server.anonymous().signed_in_by(server.anonymous().post("/login", json!({"actor": "alice", "password": "bench"})))
}

/// The holder of a personal token of `alice`, which is looked up in the database at every request.
pub fn agent(server: &Process) -> Client {
    let minted =
        person(server).post("/v1/tokens", json!({"name": "bench", "scopes": cairn::identity::Scope::ALL})).expect(201);
    server.anonymous().bearer(minted["token"].as_str().unwrap())
}

/// The request that shares about 1 KiB, titled with its stamp.
pub fn create(client: &Client, number: usize) -> Vec<u8> {
    request(client, "POST", &format!("/v1/artifacts?title={}", stamp(number)), text(number, 1024))
}

/// Shares texts of `length` bytes, each with one of twenty tags.
pub fn fill(client: &Client, rows: usize, length: usize) -> Timings {
    Load::flat_out(32, rows).run(client, |number| {
        let path = format!("/v1/artifacts?title={}&tag=group-{}", stamp(number), number % 20);
        request(client, "POST", &path, text(number, length))
    })
}

/// How often a second 32 clients can get `path`.
pub fn read_rate(client: &Client, path: &str) -> f64 {
    let bytes = request(client, "GET", path, "");
    Load::flat_out(32, 40_000).run(client, |_| bytes.clone()).per_second()
}

/// Resident memory in MB, now and at its peak since the last call. Linux only.
pub fn memory(server: &Process) -> (f64, f64) {
    let figures = ["VmRSS", "VmHWM"].map(|name| server.status(name).map_or(f64::NAN, |size| size as f64 / 1024.0));
    std::fs::write(format!("/proc/{}/clear_refs", server.pid()), "5").ok();
    figures.into()
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

/// How long `work` takes, in milliseconds.
pub fn time<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    work();
    milliseconds(began.elapsed())
}

/// The middle of this many measurements.
pub fn median(rounds: usize, measure: impl FnMut(usize) -> f64) -> f64 {
    let mut figures: Vec<_> = (0..rounds).map(measure).collect();
    figures.sort_by(f64::total_cmp);
    figures[rounds / 2]
}

/// A connection of its own to the server's database.
pub fn database(server: &Process) -> rusqlite::Connection {
    rusqlite::Connection::open(server.home.path().join("data/cairn.db")).unwrap()
}
