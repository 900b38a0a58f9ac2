//! Generated queries, in Ladybug and in Frostline on the same graph.

use anyhow::Result;

use super::Setting;
use crate::shell::Run;

pub(super) fn check(setting: &Setting) -> Result<()> {
    let mut script = setting.python.script("ladybug_queries.py");
    script.arg(&setting.frostline).current_dir(&setting.scratch).run()
}
