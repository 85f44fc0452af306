//! Rough guesses by which a way to search is chosen. A cost is for one byte of source code, where looking a byte up in
//! a table costs 1. A bad guess costs only time.

pub const AUTOMATON: f32 = 1.5;

/// Of skipping through text, and running the automaton on the lines where that stops. `chance` is that of a stop
/// within a few bytes.
pub fn of_skipping(skipping: f32, chance: f32) -> f32 {
    skipping + AUTOMATON * (10.0 * chance).min(1.0)
}

/// About how much of source code one ASCII character makes up.
pub fn usual_share(byte: u8) -> f32 {
    match byte {
        b' ' => 0.15,
        b'_' | b'\t' => 0.03,
        b'a'..=b'z' => 0.017,
        b'A'..=b'Z' | b'0'..=b'9' => 0.006,
        b'!'..=b'~' => 0.003,
        _ => 0.0,
    }
}
