use std::io;
use std::path::PathBuf;

pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why a store cannot be opened, or the cause of an
/// [`ObjectError::Backend`](frostline_store::ObjectError::Backend).
#[derive(Debug, thiserror::Error)]
pub enum S3Error {
    /// The location has another form. It is not repeated, since it might hold a secret.
    #[error("an S3 store is written s3://BUCKET/PREFIX, with no keys, port or options in it")]
    Url,
    /// The endpoint is no URL.
    #[error("an S3 endpoint is written https://HOST[:PORT], with no keys in it")]
    Endpoint,
    /// The endpoint is another machine's, without TLS.
    #[error("the S3 endpoint {0} is not encrypted")]
    PlainHttp(String),
    /// The environment names no credentials.
    #[error("there are no S3 credentials: {0} is not set")]
    NoCredentials(&'static str),
    /// A variable's value cannot be used.
    #[error("{name} must be {expected}")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What it may hold.
        expected: &'static str,
    },
    /// The file of authorities cannot be used.
    #[error("cannot use the CA bundle {}", path.display())]
    CaBundle {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: Cause,
    },
    /// The service's certificate fails its check.
    #[error("the service's certificate is not trusted")]
    Untrusted(#[source] Cause),
    /// The service has no such bucket.
    #[error("there is no bucket named {0}")]
    NoBucket(String),
    /// The service refused the credentials, or what they were used for.
    #[error("the service denied access")]
    Denied(#[source] Cause),
    /// The service accepted a put whose condition was false, so racing writers would lose work.
    #[error("the service ignores {0} on a put, so two writers could overwrite each other")]
    IgnoresCondition(&'static str),
    /// The service gives no usable tag to make a put conditional on.
    #[error("the service does not accept its own ETag as the condition of a put")]
    UnusableTag,
    /// Any other failure of a request.
    #[error("the request failed")]
    Request(#[source] Cause),
    /// The threads that make the requests cannot run.
    #[error("cannot run the S3 client")]
    Runtime(#[source] io::Error),
}
