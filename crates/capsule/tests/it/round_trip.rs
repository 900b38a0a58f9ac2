//! What is frozen comes back.

use std::fs;
use std::io::Cursor;

use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::FileWriter;
use frostline_capsule::{
    Capsule, CapsuleError, CapsuleFormat, Context, RowList, Rows, Run, Section, freeze,
    freeze_over, freeze_to,
};

use crate::fixture::{Chain, bytes_of, context, open};

#[test]
fn rows_and_context_come_back_across_many_runs() {
    let chain = Chain::new(20_000);
    let capsule = open(bytes_of(chain.rows())).unwrap();
    capsule.verify().unwrap();
    assert_eq!(*capsule.context(), context());
    let runs = Section::ALL.into_iter().flat_map(|section| capsule.runs(section).unwrap());
    let runs: Vec<_> = runs.map(Result::unwrap).collect();
    assert_eq!(runs.len(), 12);
    assert!(runs.iter().flat_map(|run| run.rows()).eq(chain.rows()));
}

#[test]
fn runs_that_are_read_on_all_cores_arrive_in_order() {
    let chain = Chain::new(20_000);
    let (capsule, mut ids) = (open(bytes_of(chain.rows())).unwrap(), Vec::new());
    let ids_of =
        |run: Run| Ok::<Vec<_>, CapsuleError>(run.rows().map(|row| row.id.to_owned()).collect());
    for section in Section::ALL {
        capsule.map_runs(section, ids_of, |more| ids.extend(more)).unwrap();
    }
    assert!(ids.iter().eq(chain.rows().iter().map(|row| row.id)));
}

#[test]
fn a_capsule_that_is_frozen_again_has_the_same_bytes() {
    let bytes = bytes_of(Chain::new(5_000).rows());
    let (capsule, mut copy) = (open(bytes.clone()).unwrap(), Cursor::new(Vec::new()));
    freeze(&capsule, capsule.context(), u64::MAX, &mut copy).unwrap();
    assert!(copy.into_inner() == bytes);
}

#[test]
fn an_empty_selection_is_a_capsule() {
    let capsule = open(bytes_of(vec![])).unwrap();
    capsule.verify().unwrap();
    assert_eq!(capsule.counts().unwrap().total(), 0);
}

#[test]
fn arrow_reads_it_as_a_file_and_as_a_stream() {
    let bytes = bytes_of(Chain::new(5).rows());
    let file = FileReader::try_new(Cursor::new(&bytes), None).unwrap();
    let stream = StreamReader::try_new(&bytes[8..], None).unwrap();
    let batches: Vec<_> = file.map(Result::unwrap).collect();
    assert_eq!(batches, stream.map(Result::unwrap).collect::<Vec<_>>());
    assert_eq!(batches.iter().map(|batch| batch.num_rows()).sum::<usize>(), 11);
}

#[test]
fn the_fingerprint_survives_another_writer() {
    let bytes = bytes_of(Chain::new(5).rows());
    let reader = FileReader::try_new(Cursor::new(&bytes), None).unwrap();
    let mut writer = FileWriter::try_new(Vec::new(), &reader.schema()).unwrap();
    reader.for_each(|batch| writer.write(&batch.unwrap()).unwrap());
    let rewritten = writer.into_inner().unwrap();
    assert_ne!(rewritten, bytes);
    let capsule = open(rewritten).unwrap();
    capsule.verify().unwrap();
    assert_eq!(capsule.fingerprint(), open(bytes).unwrap().fingerprint());
}

#[test]
fn the_golden_file_of_format_1_is_read_and_written() {
    let golden = include_bytes!("../golden/format-1.arrow");
    open(golden.to_vec()).unwrap().verify().unwrap();
    let (context, chain) = (Context { format: CapsuleFormat::V1, ..context() }, Chain::new(3));
    let mut written = Cursor::new(Vec::new());
    freeze(&RowList::new(chain.rows()), &context, u64::MAX, &mut written).unwrap();
    assert!(written.into_inner() == golden);
}

#[test]
fn a_size_limit_is_exact_and_leaves_no_file() {
    let (folder, chain) = (tempfile::tempdir().unwrap(), Chain::new(5));
    let (path, rows) = (folder.path().join("c.arrow"), RowList::new(chain.rows()));
    let size = bytes_of(chain.rows()).len() as u64;
    let refused = freeze_to(&rows, &context(), size - 1, &path);
    assert!(matches!(refused, Err(CapsuleError::TooLarge(_))));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
    assert_eq!(freeze_to(&rows, &context(), size, &path).unwrap().bytes, size);
}

#[test]
fn freezing_replaces_another_capsule_only_when_told_and_never_another_file() {
    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("c.arrow"), RowList::default());
    fs::write(&path, bytes_of(Chain::new(5).rows())).unwrap();
    let refused = freeze_to(&rows, &context(), u64::MAX, &path);
    assert!(matches!(refused, Err(CapsuleError::HoldsAnother(_))));
    assert!(fs::read(&path).unwrap() == bytes_of(Chain::new(5).rows()));
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    freeze_over(&rows, &context(), u64::MAX, &path).unwrap();
    freeze_to(&rows, &context(), u64::MAX, &path).unwrap();
    assert_eq!(Capsule::open(&path).unwrap().counts().unwrap().total(), 0);

    fs::write(&path, "a year of notes").unwrap();
    let refused = freeze_over(&rows, &context(), u64::MAX, &path);
    assert!(matches!(refused, Err(CapsuleError::Occupied(_))));
    assert_eq!(fs::read_to_string(&path).unwrap(), "a year of notes");
}

#[cfg(unix)]
#[test]
fn a_replaced_capsule_stays_private_and_survives_a_failure() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (path, rows) = (folder.path().join("c.arrow"), RowList::default());
    let earlier = bytes_of(Chain::new(5).rows());
    fs::write(&path, &earlier).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
    freeze_over(&rows, &context(), 1, &path).unwrap_err();
    assert!(fs::read(&path).unwrap() == earlier);
    freeze_over(&rows, &context(), u64::MAX, &path).unwrap();
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
