//! One line for each figure. A missed target is shown, and fails nothing: the machines that run this are noisy.

use super::peers::Peer;

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

fn number(value: f64) -> String {
    format!(
        "{value:.*}",
        if value >= 100.0 {
            0
        } else if value >= 10.0 {
            1
        } else {
            2
        }
    )
}

fn line(work: &str, value: f64, unit: &str, note: &str) {
    println!("{}", format!("  {work:<66} {:>8} {unit:<4} {note}", number(value)).trim_end());
}

fn verdict(value: f64, target: Target, unit: &str) -> String {
    let (met, sign, bound) = match target {
        Target::AtLeast(bound) => (value >= bound, '≥', bound),
        Target::AtMost(bound) => (value <= bound, '≤', bound),
    };
    format!("target {sign} {bound}{unit}: {}", if met { "met" } else { "MISSED" })
}

pub fn figure(work: &str, value: f64, unit: &str) {
    line(work, value, unit, "");
}

/// Milliseconds on inputs of the usual size, and of ten times that.
pub fn by_size(work: &str, [usual, tenfold]: [f64; 2]) {
    line(work, usual, "ms", &format!("{:>6} ms at ten times the size", number(tenfold)));
}

pub fn against(work: &str, value: f64, unit: &str, target: Target) {
    line(work, value, unit, &verdict(value, target, &format!(" {unit}")));
}

/// `target` is for the ratio of our figure to the other.
pub fn beside(work: &str, value: f64, unit: &str, other: &Peer, target: Target) {
    let ratio = value / other.figure;
    line(
        work,
        value,
        unit,
        &format!("{ratio:.2}× {} ({}); {}", other.name, number(other.figure), verdict(ratio, target, "×")),
    );
}
