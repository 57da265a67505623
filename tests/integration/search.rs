//! Searching the Bin, both before the indexer has come by and after.

use cairn::search::catch_up;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::{Client, TestServer, each, eventually, form, noise};

fn path(query: &str) -> String {
    format!("/v1/bin?q={}", form_urlencoded::byte_serialize(query.as_bytes()).collect::<String>())
}

fn search(client: &Client, query: &str) -> Value {
    client.get(&path(query)).expect(200)["artifacts"].take()
}

/// Each query must find just these ids, with the index as it is and once it has caught up.
#[track_caller]
fn assert_finds(server: &TestServer, client: &Client, cases: &[(&str, &[&String])]) {
    for moment in ["at once", "once indexed"] {
        for (query, ids) in cases {
            assert_eq!(each(&search(client, query), "/id").iter().collect::<Vec<_>>(), *ids, "{query:?}, {moment}");
        }
        catch_up(server.app()).unwrap();
    }
}

/// The artifacts that the index itself has under a plain word, in any workspace.
fn entries(server: &TestServer, word: &str) -> usize {
    let terms: Vec<_> = (1..9).map(|workspace| format!("{workspace}p{word}")).collect();
    server.count(&format!("search_index('{}')", terms.join(" OR ")))
}

#[test]
fn every_part_of_every_kind_of_artifact_is_searched() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let plan = agent.share("title=Harbour+plan&tag=team:infra", "# Steps\n\nDrain the queue.\n");
    let image = agent.share("title=Harbour+photo", [b"\x89PNG\r\n\x1a\n\0\0 pixels ", &noise(99)[..]].concat());
    let files: [(&str, &[u8]); 3] = [("a.bin", &noise(600_000)), ("src/walrus.rs", b"fn tusk()"), ("b.md", b"ivory")];
    let bundle = agent.upload("", form(&[], &files)).id(201);
    let span = json!({"span_id": "1", "category": "exec", "name": "compile", "tool": "Bash", "args": {"run": "cd\nmake"},
                      "output_text": format!("\x1b[31merror\x1b[0m{}", " more".repeat(5000))});
    let run = agent.post("/v1/runs", json!({"mode": "open", "prompt": "Mend the pump", "spans": [span]})).id(201);
    let wide = agent.share("", "\u{feff}Grüße".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let latin = agent.with("Content-Type", "text/plain; charset=latin1").share("", b"cr\xe8me");
    agent.comment(&plan, "Mind the lighthouse").expect(201);
    assert_finds(
        &server,
        &agent,
        &[
            ("harbour", &[&image, &plan]),
            ("harbour infra queue lighthouse", &[&plan]),
            ("harbour tusk", &[]),
            ("pixels", &[]),
            ("walrus.rs tusk ivory", &[&bundle]),
            ("pump compile bash make error", &[&run]),
            ("grüße", &[&wide]),
            ("crème", &[&latin]),
        ],
    );

    let later = json!({"spans": [{"span_id": "2", "category": "exec", "output_text": "gasket"}]});
    agent.post(&format!("/v1/runs/{run}/spans"), later).expect(200);
    assert_finds(&server, &agent, &[("pump gasket", &[&run])]);
}

#[test]
fn words_are_found_as_people_type_them() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let hash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    let text =
        format!("The Deployment of parse_config v1.2.3 failed 1789 times at {hash}, internationalisation too 🚀");
    let english = agent.share("", text);
    let european = agent.share("", "Straße, CAFE\u{301}, ΟΔΟΣ, Привет, İstanbul ﬁnal");
    let asian = agent.share("", "明日は東京でAPIのデータベース移行。데이터베이스를 สวัสดีครับ");
    let wrong_hash = format!("{}9", &hash[..63]);
    let mut cases: Vec<(&str, &[&String])> = Vec::new();
    let (english, european, asian) = ([&english], [&european], [&asian]);
    let in_english = ["DEPLOYMENT", "de", "deplo", "config", "parse_conf", "v1.2.3", "1789", "9f86d08", hash, "🚀"];
    cases.extend(in_english.map(|query| (query, &english[..])));
    cases.extend(
        ["“the deployment”", "\"the deploy", "internationalisati", "interna"].map(|query| (query, &english[..])),
    );
    cases.extend(["STRASSE", "café", "cafe", "οδος", "ПРИВ", "istanbul", "final"].map(|query| (query, &european[..])));
    cases.extend(
        ["東京", "京", "api", "でAPI", "ﾃﾞｰﾀﾍﾞｰｽ", "移行 明日", "베이스", "ครับ"].map(|query| (query, &asian[..])),
    );
    let in_none = ["ploy", "d", "\"deploy\"", "\"deployment the\"", "v1.3.2", "17", &wrong_hash, "京東", "東移"];
    cases.extend(in_none.map(|query| (query, &[][..])));
    assert_finds(&server, &agent, &cases);
}

