//! What holds for any content, encoding and line endings.

use std::os::unix::fs::MetadataExt;

use encoding_rs::{Encoding, GBK, SHIFT_JIS, WINDOWS_1252};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestCaseResult;
use rootbound::{Decision, json};

use super::{check, deciding, edit, one_shot, write};
use crate::support::{Calling, Tree};

/// Stands for a sequence that is invalid in the file's encoding.
const INVALID: char = '\u{FFFD}';

#[derive(Clone, Copy, Debug)]
enum Charset {
    Utf8 {
        bom: bool,
    },
    /// UTF-16 or UTF-32, by the bytes in a unit.
    Wide {
        width: usize,
        big_endian: bool,
    },
    Legacy(&'static Encoding),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Endings {
    Lf,
    Crlf,
    Mixed,
}

impl Charset {
    /// Enough of a language for its encoding to be recognised. Every file starts with it.
    fn prose(self) -> &'static str {
        match self {
            Self::Legacy(encoding) if encoding == GBK => {
                "这是 一个 用来 测试 文件 编码 的 中文 句子， 我们 希望 修改 以后 其他 内容 保持 不变。"
            }
            Self::Legacy(encoding) if encoding == SHIFT_JIS => {
                "これは ファイルの 文字コードを 確認する ための 日本語の 文章です。 ソフトの 表示 機能。"
            }
            Self::Legacy(_) => {
                "Le café était déjà très apprécié à Noël, où l’été coûte “cher” et ça gêne."
            }
            _ => "naïve café 中文 日本語 русский 🦀 e\u{301} “quoted” ਊ 上 ελληνικά",
        }
    }

    fn bom(self) -> Vec<u8> {
        match self {
            Self::Utf8 { bom: true } | Self::Wide { .. } => self.encode("\u{FEFF}"),
            _ => Vec::new(),
        }
    }

    fn encode(self, text: &str) -> Vec<u8> {
        match self {
            Self::Utf8 { .. } => {
                text.split(INVALID).map(str::as_bytes).collect::<Vec<_>>().join(&0xFF)
            }
            Self::Legacy(encoding) => encoding.encode(text).0.into_owned(),
            Self::Wide { width, big_endian } => {
                let units: Vec<u32> = match width {
                    2 => text.encode_utf16().map(u32::from).collect(),
                    _ => text.chars().map(u32::from).collect(),
                };
                let bytes = |unit: u32| {
                    let unit = if unit == u32::from(INVALID) { 0xDC00 } else { unit };
                    if big_endian {
                        unit.to_be_bytes()[4 - width..].to_vec()
                    } else {
                        unit.to_le_bytes()[..width].to_vec()
                    }
                };
                units.into_iter().flat_map(bytes).collect()
            }
        }
    }

    fn file(self, text: &str) -> Vec<u8> {
        [self.bom(), self.encode(text)].concat()
    }
}

/// A file in three parts, each with its real line endings, and a new text for the middle one.
#[derive(Clone, Debug)]
struct Sample {
    charset: Charset,
    endings: Endings,
    head: String,
    span: String,
    tail: String,
    new: String,
}

impl Sample {
    fn text(&self) -> String {
        [&*self.head, &self.span, &self.tail].concat()
    }

    fn tree(&self) -> Tree {
        Tree::with(&[("a.txt", self.charset.file(&self.text()))])
    }

    /// Only the span has changed, and it holds the new text with line endings that fit the file.
    fn check_replaced(&self, after: &[u8]) -> TestCaseResult {
        let Self { charset, endings, head, tail, new, .. } = self;
        let middle = after
            .strip_prefix(&*charset.file(head))
            .and_then(|rest| rest.strip_suffix(&*charset.encode(tail)));
        prop_assert!(middle.is_some(), "bytes outside the span changed: {}", after.escape_ascii());
        let mut rest = middle.unwrap();
        let allowed: &[_] = match endings {
            Endings::Lf => &["\n"],
            Endings::Crlf => &["\r\n"],
            Endings::Mixed => &["\n", "\r\n"],
        };
        for line in new.split_inclusive('\n') {
            let mut forms =
                allowed.iter().map(|ending| charset.encode(&line.replace('\n', ending)));
            let next = forms.find_map(|form| rest.strip_prefix(&*form));
            prop_assert!(next.is_some(), "{line:?} was written as {}", rest.escape_ascii());
            rest = next.unwrap();
        }
        prop_assert!(rest.is_empty());
        Ok(())
    }
}

