//! Sharing, reading, listing and ending artifacts.

use serde_json::json;

use crate::support::{TestServer, each, form, noise, sha256};

#[test]
fn a_shared_body_comes_back_exactly_from_every_route() {
    let server = TestServer::start();
    let body = b"\xef\xbb\xbf# Plan\r\n\r\nna\xc3\xafve\r\n";
    let agent =
        server.agent("alice").with("Content-Type", "application/x-www-form-urlencoded").with("X-Cairn-Model", "m-1");
    let artifact = agent.send("POST", "/v1/artifacts?tag=Plan,+x&tag=plan", body).expect(201);
    let id = artifact["id"].as_str().unwrap();

    assert!(id.len() == 12 && id.chars().all(|character| character.is_ascii_alphanumeric()));
    let expected = json!({
        "id": id, "url": format!("{}/{id}", server.url()), "mcp": format!("mcp://cairn/{id}"), "share_type": "markdown",
        "size": body.len(), "media_type": "text/markdown", "previewable": true, "checksum": sha256(body), "badge": "MD",
        "provenance": {"actor": "alice", "actor_kind": "agent", "channel": "via API", "captured_at": artifact["created_at"], "model": "m-1"},
        "visibility": "link", "tags": ["plan", "x"], "reaction_count": 0, "comment_count": 0, "pin_count": 0,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&artifact[field], value, "{field}");
    }
    assert!((604_700..=604_800).contains(&artifact["expires_in_seconds"].as_u64().unwrap()));
    for path in
        [format!("/{id}"), format!("/{id}/raw"), format!("/{id}/download"), format!("/api/v1/artifacts/{id}/body")]
    {
        let reply = server.anonymous().get(&path);
        assert_eq!(
            (reply.status, &reply.body[..], reply.header("x-cairn-checksum")),
            (200, &body[..], &*sha256(body)),
            "{path}"
        );
    }
}

#[test]
fn a_large_body_is_served_whole_in_ranges_and_conditionally() {
    let server = TestServer::start();
    let body = noise(3 * 512 * 1024 + 17);
    let path = format!("/v1/artifacts/{}/body", server.agent("alice").share("title=caf%C3%A9%22.bin", &body));
    let reader = server.anonymous();

    let whole = reader.get(&path);
    assert!(whole.body == body);
    assert_eq!(
        whole.header("content-disposition"),
        "attachment; filename=\"caf__.bin\"; filename*=UTF-8''caf%C3%A9%22%2Ebin"
    );
    let across_chunks = reader.with("Range", "bytes=524280-1048600").get(&path);
    assert_eq!((across_chunks.status, across_chunks.header("content-range")), (206, "bytes 524280-1048600/1572881"));
    assert!(across_chunks.body == body[524_280..=1_048_600]);
    assert_eq!(reader.with("Range", "bytes=9999999-").get(&path).status, 416);
    assert_eq!(reader.with("Range", "bytes=0-0").with("If-Range", "\"other\"").get(&path).status, 200);
    assert_eq!(reader.with("If-None-Match", whole.header("etag")).get(&path).status, 304);
    let head = reader.send("HEAD", &path, "");
    assert_eq!((head.header("content-length"), head.body.len()), ("1572881", 0));
}

#[test]
fn several_files_make_a_bundle() {
    let server = TestServer::start();
    let large = noise(700_000);
    let files: [(&str, &[u8]); 3] = [("./docs/été.md", b"# Hi\n"), ("src\\big.bin", &large), ("src/__init__.py", b"")];
    let bundle = server.agent("alice").upload("", form(&[("title", "Drop"), ("tag", "a,b")], &files)).expect(201);
    let id = bundle["id"].as_str().unwrap();

    let names = ["docs/été.md", "src/big.bin", "src/__init__.py"];
    assert_eq!(each(&bundle["members"], "/name"), names);
    assert_eq!(
        (&bundle["share_type"], &bundle["title"], &bundle["tags"]),
        (&json!("bundle"), &json!("Drop"), &json!(["a", "b"]))
    );
    let lines: String =
        files.iter().zip(names).map(|((_, content), name)| format!("{}  {name}\n", sha256(content))).collect();
    assert_eq!(bundle["checksum"], sha256(lines));
    assert!(server.anonymous().get(&format!("/v1/artifacts/{id}/members/src/big.bin")).body == large);
    assert_eq!(server.anonymous().get(&format!("/v1/artifacts/{id}/members/docs%2F%C3%A9t%C3%A9.md")).body, b"# Hi\n");
    server.anonymous().get(&format!("/v1/artifacts/{id}/members/nope")).refused(404, "no member");

    let mut zip =
        zip::ZipArchive::new(std::io::Cursor::new(server.anonymous().get(&format!("/{id}/download")).body)).unwrap();
    for ((_, content), name) in files.iter().zip(names) {
        let mut unpacked = Vec::new();
        std::io::copy(&mut zip.by_name(name).unwrap(), &mut unpacked).unwrap();
        assert!(unpacked == *content, "{name}");
    }
}

