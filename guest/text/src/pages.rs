//! Page ranges as a model writes them.

use std::ops::RangeInclusive;

/// Reads `N` or `A-B`, counted from 1.
pub fn parse(text: &str) -> Option<RangeInclusive<u32>> {
    let page =
        |digits: &str| digits.trim().parse().ok().filter(|page| (1..=1_000_000).contains(page));
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(page(first)?..=page(last)?).filter(|range| !range.is_empty())
}

#[test]
fn only_one_page_or_a_closed_rising_range_is_read() {
    assert_eq!(parse(" 3 - 5 "), Some(3..=5));
    assert_eq!(parse("7"), Some(7..=7));
    for bad in ["0", "3-", "-3", "5-3", "1,3", "1-2-3", "99999999999"] {
        assert_eq!(parse(bad), None, "{bad}");
    }
}
