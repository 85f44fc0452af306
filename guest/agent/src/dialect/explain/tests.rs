//! Every error in every dialect, pinned whole.

use std::fmt::Write;
use std::rc::Rc;

use rootbound_core::fs::{Grant, Root};
use rootbound_core::path::RootId;
use rootbound_core::rules::Access;
use rootbound_core::scope::Scope;
use rootbound_core::workspace::Workspace;
use rootbound_wit::tools::{
    Cause, Count, EditError, MediaError, Mismatch, Modality, NotebookError, Occurrences, PageRange,
    Passage, PathError, PdfError, RulesError, Rung, UndoError, WriteError,
};
use rootbound_wit::{Dialect, invalid, limits};

use super::Wording;
use crate::call::{Failure, Reason};
use crate::dialect::description;

fn of_reading() -> Vec<Cause> {
    let range = |last| PageRange { first: 3, last, total: 30 };
    let pdf = [
        PdfError::Locked,
        PdfError::Damaged,
        PdfError::NoSuchPage(2),
        PdfError::RangeNeeded(30),
        PdfError::NoText(range(9)),
        PdfError::TooMuchText(range(3)),
        PdfError::TooMuchText(range(9)),
    ];
    let paths = [
        PathError::OutsideRoot,
        PathError::AbsoluteLink("link".into()),
        PathError::LinkLoop,
        PathError::NotFound(vec![]),
        PathError::NotFound(vec!["b.txt".into()]),
        PathError::IsFolder,
        PathError::NotFolder("file".into()),
        PathError::SpecialFile,
        PathError::Ignored(".aiignore".into()),
        PathError::Protected(".git".into()),
    ];
    let mut causes = vec![
        invalid("path", "is a URL"),
        Cause::NoRoot,
        RulesError::Unreadable((".aiignore".into(), "permission denied".into())).into(),
        RulesError::MalformedSettings(("settings.json".into(), "a comma on line 2".into())).into(),
        RulesError::Changed.into(),
        limits::LINE.passed(),
        Cause::Io("the disk is full".into()),
        Cause::Cancelled,
        Cause::Other("Something else.".into()),
        MediaError::UnsupportedFormat("image/bmp".into()).into(),
        MediaError::UnsupportedFormat("audio/mp4".into()).into(),
        MediaError::DamagedImage("it ends early".into()).into(),
    ];
    let modalities = [Modality::Image, Modality::Audio, Modality::Video, Modality::Pdf];
    causes.extend(modalities.map(|modality| MediaError::UnsupportedModality(modality).into()));
    causes.extend(pdf.map(|error| MediaError::Pdf(error).into()));
    causes.extend(paths.map(Cause::from));
    causes
}

fn of_writing() -> Vec<Reason> {
    let passage =
        || Passage { first_line: 4, text: "one\ntwo".into(), difference: "line 5 differs".into() };
    let places =
        |rung| Occurrences { lines: vec![2, 9], total: Count { value: 2, at_least: false }, rung };
    let mismatches = [
        Mismatch::Absent(None),
        Mismatch::Absent(Some(passage())),
        Mismatch::AlreadyMade((4, None)),
        Mismatch::Uncertain(passage()),
        Mismatch::Ambiguous(places(Rung::Exact)),
        Mismatch::Ambiguous(places(Rung::Indentation)),
        Mismatch::Identical,
        Mismatch::Placeholder("// ...".into()),
    ];
    let mut causes = vec![
        invalid("old-text", "is empty"),
        Cause::NotText,
        PathError::NotFound(vec![]).into(),
        EditError::Unchanged.into(),
        EditError::Placeholder("# rest unchanged".into()).into(),
        EditError::Unencodable(('€', "GBK".into())).into(),
        EditError::Unencodable(('\u{FFFD}', "GBK".into())).into(),
        EditError::UncertainEncoding("GBK".into()).into(),
        EditError::MisdeclaredEncoding(("UTF-8".into(), "GBK".into())).into(),
        NotebookError::Malformed("it has no cells".into()).into(),
        NotebookError::UnknownCell(vec!["a".into(), "b".into()]).into(),
        NotebookError::AmbiguousCell.into(),
    ];
    causes.extend(mismatches.map(|mismatch| EditError::Mismatch((0, mismatch)).into()));
    let writes =
        [WriteError::ReadOnly, WriteError::ForeignOwner, WriteError::HardLinked, WriteError::Busy];
    causes.extend(
        writes
            .into_iter()
            .chain([WriteError::Exists, WriteError::Changed, WriteError::Declined])
            .map(Cause::from),
    );
    let unseen = [
        Reason::Unrecovered("the disk is full".into()),
        Reason::Unread,
        Reason::Stale,
        Reason::Outdated { first_unseen: 7 },
        Reason::DropsUnseen { count: 30, first: 7 },
        Reason::CellsUnseen,
        Reason::CellsShifted,
        Reason::RawNotebook,
    ];
    causes.into_iter().map(Reason::Tool).chain(unseen).collect()
}

fn of_refactoring() -> Vec<Cause> {
    vec![
        PathError::NotFound(vec![]).into(),
        PathError::ReadOnlyRoot.into(),
        PathError::IsRoot.into(),
        PathError::HoldsProtected(".aiignore".into()).into(),
        WriteError::DestinationTaken.into(),
        WriteError::OtherFileSystem.into(),
        UndoError::Nothing.into(),
        UndoError::LaterWork("b.txt".into()).into(),
        UndoError::NotKept("delete_file of /root/b.txt".into()).into(),
        UndoError::OtherRoot("/lib".into()).into(),
    ]
}

#[test]
fn every_error_is_worded_with_the_dialect_s_own_names() {
    let folder = tempfile::tempdir().unwrap();
    let root = Root::new(RootId::FIRST, Grant::open(folder.path(), "/root").unwrap(), &[], false);
    let access = Access::load(&root, &[], Rc::default(), Default::default(), None).unwrap();
    let workspace =
        Workspace::new(vec![Scope::new(Rc::new(root), access, Rc::default(), Default::default())]);
    for dialect in Dialect::ALL {
        let description = description(dialect);
        let (tools, vocabulary) = ((description.tools)(), &description.vocabulary);
        let mut text = String::new();
        let mut explain = |tool: &str, reason, edit: Option<usize>| {
            let about = &tools.iter().find(|own| own.about.name == tool).unwrap().about;
            let failure = Failure { path: "a.txt".to_owned(), edit, reason };
            _ = writeln!(
                text,
                "{tool}: {}",
                Wording { about, vocabulary, workspace: &workspace }
                    .explain(failure, edit.map_or(0, |_| 3))
            );
        };
        of_reading()
            .into_iter()
            .for_each(|cause| explain(vocabulary.read, Reason::Tool(cause), None));
        of_writing().into_iter().for_each(|reason| explain(vocabulary.edit, reason, None));
        explain(vocabulary.write, Reason::Tool(EditError::Unchanged.into()), None);
        explain(
            vocabulary.edit,
            Reason::Tool(EditError::Mismatch((1, Mismatch::Identical)).into()),
            Some(1),
        );
        explain(vocabulary.glob, Reason::Tool(Cause::NotText), None);
        of_refactoring()
            .into_iter()
            .for_each(|cause| explain("move_file", Reason::Tool(cause), None));
        insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(dialect.name(), text);
        });
    }
}