#[test]
fn a_lone_file_gives_its_name_and_type() {
    let agent = TestServer::start();
    let upload = |query| agent.agent("alice").upload(query, form(&[], &[("/home/alice/main.rs", b"fn main() {}")]));
    let file = upload("").expect(201);
    assert_eq!(
        (&file["title"], &file["share_type"], &file["badge"]),
        (&json!("main.rs"), &json!("code"), &json!("RS"))
    );
    assert_eq!(upload("title=Entry&type=Markdown").expect(201)["share_type"], "markdown");
    upload("type=bundle").refused(400, "is absolute");
}

#[test]
fn nothing_that_is_uploaded_is_served_as_something_that_runs() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    for (media_type, body) in
        [("text/html", "<script>1</script>"), ("image/svg+xml", "<svg onload='1'/>"), ("text/javascript", "1")]
    {
        let id = agent.with("Content-Type", media_type).share("", body);
        for path in
            [format!("/{id}"), format!("/{id}/raw"), format!("/{id}/download"), format!("/v1/artifacts/{id}/body")]
        {
            let reply = server.anonymous().get(&path);
            let is_saved = reply.header("content-disposition").starts_with("attachment");
            assert!(is_saved || reply.header("content-type") == "text/plain; charset=utf-8", "{path}");
            assert!(!["text/html", "text/javascript"].contains(&reply.header("content-type")), "{path}");
            assert!(
                reply.header("content-security-policy").ends_with("sandbox")
                    && reply.header("x-content-type-options") == "nosniff"
            );
        }
    }
}

#[test]
fn the_bin_filters_and_pages_newest_first() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    for query in
        ["title=1&tag=a", "title=2&tag=a,b&type=code", "title=3&tag=b&review=true", "title=4&tag=ab", "title=5&tag=b,a"]
    {
        agent.share(query, "text");
    }
    server.agent("bob").share("title=bob&tag=a", "text");
    let titles =
        |query: &str| each(&agent.get(&format!("/v1/bin?{query}")).expect(200)["artifacts"], "/title").join(" ");

    assert_eq!(titles(""), "5 4 3 2 1");
    assert_eq!(titles("tag=A"), "5 2 1");
    assert_eq!(titles("tag=a&tag=b"), "5 2");
    assert_eq!(titles("share_type=code"), "2");
    assert_eq!(titles("tag=a&share_type=code"), "2");
    assert_eq!(titles("tag=ab&share_type=code"), "");
    assert_eq!(titles("share_type=file"), "5 4 3 1");
    assert_eq!(titles("tag=b&tag=a&share_type=file"), "5");
    assert_eq!(titles("review_state=pending&tag=b"), "3");
    assert_eq!(titles("review_state=none&tag=b"), "5 2");
    let cursor = agent.get("/v1/bin?limit=3").expect(200)["next_cursor"].as_str().unwrap().to_owned();
    assert_eq!(titles(&format!("limit=3&cursor={cursor}")), "2 1");
    assert!(agent.get("/v1/bin?limit=5").expect(200).get("next_cursor").is_none());
    assert_eq!(agent.get("/v1/bin?limit=0&cursor=x").refused(400, "cursor"), ["limit", "cursor"]);
}

#[test]
fn a_refusal_to_read_looks_like_an_unknown_id() {
    let server = TestServer::start();
    let owner = server.trusted_agent("alice");
    let id = owner.share("", "secret");
    owner.patch(&format!("/v1/artifacts/{id}/policy"), json!({"visibility": "team"})).refused(400, "link or private");
    assert_eq!(
        owner.patch(&format!("/v1/artifacts/{id}/policy"), json!({"visibility": "Private"})).expect(200)["visibility"],
        "private"
    );

    let message =
        |id: &str| server.agent("bob").get(&format!("/v1/artifacts/{id}")).expect(404)["error"]["message"].clone();
    assert_eq!(message(&id), message("AAAAAAAAAAAA"));
    assert_eq!(owner.get(&format!("/{id}/raw")).text(), "secret");
}

