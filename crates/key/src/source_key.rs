//! The source-key grammar: `<workspace>:<job>[:<role>][:file:<path>]`.

use std::borrow::Borrow;
use std::fmt;

use crate::escape::push_escaped;

/// The longest key or public id that a source may give.
pub const MAX_KEY_BYTES: usize = 64 * 1024;

/// Coordinates that make no key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    /// A part with no text.
    #[error("a key's {0} cannot be empty")]
    Empty(&'static str),
    /// A colon where it would end the part.
    #[error("the {part} {text:?} cannot be part of a key, because it holds a colon")]
    Colon {
        /// Which part.
        part: &'static str,
        /// Its text.
        text: String,
    },
    /// A role that other coordinates would spell the same way.
    #[error("the role {0:?} cannot be part of a key, because it reads as naming a file")]
    AmbiguousRole(String),
    /// Text with fewer than two parts.
    #[error("{0:?} is not a key: expected <workspace>:<job>[:<role>][:file:<path>]")]
    Malformed(String),
    /// More bytes than [`MAX_KEY_BYTES`].
    #[error("a key of {0} bytes is over the limit of {MAX_KEY_BYTES}")]
    TooLong(usize),
}

/// The coordinates of a produced thing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyParts<'a> {
    /// The workspace.
    pub workspace: &'a str,
    /// The job; for a table row, its family.
    pub job: &'a str,
    /// The output's role; for a table row, its encoded key values.
    pub role: Option<&'a str>,
    /// A file of the job or the output, as a relative path.
    pub file: Option<&'a str>,
}

impl<'a> KeyParts<'a> {
    /// Takes a job's key apart.
    pub fn parse(key: &'a str) -> Result<Self, KeyError> {
        let mut parts = key.splitn(3, ':');
        let (Some(workspace), Some(job)) = (parts.next(), parts.next()) else {
            return Err(KeyError::Malformed(key.into()));
        };
        let (role, file) = match parts.next() {
            None => (None, None),
            Some(rest) => match (rest.strip_prefix("file:"), rest.split_once(":file:")) {
                (Some(file), _) => (None, Some(file)),
                (None, Some((role, file))) => (Some(role), Some(file)),
                (None, None) => (Some(rest), None),
            },
        };
        check_plain("workspace", workspace)?;
        check_plain("job", job)?;
        match (role, file) {
            (Some(""), _) => Err(KeyError::Empty("role")),
            (_, Some("")) => Err(KeyError::Empty("file")),
            _ => Ok(Self { workspace, job, role, file }),
        }
    }
}

fn check_plain(part: &'static str, text: &str) -> Result<(), KeyError> {
    if text.is_empty() {
        Err(KeyError::Empty(part))
    } else if text.contains(':') {
        Err(KeyError::Colon { part, text: text.into() })
    } else {
        Ok(())
    }
}

fn check_length(length: usize) -> Result<(), KeyError> {
    if length > MAX_KEY_BYTES { Err(KeyError::TooLong(length)) } else { Ok(()) }
}

/// A key that parses back to the coordinates it was built from, so no two things share one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceKey(String);

impl SourceKey {
    /// The key of these coordinates.
    pub fn new(parts: KeyParts<'_>) -> Result<Self, KeyError> {
        check_plain("workspace", parts.workspace)?;
        check_plain("job", parts.job)?;
        let mut key = [parts.workspace, parts.job].join(":");
        for (marker, part) in [(":", parts.role), (":file:", parts.file)] {
            if let Some(part) = part {
                key.push_str(marker);
                key.push_str(part);
            }
        }
        check_length(key.len())?;
        if KeyParts::parse(&key)? != parts {
            return Err(KeyError::AmbiguousRole(parts.role.unwrap_or_default().into()));
        }
        Ok(Self(key))
    }

    /// The key of a job's run.
    pub fn run(workspace: &str, job: &str) -> Result<Self, KeyError> {
        Self::new(KeyParts { workspace, job, role: None, file: None })
    }

    /// The key of a job's output.
    pub fn output(workspace: &str, job: &str, role: &str) -> Result<Self, KeyError> {
        Self::new(KeyParts { workspace, job, role: Some(role), file: None })
    }

    /// The key's spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SourceKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl AsRef<str> for SourceKey {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for SourceKey {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl From<SourceKey> for String {
    fn from(key: SourceKey) -> Self {
        key.0
    }
}

/// Builds the keys of one family's table rows: `<workspace>:<family>:<value>[|<value>]...`.
#[derive(Clone, Debug)]
pub struct RowKeys {
    prefix: String,
}

impl RowKeys {
    /// The builder for `family` in `workspace`.
    pub fn new(workspace: &str, family: &str) -> Result<Self, KeyError> {
        check_plain("workspace", workspace)?;
        check_plain("family", family)?;
        Ok(Self { prefix: format!("{workspace}:{family}:") })
    }

    /// What all of these keys begin with.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Appends the key of the row with these key values. On an error, `out` is as it was.
    pub fn push_key<'v>(
        &self,
        values: impl IntoIterator<Item = &'v str>,
        out: &mut String,
    ) -> Result<(), KeyError> {
        let start = out.len();
        out.push_str(&self.prefix);
        for (position, value) in values.into_iter().enumerate() {
            if position > 0 {
                out.push('|');
            }
            push_escaped(out, value);
        }
        let length = out.len() - start;
        let checked = if length == self.prefix.len() {
            Err(KeyError::Empty("value"))
        } else {
            check_length(length)
        };
        checked.inspect_err(|_| out.truncate(start))
    }
}
