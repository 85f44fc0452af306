//! Tells the model what a write has done about a change that was cut off.

use rootbound_core::changes::Recovered;
use rootbound_wit::session::Part;

use super::phrases::{first_few, short};
use crate::call::Call;

pub fn note(call: &Call) -> Option<Part> {
    let Recovered { restored, left, set_aside, .. } = call.recovered.take();
    let mut text = String::new();
    for (heading, paths) in [
        ("Taken back in", restored),
        ("Changed since or not writable, and so left as it is", left),
        ("What it was deleting cannot go back. Tell the user that this is kept in", set_aside),
    ] {
        let paths: Vec<_> = paths.iter().map(|path| short(&call.workspace.shown(path))).collect();
        if !paths.is_empty() {
            text += &format!(
                " {heading}: {}.",
                first_few(paths.iter().cloned(), paths.len() as u64, 10)
            );
        }
    }
    (!text.is_empty())
        .then(|| Part::Text(format!("[An earlier change was cut off halfway.{text}]")))
}
