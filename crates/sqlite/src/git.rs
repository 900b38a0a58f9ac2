//! The copies of a ledger file that git holds, read by running `git`.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use frostline_segment::StoreError;
use tempfile::TempDir;

/// git is there, and could not say what it knows of the ledger.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// It could not be started, or its output could not be kept.
    #[error("cannot run git")]
    Run(#[from] io::Error),
    /// It failed, with this message.
    #[error("git cannot show its copy of the ledger: {0}")]
    Failed(String),
}

impl From<GitError> for StoreError {
    fn from(error: GitError) -> Self {
        Self::failed(error)
    }
}

/// A file's place in a git work tree. Neither the file nor its folder need exist.
pub(crate) struct GitPath {
    folder: PathBuf,
    relative: PathBuf,
}

impl GitPath {
    /// `None` without git, outside a work tree, or before the first commit.
    pub(crate) fn find(path: &Path) -> Result<Option<Self>, GitError> {
        let Some(folder) = path.ancestors().skip(1).find(|folder| folder.is_dir()) else {
            return Ok(None);
        };
        let relative = path.strip_prefix(folder).unwrap_or(path).into();
        let found = Self { folder: folder.into(), relative };
        let probe = ["rev-parse", "--is-inside-work-tree", "--verify", "--quiet", "HEAD"];
        let output = match found.git(&probe).output() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            output => output?,
        };
        let is_outside = String::from_utf8_lossy(&output.stderr).contains("not a git repository");
        if is_outside || output.status.code() == Some(1) {
            return Ok(None);
        }
        Ok(checked(output)?.starts_with("true").then_some(found))
    }

    /// The id of the file's content in `revision`, if it is there.
    pub(crate) fn blob(&self, revision: &str) -> Result<Option<String>, GitError> {
        let entry = self.ask(&["ls-tree", revision])?;
        match entry.split_whitespace().collect::<Vec<_>>()[..] {
            ["100644" | "100755", "blob", id, ..] => Ok(Some(id.into())),
            _ => Ok(None),
        }
    }

    /// Whether git's index vouches that the file is as it is at HEAD.
    pub(crate) fn is_unchanged(&self) -> Result<bool, GitError> {
        // Any other tag than `H` marks a file that git was told not to look at.
        let is_watched = self.ask(&["ls-files", "-v"])?.starts_with('H');
        Ok(is_watched && self.ask(&["diff-index", "--raw", "HEAD"])?.is_empty())
    }

    /// The commits in HEAD's history that changed the file, newest first.
    pub(crate) fn commits(&self) -> Result<Vec<String>, GitError> {
        let commits = self.ask(&["rev-list", "--full-history", "--topo-order", "HEAD"])?;
        Ok(commits.lines().map(String::from).collect())
    }

    /// Writes `blob` into a new temporary folder, through filters such as git-lfs's.
    pub(crate) fn extract(&self, blob: &str) -> Result<(TempDir, PathBuf), GitError> {
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join("ledger.sqlite");
        let prefix = checked(self.git(&["rev-parse", "--show-prefix"]).output()?)?;
        let mut path = OsString::from(format!("--path={}", prefix.trim_end_matches('\n')));
        path.push(&self.relative);
        let mut command = self.git(&["cat-file", "--filters"]);
        checked(command.arg(path).arg(blob).stdout(std::fs::File::create(&copy)?).output()?)?;
        Ok((folder, copy))
    }

    fn ask(&self, arguments: &[&str]) -> Result<String, GitError> {
        checked(self.git(arguments).arg("--").arg(&self.relative).output()?)
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.arg("--literal-pathspecs").args(arguments).current_dir(&self.folder);
        // Inside a hook these name the hook's repository, which need not be the ledger's.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        command.env("LC_ALL", "C").stdin(Stdio::null());
        command
    }
}

fn checked(output: Output) -> Result<String, GitError> {
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into()),
        false => Err(GitError::Failed(String::from_utf8_lossy(&output.stderr).trim().into())),
    }
}