/// The text as tools show it.
fn view(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn samples() -> impl Strategy<Value = Sample> {
    let charsets = prop_oneof![
        any::<bool>().prop_map(|bom| Charset::Utf8 { bom }),
        (select(&[2, 4][..]), any::<bool>())
            .prop_map(|(width, big_endian)| Charset::Wide { width, big_endian }),
        select(vec![GBK, SHIFT_JIS, WINDOWS_1252]).prop_map(Charset::Legacy),
    ];
    let endings = select(&[Endings::Lf, Endings::Crlf, Endings::Mixed][..]);
    (charsets, endings).prop_flat_map(|(charset, endings)| {
        let ending = select(match endings {
            Endings::Lf => &["\n"][..],
            Endings::Crlf => &["\r\n"],
            Endings::Mixed => &["\n", "\r\n"],
        });
        let text = |invalid: bool, most: usize| {
            let mut words: Vec<_> = charset.prose().split(' ').collect();
            words.extend(["x", "x", " ", "\t", "$1", "\\n", "\"", "{}", "\rx"]);
            words
                .extend((invalid && !matches!(charset, Charset::Legacy(_))).then_some("é\u{FFFD}"));
            vec(prop_oneof![2 => select(words), 1 => ending.clone()], 0..most)
                .prop_map(|words| words.concat())
        };
        (ending.clone(), text(true, 60), text(false, 12), text(true, 60), text(false, 12)).prop_map(
            move |(ending, head, span, tail, new)| Sample {
                charset,
                endings,
                head: format!("{}{ending}{head}", charset.prose()),
                span: format!("<old {span}>"),
                tail,
                new: format!("[new {}]", view(&new)),
            },
        )
    })
}

#[test]
fn an_edit_changes_no_byte_outside_its_span() {
    check(samples(), |sample| {
        let tree = sample.tree();
        one_shot(&tree).open().unwrap().ok("edit", edit("a.txt", &view(&sample.span), &sample.new));
        sample.check_replaced(&tree.bytes("a.txt"))
    });
}

#[test]
fn a_whole_write_keeps_the_bytes_of_what_it_repeats() {
    check(samples(), |sample| {
        let tree = sample.tree();
        let content = view(&[&*sample.head, &sample.new, &sample.tail].concat());
        one_shot(&tree).open().unwrap().ok("write_file", write("a.txt", &content));
        sample.check_replaced(&tree.bytes("a.txt"))
    });
}

#[test]
fn an_edit_amid_arbitrary_bytes_keeps_them() {
    let noise = || {
        vec(prop_oneof![4 => 0x80..=0xFFu8, 3 => b'0'..=b'z', 1 => select(&b"\r\n "[..])], 0..80)
    };
    let locales = select(&[None, Some("zh_CN.GBK"), Some("932"), Some("1252")][..]);
    check((noise(), noise(), locales), |(head, tail, locale)| {
        let file = |middle: &str| [b"# ", &*head, middle.as_bytes(), &tail].concat();
        let tree = Tree::with(&[("a.txt", file("(old text)"))]);
        let builder =
            one_shot(&tree).configure(|config| config.system_encoding = locale.map(str::to_owned));
        builder.open().unwrap().ok("edit", edit("a.txt", "(old text)", "(something new)"));
        prop_assert_eq!(tree.bytes("a.txt"), file("(something new)"));
        Ok(())
    });
}

#[test]
fn the_diff_that_is_shown_turns_the_old_text_into_the_new() {
    let insertions = select(&["", " ", "\n", "\n\n", "added\n", "-- a\n", "\\ x"][..]);
    check((samples(), vec((any::<Index>(), 0..4usize, insertions), 0..5)), |(sample, changes)| {
        let old = view(&sample.text());
        // The first line stays, so that the encoding is still recognised.
        let mut lines: Vec<_> =
            old.split_inclusive('\n').map(|line| line.replace("<old", "<new")).collect();
        for (place, removed, inserted) in changes {
            let start = 1 + place.index(lines.len());
            let end = lines.len().min(start + removed);
            if !lines[start..].concat().contains(INVALID) {
                lines.splice(start..end, [inserted.to_owned()]);
            }
        }
        let (new, tree) = (lines.concat(), sample.tree());
        let (workspace, proposals) = deciding(one_shot(&tree), Decision::Accept);
        workspace.ok("write_file", write("a.txt", &new));
        let proposal = proposals.lock().unwrap().pop().unwrap();
        prop_assert_eq!(&patched(&old, &proposal.diff), &new);
        prop_assert_eq!(&proposal.content, &new);
        prop_assert_eq!(workspace.ok("read_file", json!({"file_path": "a.txt"})), new);
        Ok(())
    });
}

#[test]
fn a_failed_call_changes_nothing() {
    check(samples(), |sample| {
        let (tree, old) = (sample.tree(), view(&sample.span));
        let state = || {
            let metadata = tree.root.join("a.txt").metadata().unwrap();
            (tree.bytes("a.txt"), metadata.ino(), metadata.modified().unwrap(), tree.names(""))
        };
        let before = state();
        let workspace = one_shot(&tree).open().unwrap();
        let list = json!([{"old_string": old, "new_string": sample.new}, {"old_string": "<old", "new_string": ""}]);
        workspace.err("edit", json!({"file_path": "a.txt", "edits": list}));
        workspace.err("edit", edit("a.txt", &old.replace("old", "odd"), &sample.new));
        workspace.err("edit", edit("a.txt", " ", "_"));
        workspace.err("edit", edit("a.txt", "", &sample.new));
        if matches!(sample.charset, Charset::Legacy(_)) {
            workspace.err("edit", edit("a.txt", &old, "🦀"));
            workspace.err("write_file", write("a.txt", "🦀"));
        }
        deciding(one_shot(&tree), Decision::Decline)
            .0
            .err("edit", edit("a.txt", &old, &sample.new));
        prop_assert_eq!(state(), before);
        Ok(())
    });
}

/// Applies a unified diff, and panics unless every line number, count and old line in it is right.
fn patched(old: &str, diff: &str) -> String {
    let old: Vec<_> = old.split_inclusive('\n').collect();
    let (mut new, mut done) = (Vec::new(), 0);
    let mut lines = diff.split_inclusive('\n').skip(2).peekable();
    while let Some(header) = lines.next() {
        let range = |field: usize| {
            let range = &header.split(' ').nth(field).unwrap()[1..];
            let (first, count) = range.split_once(',').unwrap_or((range, "1"));
            let [first, count] = [first, count].map(|number| number.parse::<usize>().unwrap());
            let start = if count == 0 { first } else { first - 1 };
            start..start + count
        };
        new.extend_from_slice(&old[done..range(1).start]);
        done = range(1).start;
        assert_eq!(new.len(), range(2).start, "{diff}");
        while let Some(line) = lines.next_if(|line| !line.starts_with('@')) {
            let is_unfinished = lines.next_if_eq(&"\\ No newline at end of file\n").is_some();
            let (sign, text) = line[..line.len() - usize::from(is_unfinished)].split_at(1);
            if sign != "+" {
                assert_eq!(old[done], text, "{diff}");
                done += 1;
            }
            if sign != "-" {
                new.push(text);
            }
        }
        assert_eq!((done, new.len()), (range(1).end, range(2).end), "{diff}");
    }
    new.concat() + &old[done..].concat()
}
