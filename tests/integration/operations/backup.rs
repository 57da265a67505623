use std::fs;
use std::os::unix::fs::PermissionsExt;

use rusqlite::Connection;
use serde_json::json;

use super::{data, fails, names_in, start_from, succeeds};
use crate::support::{Process, Receiver, noise};

const KEY: &str = "MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY=";

#[test]
fn a_server_starts_from_a_live_backup_wherever_the_key_was() {
    for key in ["", KEY] {
        let (server, receiver) = (Process::start(&[("CAIRN_ENCRYPTION_KEY", key)]), Receiver::accepting());
        let id = server.alice().share("", noise(1_500_000));
        let endpoint = server.alice().post("/v1/webhook-endpoints", json!({"url": receiver.url})).id(201);
        assert!(
            succeeds(&mut server.command(&["admin", "backup", "new/it's a backup?"])).contains("Backed up to new/")
        );

        let backup = server.home.path().join("new/it's a backup?");
        assert_eq!(names_in(&backup), ["cairn.db", "cairn.key"]);
        for path in [backup.clone(), backup.join("cairn.db"), backup.join("cairn.key")] {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0);
        }
        let restored = start_from(&backup);
        assert_eq!(restored.alice().get(&format!("/{id}/raw")).body, noise(1_500_000));
        let attempt = restored.alice().post(&format!("/v1/webhook-endpoints/{endpoint}/test"), json!({})).expect(200);
        assert!(attempt.to_string().contains("\"status_code\":20"), "{attempt}");
        let shrinks = Connection::open(backup.join("cairn.db")).unwrap();
        assert_eq!(shrinks.pragma_query_value(None, "auto_vacuum", |row| row.get::<_, u8>(0)).unwrap(), 2);
    }
}

#[test]
fn a_backup_overwrites_nothing() {
    let server = Process::start(&[]);
    fs::create_dir(server.home.path().join("empty")).unwrap();
    succeeds(&mut server.command(&["admin", "backup", "empty"]));
    let first = fs::read(server.home.path().join("empty/cairn.db")).unwrap();
    server.alice().share("", "later");
    for taken in ["empty", "data", "."] {
        assert!(fails(&mut server.command(&["admin", "backup", taken])).contains("is not empty"));
    }
    assert!(fails(&mut server.command(&["admin", "backup", "log"])).contains("Not a directory"));
    std::os::unix::fs::symlink("unmounted", server.home.path().join("disk")).unwrap();
    let refusal = fails(&mut server.command(&["admin", "backup", "disk/today"]));
    assert!(refusal.contains("cannot back up to disk/today") && !refusal.contains("DATA_DIR"), "{refusal}");
    assert_eq!(fs::read(server.home.path().join("empty/cairn.db")).unwrap(), first);
}

#[test]
fn a_backup_that_could_not_be_restored_is_not_made() {
    let server = Process::start(&[("CAIRN_ENCRYPTION_KEY", KEY)]);
    let refusal = fails(server.command(&["admin", "backup", "out"]).env_remove("CAIRN_ENCRYPTION_KEY"));
    assert!(refusal.contains("the encryption key is missing"), "{refusal}");
    assert!(!server.home.path().join("out").exists());
}

#[test]
fn a_backup_that_was_cut_off_is_not_served_as_an_empty_one() {
    let server = Process::prepare(&[]);
    fs::create_dir(data(&server)).unwrap();
    fs::write(data(&server).join("cairn.db.unfinished"), "half").unwrap();
    assert!(fails(&mut server.command(&["serve"])).contains("a backup that was not finished"));
}

/// A folder whose database has had only the first migration, and then `sql`.
fn in_first_format(sql: &str) -> Process {
    let server = Process::prepare(&[]);
    fs::create_dir(data(&server)).unwrap();
    fs::write(data(&server).join("cairn.key"), KEY).unwrap();
    let first = include_str!("../../../sql/001_identity.sql");
    let db = Connection::open(data(&server).join("cairn.db")).unwrap();
    db.execute_batch(&format!("{first}; PRAGMA user_version = 1; {sql}")).unwrap();
    server
}

#[test]
fn a_migration_takes_a_backup_first_and_says_where() {
    let mut server = in_first_format("INSERT INTO workspaces (name, is_team, created_at) VALUES ('old', 1, 0)");
    assert!(succeeds(&mut server.command(&["admin", "check"])).contains("only its structure"));
    server.restart();
    let log = server.log();
    let backup = std::path::Path::new(log.lines().find_map(|line| line.split_once("as it was is in ")).unwrap().1);
    assert_eq!(names_in(backup), ["cairn.db", "cairn.key"]);
    let sql = "SELECT name, user_version FROM workspaces, pragma_user_version";
    let kept =
        Connection::open(backup.join("cairn.db")).unwrap().query_one(sql, (), |row| Ok((row.get(0)?, row.get(1)?)));
    assert_eq!(kept.unwrap(), ("old".to_owned(), 1));

    server.restart();
    assert_eq!(names_in(&data(&server).join("backups")).len(), 1);
    assert!(!data(&Process::start(&[])).join("backups").exists());
}

#[test]
fn a_migration_that_fails_leaves_no_pile_of_backups() {
    let server = in_first_format("CREATE TABLE artifacts (in_the_way)");
    assert!(fails(&mut server.command(&["serve"])).contains("already exists"));
    assert!(names_in(&data(&server).join("backups")).is_empty());
}

#[test]
fn nothing_is_migrated_without_a_backup() {
    let server = in_first_format("");
    fs::write(data(&server).join("backups"), "in the way").unwrap();
    assert!(fails(&mut server.command(&["serve"])).contains("cannot be backed up first"));
    assert!(succeeds(&mut server.command(&["admin", "check"])).contains("older Cairn"));
}
