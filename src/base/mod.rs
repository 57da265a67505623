//! What every layer uses, and which itself knows no layer.

pub mod cache;
pub mod clock;
pub mod error;
pub mod json;
pub mod logging;
pub mod metrics;
pub mod paging;
pub mod random;
pub mod settings;
pub mod threads;
pub mod tls;
pub mod words;
