//! Passes over bytes in long strides. Under rootbound's host each turn of a loop pays for a check of the
//! time limit, which makes the usual libraries' loops of sixteen bytes two to three times slower.

use wide::u8x16;

/// Merges all bytes into sixteen, lane by lane. Spaces fill the last lanes.
fn merged(bytes: &[u8], start: u8x16, merge: impl Fn(u8x16, u8x16) -> u8x16) -> [u8; 16] {
    let (vectors, rest) = bytes.as_chunks::<16>();
    let (strides, vectors) = vectors.as_chunks::<16>();
    let mut last = [b' '; 16];
    last[..rest.len()].copy_from_slice(rest);
    let add = |merged, vectors: &[[u8; 16]]| {
        vectors.iter().copied().map(u8x16::from_array).fold(merged, &merge)
    };
    let merged = strides.iter().fold(start, |merged, stride| merge(merged, add(start, stride)));
    add(add(merged, vectors), &[last]).to_array()
}

pub fn has_nul(bytes: &[u8]) -> bool {
    merged(bytes, u8x16::MAX, u8x16::min).contains(&0)
}

/// The bytes as text, if they are ASCII. That is far quicker to check than UTF-8, and most source code is.
#[allow(unsafe_code, reason = "the standard library has no fast check on WebAssembly")]
pub fn as_ascii(bytes: &[u8]) -> Option<&str> {
    let is_ascii = merged(bytes, u8x16::ZERO, |seen, more| seen | more).is_ascii();
    // SAFETY: ASCII is valid UTF-8.
    is_ascii.then(|| unsafe { str::from_utf8_unchecked(bytes) })
}

pub fn count(bytes: &[u8], wanted: u8) -> usize {
    let (strides, rest) = bytes.as_chunks::<256>();
    // A lane of a comparison is 255 where it holds, so subtracting it adds one; fifteen strides cannot overflow it.
    let add = |counts: u8x16, vector: &[u8; 16]| {
        counts - u8x16::from_array(*vector).simd_eq(u8x16::splat(wanted))
    };
    let in_batch = |batch: &[[u8; 256]]| {
        let counts = batch
            .iter()
            .fold(u8x16::ZERO, |counts, stride| stride.as_chunks().0.iter().fold(counts, add));
        counts.to_array().into_iter().map(usize::from).sum::<usize>()
    };
    strides.chunks(15).map(in_batch).sum::<usize>() + bytecount::count(rest, wanted)
}

#[test]
fn every_position_is_seen() {
    assert_eq!(count(&[b'\n'; 10_000], b'\n'), 10_000);
    for at in 0..600 {
        let with = |byte| [&[b'a'; 600][..at], &[byte], &[b'a'; 600][..at % 300]].concat();
        assert!(has_nul(&with(0)) && !has_nul(&with(1)));
        assert!(as_ascii(&with(0x80)).is_none() && as_ascii(&with(0x7F)).is_some());
        assert_eq!(count(&with(b'\n'), b'\n'), 1);
    }
}
