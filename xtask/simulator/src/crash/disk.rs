//! A disk that keeps only what POSIX promises.
//!
//! A write to a file is safe once that file is synced. A change to a folder's names is safe once
//! that folder is synced. Of the rest, any part may survive a power cut, and a write may be torn.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::random::Random;

/// What a program did, with paths relative to the disk's root.
#[derive(Clone, Debug)]
pub(super) enum Event {
    MakeFolder(PathBuf),
    /// Makes an empty file, unless there is one.
    Create(PathBuf),
    Write(PathBuf, usize, Vec<u8>),
    Resize(PathBuf, usize),
    Rename(PathBuf, PathBuf),
    Link(PathBuf, PathBuf),
    Remove(PathBuf),
    Sync(PathBuf),
    /// Output, which changes no file.
    Print(Vec<u8>),
}

/// Files by path, and folders as `None`.
pub(super) type Image = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Which unsynced changes survive.
#[derive(Clone, Copy, Debug)]
pub(super) enum Survivors {
    All,
    None,
    /// Names without their bytes: the worst case for a file that was renamed before its sync.
    Names,
    Random(u64),
}

#[derive(Clone, Debug)]
enum Change {
    Write(usize, Vec<u8>),
    Resize(usize),
    /// These names come to mean these inodes, or nothing, all at once.
    Names(Vec<(OsString, Option<usize>)>),
}

#[derive(Clone, Debug, Default)]
struct Contents {
    bytes: Vec<u8>,
    names: BTreeMap<OsString, usize>,
}

impl Contents {
    fn apply(&mut self, change: &Change) {
        match change {
            Change::Write(at, bytes) => {
                self.bytes.resize(self.bytes.len().max(at + bytes.len()), 0);
                self.bytes[*at..at + bytes.len()].copy_from_slice(bytes);
            }
            Change::Resize(length) => self.bytes.resize(*length, 0),
            Change::Names(names) => names.iter().for_each(|(name, inode)| {
                self.names.remove(name);
                self.names.extend(inode.map(|inode| (name.clone(), inode)));
            }),
        }
    }
}

#[derive(Clone, Debug, Default)]
struct Inode {
    is_folder: bool,
    live: Contents,
    durable: Contents,
    unsynced: Vec<Change>,
}

/// Inodes, of which the first is the root.
#[derive(Clone, Debug)]
pub(super) struct Disk(Vec<Inode>);

impl Disk {
    /// A disk that durably holds these empty folders.
    pub(super) fn new(folders: &[&str]) -> Result<Self> {
        let mut disk = Self(vec![Inode { is_folder: true, ..Inode::default() }]);
        folders.iter().try_for_each(|name| disk.apply(&Event::MakeFolder(name.into())))?;
        disk.apply(&Event::Sync(PathBuf::new()))?;
        Ok(disk)
    }

    fn find(&self, path: &Path) -> Result<usize> {
        let inode = path.iter().try_fold(0, |at, name| self.0[at].live.names.get(name).copied());
        inode.with_context(|| format!("the simulated disk has no {}", path.display()))
    }

    fn change(&mut self, inode: usize, change: Change) {
        self.0[inode].live.apply(&change);
        self.0[inode].unsynced.push(change);
    }

    fn name(&mut self, names: &[(&Path, Option<usize>)]) -> Result<()> {
        let folder = names[0].0.parent().context("the root has no name")?;
        if names.iter().any(|(path, _)| path.parent() != Some(folder)) {
            bail!("a rename between folders is not simulated: {names:?}");
        }
        let names = names.iter().filter_map(|(path, to)| Some((path.file_name()?.into(), *to)));
        self.change(self.find(folder)?, Change::Names(names.collect()));
        Ok(())
    }

    pub(super) fn apply(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Create(path) if self.find(path).is_ok() => {}
            Event::Create(path) | Event::MakeFolder(path) => {
                let is_folder = matches!(event, Event::MakeFolder(_));
                self.0.push(Inode { is_folder, ..Inode::default() });
                self.name(&[(path, Some(self.0.len() - 1))])?;
            }
            Event::Write(path, at, bytes) => {
                self.change(self.find(path)?, Change::Write(*at, bytes.clone()));
            }
            Event::Resize(path, length) => self.change(self.find(path)?, Change::Resize(*length)),
            Event::Rename(from, to) => self.name(&[(from, None), (to, Some(self.find(from)?))])?,
            Event::Link(from, to) => self.name(&[(to, Some(self.find(from)?))])?,
            Event::Remove(path) => self.name(&[(path, None)])?,
            Event::Sync(path) => {
                let inode = self.find(path)?;
                let inode = &mut self.0[inode];
                inode.durable = inode.live.clone();
                inode.unsynced.clear();
            }
            Event::Print(_) => {}
        }
        Ok(())
    }

    /// What the disk holds after a power cut.
    pub(super) fn image(&self, survivors: Survivors) -> Image {
        let mut random =
            Random::new(if let Survivors::Random(seed) = survivors { seed } else { 0 });
        let (mut image, mut waiting) = (Image::new(), vec![(PathBuf::new(), &self.0[0])]);
        while let Some((path, inode)) = waiting.pop() {
            let mut contents = inode.durable.clone();
            for change in &inode.unsynced {
                match (survivors, change) {
                    (Survivors::All, _) | (Survivors::Names, Change::Names(_)) => {
                        contents.apply(change);
                    }
                    (Survivors::Random(_), Change::Write(at, bytes)) if random.one_in(4) => {
                        let torn = bytes[..random.below(bytes.len())].into();
                        contents.apply(&Change::Write(*at, torn));
                    }
                    (Survivors::Random(_), _) if random.one_in(2) => contents.apply(change),
                    _ => {}
                }
            }
            waiting.extend(contents.names.iter().map(|(name, at)| (path.join(name), &self.0[*at])));
            image.insert(path, (!inode.is_folder).then_some(contents.bytes));
        }
        image
    }
}

/// Makes `root` hold exactly `image`.
pub(super) fn lay_out(image: &Image, root: &Path) -> Result<()> {
    fs::remove_dir_all(root)?;
    for (path, bytes) in image {
        match bytes {
            Some(bytes) => fs::write(root.join(path), bytes)?,
            None => fs::create_dir(root.join(path))?,
        }
    }
    Ok(())
}

/// What `root` holds.
pub(super) fn image_of(root: &Path) -> Result<Image> {
    let (mut image, mut waiting) = (Image::new(), vec![PathBuf::new()]);
    while let Some(path) = waiting.pop() {
        let whole = root.join(&path);
        if whole.is_dir() {
            for entry in fs::read_dir(&whole)? {
                waiting.push(path.join(entry?.file_name()));
            }
        }
        image.insert(path, whole.is_file().then(|| fs::read(&whole)).transpose()?);
    }
    Ok(image)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_needs_both_its_own_sync_and_its_folders() {
        let mut disk = Disk::new(&[]).unwrap();
        let mut after = |event, survivors| {
            disk.apply(&event).unwrap();
            disk.image(survivors).remove(Path::new("b")).flatten()
        };
        after(Event::Create("a".into()), Survivors::All);
        after(Event::Write("a".into(), 0, vec![7]), Survivors::All);
        assert_eq!(after(Event::Rename("a".into(), "b".into()), Survivors::Names), Some(vec![]));
        assert_eq!(after(Event::Sync("b".into()), Survivors::None), None);
        assert_eq!(after(Event::Sync("".into()), Survivors::None), Some(vec![7]));
    }
}
