//! The WIT contract of rootbound, as Rust types.
//!
//! The same names come from wit-bindgen inside the component and from wasmtime outside it, so code that
//! is written over them runs on both sides with no conversion.

pub mod limits;

/// Everything generated from the WIT.
#[allow(unsafe_code, reason = "generated glue for the canonical ABI")]
pub mod bindings {
    #[cfg(target_family = "wasm")]
    wit_bindgen::generate!({
        path: ".",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
        pub_export_macro: true,
        default_bindings_module: "rootbound_wit::bindings",
    });

    #[cfg(not(target_family = "wasm"))]
    wasmtime::component::bindgen!({
        path: ".",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub use bindings::exports::rootbound::fs::{session, tools};

/// The WIT source files, by name.
pub const SOURCES: [(&str, &str); 3] = [
    ("world.wit", include_str!("../world.wit")),
    ("tools.wit", include_str!("../tools.wit")),
    ("session.wit", include_str!("../session.wit")),
];

/// The error for an argument that cannot be used. `problem` is a phrase that follows its name.
pub fn invalid(name: &str, problem: impl Into<String>) -> tools::ToolError {
    tools::ToolError::InvalidArgument(tools::InvalidArgument {
        name: name.to_owned(),
        problem: problem.into(),
    })
}

impl session::Config {
    /// The defaults for a dialect.
    pub fn new(dialect: session::Dialect) -> Self {
        Self {
            dialect,
            root: None,
            root_aliases: None,
            read_only: None,
            tools: None,
            one_shot: None,
            deny: None,
            modalities: None,
            home_settings: None,
            system_encoding: None,
            windows: None,
            search_time_limit: None,
            services: None,
        }
    }
}

impl session::Reply {
    /// A failed call, told to the model and the user alike.
    pub fn error(message: impl Into<String>) -> Self {
        let mut message = message.into();
        // It may quote an argument of any size. Its end says what to do next.
        if message.len() > limits::USUAL_CHARACTERS as usize {
            message.replace_range(
                message.floor_char_boundary(500)..message.floor_char_boundary(message.len() - 500),
                " ... ",
            );
        }
        let parts = vec![session::Part::Text(message.clone())];
        Self {
            is_error: true,
            parts,
            display: message,
            disclosures: Vec::new(),
            sightings: Vec::new(),
        }
    }

    /// The text parts, joined by newlines.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            session::Part::Text(text) => Some(text.as_str()),
            session::Part::InlineData(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n")
    }
}

impl session::Repository {
    /// For a host that tells nothing of git.
    pub fn unknown() -> Self {
        Self {
            contains_root: false,
            global_rules: Vec::new(),
            rules: Vec::new(),
            root: None,
            ignore_case: None,
            index: None,
        }
    }
}

impl session::Environment {
    /// For a host that tells nothing of the user's files.
    pub fn unknown() -> Self {
        Self {
            home: None,
            settings: Vec::new(),
            system_settings: Vec::new(),
            ignore_files: Vec::new(),
            policies: Vec::new(),
            admin_policies: Vec::new(),
            protected: Vec::new(),
        }
    }
}
