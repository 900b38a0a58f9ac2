//! The anchoring rule: a key derives from a stable identity, never from a path.

use std::borrow::Cow;

use crate::escape::push_escaped;

/// How a source identifies a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobIdentity<'a> {
    /// An id that stays with the job wherever its files lie.
    Stable(&'a str),
    /// Only the place where the job was found.
    Path(&'a str),
}

/// What to do with a job that has no stable identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchoring {
    /// Refuse it.
    Require,
    /// Derive the job id from the path. Whatever lies there later inherits the job's ids.
    Force,
}

/// A job that is known only by its path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the job at {path:?} has no stable identity: another job could take its path, and its ids")]
pub struct UnstableIdentity {
    /// Where the job was found.
    pub path: String,
}

impl<'a> JobIdentity<'a> {
    /// The job id to build keys from.
    pub fn anchor(self, anchoring: Anchoring) -> Result<Cow<'a, str>, UnstableIdentity> {
        match (self, anchoring) {
            (Self::Stable(job), _) => Ok(job.into()),
            (Self::Path(path), Anchoring::Require) => Err(UnstableIdentity { path: path.into() }),
            (Self::Path(path), Anchoring::Force) => {
                let mut job = String::from("path=");
                push_escaped(&mut job, path);
                Ok(job.into())
            }
        }
    }
}
