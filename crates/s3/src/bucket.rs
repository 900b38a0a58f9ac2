//! The requests, which are asynchronous, and the runtime that they run on.

use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock, mpsc};

use bytes::Bytes;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use object_store::aws::AmazonS3;
use object_store::path::Path;
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::Semaphore;

use crate::S3Error;

/// Longer objects go up, and longer ranges come down, in parts of this size, several at once.
const PART_BYTES: usize = 8 << 20;
/// The most parts that S3 lets an object have.
const MOST_PARTS: usize = 10_000;
/// Uploads under way take one slot each, and one more for each mebibyte.
const UPLOAD_SLOTS: usize = 32;
const PARTS_AT_ONCE: usize = 8;

pub(crate) struct Bucket {
    name: String,
    client: AmazonS3,
    uploads: Semaphore,
}

impl Bucket {
    pub(crate) fn new(name: &str, client: AmazonS3) -> Arc<Self> {
        Arc::new(Self { name: name.into(), client, uploads: Semaphore::new(UPLOAD_SLOTS) })
    }

    /// Runs requests to their end. Unlike `block_on`, it does not panic inside a caller's runtime.
    pub(crate) fn wait<T: Send + 'static, F>(
        self: &Arc<Self>,
        requests: impl FnOnce(Arc<Self>) -> F,
    ) -> Result<T, S3Error>
    where
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        static RUNTIME: OnceLock<io::Result<Runtime>> = OnceLock::new();
        let runtime = RUNTIME
            .get_or_init(|| Builder::new_multi_thread().worker_threads(2).enable_all().build())
            .as_ref()
            .map_err(|error| S3Error::Runtime(io::Error::other(error)))?;
        let (requests, (sender, receiver)) = (requests(Arc::clone(self)), mpsc::sync_channel(1));
        runtime.spawn(async move { sender.send(requests.await).ok() });
        let result = receiver.recv().map_err(|error| S3Error::Runtime(io::Error::other(error)))?;
        result.map_err(|error| match error {
            _ if names_no_bucket(&error) => S3Error::NoBucket(self.name.clone()),
            _ if let Some(cause) = bad_certificate(&error) => S3Error::Untrusted(cause.into()),
            Error::PermissionDenied { source, .. } | Error::Unauthenticated { source, .. } => {
                S3Error::Denied(source)
            }
            Error::Generic { source, .. } => S3Error::Request(source),
            other => S3Error::Request(other.into()),
        })
    }

    /// A whole object and its ETag.
    pub(crate) async fn get(&self, path: &Path) -> Result<Option<(Bytes, Option<String>)>, Error> {
        let Some(found) = found(self.client.get(path).await)? else { return Ok(None) };
        let tag = found.meta.e_tag.clone();
        Ok(Some((found.bytes().await?, tag)))
    }

    /// The bytes in `range`; fewer if the object ends before it does.
    pub(crate) async fn get_range(&self, path: &Path, range: Range<u64>) -> Result<Fetched, Error> {
        let starts = range.clone().step_by(PART_BYTES);
        let parts =
            starts.map(|start| start..range.end.min(start.saturating_add(PART_BYTES as u64)));
        let parts = stream::iter(parts).map(|part| self.client.get_range(path, part));
        let bytes = match found(parts.buffered(PARTS_AT_ONCE).try_collect::<Vec<_>>().await) {
            Ok(None) => return Ok(Fetched::Missing),
            Ok(Some(mut parts)) if parts.len() == 1 => Ok(parts.swap_remove(0)),
            Ok(Some(parts)) if !parts.is_empty() => Ok(parts.concat().into()),
            Ok(Some(_)) => Err(None),
            Err(error) => Err(Some(error)),
        };
        match bytes {
            Ok(bytes) if bytes.len() as u64 == range.end - range.start => Ok(Fetched::Bytes(bytes)),
            Ok(_) => Ok(Fetched::TooShort),
            Err(Some(error)) if !error.to_string().contains("416") => Err(error),
            // HTTP has no empty range, and status 416 is for one past the end: the size tells.
            Err(error) => match found(self.client.head(path).await)? {
                None => Ok(Fetched::Missing),
                Some(object) if object.size < range.end => Ok(Fetched::TooShort),
                Some(_) => error.map_or(Ok(Fetched::Bytes(Bytes::new())), Err),
            },
        }
    }

    pub(crate) async fn put(&self, path: &Path, bytes: Bytes) -> Result<(), Error> {
        if bytes.len() <= 2 * PART_BYTES {
            return self.upload(bytes.len(), self.client.put(path, bytes.into())).await.map(drop);
        }
        let mut upload = self.client.put_multipart(path).await?;
        let parts = bytes.chunks(PART_BYTES.max(bytes.len().div_ceil(MOST_PARTS)));
        let parts: Vec<_> = parts
            .map(|part| self.upload(part.len(), upload.put_part(bytes.slice_ref(part).into())))
            .collect();
        if let Err(error) = try_join_all(parts).await {
            let _ = upload.abort().await;
            return Err(error);
        }
        upload.complete().await.map(drop)
    }

    async fn upload<T>(&self, length: usize, request: impl Future<Output = T>) -> T {
        let _slots = self.uploads.acquire_many(UPLOAD_SLOTS.min(1 + (length >> 20)) as u32).await;
        request.await
    }

    /// Whether the object was written: only if it has the ETag `tag`, or is absent for `None`.
    pub(crate) async fn put_if(
        &self,
        path: &Path,
        tag: Option<String>,
        bytes: Bytes,
    ) -> Result<bool, Error> {
        let mode = match tag {
            None => PutMode::Create,
            e_tag => PutMode::Update(UpdateVersion { e_tag, version: None }),
        };
        match self.client.put_opts(path, bytes.into(), mode.into()).await {
            Ok(_) => Ok(true),
            Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// The objects directly in `folder`.
    pub(crate) async fn list(&self, folder: &Path) -> Result<Vec<ObjectMeta>, Error> {
        Ok(self.client.list_with_delimiter(Some(folder)).await?.objects)
    }

    pub(crate) async fn delete(&self, paths: Vec<Path>) -> Result<(), Error> {
        let mut results = self.client.delete_stream(stream::iter(paths).map(Ok).boxed());
        while let Some(result) = results.next().await {
            found(result)?;
        }
        Ok(())
    }
}

pub(crate) enum Fetched {
    Bytes(Bytes),
    Missing,
    TooShort,
}

fn found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(error @ Error::NotFound { .. }) if !names_no_bucket(&error) => Ok(None),
        other => other.map(Some),
    }
}

fn bad_certificate(error: &(dyn std::error::Error + 'static)) -> Option<rustls::Error> {
    if let Some(cause @ rustls::Error::InvalidCertificate(_)) = error.downcast_ref() {
        return Some(cause.clone());
    }
    // An I/O error's `source` passes over the error that it wraps.
    match error.downcast_ref().and_then(io::Error::get_ref) {
        Some(wrapped) => bad_certificate(wrapped),
        None => bad_certificate(error.source()?),
    }
}

/// The client keeps S3's error code only in its message.
fn names_no_bucket(error: &Error) -> bool {
    error.to_string().contains("<Code>NoSuchBucket</Code>")
}
