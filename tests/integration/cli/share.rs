use std::io::Write;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::{Shell, id_in};
use crate::support::{TestServer, each, noise, sha256};

#[test]
fn a_file_or_a_pipe_gives_only_its_link_and_comes_back_exactly() {
    let server = TestServer::start();
    let shell = Shell::of(&server.agent("alice"));
    let contents = [b"\xef\xbb\xbf# Plan\r\n\x1b[2J".to_vec(), noise(300_000), noise(9_000_000)];
    for content in contents {
        shell.write("a file", &content);
        for shared in [shell.run(&["a file"]), shell.pipe(&content, &[]), shell.pipe(&content, &["-"])] {
            let link = shared.exits(0);
            assert_eq!((link.clone(), shared.stderr), (format!("{}/{}\n", server.url(), id_in(&link)), "".into()));
            let read = shell.run(&["read", &link]);
            assert_eq!((read.code, sha256(read.stdout)), (0, sha256(&content)));
        }
    }
    assert_eq!(server.count("artifacts"), 9);
}

#[test]
fn every_option_reaches_the_artifact() {
    let server = TestServer::start();
    let shell = Shell::of(&server.agent("alice"));
    let name = "naïve \"日本語\"; 100%'.rs";
    shell.write(name, "fn main() {}");
    let first = shell.share(&[name]);
    assert_eq!([&first["title"], &first["share_type"]], [name, "code"]);

    let options =
        ["--title", "👍🏽 a&b", "--tag", "One,two", "--tag", "three", "--ttl", "2H", "--model", "m1", "--private"];
    let revises = [name, "--type", "text/markdown", "--revises", first["url"].as_str().unwrap()];
    let second = shell.share(&[&options[..], &revises].concat());
    assert_eq!([&second["title"], &second["share_type"], &second["visibility"]], ["👍🏽 a&b", "markdown", "private"]);
    assert_eq!([&second["tags"], &second["revises"]], [&json!(["one", "two", "three"]), &first["id"]]);
    assert_eq!(second["provenance"]["model"], "m1");
    assert!((7000..=7200).contains(&second["expires_in_seconds"].as_u64().unwrap()));

    for stated in ["code", "application/json"] {
        assert_eq!(shell.pipe("# x", &["--type", stated, "--json"]).json()["share_type"], "code");
    }
    server.team("ops", "alice", &[]);
    let in_team = Shell::of(&server.token("alice", json!({"workspace": "ops"})));
    assert_eq!(in_team.pipe("x", &["--private", "--json"]).json()["visibility"], "team");
    assert_eq!(in_team.pipe("x", &["--link", "--json"]).json()["visibility"], "link");
}

