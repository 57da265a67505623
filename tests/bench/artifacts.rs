//! Creating and reading, small and large.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use crate::harness::peers::{Wastebin, take_turns};
use crate::harness::report::{self, Target::*};
use crate::harness::{self, Load, median, memory, text};
use crate::support::noise;

const LARGE: usize = 64 << 20;

/// Most of it is the binary's code, of which the kernel maps more if the linker has just left it in the file cache.
#[cfg(target_os = "linux")]
fn idle_memory() {
    let measure = || {
        let server = harness::start();
        server.anonymous().get("/healthz").expect(200);
        (memory(&server).0, server.status("RssAnon").unwrap() as f64 / 1024.0)
    };
    let (as_found, _) = measure();
    let binary = std::fs::File::open(env!("CARGO_BIN_EXE_cairn")).unwrap();
    binary.sync_all().unwrap();
    rustix::fs::fadvise(&binary, 0, None, rustix::fs::Advice::DontNeed).unwrap();
    let (from_disk, private) = measure();
    report::against("Memory, idle, with the binary read from disk", from_disk, "MB", AtMost(15.0));
    report::figure("  with the file cache as it was", as_found, "MB");
    report::figure("  without the mapped code", private, "MB");
}

pub fn run() {
    #[cfg(target_os = "linux")]
    idle_memory();
    let server = harness::start();
    let (agent, wastebin) = (harness::agent(&server), Wastebin::running());

    // First, or the indexing of what was created would run meanwhile.
    let (ours, peer) = take_turns(
        7,
        |round| harness::read_rate(&server.anonymous(), &format!("/{}/raw", agent.share("", text(round, 1024)))),
        ("wastebin", 34_000.0),
        |round| {
            wastebin
                .as_ref()
                .map(|peer| harness::read_rate(&peer.0, &format!("/raw{}", peer.share(&text(round, 1024), None))))
        },
    );
    report::beside("Read 1 KiB raw, 32 clients", ours, "/s", &peer, AtLeast(1.2));

    for (work, connections, count, baseline, ratio) in
        [("Create 1 KiB, 32 clients", 32, 20_000, 730.0, 12.0), ("Create 1 KiB, 1 client", 1, 4_000, 810.0, 3.0)]
    {
        let load = |count| Load::flat_out(connections, count);
        let (ours, peer) = take_turns(
            5,
            |_| load(count).run(&agent, |number| harness::create(&agent, number)).per_second(),
            ("wastebin", baseline),
            |_| wastebin.as_ref().map(|peer| load(1000).run(&peer.0, |number| peer.create(number)).per_second()),
        );
        report::beside(work, ours, "/s", &peer, AtLeast(ratio));
    }
    drop(server);

    large("binary", &noise(LARGE));
    large("text", text(1, LARGE).as_bytes());
}

fn large(kind: &str, body: &[u8]) {
    let server = harness::start();
    let agent = harness::agent(&server);
    Load::flat_out(4, 2000).run(&agent, |number| harness::create(&agent, number));
    let before = memory(&server).0;
    let id = agent.share("", body);
    let upload = || drop(agent.share("", body));
    let download = || assert_eq!(agent.get(&format!("/{id}/download")).body.len(), LARGE);

    for (work, transfer) in [("Upload", &upload as &(dyn Fn() + Sync)), ("Download", &download)] {
        let done = AtomicBool::new(false);
        let seconds = median(3, |_| harness::time(transfer)) / 1000.0;
        let creates = thread::scope(|scope| {
            scope.spawn(|| (0..100).take_while(|_| !done.load(Relaxed)).for_each(|_| transfer()));
            let creates = Load::paced(200, 400).run(&agent, |number| harness::create(&agent, number));
            done.store(true, Relaxed);
            creates
        });
        report::figure(&format!("{work} 64 MiB of {kind}"), 64.0 / seconds, "MB/s");
        report::against("  memory added", (memory(&server).1 - before).max(0.0), "MB", AtMost(16.0));
        report::against("  small creates meanwhile, p99", creates.percentile(99), "ms", AtMost(50.0));
    }
}