#[test]
fn a_phrase_is_found_in_a_text_of_any_length() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let filler: String = (0..5000).map(|number| format!("w{number} ")).collect();
    let [short, long] = ["", &filler].map(|filler| agent.share("", format!("{filler}Drain a queue, 東京 élan vital")));
    let apart = agent.share("title=a+queue", "vital élan queue drain");
    let both: &[_] = &[&long, &short];
    let cases = [("\"drain a queue\"", both), ("a_qu", &[&apart, &long, &short]), ("queue,東京-elan-vi", both)];
    assert_finds(&server, &agent, &cases);
    assert_eq!(server.count("search_index('1ndraina OR 1nelanvi')"), 1, "the index rules out the words apart");
}

#[test]
fn any_text_is_a_query() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let id = agent.share("", "this AND that, NOT near the terms");
    let (long, many) = ("é".repeat(4000), "that ".repeat(4000));
    let found =
        ["AND", "NOT that", "(this", "that*", "^this", "-that", "terms:", "NEAR(the terms)", "\0this", " ", &many];
    let not_found = ["\"", "\"\"", "*", "' OR 1=1 --", "{a b}: c", "\\", "%", "\u{301}", "ﷺ ½ ⑴", &long];
    let ids = [&id];
    let cases = found.map(|query| (query, &ids[..])).into_iter().chain(not_found.map(|query| (query, &[][..])));
    assert_finds(&server, &agent, &cases.collect::<Vec<_>>());
}

#[test]
fn a_snippet_is_plain_text_with_the_places_of_its_matches() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let text = format!("{}é😀 <b>Needles</b>\r\n\x07and a needle {}", "before ".repeat(40), "after ".repeat(40));
    let id = agent.upload("title=Sewing+kit", form(&[], &[("a.txt", b"hay"), ("b.txt", text.as_bytes())])).id(201);
    agent.comment(&id, "東京の糸").expect(201);

    let snippet = &search(&agent, "needle")[0]["snippet"];
    let shown: Vec<char> = snippet["text"].as_str().unwrap().chars().collect();
    let marked = snippet["matches"].as_array().unwrap().iter().map(|place| {
        String::from_iter(&shown[place["start"].as_u64().unwrap() as usize..place["end"].as_u64().unwrap() as usize])
    });
    assert_eq!(marked.collect::<Vec<_>>(), ["Needles", "needle"]);
    let expected = format!("…{}é😀 <b>Needles</b> and a needle{}…", "before ".repeat(6), " after".repeat(15));
    assert_eq!((&snippet["text"], &snippet["member"]), (&json!(expected), &json!("b.txt")));

    let in_title = json!({"field": "title", "text": "Sewing kit", "matches": [{"start": 7, "end": 10}]});
    assert_eq!(search(&agent, "kit")[0]["snippet"], in_title);
    let in_comment = json!({"field": "comment", "text": "東京の糸", "matches": [{"start": 0, "end": 3}]});
    assert_eq!(search(&agent, "東京 京の")[0]["snippet"], in_comment);
    assert_eq!(search(&agent, "")[0].get("snippet"), None);
}

#[test]
fn a_search_sees_what_the_bin_sees() {
    let server = TestServer::start();
    server.team("crew", "alice", &[("bob", "member")]);
    let (alice, bob) = (server.agent("alice"), server.agent("bob"));
    let (own, bobs) = (alice.share("visibility=private", "compass"), bob.share("", "compass"));
    let teams = server.token("alice", json!({"workspace": "crew"})).share("", "compass");
    alice.comment(&bobs, "sextant").expect(201);

    assert_finds(&server, &bob, &[("compass", &[&bobs]), ("sextant", &[&bobs])]);
    assert_finds(&server, &alice, &[("compass", &[&own]), ("sextant", &[])]);
    let in_team = "/v1/bin?workspace=crew&q=compass";
    assert_eq!(each(&server.person("bob").get(in_team).expect(200)["artifacts"], "/id"), [teams]);
    server.person("carol").get(in_team).expect(404);
    server.anonymous().get(&path("compass")).expect(401);
    server.token("alice", json!({"scopes": ["artifacts:write"]})).get(&path("compass")).expect(403);
}

#[test]
fn old_words_go_with_an_edit_a_delete_or_expiry() {
    let server = TestServer::start();
    let agent = server.trusted_agent("alice");
    let (kept, deleted) = (agent.share("", "granite"), agent.share("", "granite"));
    let brief = agent.share("ttl_seconds=600", "granite");
    let comment = format!("/v1/artifacts/{kept}/comments/{}", agent.comment(&kept, "basalt").id(201));
    assert_finds(&server, &agent, &[("granite", &[&brief, &deleted, &kept]), ("basalt", &[&kept])]);
    assert_eq!((entries(&server, "granite"), entries(&server, "basalt")), (3, 1));

    agent.patch(&comment, json!({"body": "marble"})).expect(200);
    assert_finds(&server, &agent, &[("basalt", &[]), ("marble granite", &[&kept])]);
    agent.delete(&comment).expect(204);
    agent.delete(&format!("/v1/artifacts/{deleted}")).expect(204);
    server.advance("11m");
    let rotated = agent.post(&format!("/v1/artifacts/{kept}/rotate"), json!({})).id(200);
    assert_finds(&server, &agent, &[("marble", &[]), ("granite", &[&rotated])]);
    server.keep_house();
    assert_eq!(["granite", "basalt", "marble"].map(|word| entries(&server, word)), [1, 0, 0]);
    assert_eq!(server.count("search_changes"), 0);
}

