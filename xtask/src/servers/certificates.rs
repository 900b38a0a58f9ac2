use std::path::Path;
use std::process::Command;

use anyhow::Result;

/// An authority that signs the server (as `localhost` only) and a client, and one that signs nothing.
pub(super) fn make(folder: &Path) -> Result<()> {
    let signed = "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE";
    for (file, rest) in [
        ("ca", "-subj /CN=authority".to_owned()),
        ("stranger", "-subj /CN=stranger".to_owned()),
        ("server", format!("-subj /CN=localhost -addext subjectAltName=DNS:localhost {signed}")),
        ("client", format!("-subj /CN=by_cert {signed}")),
    ] {
        let request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        let arguments = format!("{request} -keyout {file}.key -out {file}.crt {rest}");
        let made =
            Command::new("openssl").args(arguments.split(' ')).current_dir(folder).output()?;
        anyhow::ensure!(
            made.status.success(),
            "openssl: {}",
            String::from_utf8_lossy(&made.stderr)
        );
    }
    Ok(())
}
