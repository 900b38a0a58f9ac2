//! What libpq's `sslmode` values mean: which connections to try, and what to check of the server.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use frostline_segment::Cause;
use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::PostgresError;
use crate::parameters::Parameters;

pub(crate) struct Tls {
    /// The connections to try, in order.
    pub(crate) attempts: &'static [SslMode],
    pub(crate) connector: MakeRustlsConnect,
}

impl Tls {
    pub(crate) fn new(parameters: &Parameters) -> Result<Self, PostgresError> {
        let invalid = |expected| PostgresError::Value { name: "sslmode", expected };
        let system_roots = parameters.get("sslrootcert") == Some("system");
        let default = if system_roots { "verify-full" } else { "prefer" };
        let mode = parameters.get("sslmode").unwrap_or(default);
        let attempts: &[SslMode] = match mode {
            // Anyone can get a certificate from a public authority, for a name of their own.
            _ if system_roots && mode != default => {
                Err(invalid("verify-full for sslrootcert=system"))?
            }
            "disable" => &[SslMode::Disable],
            "allow" => &[SslMode::Disable, SslMode::Require],
            "prefer" => &[SslMode::Prefer, SslMode::Disable],
            "require" | "verify-ca" | "verify-full" => &[SslMode::Require],
            _ => Err(invalid("disable, allow, prefer, require, verify-ca or verify-full"))?,
        };
        let file = |name, usual| parameters.file(name, usual).filter(|_| mode != "disable");
        let roots = match file("sslrootcert", ".postgresql/root.crt") {
            Some(_) if system_roots => {
                Some(trusting(rustls_native_certs::load_native_certs().certs))
            }
            Some(path) => Some(trusting(read("sslrootcert", path, certificates)?)),
            None if mode.starts_with("verify") => return Err(PostgresError::NoRootCertificate),
            None => None,
        };

        let failed = |error: rustls::Error| PostgresError::Tls(error.into());
        #[allow(deprecated, reason = "the other provider needs a large C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { roots, checks_name: mode == "verify-full", algorithms };
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(failed)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let config =
            match file("sslcert", ".postgresql/postgresql.crt") {
                None => builder.with_no_client_auth(),
                Some(certificate) => {
                    let key = file("sslkey", ".postgresql/postgresql.key").ok_or(
                        PostgresError::Value { name: "sslkey", expected: "set beside sslcert" },
                    )?;
                    let key = read("sslkey", key, |path| Ok(PrivateKeyDer::from_pem_file(path)?))?;
                    let chain = read("sslcert", certificate, certificates)?;
                    builder.with_client_auth_cert(chain, key).map_err(failed)?
                }
            };
        Ok(Self { attempts, connector: MakeRustlsConnect::new(config) })
    }
}

fn read<T>(
    name: &'static str,
    path: PathBuf,
    read: impl FnOnce(&Path) -> Result<T, Cause>,
) -> Result<T, PostgresError> {
    read(&path).map_err(|source| PostgresError::File { name, path, source })
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Cause> {
    let certificates = CertificateDer::pem_file_iter(path)?.collect::<Result<Vec<_>, _>>()?;
    if certificates.is_empty() {
        Err("it holds no PEM certificate".into())
    } else {
        Ok(certificates)
    }
}

fn trusting(certificates: Vec<CertificateDer<'static>>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}

/// As in libpq: the chain is checked whenever there are roots, and the name only in `verify-full`.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let (parsed, algorithms) =
                (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                roots,
                intermediates,
                now,
                algorithms,
            )?;
            if self.checks_name {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