#[test]
fn the_index_gives_its_space_back() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    for size in 0..6 {
        agent.share("", noise(40_000 + size).chunks(5).map(|word| hex::encode(word) + " ").collect::<String>());
    }
    catch_up(server.app()).unwrap();
    assert!(server.count("search_index_data") > 100);
    server.advance("8d");
    server.keep_house();
    assert!(server.count("search_index_data") < 5, "{}", server.count("search_index_data"));
}

#[test]
fn the_indexer_works_by_itself_and_goes_on_after_a_restart() {
    let mut server = TestServer::start();
    let agent = server.agent("alice");
    agent.share("", "anchor");
    eventually("the first to be indexed", || (entries(&server, "anchor") == 1).then_some(()));
    agent.share("", "anchor");
    server.restart();
    eventually("the second to be indexed", || (entries(&server, "anchor") == 2).then_some(()));
}

#[test]
fn a_search_that_has_read_its_fill_gives_a_cursor_to_go_on_from() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let phrase = format!("\"{}\"", ["hay needle"; 32].join(" "));
    let wanted = agent.share("", &phrase);
    for _ in 0..36 {
        // With both of the phrase's pairs of words, the index cannot rule it out either.
        agent.share("", format!("needle hay needle{}", " ".repeat(250 * 1024)));
    }
    for moment in ["at once", "once indexed"] {
        let first = agent.get(&path(&phrase)).expect(200);
        assert_eq!(first["artifacts"], json!([]), "{moment}");
        let last =
            agent.get(&format!("{}&cursor={}", path(&phrase), first["next_cursor"].as_str().unwrap())).expect(200);
        assert_eq!((each(&last["artifacts"], "/id"), last.get("next_cursor")), (vec![wanted.clone()], None));
        catch_up(server.app()).unwrap();
    }
}

#[test]
fn only_the_start_of_a_long_text_is_searched_and_each_member_gets_a_share() {
    let server = TestServer::start();
    let agent = server.agent("alice");
    let distinct: String = noise(20_000)
        .chunks(5)
        .flat_map(|word| word.iter().map(|byte| (b'a' + byte % 6) as char).chain([' ']))
        .collect();
    let long = format!("{distinct}{}within {}beyond", ". ".repeat(115_000), ". ".repeat(5000));
    let lone = agent.share("", &long);
    let bundle = agent.upload("", form(&[], &[("a.txt", long.as_bytes()), ("z.txt", b"zenith")])).id(201);
    assert_finds(&server, &agent, &[("withi", &[&bundle, &lone]), ("beyond", &[]), ("zenith", &[&bundle])]);
}

#[test]
fn filters_and_pages_agree_with_a_plain_scan_however_far_the_index_is() {
    const WORDS: [&str; 6] = ["oak", "oaken", "elm", "ash2", "松", "fir"];
    let (server, mut random) = (TestServer::start(), SmallRng::seed_from_u64(1));
    let agent = server.agent("alice");
    let mut shared: Vec<(String, String, Vec<&str>)> = Vec::new();
    for step in 0..60 {
        let tag = ["tag=x", "tag=y", "tag=x&tag=y"].choose(&mut random).unwrap();
        let labels = format!("{tag}&type={}&review={}", ["code", "file"][step % 2], step % 3 == 0);
        let words: Vec<_> = WORDS.sample(&mut random, 2).copied().collect();
        shared.insert(0, (agent.share(&labels, words.join(" ")), labels, words));
        let (id, _, words) = &mut shared[random.random_range(0..=step)];
        if step % 4 == 0 {
            words.push(WORDS.choose(&mut random).unwrap());
            agent.comment(id, words[words.len() - 1]).expect(201);
        }
        if step % 25 == 20 {
            catch_up(server.app()).unwrap();
        }
    }
    let filters =
        [("", ""), ("tag=y&tag=x", "tag=x&tag=y"), ("share_type=code", "code"), ("review_state=pending", "true")];
    for (query, (filter, label)) in
        ["oak", "oake elm", "ash 松"].into_iter().flat_map(|query| filters.map(|one| (query, one)))
    {
        let has_all = |words: &[&str]| query.split(' ').all(|start| words.iter().any(|word| word.starts_with(start)));
        let expected = shared.iter().filter(|(_, labels, words)| labels.contains(label) && has_all(words));
        let (mut found, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = agent.get(&format!("{}&{filter}&limit=4&cursor={from}", path(query))).expect(200);
            found.extend(each(&page["artifacts"], "/id"));
            cursor = page["next_cursor"].as_str().map(String::from);
        }
        assert_eq!(found, expected.map(|(id, ..)| id.clone()).collect::<Vec<_>>(), "{query} {filter}");
    }
}
