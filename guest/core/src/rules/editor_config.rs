//! The encodings that `.editorconfig` files in the root declare.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::convert::Infallible;
use std::path::Path;
use std::rc::Rc;

use ec4rs::glob::Pattern;
use ec4rs::{ConfigParser, Section};
use rootbound_text::charset::{Charset, Locale};
use rootbound_text::glob::Glob;

use super::rule_file::read_rule_file;
use crate::fs::Root;
use crate::path::{RelPath, RelPathBuf};

/// Reads each folder's file at most once.
pub struct EditorConfigs {
    root: Rc<Root>,
    by_folder: RefCell<HashMap<RelPathBuf, Config>>,
}

#[derive(Default)]
struct Config {
    /// Whether the folders above have no say.
    is_top: bool,
    sections: Vec<Section<Header>>,
}

impl EditorConfigs {
    pub fn new(root: Rc<Root>) -> Self {
        Self { root, by_folder: RefCell::default() }
    }

    /// The nearest file decides, and in it the last section.
    pub fn charset(&self, path: &RelPath) -> Option<Charset> {
        let mut by_folder = self.by_folder.borrow_mut();
        let mut folder = path;
        while !folder.is_root() {
            folder = folder.parent();
            let config = by_folder
                .entry(folder.to_owned())
                .or_insert_with(|| self.read(folder).unwrap_or_default());
            let below = path.below(folder)?.as_str();
            for section in config.sections.iter().rev() {
                if let Some(name) = section.props().get_raw_for_key("charset")
                    && section.applies_to(below)
                {
                    return Charset::named(name);
                }
            }
            if config.is_top {
                break;
            }
        }
        None
    }

    /// What cannot be read declares nothing.
    fn read(&self, folder: &RelPath) -> Option<Config> {
        let text =
            read_rule_file(&self.root, folder.join(".editorconfig").as_str(), Locale::default())
                .ok()??;
        let parser = ConfigParser::new(text.as_bytes()).ok()?;
        Some(Config {
            is_top: parser.preamble.is_root(),
            sections: parser.map_while(Result::ok).collect(),
        })
    }
}

/// A section's pattern. It is compiled only for a section that names an encoding.
struct Header {
    pattern: String,
    glob: OnceCell<Option<Glob>>,
}

impl Pattern for Header {
    type Error = Infallible;

    fn parse(header: &str) -> Result<Self, Infallible> {
        // Without a slash it holds at any depth, and `**` crosses folders also within a name.
        let depth = if header.contains('/') { "" } else { "**/" };
        let pattern = [depth, &header.trim_start_matches('/').replace("**.", "**/*.")].concat();
        Ok(Self { pattern, glob: OnceCell::new() })
    }

    fn matches(&self, path: &Path) -> bool {
        let glob = self.glob.get_or_init(|| Glob::new(&self.pattern, true).ok());
        glob.as_ref().is_some_and(|glob| glob.matches(&path.to_string_lossy()))
    }
}