#[test]
fn a_folder_is_shared_as_git_sees_it() {
    let server = TestServer::start();
    let shell = Shell::of(&server.agent("alice"));
    // What lies above a repository, or above a folder that is in none, has no say.
    shell.write(".gitignore", "*\n");
    shell.write("outside", "private");
    shell.write("repo/.gitignore", "\u{feff}target/\r\n*.log\r\n!keep.log\r\n");
    shell.write("repo/.git/info/exclude", "scratch\n");
    shell.write("repo/src/empty", "");
    shell.write("plain/.gitignore", "*.tmp\n");
    let names =
        "repo/.ci/run repo/src/é.rs repo/src/a.log repo/keep.log repo/target/x repo/scratch plain/a plain/b.tmp";
    names.split(' ').for_each(|name| shell.write(name, name));
    symlink("../outside", shell.path("repo/link")).unwrap();

    let members = |folder: &str, paths: &[&str]| {
        let mut command = shell.command(&[&["add", "--json"], paths].concat());
        command.current_dir(shell.path(folder));
        each(&super::Running::new(command).end().json()["members"], "/name").join(" ")
    };
    assert_eq!(members("repo", &["."]), ".ci/run .gitignore keep.log src/empty src/é.rs");
    assert_eq!(members("repo", &["./src/", "src/é.rs"]), "src/empty src/é.rs");
    assert_eq!(members("repo", &["src/a.log", "link"]), "link src/a.log");
    assert_eq!(members("repo", &["../plain"]), "plain/.gitignore plain/a");
    assert_eq!(members("repo", &["keep.log", shell.path("plain/a").to_str().unwrap()]), "plain/a repo/keep.log");

    assert_eq!(shell.share(&["add", "plain", "repo/keep.log"])["title"], "plain, keep.log");
    assert_eq!(shell.share(&["add", "plain", "repo/src", "repo/.ci", "outside"])["title"], "plain, src and 2 more");
    let whole = shell.run(&["add", "repo", "--json"]);
    assert_eq!(whole.json()["title"], "repo");
    assert!(whole.stderr.contains("left out") && whole.stderr.contains("repo/link"), "{}", whole.stderr);
    let link = whole.json()["url"].as_str().unwrap().to_owned();
    assert_eq!(shell.run(&["read", &link, "--path", "./repo/src/é.rs"]).exits(0), "repo/src/é.rs");
    assert_eq!(shell.run(&["read", &format!("{link}/raw/repo/src/%C3%A9.rs")]).exits(0), "repo/src/é.rs");
    assert!(shell.run(&["read", &link]).exits(0).starts_with("PK"));
}

#[test]
fn what_cannot_be_shared_is_refused_by_its_cause() {
    let server = TestServer::with(&[("MAX_UPLOAD_BYTES", "1000000")]);
    let shell = Shell::of(&server.agent("alice"));
    shell.write("empty.txt", "");
    shell.write("a.txt", "a");
    shell.write("ignored/.gitignore", "*");
    (0..257).for_each(|number| shell.write(&format!("many/{number}"), "x"));
    // Sparse, and far too long to send in the test's time: the refusal has to come first.
    std::fs::File::create(shell.path("huge.bin")).unwrap().set_len(1 << 40).unwrap();
    let cases: &[(&[&str], i32, &str)] = &[
        (&["missing.txt"], 2, "cannot read missing.txt"),
        (&["add", "a.txt", "missing.txt"], 2, "cannot read missing.txt"),
        (&["empty.txt"], 2, "empty.txt is empty"),
        (&[], 2, "standard input is empty"),
        (&["many"], 2, "`cairn add many`"),
        (&["a.txt", "empty.txt"], 2, "cairn add"),
        (&["add", "many"], 2, "at most 256 files"),
        (&["add", "ignored"], 2, "no file to share"),
        (&["a.txt", "--tag", "no spaces"], 2, "no spaces"),
        (&["a.txt", "--ttl", "1y"], 2, "CAIRN_MAX_TTL"),
        (&["a.txt", "--ttl", "soon"], 2, "not a duration"),
        (&["a.txt", "--type", "a/b\r\nc"], 2, "not a media type"),
        (&["huge.bin", "--tag", "no spaces"], 2, "no spaces"),
        (&["huge.bin"], 6, "CAIRN_MAX_UPLOAD_BYTES"),
    ];
    for (arguments, code, words) in cases {
        shell.run(arguments).fails(*code, words);
    }

    let mut endless = shell.start(&[]);
    let mut input = endless.child.stdin.take().unwrap();
    let pieces = (0..1000).take_while(|_| input.write_all(&[b'y'; 100_000]).is_ok()).count();
    endless.end().fails(6, "CAIRN_MAX_UPLOAD_BYTES");
    assert!(pieces < 100, "{pieces}");
    assert_eq!(server.count("artifacts"), 0);
}

