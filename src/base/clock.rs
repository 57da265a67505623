//! Time, read through a clock that tests can move.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use parking_lot::Mutex;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{Violation, quoted};

/// A moment, in milliseconds since 1970. It is stored as that number and shown as RFC 3339 in UTC.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub fn parse(field: &str, text: &str) -> Result<Self, Violation> {
        match text.trim().parse::<Timestamp>() {
            Ok(moment) if moment >= Timestamp::UNIX_EPOCH => Ok(Self(moment.as_millisecond())),
            _ => Err(Violation::invalid(
                field,
                format_args!("{} is not a time since 1970 such as 2030-01-31T09:30:00Z", quoted(text)),
            )),
        }
    }

    pub fn millis(self) -> i64 {
        self.0
    }

    pub fn seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    /// Zero if `earlier` is in fact later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    /// `None` past the year 9999, which RFC 3339 cannot write.
    pub fn timestamp(self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.0).ok()
    }
}

fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

const TO_THE_MILLISECOND: DateTimePrinter = DateTimePrinter::new().precision(Some(3));

impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&TO_THE_MILLISECOND.timestamp_to_string(&self.timestamp().unwrap_or(Timestamp::MAX)))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let moment = self.timestamp().ok_or_else(|| serde::ser::Error::custom("a time is out of range"))?;
        serializer.serialize_str(&TO_THE_MILLISECOND.timestamp_to_string(&moment))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Timestamp::deserialize(deserializer).map(|moment| Self(moment.as_millisecond()))
    }
}

impl JsonSchema for Time {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

impl ToSql for Time {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(slot)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

/// The system's clock, plus however far it has been advanced.
#[derive(Debug, Clone, Default)]
pub struct Clock(Arc<Offset>);

#[derive(Debug, Default)]
struct Offset {
    millis: AtomicI64,
    sleepers: Mutex<Vec<Sender<()>>>,
}

impl Clock {
    pub fn now(&self) -> Time {
        Time(Timestamp::now().as_millisecond()) + self.offset()
    }

    /// For waits, which must not follow the system's clock when it is set.
    pub fn instant(&self) -> Instant {
        Instant::now() + self.offset()
    }

    pub fn advance(&self, by: Duration) {
        self.0.millis.fetch_add(millis(by), Ordering::SeqCst);
        for sleeper in &*self.0.sleepers.lock() {
            sleeper.try_send(()).ok();
        }
    }

    /// Hears of each `advance`, for a thread that sleeps until a time on this clock.
    pub fn advances(&self) -> Receiver<()> {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        self.0.sleepers.lock().push(sender);
        receiver
    }

    fn offset(&self) -> Duration {
        Duration::from_millis(self.0.millis.load(Ordering::SeqCst).unsigned_abs())
    }
}

/// Reads `250ms`, `1h30m` or `7d`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    // Lower case first: to humantime `5M` is five months.
    humantime::parse_duration(&text.trim().to_lowercase())
        .map_err(|_| format!("{} is not a duration such as 250ms, 1h30m or 7d", quoted(text)))
}

/// A length of time in its largest whole unit, such as `6d` or `40m`. A unit that is a sixtieth short counts as
/// whole, so what was just given 7 days does not have `6d` left.
pub fn roughly(duration: Duration) -> impl fmt::Display {
    let mut counts = [(86_400, 'd'), (3_600, 'h'), (60, 'm'), (1, 's')]
        .into_iter()
        .map(|(length, unit)| (duration.as_secs().saturating_add(length / 60) / length, unit));
    let (count, unit) = counts.find(|(count, _)| *count > 0).unwrap_or((0, 's'));
    fmt::from_fn(move |out| write!(out, "{count}{unit}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_of_time_is_rounded_up_only_by_a_little() {
        let seconds = [0, 58, 59, 3_539, 3_599, 129_600, 600_000, 604_799, 365 * 86_400];
        let expected = ["0s", "58s", "1m", "59m", "1h", "1d", "6d", "7d", "365d"];
        assert_eq!(seconds.map(|seconds| roughly(Duration::from_secs(seconds)).to_string()), expected);
    }
}
