//! A segment store in one append-only JSON Lines file, with a segment on each line.
//!
//! `cargo run -p frostline-segment --example jsonl_store` checks it with the conformance kit.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use frostline_segment::{
    Append, Damage, Header, Position, Problem, Record, Seal, SegmentStore, StoreError, Visitor,
    conformance,
};
use serde::{Deserialize, Serialize};

/// The version of this layout.
const FORMAT: u32 = 1;

struct JsonLinesStore {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Line {
    format: u32,
    header: Header,
    seal: Seal,
    /// Each record's key and its other columns.
    records: Vec<(String, [Option<String>; 4])>,
}

impl JsonLinesStore {
    /// The whole lines and their length. What follows them is an append that never finished.
    fn load(&self, file: &mut File) -> Result<(Vec<Line>, u64), StoreError> {
        // A writer may have died before it synced, and no one may see what a crash could undo.
        self.sync(file)?;
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let whole = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let lines =
            text[..whole].split_inclusive(|&byte| byte == b'\n').zip(1..).map(|(line, number)| {
                let line =
                    serde_json::from_slice::<Line>(line).ok().filter(|line| line.format == FORMAT);
                line.ok_or_else(|| {
                    Damage::in_segment(number, Problem::malformed("is no line of format 1"))
                })
            });
        Ok((lines.collect::<Result<_, _>>()?, whole as u64))
    }

    /// A new file's name is durable only once its folder is synced too.
    fn sync(&self, file: &File) -> std::io::Result<()> {
        file.sync_all()?;
        File::open(self.path.canonicalize()?.parent().unwrap_or(Path::new("/")))?.sync_all()
    }
}

impl SegmentStore for JsonLinesStore {
    fn location(&self) -> String {
        self.path.display().to_string()
    }

    fn read(&mut self, from: Position, visitor: &mut dyn Visitor) -> Result<(), StoreError> {
        let mut file = match File::open(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        file.lock_shared()?;
        let (lines, _) = self.load(&mut file)?;
        let Some(first) = lines.first() else { return Ok(()) };
        visitor.header(first.header.clone());
        for line in lines.iter().filter(|line| line.seal.segment >= from.segment) {
            visitor.seal(line.seal.clone());
        }
        let records = (1..).zip(lines.iter().flat_map(|line| &line.records));
        for (seq, (key, columns)) in records.filter(|(seq, _)| *seq >= from.seq) {
            let record = Record::from_columns(key, columns.each_ref().map(Option::as_deref));
            let malformed = || Damage::in_record(seq, Problem::malformed("has the wrong columns"));
            visitor.record(seq, record.ok_or_else(malformed)?);
        }
        Ok(())
    }

    fn append(&mut self, append: Append<'_>) -> Result<(), StoreError> {
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&self.path)?;
        // Held until the file is closed, so no append comes between the check and the write.
        file.lock()?;
        let (lines, whole) = self.load(&mut file)?;
        append.check_head(lines.last().map(|line| (line.seal.segment, &*line.seal.body_sha256)))?;

        let (header, mut records) = (append.header.clone(), Vec::new());
        let seal = append.drain(|batch| {
            let owned =
                |record: Record| (record.key.into(), record.columns().map(|c| c.map(String::from)));
            records.extend(batch.iter().map(owned));
            Ok::<_, StoreError>(())
        })?;
        let line = Line { format: FORMAT, header, seal, records };

        file.set_len(whole)?;
        file.seek(SeekFrom::Start(whole))?;
        file.write_all(&serde_json::to_vec(&line).map_err(StoreError::failed)?)?;
        // The line end commits the segment, so it must not reach the disk before the rest.
        file.sync_all()?;
        file.write_all(b"\n")?;
        Ok(self.sync(&file)?)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut count = 0;
    conformance::check(|| {
        count += 1;
        let path = folder.path().join(format!("{count}.jsonl"));
        move || JsonLinesStore { path: path.clone() }
    })?;
    println!("The JSON Lines store keeps the contract.");
    Ok(())
}

#[test]
fn it_keeps_the_contract() {
    main().unwrap();
}
