use std::fmt;
use std::path::Path;

/// What a command did. It displays as a snapshot, with the scratch folder written `$SCRATCH`.
pub(crate) struct Output {
    pub(crate) stdout: String,
    pub(crate) stderr: String,
    /// Stdout as it came, for binary formats.
    pub(crate) bytes: Vec<u8>,
    /// `None` if a signal ended the process.
    pub(crate) code: Option<i32>,
}

impl Output {
    pub(super) fn new(output: std::process::Output, scratch: &Path) -> Self {
        let text =
            |bytes| String::from_utf8_lossy(bytes).replace(scratch.to_str().unwrap(), "$SCRATCH");
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        Self { stdout, stderr, bytes: output.stdout, code: output.status.code() }
    }

    /// Asserts that the command succeeded.
    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "\n{self}");
        self
    }

    /// Asserts that the command was refused or failed.
    #[track_caller]
    pub(crate) fn refused(self) -> Self {
        assert_eq!(self.code, Some(1), "\n{self}");
        self
    }

    /// The rows of `--format jsonl`.
    #[track_caller]
    pub(crate) fn rows(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One text column of [`Self::rows`].
    #[track_caller]
    pub(crate) fn column(&self, name: &str) -> Vec<String> {
        self.rows().iter().map(|row| row[name].as_str().unwrap().to_owned()).collect()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        match self.code {
            Some(0) => Ok(()),
            Some(code) => writeln!(f, "--- exit {code}"),
            None => writeln!(f, "--- killed"),
        }
    }
}
