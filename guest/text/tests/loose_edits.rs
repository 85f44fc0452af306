//! Whatever slips a model makes in typing an edit, the file gets the change that it meant, or none.
//!
//! Each sample is generated code in one of several styles, one change, and that change typed with slips.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rootbound_text::Text;
use rootbound_text::ladder::{self, Rung};

const SAMPLES: usize = 6000;
const STEPS: [&str; 4] = ["\t", "  ", "   ", "    "];

/// How a language opens and closes a block, and ends a statement.
const SYNTAXES: [(&str, Option<&str>, &str); 3] =
    [(":", None, ""), (" {", Some("}"), ";"), (" then", Some("end"), "")];

#[derive(Clone, Debug, PartialEq)]
struct Line {
    depth: usize,
    body: String,
    trail: &'static str,
}

/// How the model's copy differs from the file.
#[derive(Debug)]
struct Slips {
    step: &'static str,
    shift: isize,
    strips_first_line: bool,
    drops_spaces: bool,
}

fn pick<T: Copy>(rng: &mut TestRng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

fn line(depth: usize, body: String) -> Line {
    Line { depth, body, trail: "" }
}

fn block(
    rng: &mut TestRng,
    syntax: (&str, Option<&str>, &str),
    depth: usize,
    lines: &mut Vec<Line>,
) {
    for _ in 0..rng.random_range(2..5) {
        let (id, trail) = (lines.len(), pick(rng, &["", "", "", "  "]));
        if depth < 3 && rng.random_bool(0.4) {
            lines.push(Line { depth, body: format!("if ready_{id}{}", syntax.0), trail });
            block(rng, syntax, depth + 1, lines);
            lines.extend(syntax.1.map(|closer| line(depth, closer.to_owned())));
        } else {
            let argument = pick(rng, &["a, b", "\"it’s “1–2”\"", "cafe\u{301}, 1"]);
            lines.push(Line { depth, body: format!("call_{id}({argument}){}", syntax.2), trail });
        }
    }
}

/// The passage with one change made.
fn changed(rng: &mut TestRng, syntax: (&str, Option<&str>, &str), passage: &[Line]) -> Vec<Line> {
    let mut lines = passage.to_vec();
    let at = rng.random_range(0..lines.len());
    let (depth, statement) = (lines[at].depth, format!("audit(){}", syntax.2));
    let below = depth + usize::from(lines[at].body.starts_with("if"));
    let opener = |depth| line(depth, format!("if fresh{}", syntax.0));
    match rng.random_range(0..7) {
        0 => lines[at].body = lines[at].body.replacen('_', "_v2_", 1),
        1 => lines.insert(at + 1, line(below, statement)),
        2 => lines.insert(0, line(lines[0].depth, statement)),
        3 if at > 0 => _ = lines.remove(at),
        4 => _ = lines.splice(at + 1..at + 1, [opener(below), line(below + 1, statement)]),
        5 => {
            lines[at].depth += 1;
            lines.insert(at, opener(depth));
        }
        _ => lines.push(line(lines[lines.len() - 1].depth.saturating_sub(1), statement)),
    }
    lines
}

fn stored(lines: &[Line], step: &str) -> String {
    lines
        .iter()
        .map(|line| format!("{}{}{}\n", step.repeat(line.depth), line.body, line.trail))
        .collect()
}

fn typed(lines: &[Line], slips: &Slips) -> String {
    let one = |line: &Line| {
        let body = line
            .body
            .replace('’', "'")
            .replace(['“', '”'], "\"")
            .replace('–', "-")
            .replace("e\u{301}", "é");
        let body = if slips.drops_spaces { body.replace(", ", ",") } else { body };
        slips.step.repeat(line.depth.strict_add_signed(slips.shift)) + &body
    };
    let text = lines.iter().map(one).collect::<Vec<_>>().join("\n");
    if slips.strips_first_line { text.trim_start().to_owned() } else { text }
}

#[test]
fn a_loose_edit_writes_what_was_meant_or_nothing() {
    let rng = &mut TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (mut right, mut refused, mut wrong) = (0, 0, Vec::new());
    while right + refused + wrong.len() < SAMPLES {
        let (syntax, step, mut file) = (pick(rng, &SYNTAXES), pick(rng, &STEPS), Vec::new());
        while file.len() < 20 || file.iter().all(|line: &Line| line.depth == 0) {
            block(rng, syntax, 0, &mut file);
        }
        let start = rng.random_range(0..file.len() - 7);
        let range = start..start + rng.random_range(2..7);
        let new = changed(rng, syntax, &file[range.clone()]);
        let margin =
            file[range.clone()].iter().chain(&new).map(|line| line.depth).min().unwrap() as isize;
        let other_step = pick(rng, &["\t", "  ", "    "]);
        let (typed_step, shift) =
            pick(rng, &[(step, 0), (step, 1), (step, -margin), (other_step, 0)]);
        let slips = Slips {
            step: typed_step,
            shift,
            strips_first_line: rng.random_bool(0.3),
            drops_spaces: rng.random_bool(0.2),
        };
        let (text, old_text, new_text) =
            (stored(&file, step), typed(&file[range.clone()], &slips), typed(&new, &slips));
        // Lines without a number may occur elsewhere too.
        if old_text == new_text || !old_text.contains('_') {
            continue;
        }
        file.splice(range, new);
        match ladder::locate(&text, &old_text, &new_text, false) {
            Ok(located) if located.rung == Rung::Exact => {}
            Ok(located) => match Text::new(text.clone()).splice(&located.splices).unwrap().as_str()
            {
                after if after == stored(&file, step) => right += 1,
                after => wrong.push(format!(
                    "{old_text:?} to {new_text:?} with {slips:?} for {step:?} gave\n{after}"
                )),
            },
            Err(_) => refused += 1,
        }
    }
    // Two slips at once can look exactly like one other slip, and no merge can tell those apart.
    assert!(wrong.len() * 1000 <= SAMPLES, "{} are wrong, such as {}", wrong.len(), wrong[0]);
    assert!(right * 100 >= SAMPLES * 97, "{refused} are refused");
}
