# Nothing needs `just`: each recipe is a few commands that also work on their own.

# Build target/release/rootbound and target/rootbound.wasm
build:
    cargo build --release
    target/release/rootbound export target

# Build target/rootbound-plugin.wasm, for hosts that make an instance for each call
plugin:
    CARGO_ENCODED_RUSTFLAGS=-Ctarget-feature=+simd128 cargo build --package rootbound-plugin --profile guest --target wasm32-wasip2 --target-dir target/component
    cp target/component/wasm32-wasip2/guest/rootbound_plugin.wasm target/rootbound-plugin.wasm

# Run the tests that need only Rust
test:
    cargo test --release

# Run all that CI runs: linters, tests, and the cases in four hosts
ci:
    .ci/run

# Time every tool through every interface, on these trees or on generated ones
bench *trees: build
    XDG_STATE_HOME="$PWD/target/bench-state" XDG_CACHE_HOME="$PWD/target/bench-cache" cargo bench --bench tools -- "$PWD/target/rootbound.wasm" {{trees}}

# Look for leaks over 100,000 calls, then serve 1,000 workspaces at once
load:
    MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=131072 cargo bench --bench load

# Make 100,000 calls while a folder is swapped for a link that leaves the root
race:
    ROOTBOUND_RACE_CALLS=100000 cargo test --release --test suite race

# Fuzz each parser for this many seconds (needs cargo-fuzz)
fuzz seconds="120":
    for target in arguments encodings globs ladder literals notebook; do \
        mkdir -p tests/fuzz/corpus/$target; \
        RUSTC_BOOTSTRAP=1 cargo fuzz run --fuzz-dir tests/fuzz -s none $target tests/fuzz/corpus/$target tests/fuzz/seeds/$target -- -max_total_time={{seconds}} -max_len=600 || exit; \
    done

# Make the crates in target/package; the host's carries the component
package: build
    mkdir -p host/packaged
    cp target/rootbound.wasm host/packaged/
    cargo package --allow-dirty --no-verify --package rootbound-wit --package rootbound-text --package rootbound-front --package rootbound
