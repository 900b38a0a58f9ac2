//! Fuzzes the target that `PARSER` names. One binary serves them all, since each would be large.
#![no_main]

use std::sync::LazyLock;

use frostline_parsers::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("PARSER").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("PARSER should name a target")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| drop((TARGET.run)(input)));
