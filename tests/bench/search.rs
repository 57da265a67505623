//! Searches in a full store, and in small workspaces beside it.

use std::time::Duration;

use serde_json::json;

use crate::harness::report::{self, Target::*};
use crate::harness::{self, Load, fill, memory, request, stamp, word};
use crate::support::{Client, Process};

pub fn wait_for_index(server: &Process) {
    let (db, sql) =
        (harness::database(server), "SELECT artifact_id < (SELECT max(id) FROM artifacts) FROM search_cursor");
    while db.query_row(sql, (), |row| row.get(0)).unwrap() {
        std::thread::sleep(Duration::from_millis(100));
    }
}

fn time(work: &str, client: &Client, query: impl Fn(usize) -> String) {
    let search = |number| request(client, "GET", &format!("/v1/bin?q={}", query(number)), "");
    report::against(
        &format!("{work}, p99"),
        Load::flat_out(1, 300).run(client, search).percentile(99),
        "ms",
        AtMost(50.0),
    );
}

/// `alice` has that many artifacts, which `fill` made.
pub fn on(server: &Process, rows: usize) {
    let sql = "SELECT count(*) FROM artifacts WHERE id > (SELECT artifact_id FROM search_cursor)";
    let unindexed: f64 = harness::database(server).query_row(sql, (), |row| row.get(0)).unwrap();
    report::figure("Index them", unindexed * 1000.0 / harness::time(|| wait_for_index(server)), "/s");
    let (agent, person) = (harness::agent(server), harness::person(server));
    let team = |name: &str| {
        person.post("/v1/workspaces", json!({"name": name})).expect(201);
        let minted = person.post("/v1/tokens", json!({"name": name, "workspace": name})).expect(201);
        server.anonymous().bearer(minted["token"].as_str().unwrap())
    };
    let (small, of_long_texts) = (team("small"), team("long"));
    fill(&small, 200, 1024);
    fill(&of_long_texts, 200, 200 * 1024);
    wait_for_index(server);

    let (common, rare) = (|number: usize| word(number % 20), |number: usize| word(49_999 - number));
    time("Search for a common word", &agent, |number| common(number).into());
    time("  a rare word", &agent, |number| rare(number).into());
    time("  a word that is nowhere", &agent, |number| format!("{}qq", rare(number)));
    time("  the first two or three letters of a common word", &agent, |number| common(number)[..2 + number % 2].into());
    time("  a common word and a rare one", &agent, |number| format!("{}+{}", common(number), rare(number)));
    time("  three middling words", &agent, |number| [100, 500, 900].map(|rank| word(rank + number)).join("+"));
    time("  a phrase of two common words", &agent, |number| {
        format!("%22{}+{}%22", common(number), common(number / 20))
    });
    time("  a common word and a tag", &agent, |number| format!("{}&tag=group-{}", common(number), number % 19));
    time("  a common word, deep in the pages", &agent, |number| format!("{}&cursor={}", common(number), rows / 10));
    time("  any word, in a small workspace beside them", &small, |number| word(number * number / 2).into());
    time("  any word, among texts of 200 KiB", &of_long_texts, |number| word(number * number / 2).into());
    time("  a title that is an id", &agent, |number| stamp(number * 997 % rows));
    report::against("  memory at the peak", memory(server).1, "MB", AtMost(64.0));
}
