//! The files on disk.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use arrow_ipc::reader::FileReader;
use frostline_store::*;

use crate::model::Model;

fn objects(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder.join("objects")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn every_sheet_is_an_ordinary_arrow_file() {
    let folder = tempfile::tempdir().unwrap();
    Model::chain(3).publish(&Store::in_folder(folder.path()));
    let mut sheets = Vec::new();
    for path in objects(folder.path()).iter().filter(|path| path.extension().unwrap() == "arrow") {
        let batch =
            FileReader::try_new(File::open(path).unwrap(), None).unwrap().next().unwrap().unwrap();
        let names: Vec<_> =
            batch.schema_ref().fields().iter().map(|field| field.name().as_str()).collect();
        sheets.push(format!("{} x {}", names.join(" "), batch.num_rows()));
    }
    sheets.sort();
    assert_eq!(
        sheets,
        ["digest keys properties.n x 3", "hash address x 3", "links x 2", "links x 2"]
    );
}

#[test]
fn a_changed_or_missing_byte_is_refused_or_changes_nothing_that_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let (store, model) = (Store::in_folder(folder.path()), Model::chain(3));
    model.publish(&store);
    for path in objects(folder.path()).into_iter().chain([folder.path().join("head.json")]) {
        let sound = fs::read(&path).unwrap();
        for at in (0..sound.len()).step_by(7) {
            let mut flipped = sound.clone();
            flipped[at] ^= 1;
            for bytes in [&flipped, &sound[..at]] {
                fs::write(&path, bytes).unwrap();
                if let Ok(read) = store.current().and_then(|generation| Model::read(&generation)) {
                    assert_eq!(read, model);
                }
                assert!(store.check().is_err(), "{} at {at}", path.display());
            }
        }
        fs::write(&path, sound).unwrap();
    }
    store.check().unwrap();
}

#[test]
fn a_later_format_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("head.json"), r#"{"format":"frostline-store","version":2}"#)
        .unwrap();
    assert!(matches!(
        Store::in_folder(folder.path()).head(),
        Err(StoreError::UnknownFormat { found: 2, .. })
    ));
}
