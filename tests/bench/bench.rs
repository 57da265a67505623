//! `make bench`: times the real binary on loopback. `docs/performance.md` has the method.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[allow(dead_code, unused_imports)]
#[path = "../integration/support/mod.rs"]
mod support;

mod harness;

mod annotations;
mod artifacts;
mod cli;
mod delivery;
mod mcp;
mod million;
mod pages;
mod redaction;
mod search;
mod tour;
mod waiting;

const GROUPS: &[(&str, fn())] = &[
    ("artifacts", artifacts::run),
    ("delivery", delivery::run),
    ("annotations", annotations::run),
    ("mcp", mcp::run),
    ("waiting", waiting::run),
    ("cli", cli::run),
    ("pages", pages::run),
    ("redaction", redaction::run),
    ("tour", tour::run),
    ("million", million::run),
];

fn main() {
    // The load needs as many descriptors as the server does.
    cairn::http::Limits::from_descriptor_limit();
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, run) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|word| name.contains(word.as_str())) {
            println!("\n{name}");
            run();
        }
    }
}
