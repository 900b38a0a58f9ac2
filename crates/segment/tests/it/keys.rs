//! Seed files and pins.

use std::fs;

use frostline_segment::{Fingerprint, SeedError, SigningKey};

#[test]
fn a_seed_file_is_private_and_never_overwritten_or_shown() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("keys/seal.key");
    let key = SigningKey::create(&path).unwrap();
    let seed = fs::read_to_string(&path).unwrap();
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o777, 0o600);
    assert!(matches!(SigningKey::create(&path), Err(SeedError::Exists(_))));
    assert_eq!(SigningKey::load(&path).unwrap().public_key(), key.public_key());
    assert_eq!(format!("{key:?}"), format!("SigningKey({})", key.fingerprint()));

    fs::write(&path, format!("\u{feff} {}\r\n", seed.trim())).unwrap();
    assert_eq!(SigningKey::load(&path).unwrap().public_key(), key.public_key());
    fs::write(&path, &seed[..40]).unwrap();
    assert!(!SigningKey::load(&path).unwrap_err().to_string().contains(&seed[..40]));
}

#[test]
fn a_pin_is_a_key_or_a_fingerprint() {
    let key = SigningKey::from_seed([1; 32]);
    let public = key.public_key().to_string();
    for pin in [&public, &public["ed25519:".len()..], &format!(" {}\n", key.fingerprint())] {
        assert_eq!(pin.parse(), Ok(key.fingerprint()));
    }
    for pin in ["", "sha256:12", &key.fingerprint().to_string().to_uppercase()] {
        assert!(pin.parse::<Fingerprint>().is_err());
    }
}