#[test]
fn artifacts_are_listed_kept_and_deleted() {
    let server = TestServer::start();
    let alice = server.trusted_agent("alice");
    let shell = Shell::of(&alice);
    let ids: Vec<_> =
        (0..105).map(|number| alice.share(&format!("title=t%09{number}&tag=n{}", number % 2), "x")).collect();
    assert_eq!(shell.run(&["ls", "-n", "1"]).exits(0), format!("{}\tfile\t1 B\tin 7d\t-\tt\\t104\n", ids[104]));
    let count = |arguments: &[&str]| shell.run(&[&["ls"], arguments].concat()).exits(0).lines().count();
    assert_eq!([count(&[]), count(&["--all"]), count(&["--all", "--tag", "n1"])], [50, 105, 52]);
    assert_eq!([count(&["--type", "image"]), count(&["--review", "pending"])], [0, 0]);
    let page = shell.run(&["ls", "--limit", "103", "--json"]).json();
    assert_eq!(each(&page["artifacts"], "/id").len(), 103);
    let rest = shell.run(&["ls", "--cursor", page["next_cursor"].as_str().unwrap(), "--json"]).json();
    assert_eq!(each(&rest["artifacts"], "/id"), [ids[1].clone(), ids[0].clone()]);

    assert_eq!(shell.run(&["retain", &ids[0], "--json"]).json()["expires_in"], "never");
    assert!(shell.run(&["release", &ids[0], "--ttl", "90m"]).exits(0).ends_with("expires in 1h.\n"));
    Shell::of(&server.agent("alice")).run(&["rm", &ids[1]]).fails(4, "cairn login --scope sharing:manage");
    shell.run(&["rm", &ids[1], "nonsense"]).fails(2, "not an artifact's id");
    assert_eq!(shell.run(&["rm", &ids[1], &format!("mcp://cairn/{}", ids[2])]).exits(0).lines().count(), 2);
    shell.run(&["rm", &ids[1]]).fails(5, &ids[1]);
    assert_eq!(count(&["--all"]), 103);
}

#[test]
fn search_prints_why_each_was_found() {
    let server = TestServer::start();
    let shell = Shell::of(&server.agent("alice"));
    shell.write("docs/plan.md", "Roll back Postgres \x1b[2Jfirst");
    let bundle = shell.share(&["add", "docs", "--tag", "a"])["id"].take();
    let note = shell.pipe("Unrelated", &["--title", "Postgres notes"]).exits(0);
    let printed = shell.run(&["search", "postgres"]).exits(0);
    let expected =
        format!("{}  Postgres notes\n{}  docs\n  │ docs/plan.md: Roll back", id_in(&note), bundle.as_str().unwrap());
    assert!(printed.starts_with(&expected) && !printed.contains('\x1b'), "{printed}");
    assert_eq!(shell.run(&["search", "postgres", "--tag", "a", "--json"]).json()["artifacts"][0]["id"], bundle);
    assert_eq!(shell.run(&["search", "postgres", "absent"]).exits(0), "");
    shell.run(&["search", " "]).fails(2, "give a word");
}

#[test]
fn the_writer_is_told_of_every_mask() {
    let server = TestServer::start();
    let alice = server.agent("alice");
    let shell = Shell::of(&alice);
    let leak = format!("key = \"{}\"\n", alice.token());
    ["a.md", "a.py"].iter().for_each(|name| shell.write(name, &leak));
    shell.run(&["a.py"]).fails(2, "--redact=mask");
    let id = alice.share("", "text");
    let writes: [&[&str]; 4] = [
        &["a.md"],
        &["a.py", "--redact=mask"],
        &["add", "a.py", "--redact", "mask", "--json"],
        &["comment", &id, &leak],
    ];
    for arguments in writes {
        let ended = shell.run(arguments);
        let printed = ended.exits(0);
        assert!(ended.stderr.starts_with("cairn: 1 secret was masked"), "{arguments:?}: {}", ended.stderr);
        if printed.starts_with("http") {
            assert_eq!(shell.run(&["read", &printed]).exits(0), "key = \"[REDACTED]\"\n");
        }
    }
}
