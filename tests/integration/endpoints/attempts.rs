//! How long an attempt may take, and finding it in the log.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{Hook, OWN};
use crate::support::{Answer, Receiver, TestServer, each, eventually};

/// Sockets time out by the real clock, so both limits share one wait.
#[test]
fn a_silent_instance_target_is_given_five_seconds_and_an_endpoint_ten() {
    let silent = || Receiver::scripted(|_, _| Answer::Hang);
    let target = silent();
    let server = TestServer::with(&[("OUTBOUND_WEBHOOK_URLS", &target.url), ("RETRY_SCHEDULE", "1h")]);
    let (hook, began) = (Hook::with(&server, silent(), json!({})), Instant::now());
    hook.alice.share("", "text");
    eventually("a retry", || (server.app().metrics.deliveries.get("retried") > 0).then_some(()));
    assert!(began.elapsed() >= Duration::from_millis(4900));
    std::thread::sleep(Duration::from_secs(10).saturating_sub(began.elapsed()));
    let attempt = &hook.attempted(0, 1)["attempts"][0];
    assert!(attempt["error"] == "timed out" && attempt["duration_ms"].as_u64() >= Some(9900), "{attempt}");
    target.wait_for(2);
}

#[test]
fn the_log_is_filtered_by_status_and_endpoint_under_either_prefix() {
    let server = TestServer::with(&[("RETRY_SCHEDULE", "1h")]);
    let [healthy, failing] = [(); 2].map(|()| Hook::add(&server, json!({})));
    failing.answer(500);
    healthy.alice.share("", "text");
    healthy.settle("delivered");
    let list = |query: &str| healthy.alice.get(&format!("/api{OWN}/webhook-deliveries?{query}"));
    let found = |query: &str| each(&list(query).expect(200)["data"], "/endpoint_id");
    assert_eq!([found("status=delivered"), found("status=pending")], [[healthy.id.as_str()], [failing.id.as_str()]]);
    assert!(found(&format!("status=pending&endpoint_id={}", healthy.id)).is_empty());
    assert_eq!(list("status=lost").refused(422, "delivered"), ["status"]);
}
