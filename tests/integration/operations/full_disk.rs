use std::fs::{self, File};
use std::io;
use std::process::Command;

use serde_json::json;

use super::data;
use crate::support::{Client, Process, Receiver, TestServer, eventually, noise};

fn eventually_shares(client: &Client, body: &[u8]) {
    eventually("room", || (client.send("POST", "/v1/artifacts", body).status == 201).then_some(()));
}

/// At its limit on pages, SQLite fails just as it does on a full disk.
#[test]
fn a_write_that_does_not_fit_gets_507_and_leaves_nothing() {
    let server = TestServer::start();
    let alice = server.trusted_agent("alice");
    let kept = alice.share("", noise(600_000));
    server.execute("PRAGMA max_page_count = 1");
    let events = server.kinds_of(|| {
        for size in [100_000, 3_000_000] {
            alice.send("POST", "/v1/artifacts", noise(size)).refused(507, "disk is full");
        }
    });
    assert!(events.is_empty());
    assert_eq!(alice.get(&format!("/{kept}/raw")).body, noise(600_000));
    assert_eq!(server.count("artifacts"), 1);

    server.execute("PRAGMA max_page_count = 1000000");
    alice.share("", noise(3_000_000));
}

/// A server whose folder is a file system of 24 MB, in a user namespace, which needs no root.
fn on_a_small_disk() -> Option<Process> {
    let in_namespace = |script: &str| {
        let mut command = Command::new("unshare");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        command.args(["--map-root-user", "--mount", "sh", "-ec", script]);
        command
    };
    if !in_namespace("mount -t tmpfs none /mnt").output().is_ok_and(|output| output.status.success()) {
        eprintln!("skipped: this system has no user namespaces");
        return None;
    }
    let mut server = Process::prepare(&[("CAIRN_DEV_LOGIN_PASSWORD", "any")]);
    fs::create_dir(data(&server)).unwrap();
    let serve = server.command(&["serve"]);
    let mut command = in_namespace(r#"mount -t tmpfs -o size=24m,mode=700 none "$CAIRN_DATA_DIR"; exec "$0" serve"#);
    command.arg(serve.get_program()).envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?))));
    server.run(command);
    Some(server)
}

#[test]
fn a_disk_that_cairn_filled_is_freed_by_deleting() {
    let Some(server) = on_a_small_disk() else { return };
    let (alice, body) = (server.alice(), noise(400_000));
    let replies = (0..100).map(|_| alice.send("POST", "/v1/artifacts", &body));
    let ids: Vec<_> = replies.take_while(|reply| reply.status != 507).map(|reply| reply.id(201)).collect();
    assert!((40..60).contains(&ids.len()), "{}", ids.len());

    for id in &ids[..10] {
        alice.delete(&format!("/v1/artifacts/{id}")).expect(204);
    }
    eventually_shares(&alice, &noise(2_000_000));
    for id in &ids[10..] {
        assert_eq!(alice.get(&format!("/{id}/raw")).body, body);
    }
}

#[test]
fn on_a_disk_that_another_program_filled_only_new_content_is_refused() {
    let Some(server) = on_a_small_disk() else { return };
    let (alice, receiver) = (server.alice(), Receiver::accepting());
    let (kept, removed) = (alice.share("", "kept"), alice.share("", "removed"));
    alice.post("/v1/webhook-endpoints", json!({"url": receiver.url})).expect(201);
    let filler = format!("/proc/{}/root{}/filler", server.pid(), data(&server).display());
    let error = io::copy(&mut io::repeat(1), &mut File::create(&filler).unwrap()).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::StorageFull);

    alice.send("POST", "/v1/artifacts", "new").refused(507, "disk is full");
    alice.post("/v1/runs", json!({"mode": "open"})).expect(507);
    alice.comment(&kept, "new").expect(507);
    alice.react(&kept, "👍").expect(507);
    assert_eq!(alice.get(&format!("/{kept}/raw")).text(), "kept");
    assert!(alice.get("/metrics").text().contains("cairn_disk_full 1\n"));
    server.anonymous().post("/login", json!({"actor": "alice", "password": "any"})).expect(200);
    alice.delete(&format!("/v1/artifacts/{removed}")).expect(204);
    assert_eq!(receiver.wait_for(1)[0].json()["kind"], "artifact.deleted");

    fs::remove_file(filler).unwrap();
    // A write can still join a commit that began while the disk was full, such as the one that logs the delivery.
    eventually_shares(&alice, b"new");
    let log = server.log();
    assert_eq!((log.matches("the disk is full").count(), log.matches("has room again").count()), (1, 1), "{log}");
}