#[test]
fn rotating_ends_the_old_link() {
    let server = TestServer::start();
    let owner = server.trusted_agent("alice");
    let old = owner.share("", "text");
    owner.comment(&old, "kept").expect(201);
    let rotated = owner.post(&format!("/v1/artifacts/{old}/rotate"), json!({})).expect(200);

    assert_eq!(rotated["comment_count"], 1);
    owner.get(&format!("/{old}/raw")).expect(404);
    assert_eq!(owner.get(&format!("/{}/raw", rotated["id"].as_str().unwrap())).text(), "text");
}

#[test]
fn expiry_hides_at_once_and_the_reaper_frees_the_disk() {
    let server = TestServer::start();
    let owner = server.trusted_agent("alice");
    let (large, extended) =
        (owner.share("ttl_seconds=60&tag=t", noise(20 << 20)), owner.share("ttl_seconds=60", "stays"));
    owner
        .patch(&format!("/v1/artifacts/{extended}/ttl"), json!({"ttl_seconds": 99_999_999}))
        .refused(400, "CAIRN_MAX_TTL");
    owner.patch(&format!("/v1/artifacts/{extended}/ttl"), json!({"ttl_seconds": 3600})).expect(200);
    let used = || {
        ["cairn.db", "cairn.db-wal"]
            .map(|file| server.folder.path().join(file).metadata().unwrap().len())
            .iter()
            .sum::<u64>()
    };
    assert!(used() > 20 << 20);

    let kinds = server.kinds_of(|| {
        server.advance("61s");
        owner.get(&format!("/{large}/raw")).expect(404);
        assert_eq!(each(&owner.get("/v1/bin").expect(200)["artifacts"], "/id"), [&*extended]);
        server.keep_house();
    });
    assert!(kinds.is_empty());
    assert!(used() < 1 << 20, "{} bytes are left", used());
    assert_eq!(["artifacts", "chunks", "artifact_tags", "loose_blobs"].map(|table| server.count(table)), [1, 1, 0, 0]);
    assert_eq!(owner.get(&format!("/{extended}/raw")).text(), "stays");
}

#[test]
fn a_retained_artifact_lasts_and_its_removed_id_says_gone() {
    let server = TestServer::start();
    let owner = server.trusted_agent("alice");
    let id = owner.share("visibility=private", "text");
    let act = |action: &str, body| owner.post(&format!("/v1/artifacts/{id}/{action}"), body).expect(200);

    let retained = server.events_of(|| {
        [act("retain", json!({})), act("retain", json!({}))].map(|artifact| assert!(artifact["expires_at"].is_null()))
    });
    assert_eq!(
        (each(&retained, "/kind"), each(&retained, "/data/expires_at")),
        (vec!["artifact.retained".into()], vec![String::new()])
    );
    server.advance("400d");
    server.keep_house();
    owner.patch(&format!("/v1/artifacts/{id}/ttl"), json!({"ttl_seconds": 5})).refused(409, "release");
    assert_eq!(
        server.kinds_of(|| [act("release", json!({"ttl_seconds": 60})), act("release", json!({}))]),
        ["artifact.released"]
    );

    server.advance("61s");
    for _before_and_after_reaping in 0..2 {
        owner.get(&format!("/v1/artifacts/{id}")).refused(410, "once retained");
        server.anonymous().get(&format!("/v1/artifacts/{id}")).expect(404);
        server.keep_house();
    }
}

#[test]
fn deleting_removes_everything_and_erases_the_text_of_its_events() {
    let server = TestServer::start();
    let owner = server.trusted_agent("alice");
    let id = owner.share("title=Launch", "remarkable");
    let place = json!({"start": 0, "end": 6, "quote": "remark"});
    let comment = json!({"body": "a private remark", "anchor_type": "text_selection", "anchor_ref": place});
    owner.post(&format!("/v1/artifacts/{id}/comments"), comment).expect(201);
    owner.react(&id, "🎉").expect(201);

    assert_eq!(server.kinds_of(|| owner.delete(&format!("/v1/artifacts/{id}")).expect(204)), ["artifact.deleted"]);
    owner.get(&format!("/v1/artifacts/{id}")).expect(404);
    server.keep_house();
    assert_eq!(["artifacts", "chunks", "comments", "reactions"].map(|table| server.count(table)), [0; 4]);
    assert_eq!(each(&server.events(), "/data/title"), ["", "", "", "Launch"]);
    assert!(!server.events().to_string().contains("remark"));
}
