//! Writes capsules.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use arrow_ipc::convert::IpcSchemaEncoder;
use arrow_ipc::writer::{
    DictionaryTracker, EncodedData, IpcDataGenerator, IpcWriteContext, IpcWriteOptions,
    write_message,
};
use arrow_ipc::{Block, FooterBuilder, MetadataVersion};
use arrow_schema::{ArrowError, Schema};
use flatbuffers::FlatBufferBuilder;
use frostline_key::Digest;
use frostline_segment::whole_file;

use crate::ipc::{END_OF_STREAM, MAGIC, START};
use crate::manifest::Manifest;
use crate::pipeline::in_order;
use crate::{Capsule, CapsuleError, Context, Counts, Detail, Rows, Run, schema};

/// A capsule that has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frozen {
    /// The digest of its context and its rows.
    pub fingerprint: Digest,
    /// Its rows.
    pub counts: Counts,
    /// Its size.
    pub bytes: u64,
}

/// Writes `rows` and `context` as a capsule of at most `max_bytes`, to the start of an empty `out`.
///
/// Equal rows and contexts give equal bytes. After an error, `out` holds no capsule.
pub fn freeze<R: Rows>(
    rows: &R,
    context: &Context,
    max_bytes: u64,
    out: &mut (impl Write + Seek),
) -> Result<Frozen, R::Error> {
    write(rows, context, Sink { out, path: None, bytes: 0, max_bytes })
}

/// [`freeze`] into the file at `path`, which appears whole and durable or not at all.
///
/// It replaces an empty file or a capsule with the same fingerprint, and nothing else.
pub fn freeze_to<R: Rows>(
    rows: &R,
    context: &Context,
    max_bytes: u64,
    path: &Path,
) -> Result<Frozen, R::Error> {
    write_file(rows, context, max_bytes, path, |frozen| {
        let is_free = !path.metadata().is_ok_and(|found| found.len() > 0);
        is_free || Capsule::open(path).is_ok_and(|old| old.fingerprint() == frozen.fingerprint)
    })
}

/// [`freeze_to`] that also replaces a different or a damaged capsule, though no other kind of file.
pub fn freeze_over<R: Rows>(
    rows: &R,
    context: &Context,
    max_bytes: u64,
    path: &Path,
) -> Result<Frozen, R::Error> {
    write_file(rows, context, max_bytes, path, |_| true)
}

/// `may_replace` is asked last, since the fingerprint is known only once all rows are written.
fn write_file<R: Rows>(
    rows: &R,
    context: &Context,
    max_bytes: u64,
    path: &Path,
    may_replace: impl FnOnce(&Frozen) -> bool,
) -> Result<Frozen, R::Error> {
    let failed = |source| CapsuleError::Write { path: Some(path.into()), source };
    // A damaged capsule is a capsule too, so any one of our metadata keys will do.
    let is_capsule = |start: &[u8]| {
        start.starts_with(START) && start.windows(10).any(|bytes| bytes == b"frostline.")
    };
    if !whole_file::is_replaceable(path, 1 << 24, is_capsule).map_err(failed)? {
        return Err(CapsuleError::Occupied(path.into()).into());
    }
    whole_file::write(
        path,
        |source| failed(source).into(),
        |out| {
            let frozen = write(rows, context, Sink { out, path: Some(path), bytes: 0, max_bytes })?;
            match may_replace(&frozen) {
                true => Ok(frozen),
                false => Err(CapsuleError::HoldsAnother(path.into()).into()),
            }
        },
    )
}

