//! pyarrow, Polars and DuckDB read a capsule and its exports as they are.

use std::fs;

use anyhow::Result;

use super::Setting;
use crate::example::{COLLECT, Example, FREEZE};
use crate::shell::Run;

pub(super) fn check(setting: &Setting) -> Result<()> {
    let example = Example::new(setting.frostline.clone(), setting.scratch.clone())?;
    for arguments in [
        "key new signing.key",
        &format!("collect jobs.jsonl --keep-files {COLLECT}"),
        &format!("{FREEZE} paper.arrow --key oxides:relax-rutile:log"),
        "capsule export paper.arrow --store store --license CC0-1.0 -o parquet",
        "capsule export paper.arrow --store store --license CC0-1.0 -o csv --format csv",
    ] {
        example.command(arguments).read()?;
    }
    for page in ["included", "dependencies", "boundary"] {
        for format in ["jsonl", "arrow"] {
            let show = format!("capsule show paper.arrow --page {page} --format {format}");
            let file = fs::File::create(example.folder.join(format!("{page}.{format}")))?;
            example.command(&show).stdout(file).read()?;
        }
    }
    setting.python.script("read_capsule.py").current_dir(&example.folder).run()
}
