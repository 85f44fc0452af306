//! A splice gives the text that was asked for, or is refused, and never touches bytes beyond its own lines.
#![no_main]

use rootbound_text::charset::{Bom, Hints, Locale};
use rootbound_text::{Splice, Text, binary, lines, with_lf};

libfuzzer_sys::fuzz_target!(|input: (u8, u8, u8, &str, &[u8])| {
    let (locale, start, len, new, bytes) = input;
    let locales = ["936", "932", "950", "949", "1252", "de_DE.ISO-8859-1", "ru_RU.UTF-8", "C"];
    let hints = Hints { locale: Locale::named(locales[usize::from(locale % 8)]), configured: None };
    binary::is_binary(bytes);
    let text = Text::decode(bytes.to_vec(), &hints);
    let view = text.as_str();
    assert_eq!(text.bytes(), bytes);
    assert_eq!(text.splice(&[]).unwrap().bytes(), bytes);
    _ = (text.with_crlf(), text.rewrite(new));

    let start = view.floor_char_boundary(start.into());
    let range = start..view.floor_char_boundary(start + usize::from(len));
    let same = Splice { range: range.clone(), text: view[range.clone()].into() };
    if let Ok(after) = text.splice(&[same]) {
        assert_eq!(after.bytes(), bytes, "a splice that repeats the text changes no byte");
    }

    let new = with_lf(new);
    let Ok(after) = text.splice(&[Splice { range: range.clone(), text: new.clone() }]) else {
        return;
    };
    // A CR that comes to stand before an LF turns into a line ending.
    let without_cr = |text: &str| text.replace('\r', "");
    let expected = [&view[..range.start], &new, &view[range.end..]].concat();
    assert_eq!(without_cr(after.as_str()), without_cr(&expected));
    if Bom::of(bytes).charset.is_none() {
        let split = |bytes| <[u8]>::split(bytes, |byte| *byte == b'\n');
        let whole = |text| lines::count_newlines(text) as usize;
        let (above, below) = (whole(&view[..range.start]), whole(&view[range.end..]));
        assert!(split(bytes).take(above).eq(split(after.bytes()).take(above)));
        assert!(split(bytes).rev().take(below).eq(split(after.bytes()).rev().take(below)));
    }
});
