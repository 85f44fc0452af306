//! Records with nothing set but what they need.
#![allow(clippy::derivable_impls, reason = "the types are generated")]

use crate::host::{AgentFiles, Repository, Services};
use crate::tools::{
    Conditions, DeleteRequest, FileEdit, FileRequest, GlobRequest, GrepRequest, ListRequest,
    ReadRequest, ReplaceRequest, Replacement,
};

impl ListRequest {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), hide: None, show: None }
    }
}

impl ReadRequest {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            first_line: None,
            max_lines: None,
            default_lines: None,
            max_characters: None,
            max_line_characters: None,
            pages: None,
            raw_notebook: None,
            text_only: None,
            max_media_bytes: None,
            modalities: None,
            audio_types: None,
            pdf_with_text: None,
            no_gif: None,
            min_image_side: None,
        }
    }
}

impl GlobRequest {
    pub fn new(patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            patterns: patterns.into_iter().map(Into::into).collect(),
            path: None,
            exclude: None,
            skip_names: None,
            skip_names_outside_git: None,
            case_sensitive: None,
            links: None,
            show: None,
            count_ignored: None,
            max_paths: None,
        }
    }
}

impl GrepRequest {
    pub fn new(pattern: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            path: None,
            filter: None,
            exclude_pattern: None,
            skip_names: None,
            skip_names_outside_git: None,
            case_sensitive: None,
            fixed_strings: None,
            git_ignored: None,
            before: None,
            after: None,
            max_per_file: None,
            offset: None,
            max_matches: None,
            max_characters: None,
        }
    }
}

impl Replacement {
    pub fn new(old_text: impl Into<String>, new_text: impl Into<String>) -> Self {
        Self { old_text: old_text.into(), new_text: new_text.into(), all: None }
    }
}

impl FileRequest {
    pub fn new(path: impl Into<String>, edit: FileEdit) -> Self {
        Self { path: path.into(), edit, executable: None }
    }
}

impl DeleteRequest {
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), recursive: None, permanent: None }
    }
}

impl ReplaceRequest {
    pub fn new(pattern: impl Into<String>, replacement: impl Into<String>) -> Self {
        Self {
            pattern: pattern.into(),
            replacement: replacement.into(),
            path: None,
            filter: None,
            regex: None,
            whole_word: None,
            ignore_case: None,
        }
    }
}

impl Default for Conditions {
    fn default() -> Self {
        Self { dry_run: None, expected: None }
    }
}

impl Services {
    pub const NONE: Self = Self {
        temp_files: false,
        sync: false,
        modes: false,
        history: false,
        scanners: 0,
        sift: false,
        shared_state: false,
    };
}

impl Default for Repository {
    fn default() -> Self {
        Self {
            contains_root: false,
            global_rules: Vec::new(),
            rules: Vec::new(),
            root: String::new(),
            ignore_case: None,
            index: Vec::new(),
        }
    }
}

impl Default for AgentFiles {
    fn default() -> Self {
        Self {
            home: None,
            settings: Vec::new(),
            system_settings: Vec::new(),
            expanded_rules: Vec::new(),
            ignore_files: Vec::new(),
            policies: Vec::new(),
            admin_policies: Vec::new(),
            protected: Vec::new(),
            private: Vec::new(),
        }
    }
}
