//! Finding a file in git's history by its SHA-256.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use frostline_key::Digest;
use frostline_system::git::{FileVersion, ObjectId, Repository};

use crate::ProjectError;
use crate::file_digest::sha256;

/// A file that is not text may be one long line, so lines are read in parts.
const LINE_PART_BYTES: u64 = 1 << 16;

/// Searches the history of whichever repository each file is in.
#[derive(Default)]
pub(super) struct History {
    /// Where the last file was found. The files of one Version were mostly committed together.
    likely_commit: Option<ObjectId>,
}

impl History {
    /// Writes to `to` the version of the file at `path` that has this digest, if git has one.
    pub(super) fn extract(
        &mut self,
        path: &Path,
        wanted: Digest,
        to: &Path,
    ) -> Result<bool, ProjectError> {
        let Some((repository, path)) = Repository::containing(path)? else { return Ok(false) };
        let is_it = |version: &FileVersion| -> Result<bool, ProjectError> {
            repository.extract(version, to)?;
            let is_it = has_digest(to, wanted).map_err(ProjectError::writing(to))?;
            if !is_it {
                fs::remove_file(to).map_err(ProjectError::writing(to))?;
            }
            Ok(is_it)
        };
        let likely = self.likely_commit.as_ref().map(|commit| repository.file_at(commit, &path));
        if let Some(Ok(Some(version))) = likely
            && is_it(&version)?
        {
            return Ok(true);
        }
        // After a squash merge, only the branch still has the earlier states of its files.
        let tips = repository.unmerged_tips()?.into_iter().map(|(_, tip)| tip);
        let mut seen = BTreeSet::new();
        for tip in repository.commit("HEAD")?.into_iter().chain(tips) {
            for version in repository.history_from(tip, &path)? {
                if seen.insert(version.blob.clone()) && is_it(&version)? {
                    self.likely_commit = Some(version.commit);
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Whether the file has the digest as it is, or with other line ends, which it is then given. git
/// changes them on the way between Windows and other systems.
fn has_digest(path: &Path, wanted: Digest) -> io::Result<bool> {
    if sha256(path)? == wanted {
        return Ok(true);
    }
    for line_end in ["\n", "\r\n"] {
        let mut converted = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        convert(BufReader::new(File::open(path)?), BufWriter::new(&mut converted), line_end)?;
        if sha256(converted.path())? == wanted {
            converted.persist(path)?;
            return Ok(true);
        }
    }
    Ok(false)
}

fn convert(mut from: impl BufRead, mut to: impl Write, line_end: &str) -> io::Result<()> {
    let mut line = Vec::new();
    while from.by_ref().take(LINE_PART_BYTES).read_until(b'\n', &mut line)? > 0 {
        // A line end is never cut in two.
        if line.ends_with(b"\r") && from.fill_buf()?.starts_with(b"\n") {
            continue;
        }
        match line.strip_suffix(b"\n") {
            Some(text) => {
                to.write_all(text.strip_suffix(b"\r").unwrap_or(text))?;
                to.write_all(line_end.as_bytes())?;
            }
            None => to.write_all(&line)?,
        }
        line.clear();
    }
    to.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_end_is_found_wherever_a_long_line_is_cut() {
        for length in LINE_PART_BYTES - 2..=LINE_PART_BYTES {
            let (line, mut converted) = ("x".repeat(length as usize), Vec::new());
            convert(format!("{line}\r\n{line}\ry\r").as_bytes(), &mut converted, "\n").unwrap();
            assert!(converted == format!("{line}\n{line}\ry\r").as_bytes());
        }
    }
}
