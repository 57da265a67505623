//! A server must not live on without one of its vital threads. Each case runs in a child: this executable again.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread};

use log::{LevelFilter, Log, Metadata, Record};
use rustix::net::{AddressFamily, SocketType, connect, socket};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::support::{Answer, PATIENCE, Receiver, TestServer};

/// Panics in the named thread when that first logs something.
struct Trap {
    thread: String,
    has_sprung: AtomicBool,
}

impl Log for Trap {
    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &Record<'_>) {
        if thread::current().name() == Some(&self.thread) {
            assert!(self.has_sprung.swap(true, Ordering::SeqCst), "on purpose");
            eprintln!("{}", record.args());
        }
    }

    fn flush(&self) {}
}

fn lose(thread: &str) {
    let trap = Trap { thread: thread.into(), has_sprung: (thread == "writer").into() };
    log::set_boxed_logger(Box::new(trap)).unwrap();
    log::set_max_level(LevelFilter::Warn);
    let receiver = Receiver::scripted(|_, _| Answer::Status(404));
    let server = TestServer::with(&[("OUTBOUND_WEBHOOK_URLS", &receiver.url), ("REAP_INTERVAL", "1s")]);
    let client = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    match thread {
        "writer" => server.app().db.write_then(|_| Ok(()), |_| panic!("on purpose")),
        "gate" => {
            setrlimit(Resource::Nofile, Rlimit { current: Some(3), ..getrlimit(Resource::Nofile) }).unwrap();
            connect(&client, &server.app().settings.http_addr).unwrap();
        }
        "delivery" => drop(server.agent("alice").try_send("POST", "/v1/artifacts", "refused by its receiver")),
        _ => server.execute("DROP TABLE loose_blobs"),
    }
    thread::sleep(PATIENCE);
}

#[test]
fn the_death_of_one_ends_the_process_with_an_error() {
    if let Ok(thread) = env::var("THREAD_TO_LOSE") {
        return lose(&thread);
    }
    for thread in ["writer", "gate", "delivery", "housekeeping"] {
        let folder = tempfile::tempdir().unwrap();
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", "vital_threads::the_death_of_one_ends_the_process_with_an_error"]);
        let output = child.env("THREAD_TO_LOSE", thread).env("TMPDIR", folder.path()).output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{thread}: {log}");
        assert!(log.contains("on purpose") && log.contains("a vital thread died"), "{thread}: {log}");
    }
}
