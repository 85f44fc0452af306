//! File-system tools for coding agents, confined to one directory by a WebAssembly sandbox.
