//! Runs the real binary under `strace`, to learn what it asks of the disk and to make that fail.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Context, Result, bail};

use super::command::Command;
use super::disk::Event;

/// A `?` marks a call that some processors lack.
const CALLS: &str = "?open,openat,write,pwrite64,lseek,ftruncate,fsync,fdatasync,?rename,?renameat,\
                     renameat2,?link,linkat,?unlink,unlinkat,?rmdir,?mkdir,mkdirat";

/// Makes each thread's `nth` such call fail, and if `lasts`, its later ones too.
#[derive(Clone, Debug)]
pub(super) struct Fault {
    pub(super) call: String,
    pub(super) nth: usize,
    pub(super) lasts: bool,
}

pub(super) struct Trace {
    pub(super) output: Output,
    pub(super) events: Vec<Event>,
    /// Each call that changed the disk, with how many of its name its thread had made by then.
    pub(super) writes: Vec<(String, usize)>,
    /// Whether the fault struck.
    pub(super) was_struck: bool,
}

pub(super) fn record(
    [strace, binary]: [&Path; 2],
    command: Command,
    folder: &Path,
    fault: Option<&Fault>,
) -> Result<Trace> {
    let log = tempfile::NamedTempFile::new()?;
    // Follow threads, name each descriptor's file, and write all text whole and in hex.
    let mut options = format!("-f -qq -y -xx -s 67108864 -e signal=none -e trace={CALLS}");
    if let Some(Fault { call, nth, lasts }) = fault {
        let (error, onwards) = if *lasts { ("ENOSPC", "+") } else { ("EIO", "") };
        options += &format!(" -e inject={call}:error={error}:when={nth}{onwards}");
    }
    let mut program = vec![strace.into(), "-o".into(), log.path().into()];
    program.extend(options.split(' ').map(PathBuf::from).chain([binary.into()]));
    let output = command.process(&program, folder)?.output()?;

    let mut trace = Trace { output, events: Vec::new(), writes: Vec::new(), was_struck: false };
    let (mut begun, mut counts) = (BTreeMap::new(), BTreeMap::new());
    let mut offsets = BTreeMap::new();
    let text = fs::read_to_string(&log)?;
    for (thread, line) in text.lines().filter_map(|line| line.split_once(' ')) {
        if let Some(start) = line.strip_suffix(" <unfinished ...>") {
            begun.insert(thread, start);
            continue;
        }
        let line = match line.split_once(" resumed>") {
            Some((_, end)) => format!("{}{end}", begun.remove(thread).unwrap_or_default()),
            None => line.into(),
        };
        let Some((name, rest)) = line.trim_start().split_once('(') else { continue };
        let Some((arguments, result)) = rest.rsplit_once(" = ") else { continue };
        let count: &mut usize = counts.entry((thread, name.to_owned())).or_default();
        *count += 1;
        trace.was_struck |= result.contains("(INJECTED)");
        if !result.starts_with(['-', '?']) {
            let arguments = arguments.trim_end().trim_end_matches(')').split(", ").collect();
            let events = Call { name, arguments, result, root: folder }.events(&mut offsets);
            let events = events.with_context(|| format!("cannot follow `{line:.400}`"))?;
            if events.iter().any(|event| !matches!(event, Event::Print(_))) {
                trace.writes.push((name.into(), *count));
            }
            trace.events.extend(events);
        }
    }
    Ok(trace)
}

/// A call that succeeded, as `strace` wrote it.
struct Call<'a> {
    name: &'a str,
    arguments: Vec<&'a str>,
    result: &'a str,
    root: &'a Path,
}

/// The bytes in `"\x61\x62"` or `3<\x61\x62>`.
fn bytes(text: &str) -> Vec<u8> {
    let byte = |digits: &str| u8::from_str_radix(digits.get(..2)?, 16).ok();
    text.split("\\x").skip(1).filter_map(byte).collect()
}

fn path(text: &str) -> PathBuf {
    String::from_utf8_lossy(&bytes(text)).into_owned().into()
}

impl Call<'_> {
    /// `None` for a path that is not on the simulated disk.
    fn inside(&self, path: PathBuf) -> Option<PathBuf> {
        Some(path.strip_prefix(self.root).ok()?.components().collect())
    }

    /// The file that a descriptor is open on.
    fn file(&self, descriptor: &str) -> Option<PathBuf> {
        self.inside(path(descriptor)).filter(|_| !descriptor.contains("(deleted)"))
    }

    /// The `nth` path that the call names. In the `at` calls, each follows its folder.
    fn named(&self, nth: usize) -> Option<PathBuf> {
        self.inside(match self.name.trim_end_matches('2').ends_with("at") {
            true => path(self.arguments[2 * nth]).join(path(self.arguments[2 * nth + 1])),
            false => self.root.join(path(self.arguments[nth])),
        })
    }

    /// `offsets` has the place that each descriptor writes at next.
    fn events(&self, offsets: &mut BTreeMap<String, usize>) -> Result<Vec<Event>> {
        let has_flag = |flag| self.arguments.iter().any(|argument| argument.contains(flag));
        let first = self.arguments[0];
        let event = match self.name {
            "lseek" => offsets.insert(first.into(), self.result.parse()?).and(None),
            "open" | "openat" => {
                offsets.remove(self.result);
                let Some(file) = self.file(self.result) else { return Ok(Vec::new()) };
                let created = has_flag("O_CREAT").then(|| Event::Create(file.clone()));
                let emptied = has_flag("O_TRUNC").then_some(Event::Resize(file, 0));
                return Ok(created.into_iter().chain(emptied).collect());
            }
            "write" | "pwrite64" => {
                let mut written = bytes(self.arguments[1]);
                written.truncate(self.result.parse()?);
                let at = match self.arguments.get(3) {
                    Some(at) => at.parse()?,
                    None => {
                        let offset = offsets.entry(first.into()).or_default();
                        std::mem::replace(offset, *offset + written.len())
                    }
                };
                match first.starts_with("1<") {
                    true => Some(Event::Print(written)),
                    false => self.file(first).map(|file| Event::Write(file, at, written)),
                }
            }
            "ftruncate" => {
                let length = self.arguments[1].parse()?;
                self.file(first).map(|file| Event::Resize(file, length))
            }
            "fsync" | "fdatasync" => self.file(first).map(Event::Sync),
            "rename" | "renameat" | "renameat2" => {
                self.named(0).zip(self.named(1)).map(|(from, to)| Event::Rename(from, to))
            }
            "link" | "linkat" => {
                self.named(0).zip(self.named(1)).map(|(from, to)| Event::Link(from, to))
            }
            "unlink" | "unlinkat" | "rmdir" => self.named(0).map(Event::Remove),
            "mkdir" | "mkdirat" => self.named(0).map(Event::MakeFolder),
            other => bail!("the call {other} is not simulated"),
        };
        Ok(event.into_iter().collect())
    }
}
