//! The rootbound component: the WIT's exports, and `wasi:cli/run`.
#![cfg(target_family = "wasm")]

mod command;
mod exports;

struct Component;

#[allow(unsafe_code, reason = "generated glue for the canonical ABI")]
mod glue {
    use super::Component;

    rootbound_wit::bindings::export!(Component);
    wasip2::cli::command::export!(Component);
}
