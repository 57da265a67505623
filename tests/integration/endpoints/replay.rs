//! Redelivering and recovering.

use serde_json::json;

use super::Hook;
use crate::support::{Reply, TestServer, each};

fn redeliver(hook: &Hook, index: usize) -> Reply {
    hook.alice.post(&format!("{}/redeliver", hook.delivery(index)), json!({}))
}

#[test]
fn a_redelivery_is_a_new_delivery_of_the_same_bytes() {
    let server = TestServer::with(&[("RETRY_SCHEDULE", "10m")]);
    let hook = Hook::add(&server, json!({}));
    hook.answer(500);
    hook.alice.share("title=na%C3%AFve", "text");
    hook.attempted(0, 1);
    redeliver(&hook, 0).refused(409, "still being attempted");
    hook.answer(200);
    server.advance("10m");
    hook.settle("delivered");
    server.advance("1m");
    assert_ne!(redeliver(&hook, 0).id(201), hook.log()[0]["id"]);
    hook.settle("delivered delivered");

    let requests = hook.receiver.received();
    let same = |name| {
        requests
            .windows(2)
            .filter(|pair| pair[0].header(name) == pair[1].header(name) && pair[0].body == pair[1].body)
            .count()
    };
    assert_eq!((requests.len(), same("idempotency-key"), same("cairn-signature")), (3, 2, 0));
    assert_eq!(each(&hook.attempted(0, 2)["attempts"], "/status_code"), ["500", "200"]);
}

#[test]
fn no_replay_revives_an_approval_that_has_ended() {
    let server = TestServer::start();
    type Ending<'a> = &'a dyn Fn(&Hook, &str);
    let endings: [Ending<'_>; 6] = [
        &|hook, id| drop(hook.alice.unreact(id, "👍")),
        &|hook, id| drop(hook.alice.react(id, "👎")),
        &|hook, id| drop((hook.alice.unreact(id, "👍"), hook.alice.react(id, "✅"))),
        &|hook, id| drop(hook.alice.share(&format!("revises={id}"), "v2")),
        &|hook, id| drop(hook.alice.post(&format!("/v1/artifacts/{id}/rotate"), json!({}))),
        &|_, _| server.advance("7d"),
    ];
    for end in endings {
        let hook = Hook::add(&server, json!({"events": ["reaction.added", "review.approved"]}));
        let id = hook.alice.share("review=true", "plan");
        hook.alice.react(&id, "👍").expect(201);
        hook.settle("delivered delivered");
        assert_eq!([0, 1].map(|index| redeliver(&hook, index).status), [201, 201]);
        end(&hook, &id);
        [0, 1].into_iter().for_each(|index| drop(redeliver(&hook, index).refused(409, "no longer holds")));
    }
}

#[test]
fn recovering_sends_what_was_missed_once_and_in_order() {
    let server = TestServer::with(&[("RETRY_SCHEDULE", "1h")]);
    let hook = Hook::add(&server, json!({}));
    hook.set_status("disabled");
    hook.alice.share("title=too-old", "text");
    server.advance("1d");
    let since = json!({"since": server.app().clock.now()});
    hook.set_status("enabled");
    hook.answer(500);
    let id = hook.alice.share("review=true", "plan");
    hook.attempted(1, 1);
    hook.set_status("disabled");
    hook.alice.react(&id, "👍").expect(201);
    hook.alice.unreact(&id, "👍").expect(204);
    hook.settle(&["skipped"; 7].join(" "));

    hook.act("recover", since.clone()).refused(409, "enable it first");
    hook.act("recover", json!({"since": "yesterday"})).refused(422, "since");
    hook.answer(200);
    hook.set_status("enabled");
    assert_eq!(hook.act("recover", since.clone()).expect(200)["data"], json!({"redelivered": 4, "left_out": 2}));
    assert_eq!(hook.act("recover", since).expect(200)["data"]["redelivered"], 0);
    assert_eq!(
        hook.receiver.kinds(5)[1..],
        ["artifact.created", "review.requested", "reaction.removed", "review.withdrawn"]
    );
}

#[test]
fn recovering_leaves_a_receiver_with_the_reviews_true_state() {
    let server = TestServer::start();
    let hook = Hook::add(&server, json!({"events": ["review.approved", "review.withdrawn"]}));
    let [deleted, approved_again] = [(); 2].map(|()| hook.alice.share("review=true", "plan"));
    for id in [&deleted, &approved_again] {
        hook.alice.react(id, "👍").expect(201);
    }
    hook.settle("delivered delivered");
    hook.set_status("disabled");
    for id in [&deleted, &approved_again] {
        hook.alice.unreact(id, "👍").expect(204);
    }
    hook.alice.delete(&format!("/v1/artifacts/{deleted}")).expect(204);
    hook.set_status("enabled");
    hook.alice.react(&approved_again, "👍").expect(201);
    hook.settle("delivered delivered skipped skipped delivered");

    assert_eq!(hook.act("recover", json!({"since": "2020-01-01T00:00:00Z"})).expect(200)["data"]["redelivered"], 1);
    let event = hook.receiver.wait_for(4)[3].json();
    assert_eq!([&event["kind"], &event["data"]["id"]], ["review.withdrawn", &deleted]);
}

#[test]
fn deleting_erases_settled_deliveries_and_lets_pending_ones_go_out_whole() {
    let server = TestServer::with(&[("RETRY_SCHEDULE", "1h")]);
    let hook = Hook::add(&server, json!({}));
    let id = hook.alice.share("title=Launch", "text");
    hook.settle("delivered");
    hook.answer(500);
    hook.alice.comment(&id, "a private remark").expect(201);
    hook.attempted(1, 1);
    hook.alice.delete(&format!("/v1/artifacts/{id}")).expect(204);
    server.keep_house();
    assert_eq!(
        [
            hook.alice.get(&hook.delivery(0)).status,
            redeliver(&hook, 0).status,
            hook.alice.get(&hook.delivery(1)).status
        ],
        [410, 410, 200]
    );

    hook.answer(200);
    server.advance("1h");
    hook.settle("delivered delivered delivered");
    assert!(hook.receiver.received()[2].body.contains("a private remark"));
    hook.alice.get(&hook.delivery(1)).refused(410, "deleted");
    server.keep_house();
    assert!(!server.events().to_string().contains("remark"));
    redeliver(&hook, 2).expect(201);
}

#[test]
fn a_large_backlog_is_skipped_over_several_commits_and_wholly_before_it_is_enabled_again() {
    let server = TestServer::start();
    let hook = Hook::add(&server, json!({}));
    hook.answer(500);
    hook.alice.share("", "text");
    hook.attempted(0, 1);
    let pending = || server.count("deliveries WHERE status = 'pending'");
    for finish in [&(|| hook.set_status("enabled")) as &dyn Fn(), &|| server.keep_house()] {
        server.execute(
            "INSERT INTO deliveries (endpoint_id, event_id, artifact_id, lane, format, status, created_at)
             WITH RECURSIVE copies (number) AS (SELECT 1 UNION SELECT number + 1 FROM copies LIMIT 3500)
             SELECT endpoint_id, event_id, artifact_id, lane, format, 'pending', created_at FROM deliveries, copies WHERE id = 1",
        );
        hook.set_status("disabled");
        assert!((1..3500).contains(&pending()));
        finish();
        assert_eq!(pending(), 0);
    }
}
