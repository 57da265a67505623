//! Tests through the real server, SQLite and sockets. They are one binary, as each binary takes seconds to link.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod support;

mod access;
mod accounts;
mod annotations;
mod artifacts;
mod cli;
mod endpoints;
mod feed;
mod fuzz;
mod gate;
mod instance_targets;
mod layers;
mod limits;
mod mcp;
mod oauth;
mod openapi;
mod operations;
mod pages;
mod process;
mod providers;
mod redaction;
mod reviews;
mod runs;
mod search;
mod uploads;
mod vital_threads;
