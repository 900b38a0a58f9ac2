//! Where the service is and who we are.

use std::fmt;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{Certificate, ClientOptions, RetryConfig};
use reqwest::Url;

use crate::error::Cause;
use crate::{Cache, S3Error};

const DEFAULT_CACHE_MEGABYTES: u64 = 1024;
/// The first of these variables that is set names a folder, and the cache lies below that.
const CACHE_PLACES: [(&str, &str); 4] = [
    ("FROSTLINE_CACHE", "s3"),
    ("XDG_CACHE_HOME", "frostline/s3"),
    ("LOCALAPPDATA", "frostline/s3"),
    ("HOME", ".cache/frostline/s3"),
];

/// How requests are signed.
#[derive(Clone, PartialEq, Eq)]
pub enum Credentials {
    /// An access key.
    Keys {
        /// The key's id.
        id: String,
        /// The key's secret.
        secret: String,
        /// The session token of a temporary key.
        token: Option<String>,
    },
    /// Not at all, for a public bucket.
    Anonymous,
    /// With the role of this machine, container or pod, which its metadata service is asked for.
    Role,
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keys { id, .. } => f.debug_struct("Keys").field("id", id).finish_non_exhaustive(),
            Self::Anonymous => f.write_str("Anonymous"),
            Self::Role => f.write_str("Role"),
        }
    }
}

/// How to reach the service.
#[derive(Clone, Debug)]
pub struct Settings {
    /// How requests are signed.
    pub credentials: Credentials,
    /// The service's URL; `None` for Amazon's.
    pub endpoint: Option<String>,
    /// The bucket's region.
    pub region: String,
    /// Whether an `http://` endpoint may be on another machine.
    pub allow_http: bool,
    /// A PEM file of the authorities to trust, in place of this machine's.
    pub ca_bundle: Option<PathBuf>,
    /// Where to keep what was read, if anywhere.
    pub cache: Option<Cache>,
}

impl Settings {
    /// Amazon's service in `us-east-1`, with no cache.
    pub fn new(credentials: Credentials) -> Self {
        let region = "us-east-1".into();
        Self {
            credentials,
            endpoint: None,
            region,
            allow_http: false,
            ca_bundle: None,
            cache: None,
        }
    }

