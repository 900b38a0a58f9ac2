//! A piece: the Tantivy segment of one chunk of entries, packed into one file.
//!
//! One file can be put in place, checked and deleted as a whole. It holds the rows' lengths and
//! then the segment's files in the order of [`EXTENSIONS`], each after its size.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tantivy::directory::error::{DeleteError, OpenReadError, OpenWriteError};
use tantivy::directory::{
    FileHandle, OwnedBytes, RamDirectory, WatchCallback, WatchHandle, WritePtr,
};
use tantivy::index::{SegmentComponent, SegmentId};
use tantivy::postings::InvertedIndexSerializer;
use tantivy::schema::{Field, Schema, TEXT};
use tantivy::{
    Directory, IndexSettings, InvertedIndexReader, SegmentReader, TantivyDocument, TantivyError,
};

use crate::inverter::Inverter;

const META: &str = "meta.json";
const EXTENSIONS: [&str; 7] = ["term", "idx", "pos", "store", "fast", "fieldnorm", "json"];
const FIELD: Field = Field::from_field_id(0);
/// The least that Tantivy's writer accepts; it gets no document.
const WRITER_BYTES: usize = 1 << 20;

pub(crate) struct Piece {
    pub(crate) terms: Arc<InvertedIndexReader>,
    /// Each row's token count, in Tantivy's one-byte code.
    pub(crate) lengths: OwnedBytes,
}

impl Piece {
    /// The bytes of the piece that holds `inverter`'s rows.
    pub(crate) fn pack(inverter: &Inverter) -> tantivy::Result<Vec<u8>> {
        let mut schema = Schema::builder();
        schema.add_text_field("text", TEXT);
        let settings =
            IndexSettings { docstore_compress_dedicated_thread: false, ..Default::default() };
        let files = RamDirectory::create();
        // An empty segment supplies the files that a reader insists on; ours replace its postings.
        let builder = tantivy::Index::builder().schema(schema.build()).settings(settings);
        let index = builder
            .single_segment_index_writer::<TantivyDocument>(files.clone(), WRITER_BYTES)?
            .finalize()?;
        let segments = index.searchable_segments()?;
        let segment = segments.first().ok_or_else(|| broken("no segment was written"))?;
        for part in
            [SegmentComponent::Terms, SegmentComponent::Postings, SegmentComponent::Positions]
        {
            files.delete(&segment.relative_path(part)).map_err(io::Error::other)?;
        }
        let mut serializer = InvertedIndexSerializer::open(segment)?;
        inverter.write(serializer.new_field(FIELD, inverter.token_count(), None)?)?;
        serializer.close()?;

        let mut packed =
            Vec::with_capacity(files.total_mem_usage() + inverter.lengths().len() + 64);
        let mut push = |bytes: &[u8]| {
            packed.extend_from_slice(&(bytes.len() as u64).to_le_bytes());
            packed.extend_from_slice(bytes);
        };
        push(inverter.lengths());
        let stem = PathBuf::from(segment.id().uuid_string());
        for extension in EXTENSIONS {
            let path =
                if extension == "json" { META.into() } else { stem.with_extension(extension) };
            push(&files.open_read(&path)?.read_bytes()?);
        }
        Ok(packed)
    }

    pub(crate) fn open(mut packed: OwnedBytes) -> tantivy::Result<Self> {
        let mut next = || {
            let size = usize::try_from(u64::from_le_bytes(*packed.first_chunk()?)).ok()?;
            let end = size.checked_add(8).filter(|&end| end <= packed.len())?;
            let part = packed.slice(8..end);
            packed.advance(end);
            Some(part)
        };
        let lengths = next();
        let files: Option<Vec<_>> = EXTENSIONS.iter().map(|_| next()).collect();
        let (lengths, files) = lengths.zip(files).ok_or_else(|| broken("a piece is cut short"))?;
        let index = tantivy::Index::open(Packed(files))?;
        let segment = index.segment(index.new_segment_meta(SegmentId::generate_random(), 0));
        Ok(Self { terms: SegmentReader::open(&segment)?.inverted_index(FIELD)?, lengths })
    }
}

fn broken(what: &str) -> TantivyError {
    TantivyError::InternalError(what.into())
}

/// A piece's files, as a read-only directory of one segment.
#[derive(Clone, Debug)]
struct Packed(Vec<OwnedBytes>);

impl Packed {
    fn file(&self, path: &Path) -> Result<&OwnedBytes, OpenReadError> {
        let is_hidden = path.to_string_lossy().starts_with('.');
        let extension = path.extension().filter(|_| !is_hidden).unwrap_or_default();
        let found = EXTENSIONS.iter().zip(&self.0).find(|(known, _)| extension == **known);
        Ok(found.ok_or_else(|| OpenReadError::FileDoesNotExist(path.into()))?.1)
    }
}

fn read_only() -> io::Error {
    io::ErrorKind::ReadOnlyFilesystem.into()
}

impl Directory for Packed {
    fn get_file_handle(&self, path: &Path) -> Result<Arc<dyn FileHandle>, OpenReadError> {
        Ok(Arc::new(self.file(path)?.clone()))
    }

    fn atomic_read(&self, path: &Path) -> Result<Vec<u8>, OpenReadError> {
        Ok(self.file(path)?.to_vec())
    }

    fn exists(&self, path: &Path) -> Result<bool, OpenReadError> {
        Ok(self.file(path).is_ok())
    }

    fn delete(&self, path: &Path) -> Result<(), DeleteError> {
        Err(DeleteError::IoError { io_error: Arc::new(read_only()), filepath: path.into() })
    }

    fn open_write(&self, path: &Path) -> Result<WritePtr, OpenWriteError> {
        Err(OpenWriteError::wrap_io_error(read_only(), path.into()))
    }

    fn atomic_write(&self, _: &Path, _: &[u8]) -> io::Result<()> {
        Err(read_only())
    }

    fn sync_directory(&self) -> io::Result<()> {
        Ok(())
    }

    fn watch(&self, _: WatchCallback) -> tantivy::Result<WatchHandle> {
        Ok(WatchHandle::empty())
    }
}
