//! The WIT contract of rootbound, as Rust types. It holds types and limits, and no logic.
//!
//! The same names come from wit-bindgen inside the component and from wasmtime outside it, so code that
//! is written over them runs on both sides with no conversion.

mod config;
mod defaults;
mod dialect;
mod errors;
pub mod limits;
mod results;

/// Everything generated from the WIT.
#[allow(unsafe_code, reason = "generated glue for the canonical ABI")]
pub mod bindings {
    #[cfg(target_family = "wasm")]
    wit_bindgen::generate!({
        path: [".", "host"],
        world: "rootbound:host/component",
        generate_all,
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
        pub_export_macro: true,
        default_bindings_module: "rootbound_wit::bindings",
    });

    #[cfg(not(target_family = "wasm"))]
    wasmtime::component::bindgen!({
        path: [".", "host"],
        world: "rootbound:host/component",
        additional_derives: [PartialEq, serde::Serialize, serde::Deserialize],
    });
}

pub use bindings::exports::rootbound::fs::{session, tools};
pub use bindings::exports::rootbound::host::workers as host;
pub use config::Config;
pub use dialect::Dialect;
pub use errors::invalid;

/// The source files of `rootbound:fs`, by name.
pub const SOURCES: [(&str, &str); 3] = [
    ("world.wit", include_str!("../world.wit")),
    ("tools.wit", include_str!("../tools.wit")),
    ("session.wit", include_str!("../session.wit")),
];