fn write<R: Rows, W: Write + Seek>(
    rows: &R,
    context: &Context,
    mut sink: Sink<'_, W>,
) -> Result<Frozen, R::Error> {
    let counts = rows.counts()?;
    let runs: Vec<_> = counts.runs().collect();
    let mut manifest =
        Manifest { context: context.clone(), counts, runs: vec![Digest([0; 32]); runs.len()] };

    // The header holds the fingerprint, so it is written last, into room of the right size.
    sink.put(&vec![0; header(&seal(&manifest).0)?.len()])?;
    let mut blocks = Vec::with_capacity(runs.len());
    in_order(
        &runs,
        |(section, range)| -> Result<_, R::Error> {
            let run = rows.read(*section, range.clone(), Detail::Full)?;
            Ok((run.content_digest(), encode(&run).map_err(CapsuleError::from)?))
        },
        |(digest, (head, body))| -> Result<(), R::Error> {
            manifest.runs[blocks.len()] = digest;
            blocks.push(Block::new(sink.bytes as i64, head.len() as i32, body.len() as i64));
            Ok(sink.put(&head).and_then(|()| sink.put(&body))?)
        },
    )?;
    let (schema, fingerprint) = seal(&manifest);
    sink.put(&footer(&schema, &blocks))?;
    sink.put_at_start(&header(&schema)?)?;
    Ok(Frozen { fingerprint, counts, bytes: sink.bytes })
}

fn seal(manifest: &Manifest) -> (Schema, Digest) {
    let (metadata, fingerprint) = manifest.encode();
    (Schema::new_with_metadata(schema().fields().clone(), metadata), fingerprint)
}

fn options() -> Result<IpcWriteOptions, ArrowError> {
    IpcWriteOptions::try_new(8, false, MetadataVersion::V5)
}

fn header(schema: &Schema) -> Result<Vec<u8>, CapsuleError> {
    let (options, mut dictionaries) = (options()?, DictionaryTracker::new(true));
    let generator = IpcDataGenerator::default();
    let message =
        generator.schema_to_bytes_with_dictionary_tracker(schema, &mut dictionaries, &options);
    let mut bytes = START.to_vec();
    write_message(&mut bytes, message, &options)?;
    Ok(bytes)
}

/// A record batch's framed message, and its body.
fn encode(run: &Run) -> Result<(Vec<u8>, Vec<u8>), ArrowError> {
    let (options, mut dictionaries) = (options()?, DictionaryTracker::new(true));
    let (_, EncodedData { ipc_message, arrow_data }) = IpcDataGenerator::default().encode(
        run.batch(),
        &mut dictionaries,
        &options,
        &mut IpcWriteContext::default(),
    )?;
    let mut head = Vec::new();
    write_message(&mut head, EncodedData { ipc_message, arrow_data: vec![] }, &options)?;
    Ok((head, arrow_data))
}

fn footer(schema: &Schema, blocks: &[Block]) -> Vec<u8> {
    let mut builder = FlatBufferBuilder::new();
    let dictionaries = builder.create_vector::<Block>(&[]);
    let batches = builder.create_vector(blocks);
    let schema = IpcSchemaEncoder::new().schema_to_fb_offset(&mut builder, schema);
    let mut footer = FooterBuilder::new(&mut builder);
    footer.add_version(MetadataVersion::V5);
    footer.add_schema(schema);
    footer.add_dictionaries(dictionaries);
    footer.add_recordBatches(batches);
    let footer = footer.finish();
    builder.finish(footer, None);
    let footer = builder.finished_data();
    [END_OF_STREAM, footer, &(footer.len() as u32).to_le_bytes(), MAGIC].concat()
}

/// An output with a limit.
struct Sink<'a, W> {
    out: &'a mut W,
    path: Option<&'a Path>,
    bytes: u64,
    max_bytes: u64,
}

impl<W: Write + Seek> Sink<'_, W> {
    fn put(&mut self, bytes: &[u8]) -> Result<(), CapsuleError> {
        self.bytes += bytes.len() as u64;
        if self.bytes > self.max_bytes {
            return Err(CapsuleError::TooLarge(self.max_bytes));
        }
        self.out.write_all(bytes).map_err(|source| self.failed(source))
    }

    fn put_at_start(&mut self, bytes: &[u8]) -> Result<(), CapsuleError> {
        let written = self.out.seek(SeekFrom::Start(0)).and_then(|_| self.out.write_all(bytes));
        written.and_then(|()| self.out.flush()).map_err(|source| self.failed(source))
    }

    fn failed(&self, source: io::Error) -> CapsuleError {
        CapsuleError::Write { path: self.path.map(Into::into), source }
    }
}
