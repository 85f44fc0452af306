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
        let message = message.into();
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