    /// The settings in this process's environment.
    ///
    /// | Variable | Meaning |
    /// |---|---|
    /// | `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY`, `AWS_SESSION_TOKEN` | The key |
    /// | `FROSTLINE_S3_AUTH` | `keys` (the default), `anonymous` or `role` |
    /// | `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL` | The service, if it is not Amazon's |
    /// | `AWS_REGION`, `AWS_DEFAULT_REGION` | The bucket's region |
    /// | `AWS_ALLOW_HTTP` | `true` allows an `http://` endpoint on another machine |
    /// | `AWS_CA_BUNDLE` | A PEM file of the authorities to trust, in place of this machine's |
    /// | `FROSTLINE_S3_CACHE_MB` | The cache's size: 1024 by default, 0 for none |
    /// | `FROSTLINE_CACHE` | The cache is its `s3`; `$XDG_CACHE_HOME/frostline` or `~/.cache/frostline` by default |
    ///
    /// Missing keys are an error: no metadata service is asked unless `role` is chosen.
    pub fn from_env() -> Result<Self, S3Error> {
        Self::from_variables(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    }

    fn from_variables(get: impl Fn(&str) -> Option<String>) -> Result<Self, S3Error> {
        let invalid = |name, expected| S3Error::Variable { name, expected };
        // Keys and regions go into headers, where the client panics on what a header cannot hold.
        let word = |name| match get(name).map(|value| value.trim().to_owned()) {
            Some(value) if !is_word(&value) => Err(invalid(name, "one word of ASCII")),
            value => Ok(value),
        };
        let required = |name| word(name)?.ok_or(S3Error::NoCredentials(name));
        let mut settings = Self::new(match get("FROSTLINE_S3_AUTH").as_deref() {
            None | Some("keys") => Credentials::Keys {
                id: required("AWS_ACCESS_KEY_ID")?,
                secret: required("AWS_SECRET_ACCESS_KEY")?,
                token: word("AWS_SESSION_TOKEN")?,
            },
            Some("anonymous") => Credentials::Anonymous,
            Some("role") => Credentials::Role,
            Some(_) => return Err(invalid("FROSTLINE_S3_AUTH", "keys, anonymous or role")),
        });
        settings.endpoint =
            ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"].into_iter().find_map(&get);
        if let Some(region) = word("AWS_REGION")?.or(word("AWS_DEFAULT_REGION")?) {
            settings.region = region;
        }
        settings.allow_http = get("AWS_ALLOW_HTTP").is_some_and(|v| v.eq_ignore_ascii_case("true"));
        settings.ca_bundle = get("AWS_CA_BUNDLE").map(PathBuf::from);
        let megabytes = get("FROSTLINE_S3_CACHE_MB")
            .map_or(Ok(DEFAULT_CACHE_MEGABYTES), |text| text.trim().parse())
            .map_err(|_| invalid("FROSTLINE_S3_CACHE_MB", "a whole number"))?;
        settings.cache = CACHE_PLACES
            .into_iter()
            .find_map(|(name, below)| Some(Path::new(&get(name)?).join(below)))
            .filter(|_| megabytes > 0)
            .map(|folder| Cache::new(folder, megabytes.saturating_mul(1 << 20)));
        Ok(settings)
    }

    pub(crate) fn client(&self, bucket: &str) -> Result<AmazonS3, S3Error> {
        let mut builder = match &self.credentials {
            Credentials::Keys { id, secret, token } => {
                let builder =
                    AmazonS3Builder::new().with_access_key_id(id).with_secret_access_key(secret);
                token.iter().fold(builder, AmazonS3Builder::with_token)
            }
            // With no key at all the builder would prepare to ask a metadata service.
            Credentials::Anonymous => AmazonS3Builder::new()
                .with_access_key_id("")
                .with_secret_access_key("")
                .with_skip_signature(true),
            Credentials::Role => AmazonS3Builder::from_env(),
        };
        // A transfer may take long, but not stand still.
        let mut options = ClientOptions::new()
            .with_timeout_disabled()
            .with_read_timeout(Duration::from_secs(120));
        if let Some(endpoint) = &self.endpoint {
            let url = self.checked(endpoint)?;
            if url.scheme() == "http" {
                let needs_tls = self.credentials == Credentials::Role;
                options = options.with_allow_http(true).with_no_system_certificates(!needs_tls);
            }
            builder = builder.with_endpoint(url);
        }
        if let Some(path) = &self.ca_bundle {
            let roots = authorities(path)
                .map_err(|source| S3Error::CaBundle { path: path.clone(), source })?;
            options = options.with_no_system_certificates(true);
            options = roots.into_iter().fold(options, ClientOptions::with_root_certificate);
        }
        // It fails only if the program has chosen a provider already.
        #[allow(deprecated, reason = "the other provider needs a large C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        builder
            .with_bucket_name(bucket)
            .with_region(&self.region)
            .with_client_options(options)
            .with_retry(RetryConfig { max_retries: 6, ..RetryConfig::default() })
            .build()
            .map_err(|error| S3Error::Request(error.into()))
    }

    fn checked(&self, endpoint: &str) -> Result<Url, S3Error> {
        let url = Url::parse(endpoint).map_err(|_| S3Error::Endpoint)?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        match url.scheme() {
            _ if url.authority().contains('@') || url.query().is_some() => Err(S3Error::Endpoint),
            "http" if !is_local && !self.allow_http => Err(S3Error::PlainHttp(endpoint.into())),
            "http" | "https" => Ok(url),
            _ => Err(S3Error::Endpoint),
        }
    }
}

fn authorities(path: &Path) -> Result<Vec<Certificate>, Cause> {
    let roots = Certificate::from_pem_bundle(&std::fs::read(path)?)?;
    if roots.is_empty() { Err("it holds no PEM certificate".into()) } else { Ok(roots) }
}

fn is_word(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(variables: &[(&str, &str)]) -> Result<Settings, S3Error> {
        Settings::from_variables(|wanted| {
            variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
        })
    }

    #[test]
    fn missing_keys_are_an_error() {
        assert!(matches!(settings(&[]), Err(S3Error::NoCredentials("AWS_ACCESS_KEY_ID"))));
        let half = settings(&[("AWS_ACCESS_KEY_ID", "id")]);
        assert!(matches!(half, Err(S3Error::NoCredentials("AWS_SECRET_ACCESS_KEY"))));
    }

    #[test]
    fn keys_lose_their_line_ends_and_are_never_shown() {
        let keys = [("AWS_ACCESS_KEY_ID", "id\r"), ("AWS_SECRET_ACCESS_KEY", "hunter2\n")];
        let settings = settings(&keys).unwrap();
        let expected = Credentials::Keys { id: "id".into(), secret: "hunter2".into(), token: None };
        assert_eq!(settings.credentials, expected);
        assert!(!format!("{settings:?}").contains("hunter2"));
    }

    #[test]
    fn plain_http_is_for_this_machine_unless_allowed() {
        let mut settings = Settings::new(Credentials::Anonymous);
        for endpoint in ["http://127.0.0.1:9", "http://[::1]:9", "http://localhost"] {
            settings.checked(endpoint).unwrap();
        }
        assert!(matches!(settings.checked("http://s3.invalid"), Err(S3Error::PlainHttp(_))));
        assert!(matches!(settings.checked("localhost:9"), Err(S3Error::Endpoint)));
        assert!(matches!(settings.checked("https://a:b@s3.invalid"), Err(S3Error::Endpoint)));
        settings.allow_http = true;
        settings.checked("http://s3.invalid").unwrap();
    }
}
