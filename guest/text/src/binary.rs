//! The one judgement of whether a file is text. It goes by the content, never by the name.

use crate::charset::Bom;
use crate::odd_bytes::{HEAD_BYTES, count_odd, has_only_stray_bytes, is_utf8};
use crate::simd;

/// Binary data that has no NUL is short, so this much shows its control characters.
const COUNTED_BYTES: usize = 256;

/// Whether a file that starts with these bytes is something other than text.
pub fn is_binary(head: &[u8]) -> bool {
    let head = &head[..head.len().min(HEAD_BYTES)];
    if is_pdf(head) {
        return true;
    }
    if Bom::of(head).charset.is_some() {
        return false;
    }
    if simd::has_nul(head) {
        return !has_only_stray_bytes(head);
    }
    let start = &head[..head.len().min(COUNTED_BYTES)];
    // Some formats part their fields with control characters, but then the rest is plain text.
    match count_odd(start) {
        0 | 1 => false,
        odd if is_utf8(start) => odd * 10 > start.len() * 3,
        odd => odd * 25 > start.len(),
    }
}

/// A PDF may be all ASCII, and is no text to read or edit even so.
pub fn is_pdf(head: &[u8]) -> bool {
    matches!(head.strip_prefix(b"%PDF-"), Some([b'1' | b'2', b'.', b'0'..=b'9', ..]))
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn text_may_hold_what_terminals_and_source_code_do() {
        let progress = format!("copy {}done\n", "\u{8}\u{8}\u{8}\u{8} 42%".repeat(50));
        let long = format!("{}\0{}", "line\n".repeat(2000), "line\n".repeat(2000));
        for text in [
            "",
            "x",
            "key = a + \"\0\" + b;\n",
            "one line of a log\n\0another line of it\n",
            "\u{1B}[31mred\u{1B}[0m\u{7}\n",
            "8=FIX.4.2\u{1}9=65\u{1}35=A\u{1}49=SERVER\u{1}\n",
            "%PDF- is how a PDF starts\n",
            &format!("before\n{}after\n", "\0".repeat(300)),
            &progress,
            &long,
        ] {
            assert!(!is_binary(text.as_bytes()), "{text:?}");
            assert_eq!(Bom::of(text.as_bytes()).charset, None, "{text:?}");
        }
    }

    #[test]
    fn formats_with_text_inside_are_binary() {
        let tar = [b"a.txt", &[0; 507][..], "line\n".repeat(30_000).as_bytes()].concat();
        let numbers: Vec<u8> = (1..200u16).flat_map(u16::to_le_bytes).collect();
        for bytes in [
            b"\0hit\n",
            &b"MARKER\0\0"[..],
            b"a\0b\0c\0dd\0",
            b"%PDF-1.4\n1 0 obj\n",
            &tar,
            &numbers,
        ] {
            assert!(is_binary(bytes), "{:?}", bytes[..5].escape_ascii());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn compressed_data_is_binary(bytes in vec(any::<u8>(), 256..2000)) {
            prop_assert!(is_binary(&bytes));
        }
    }
}
