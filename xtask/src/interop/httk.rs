//! httk-store and Frostline, in turn on one ledger file.

use anyhow::Result;

use super::Setting;
use crate::shell::Run;

pub(super) fn check(setting: &Setting) -> Result<()> {
    setting.python.script("httk_ledger.py").arg(&setting.frostline).arg(&setting.scratch).run()
}
