//! Trees to measure on, and queries drawn from a tree's own text.

use std::fs;
use std::path::{Path, PathBuf};

use rootbound::json;

use walkdir::{DirEntry, WalkDir};

use crate::Result;

/// The same words on every run. A few are common and most are rare, as in real text.
struct Words(u64);

impl Words {
    fn number(&mut self, below: u64) -> u64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % below
    }

    fn word(&mut self, first_letter: u32, letters: u64, shortest: u64) -> String {
        let magnitude = self.number(18);
        let mut spelling = Words(self.number(1 << magnitude));
        let len = shortest + spelling.number(2 * shortest);
        (0..len)
            .filter_map(|_| char::from_u32(first_letter + spelling.number(letters) as u32))
            .collect()
    }

    fn script(&mut self, statements: u64, separator: &str) -> String {
        let statement = |_| {
            let [name, function, argument] = [(); 3].map(|()| self.word('a'.into(), 26, 4));
            format!("const {name} = {function}({argument});{separator}")
        };
        (0..statements).map(statement).collect()
    }

    fn chinese(&mut self, lines: u64) -> String {
        (0..lines * 12)
            .map(|n| self.word(0x4E00, 3000, 2) + if n % 12 == 11 { "。\n" } else { "，" })
            .collect()
    }
}

pub fn put(path: &Path, text: &str) -> Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}

pub fn generate(scratch: &Path) -> Result<Vec<PathBuf>> {
    let mut words = Words(1);
    let trees =
        ["node_modules", "one-folder", "minified", "chinese"].map(|name| scratch.join(name));
    for n in 0..30_000 {
        let statements = 5 + words.number(150);
        put(
            &trees[0].join(format!(
                "p{}/node_modules/q{}/lib/{}/m{n}.js",
                n / 300,
                n / 30 % 10,
                n % 5
            )),
            &words.script(statements, "\n"),
        )?;
    }
    (0..100_000)
        .try_for_each(|n| put(&trees[1].join(format!("{n}.js")), &words.script(5, "\n")))?;
    (0..60).try_for_each(|n| {
        put(&trees[2].join(format!("bundle{n}.js")), &words.script(40_000, ""))
    })?;
    (0..3000).try_for_each(|n| {
        put(&trees[3].join(format!("卷{}/章{n}.md", n / 50)), &words.chinese(150))
    })?;
    // An ignore file above the scratch folder must not hide them.
    trees.iter().try_for_each(|tree| fs::create_dir(tree.join(".git")))?;
    Ok(trees.into())
}

pub fn code(lines: usize) -> String {
    (0..lines)
        .map(|n| format!("    let value_{n} = compute({n}, \"some ordinary text\");\n"))
        .collect()
}

pub fn files(root: &Path) -> Result<()> {
    put(&root.join("small.rs"), &code(300))?;
    put(&root.join("large.rs"), &code(80_000))?;
    put(&root.join("huge.log"), &code(100_000).repeat(30))?;
    (0..100).try_for_each(|n| put(&root.join(format!("many/{n}.rs")), &code(50)))?;
    let cell = |n| json!({"cell_type": "code", "execution_count": null, "id": format!("c{n}"), "metadata": {}, "outputs": [], "source": code(10)});
    let notebook = json!({"cells": (0..50).map(cell).collect::<Vec<_>>(), "metadata": {}, "nbformat": 4, "nbformat_minor": 5});
    put(&root.join("cells.ipynb"), &format!("{notebook:#}"))?;
    Ok(fs::create_dir(root.join(".git"))?)
}

/// Three uncommon words from files spread over the tree, and the extension of the last.
pub fn sample(tree: &Path) -> Result<([String; 3], String)> {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.')
    };
    let walk = WalkDir::new(tree).sort_by_file_name().into_iter().filter_entry(is_shown).flatten();
    let paths: Vec<_> = walk.map(DirEntry::into_path).filter(|path| path.is_file()).collect();
    let common: String = paths
        .iter()
        .step_by(paths.len() / 50 + 1)
        .filter_map(|path| fs::read_to_string(path).ok())
        .collect();
    let word_in = |path: &PathBuf| {
        let text = fs::read_to_string(path).ok()?;
        let words = text[text.floor_char_boundary(text.len() / 2)..]
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .skip(1);
        let word = words
            .take(50)
            .filter(|word| (9..40).contains(&word.len()))
            .min_by_key(|word| common.matches(word).count())?;
        Some((word.to_owned(), path.extension()?.to_str()?.to_owned()))
    };
    match [1, 2, 3].map(|quarter| paths[paths.len() * quarter / 4..].iter().find_map(word_in)) {
        [Some((first, _)), Some((second, _)), Some((third, extension))] => {
            Ok(([first, second, third], extension))
        }
        _ => Err(format!("{} holds too little text to measure", tree.display()).into()),
    }
}
