//! An open capsule.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};

use frostline_key::Digest;

use crate::fingerprint::run_digest;
use crate::ipc::IpcFile;
use crate::manifest::Manifest;
use crate::pipeline::in_order;
use crate::{
    CapsuleError, CapsuleFault, Context, CursorScope, Detail, Page, PageRequest, RUN_ROWS,
    RowOrigin, Rows, Run, Section,
};

/// A capsule whose metadata matches its fingerprint. Its [`Rows`] are checked as they are read.
pub struct Capsule {
    path: PathBuf,
    file: IpcFile,
    manifest: Manifest,
    fingerprint: Digest,
}

impl Capsule {
    /// Opens the capsule at `path`. No row is read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, CapsuleError> {
        let path = path.as_ref();
        match File::open(path) {
            Ok(file) => Self::from_reader(file, path),
            Err(error) => Err(CapsuleError::Read { path: path.into(), fault: error.into() }),
        }
    }

    /// Opens the capsule that `input` holds. Errors call it `name`.
    pub fn from_reader(
        input: impl Read + Seek + Send + 'static,
        name: impl Into<PathBuf>,
    ) -> Result<Self, CapsuleError> {
        let open = || {
            let (file, schema) = IpcFile::open(Box::new(input))?;
            let (manifest, fingerprint) = Manifest::decode(&schema.metadata().clone().into())?;
            file.check_layout(&schema, manifest.runs.len())?;
            Ok((file, manifest, fingerprint))
        };
        match open() {
            Ok((file, manifest, fingerprint)) => {
                Ok(Self { path: name.into(), file, manifest, fingerprint })
            }
            Err(fault) => Err(CapsuleError::Read { path: name.into(), fault }),
        }
    }

    /// The path or name that the capsule was opened under.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What the selection was made from, and how.
    pub fn context(&self) -> &Context {
        &self.manifest.context
    }

    /// The context and the fingerprint, as one JSON object to show.
    pub fn context_json(&self) -> serde_json::Value {
        let Context { format, version, selector, ontologies, checkpoint, revisions } =
            self.context();
        serde_json::json!({
            "format": format.as_str(),
            "fingerprint": self.fingerprint,
            "version": version,
            "selector": selector,
            "ontologies": ontologies,
            "checkpoint": checkpoint,
            "revisions": revisions,
        })
    }

    /// The digest of the context and the rows. It names the capsule, and is no signature.
    pub fn fingerprint(&self) -> Digest {
        self.fingerprint
    }

    /// One page of the capsule. Its cursor works for as long as the file is the same.
    pub fn page(&self, request: &PageRequest) -> Result<Page<'_, Self>, CapsuleError> {
        let content = self.fingerprint;
        Page::new(self, request, || Ok(CursorScope::new(RowOrigin::Capsule, content, [content.0])))
    }

    /// Reads every row, and checks it against the fingerprint, the format and the row order.
    pub fn verify(&self) -> Result<(), CapsuleError> {
        self.verify_and_map(|_| ()).map(drop)
    }

    /// [`Self::verify`], which also returns what `keep` makes of each run, in the file's order.
    /// `keep` runs on several threads.
    pub fn verify_and_map<T: Send>(
        &self,
        keep: impl Fn(&Run) -> T + Sync,
    ) -> Result<Vec<T>, CapsuleError> {
        let ordered = |section: Section, ids: &mut dyn Iterator<Item = &str>| {
            let misplaced = section.kind().first_out_of_order(ids);
            misplaced.map_or(Ok(()), |id| {
                Err(self.failed(CapsuleFault::Order { section, id: id.into() }))
            })
        };
        let (mut previous, mut all_kept) = (None::<Run>, Vec::new());
        in_order(
            &self.manifest.counts.runs().collect::<Vec<_>>(),
            |(section, range)| {
                let run = self.read(*section, range.clone(), Detail::Full)?;
                ordered(*section, &mut (0..run.len()).map(|at| run.id(at)))?;
                Ok::<_, CapsuleError>((keep(&run), run))
            },
            |(kept, run)| {
                all_kept.push(kept);
                match previous.replace(run.clone()) {
                    Some(before) if before.section() == run.section() => ordered(
                        run.section(),
                        &mut [before.id(before.len() - 1), run.id(0)].into_iter(),
                    ),
                    _ => Ok(()),
                }
            },
        )?;
        Ok(all_kept)
    }

    fn read_run(&self, section: Section, rows: Range<u64>) -> Result<Run, CapsuleFault> {
        let earlier = &self.manifest.counts.0[..section.index()];
        let earlier: u64 = earlier.iter().map(|rows| rows.div_ceil(RUN_ROWS)).sum();
        let index = (earlier + rows.start / RUN_ROWS) as usize;
        let batch = self.file.batch(index, rows.end - rows.start)?;
        let digest = run_digest(batch.columns());
        if digest != self.manifest.runs[index] {
            return Err(CapsuleFault::Rows { section, rows });
        }
        Run::checked(section, batch, digest)
            .map_err(|column| CapsuleFault::Column { section, column })
    }

    fn failed(&self, fault: CapsuleFault) -> CapsuleError {
        CapsuleError::Read { path: self.path.clone(), fault }
    }
}

impl Rows for Capsule {
    type Error = CapsuleError;

    fn count(&self, section: Section) -> Result<u64, CapsuleError> {
        Ok(self.manifest.counts[section])
    }

    fn read(&self, section: Section, range: Range<u64>, _: Detail) -> Result<Run, CapsuleError> {
        let start = range.start - range.start % RUN_ROWS;
        let end = self.manifest.counts[section].min(start.saturating_add(RUN_ROWS));
        if range.is_empty() || range.end > end {
            return Err(CapsuleError::Range { section, range });
        }
        let run = self.read_run(section, start..end).map_err(|fault| self.failed(fault))?;
        Ok(run.slice((range.start - start) as usize, (range.end - range.start) as usize))
    }
}

impl fmt::Debug for Capsule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Capsule").field(&self.path).field(&self.fingerprint).finish()
    }
}
