//! The rootbound component: the exports of the WIT, and `wasi:cli/run`. Each hands its work to `rootbound_agent`.
#![cfg(target_family = "wasm")]

mod command;
mod options;
mod session;
mod tools;
mod workers;

struct Component;

#[allow(unsafe_code, reason = "generated glue for the canonical ABI")]
mod glue {
    use super::Component;

    rootbound_wit::bindings::export!(Component);
    wasip2::cli::command::export!(Component);
}
