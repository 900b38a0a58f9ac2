//! The pages of one Version, or of a capsule's members, as a folder for any static host.

mod entries;
mod files;
mod finding;
mod register;

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use frostline_capsule::Capsule;
use frostline_deposit::WebAddress;
use frostline_key::Digest;
use frostline_project::{Catalog, CatalogScope, Project};
use frostline_slice::Unstable;
use frostline_store::{Store, StoreError};
use frostline_system::threads;
use maud::html;

use self::files::Files;
use self::register::{REGISTER_FILE, Register};
use crate::addresses::{Addresses, Host};
use crate::pages::frame::Frame;
use crate::pages::overview::overview;
use crate::pages::{COPY_SCRIPT, STYLE};
use crate::{CapsulePage, SiteError};

/// How to write a static site.
///
/// Writing to the folder of an earlier run changes only the files that differ. Every id and revision
/// that the folder has published keeps its page, which then says what became of it.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Where the folder will be on the web, for citations and the sitemap. By default it is the
    /// project's `url`. The links between pages do not depend on it.
    pub url: Option<WebAddress>,
    /// Whether to publish store-minted ids.
    pub unstable: Unstable,
    /// Whether [`Self::write_version`] also copies the Version into the folder, so that the site's
    /// URL can be read as a store.
    pub with_store: bool,
}

/// What writing a site did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SiteWritten {
    /// How many entries it shows.
    pub entries: u64,
    /// How many other ids keep the page that they had.
    pub retired: u64,
    /// How many files are new or changed, not counting those of the store.
    pub files_written: u64,
    /// How many were right already.
    pub files_unchanged: u64,
    /// Whether its URL was known, without which it has no sitemap and its citations no link.
    pub has_url: bool,
    /// Whether some of its ids may not be pushed yet; see [`Project::has_unpushed_ids`].
    pub has_unpushed_ids: bool,
}

struct Writer<'a> {
    catalog: &'a Catalog,
    register: &'a Register,
    url: Option<&'a str>,
    files: Files,
    /// Entries may share a file, which one of them writes.
    evidence: Mutex<HashSet<Digest>>,
}

impl Site {
    /// Writes the pages of the Version `name` to `folder`. Nothing of any other Version is in them.
    pub fn write_version(
        &self,
        project: &Project,
        name: &str,
        folder: &Path,
    ) -> Result<SiteWritten, SiteError> {
        let catalog = project.catalog(&CatalogScope::Versions(vec![name.into()]))?;
        let written = self.write(project, &catalog, None, folder)?;
        if self.with_store {
            Store::in_folder(folder).receive(catalog.newest().generation(), name)?;
        }
        Ok(written)
    }

    /// Validates `capsule`, and writes the pages of its members, and its own page, to `folder`.
    pub fn write_members(
        &self,
        project: &Project,
        capsule: &Capsule,
        folder: &Path,
    ) -> Result<SiteWritten, SiteError> {
        self.write(project, &project.catalog_of_members(capsule)?, Some(capsule), folder)
    }

    fn write(
        &self,
        project: &Project,
        catalog: &Catalog,
        capsule: Option<&Capsule>,
        folder: &Path,
    ) -> Result<SiteWritten, SiteError> {
        let url = self.url.clone().map_or_else(|| project.ids_url(), |url| Ok(Some(url)))?;
        let (edition, mut register) = (catalog.newest(), Register::read(folder)?);
        let (generation, version) = (edition.generation(), edition.name().unwrap_or_default());
        if let (count @ 1.., Unstable::Refuse) = (generation.unstable_count(), self.unstable) {
            return Err(SiteError::Unstable(count));
        }
        if let Some(ledger) = generation.checkpoint().map(|seen| seen.ledger.to_string())
            && *register.ledger.get_or_insert_with(|| ledger.clone()) != ledger
        {
            return Err(SiteError::OtherLedger(folder.into()));
        }

        let nodes = edition.entries(None)?;
        let revisions = nodes.iter().map(|&node| {
            Ok((
                String::from(generation.id(node)?),
                generation.revision(node)?,
                generation.entry_digest(node)?,
            ))
        });
        let revisions = revisions.collect::<Result<Vec<_>, StoreError>>()?;
        let ids: Vec<_> = revisions.iter().map(|(id, ..)| id.clone()).collect();
        register.add(version, revisions);
        if let Some(year) = edition.year() {
            register.years.entry(version.into()).or_insert(year);
        }
        let (files, url) = (Files::new(folder), url.as_ref().map(WebAddress::as_str));
        // The register comes first, so that no page is ever published without being on it.
        files.put_durably(REGISTER_FILE, serde_json::json!(register).to_string().as_bytes())?;

        let writer =
            Writer { catalog, register: &register, url, files, evidence: Mutex::default() };
        threads::try_map(&register.ids, |(id, revisions)| writer.write_id(id, revisions))?;
        writer.write_lists()?;
        writer.write_search(&nodes)?;
        writer.write_sitemap(&ids)?;
        writer.write_front(capsule)?;
        let (files_written, files_unchanged) = writer.files.counts();
        let (entries, retired) = (ids.len() as u64, (register.ids.len() - ids.len()) as u64);
        let (has_url, has_unpushed_ids) =
            (url.is_some(), project.has_unpushed_ids(generation.checkpoint()));
        Ok(SiteWritten {
            entries,
            retired,
            files_written,
            files_unchanged,
            has_url,
            has_unpushed_ids,
        })
    }
}

impl Writer<'_> {
    fn frame(&self, path: &str) -> Frame<'_> {
        let host = Host::Static { stand_ins: &self.register.stand_ins };
        Frame { to: Addresses::from(path, host, self.url), about: self.catalog.about() }
    }

    fn claim_evidence(&self, file: Digest) -> bool {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner).insert(file)
    }

    fn write_front(&self, capsule: Option<&Capsule>) -> Result<(), SiteError> {
        let (edition, mut frame) = (self.catalog.newest(), self.frame(""));
        if let Some(capsule) = capsule {
            let (about, content) = (frame.about.clone(), Some(edition.generation().clone()));
            let mut page = Vec::new();
            CapsulePage { about, content }.write(capsule, &mut page)?;
            self.files.put("capsule.html", page)?;
        }
        let more = html! { @if let Some(capsule) = capsule { p.card {
            "These are the members of the capsule " code { (capsule.fingerprint()) } ". "
            a href="capsule.html" { "Its own page" } " tells why each is in it."
        } } };
        self.files.put("index.html", overview(&frame, self.catalog, edition, &more)?)?;
        self.files.put("style.css", STYLE)?;
        self.files.put("copy.js", COPY_SCRIPT)?;
        // Without this file, GitHub Pages leaves out folders whose names begin with `_` or `~`.
        self.files.put(".nojekyll", "")?;
        // Hosts show this page at any depth, so only whole URLs work in it.
        let Some(url) = frame.to.public_url else { return self.files.remove("404.html").map(drop) };
        frame.to.root = format!("{url}/");
        let body = html! { p { "This site has published nothing at this address. A search may find the id." } };
        self.files.put("404.html", frame.message("No such page", &body))
    }
}
