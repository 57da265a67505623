use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use parking_lot::Mutex;
use serde_json::json;

use super::{start_from, succeeds};
use crate::support::{Process, Receiver, TestServer, eventually, noise};

#[test]
fn writes_go_on_beside_deliveries_expiry_a_backup_and_admin_commands() {
    let (server, receiver) = (Process::start(&[("CAIRN_REAP_INTERVAL", "50ms")]), Receiver::accepting());
    server.alice().post("/v1/webhook-endpoints", json!({"url": receiver.url, "tags": ["kept"]})).expect(201);
    let (done, acknowledged) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let write = |writer: usize| {
        let alice = server.alice();
        for round in (0..400).take_while(|_| !done.load(SeqCst)) {
            let body = format!("writer {writer}, round {round}");
            alice.share("ttl_seconds=1", body.repeat(1000));
            let id = alice.share("tag=kept", &body);
            acknowledged.lock().push((id, body));
        }
    };
    let before_backup = thread::scope(|scope| {
        (0..32).for_each(|writer| drop(scope.spawn(move || write(writer))));
        let short_lived = format!("/{}/raw", server.alice().share("ttl_seconds=1", "expires"));
        eventually("an expiry", || (server.alice().get(&short_lived).status == 404).then_some(()));
        let before_backup = acknowledged.lock().clone();
        for command in [&["backup", "backup"][..], &["user", "add", "bob"], &["token", "bob"], &["check"]] {
            succeeds(server.command(&["admin"]).args(command));
        }
        done.store(true, SeqCst);
        before_backup
    });

    let acknowledged = acknowledged.into_inner();
    let delivered: HashSet<_> =
        receiver.wait_for(acknowledged.len()).iter().map(|call| call.json()["data"]["id"].clone()).collect();
    assert!(acknowledged.iter().all(|(id, _)| delivered.contains(&json!(id))));
    let restored = start_from(&server.home.path().join("backup"));
    for (server, writes) in [(&server, acknowledged), (&restored, before_backup)] {
        let alice = server.alice();
        writes.iter().for_each(|(id, body)| assert_eq!(&alice.get(&format!("/{id}/raw")).text(), body));
        succeeds(&mut server.command(&["admin", "check"]));
        assert!(!server.log().contains("ERROR"), "{}", server.log());
    }
}

fn megabytes(server: &TestServer) -> u64 {
    let files = server.folder.path().read_dir().unwrap().flat_map(|entry| entry?.metadata());
    files.map(|file| file.blocks() * 512).sum::<u64>() / 1_000_000
}

#[test]
fn the_folder_shrinks_by_itself_once_200_mb_have_expired() {
    let server = TestServer::with(&[("REAP_INTERVAL", "50ms")]);
    let (alice, empty, body) = (server.agent("alice"), megabytes(&server), noise(1_000_000).repeat(50));
    (0..4).for_each(|_| drop(alice.share("ttl_seconds=3600", &body)));
    assert!(megabytes(&server) >= empty + 199);
    server.advance("1h");
    eventually("the folder to shrink", || (megabytes(&server) <= empty + 2).then_some(()));
}

#[test]
fn the_folder_shrinks_later_if_a_reader_was_in_the_way() {
    let server = TestServer::start();
    let (alice, empty) = (server.agent("alice"), megabytes(&server));
    alice.share("ttl_seconds=3600", noise(10_000_000));
    server.advance("1h");
    let keep_house_while_reading = |db: &cairn::db::Connection| {
        db.query_row("SELECT count(*) FROM artifacts", (), |_| Ok(()))?;
        server.keep_house();
        Ok(megabytes(&server))
    };
    assert!(server.app().db.read(keep_house_while_reading).unwrap() >= empty + 9);
    // The indexer is a reader too, and may be in the way once more.
    eventually("the folder to shrink", || {
        server.keep_house();
        (megabytes(&server) <= empty + 2).then_some(())
    });
}
