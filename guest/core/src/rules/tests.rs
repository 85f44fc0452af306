use rootbound_wit::tools::{Cause, PathError};

use super::{FolderListing, Permission, Policy, Subject};
use crate::path::RelPath;
use crate::scope::Scope;
use crate::testing::{Tree, rel, scope};

fn policy() -> Policy {
    let permission = |hides, glob: &str| Permission {
        source: "settings",
        hides,
        subject: Subject::Paths(glob.to_owned()),
    };
    Policy {
        ignore_files: vec![".hide".to_owned()],
        deny: vec!["/root/denied".to_owned()],
        deny_source: "the caller",
        permissions: vec![permission(true, "private/**"), permission(false, "*.lock")],
        protected_anywhere: vec![".agent/settings.json"],
        hides_ignored_secrets: true,
        ..Policy::default()
    }
}

fn project() -> (Tree, Scope) {
    let files = [
        "open",
        "KEY.PEM",
        "denied/a",
        "private/a",
        "a.lock",
        "a.log",
        ".env.local",
        "src/b.log",
        "src/keep.log",
    ];
    let tree = Tree::with(&files.map(|path| (path, "")));
    tree.put(".hide", "*.pem\n");
    tree.put(".git/HEAD", "ref: refs/heads/main\n");
    tree.put(".gitignore", "*.log\n.env.*\n");
    tree.put("src/.gitignore", "!keep.log\n");
    tree.link("alias", "private/a");
    tree.link("rules", ".hide");
    let scope = scope(tree.root(), policy());
    (tree, scope)
}

#[test]
fn what_is_hidden_can_be_neither_read_nor_written_by_any_spelling() {
    let (_tree, scope) = project();
    for (path, source) in [
        ("KEY.PEM", ".hide"),
        ("absent.pem", ".hide"),
        ("denied/a", "the caller"),
        ("denied/absent/../../open", "the caller"),
        ("/root/private/a", "settings"),
        ("alias", "settings"),
    ] {
        let expected = Cause::Path(PathError::Ignored(source.to_owned()));
        assert_eq!(scope.readable(path).unwrap_err(), expected, "{path}");
        assert_eq!(scope.writable(path).unwrap_err(), expected, "{path}");
    }
}

#[test]
fn what_holds_rules_can_be_read_and_not_written() {
    let (tree, scope) = project();
    tree.put("sub/.agent/settings.json", "");
    for path in [".hide", "rules", ".git/HEAD", "a.lock", "sub/.agent/settings.json"] {
        assert!(scope.readable(path).is_ok(), "{path}");
        assert!(
            matches!(scope.writable(path), Err(Cause::Path(PathError::Protected(_)))),
            "{path}"
        );
    }
    for path in [".GIT/hooks/x", ".git./x", "GIT~1/x", ".Hide"] {
        assert!(
            matches!(scope.writable(path), Err(Cause::Path(PathError::Protected(_)))),
            "{path}"
        );
    }
    assert!(scope.writable(".hidden").is_ok());
}

#[test]
fn what_git_ignores_can_be_named_unless_it_is_a_secret() {
    let (_tree, scope) = project();
    assert!(scope.readable("a.log").is_ok());
    assert_eq!(
        scope.readable(".env.local").unwrap_err(),
        PathError::Ignored(".gitignore".to_owned()).into()
    );
}

#[test]
fn a_listing_lacks_what_is_denied_and_permits_nothing_that_is_ignored_by_the_agent() {
    let (_tree, scope) = project();
    let listing = FolderListing::read(
        &scope.root,
        &scope.access,
        RelPath::ROOT,
        true,
        &scope.outer_ignores(),
        None,
    )
    .unwrap();
    assert_eq!((listing.position("denied"), listing.position("private")), (None, None));
    let may_read = |name| {
        listing.entries[listing.position(name).unwrap()]
            .permit(&scope.root, rel(name).to_owned())
            .is_some()
    };
    assert_eq!(["open", "KEY.PEM", "alias"].map(may_read), [true, false, false]);
}

#[test]
fn the_nearest_of_git_s_rules_decides() {
    let (_tree, scope) = project();
    let top = scope.outer_ignores().enter(&scope.root, RelPath::ROOT, false, false, |_| true);
    let listing =
        FolderListing::read(&scope.root, &scope.access, rel("src"), false, &top, None).unwrap();
    let ignored: Vec<_> = listing
        .entries
        .iter()
        .filter(|entry| entry.git_ignored)
        .map(|entry| &*entry.name)
        .collect();
    assert_eq!(ignored, ["b.log"]);
}
