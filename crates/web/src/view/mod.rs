//! One self-contained HTML page that shows a capsule to a reader who has nothing else.
//!
//! Every entry is an article, which the style sheet reveals when the address's fragment names it.
//! So only the search needs JavaScript.

mod article;
mod sample;
mod summary;
mod why;

use std::fs;
use std::io::Write;
use std::path::Path;

use frostline_capsule::{Capsule, Rows};
use frostline_deposit::{About, Citation, Export};
use frostline_segment::whole_file;
use frostline_store::Generation;
use maud::{Markup, PreEscaped, html};

use self::article::{article, fragment};
use self::sample::{Room, Sample};
#[cfg(feature = "serve")]
pub(crate) use self::summary::member_table;
use crate::ViewError;
use crate::pages::frame::{emblem, head_start};
use crate::pages::overview::credits;
use crate::pages::parts::{Grouped, citation, count};
use crate::pages::{COPY_SCRIPT, RANK_SCRIPT, STYLE};

/// How every page from [`CapsulePage`] begins, which tells it from a file that should not be replaced.
const VIEW_START: &str = concat!(
    "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
    "<meta name=\"generator\" content=\"Frostline\">\n",
);
const VIEW_SCRIPT: &str = include_str!("../assets/view.js");
pub(crate) const VIEW_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// This keeps a page to a few tens of megabytes.
const ROOM: Room = Room { entries: [10_000, 2_500, 1_500], links: 12_000, property_bytes: 2 << 20 };

/// What a capsule's page shows besides the capsule.
#[derive(Clone, Debug, Default)]
pub struct CapsulePage {
    /// The title and the credits.
    pub about: About,
    /// Where the members' names and values are: the capsule's Version, or its deposit. Only content
    /// with the digest that the capsule has is shown, and nothing of an entry that is no member.
    pub content: Option<Generation>,
}

impl CapsulePage {
    /// Gives `export` the page of `capsule`, whose Version is `content`.
    pub fn attach_to(
        export: &mut Export,
        capsule: &Capsule,
        content: Generation,
    ) -> Result<(), ViewError> {
        let page = Self { about: export.about.clone(), content: Some(content) };
        page.write(capsule, export.page.insert(Vec::new())).map(drop)
    }

    /// Writes the page of `capsule`, whose every row is checked on the way. Equal input gives equal
    /// bytes. Returns how many rows the page leaves out: of a large capsule it holds those nearest
    /// the roots, and says so.
    pub fn write(&self, capsule: &Capsule, mut out: impl Write) -> Result<u64, ViewError> {
        let sample = Sample::of(capsule, self.content.as_ref(), &ROOM)?;
        let (fingerprint, context) = (capsule.fingerprint(), capsule.context());
        let short_name = format!("Capsule {fingerprint:.12}");
        let title = self.about.title.as_deref().unwrap_or(&short_name);
        let cited_as = format!("Frostline capsule {fingerprint:.12}");
        let page = html! {
            (PreEscaped(VIEW_START))
            (head_start(VIEW_POLICY, title))
            style { (PreEscaped(STYLE)) }
            body.single { main {
                header.hero {
                    p.faint { (emblem()) " A frozen selection of a Frostline graph" }
                    h1 { (title) }
                    (credits(&self.about))
                }
                (self.notices(&sample))
                (summary::tiles(&sample.counts))
                @if sample.entries.is_empty() { p.notice { "The capsule has no entries." } }
                div.browser hidden[sample.entries.is_empty()] {
                    (self.members(&sample))
                    div { @for place in 0..sample.entries.len() { (article(&sample, place, &cited_as)) } }
                }
                header.hero { h2.name { "About this capsule" } }
                div.halves {
                    div {
                        section.card.cite { h2 { "Cite it" } (citation(&Citation::new(capsule, &self.about, None))) }
                        section.card #selector { h2 { "How it was selected" } (summary::selector(context)) }
                    }
                    section.card {
                        h2 { "What it commits to" }
                        dl { dt { "Fingerprint" } dd { code { (fingerprint) } } (summary::commitments(context, &sample)) }
                        p.faint {
                            "The fingerprint covers these and every row. It is no signature: "
                            code { "frostline capsule validate" } " checks a capsule against its Version."
                        }
                    }
                }
            }
            script { (PreEscaped([COPY_SCRIPT, RANK_SCRIPT, VIEW_SCRIPT].concat())) } }
            (PreEscaped("</html>\n"))
        };
        out.write_all(page.0.as_bytes()).map_err(ViewError::Write)?;
        Ok(sample.left_out().iter().sum())
    }

    fn notices(&self, sample: &Sample) -> Markup {
        let [entries, links] = sample.left_out();
        html! {
            @if self.content.is_none() { p.notice {
                b { "This page has no names or values." }
                " A capsule holds only ids, labels and digests, and neither its store nor its deposit was at hand."
            } }
            @if entries + links > 0 { p.notice {
                "The counts cover the whole capsule. This page holds the rows nearest the roots, and leaves out "
                (count(entries, "entry", "entries")) " and " (count(links, "link", "links"))
                @if entries > 0 && sample.has_every_member() { ", though none of those entries is a member" }
                ". The capsule file has them all: open it with " code { "frostline capsule show" } " or any Arrow reader."
            } }
            @if sample.tally.unstable > 0 { p.notice {
                "Rows with unstable ids: " (Grouped(sample.tally.unstable))
                ". A rebuild of the store may give those ids to other things, so do not cite them."
            } }
        }
    }

    fn members(&self, sample: &Sample) -> Markup {
        let mut caveats = Vec::new();
        if let entries @ 1.. = sample.left_out()[0] {
            caveats.push(format!(
                "{} left out of this page, and not searched.",
                count(entries, "entry is", "entries are")
            ));
        }
        caveats.extend(
            self.content.is_none().then(|| "This page has no names or values to search.".into()),
        );
        html! { nav.card aria-label="Entries" {
            h2 { "Entries" }
            form #filters role="search" autocomplete="off" hidden {
                input name="words" type="search" aria-label="Search" placeholder="Search names, values and ids";
                select name="role" aria-label="Role" {
                    option value="" { "Every role" }
                    @for role in ["active", "required", "boundary"] { option { (role) } }
                }
            }
            p #found.faint role="status" data-caveat=(caveats.join(" ")) {}
            ul #members { @for entry in &sample.entries {
                li class=(entry.role) { a href=(fragment(&entry.id)) {
                    @match &entry.content { Some(content) => (content.name), None => (entry.labels.join(", ")) }
                    code { (entry.id) }
                } }
            } }
            button #more type="button" hidden { "Show more" }
        } }
    }
}

/// [`CapsulePage::write`] for a capsule alone, whose page then has no names or values.
pub fn view(capsule: &Capsule, title: Option<&str>, out: impl Write) -> Result<u64, ViewError> {
    let about = About { title: title.map(String::from), ..About::default() };
    CapsulePage { about, content: None }.write(capsule, out)
}

/// The counts and the first members of a capsule or a slice, with why each is there, as a piece of
/// HTML without style or script. It suits a notebook. `content` is as in [`CapsulePage::content`].
pub fn selection_html<R: Rows>(rows: &R, content: Option<&Generation>) -> Result<String, ViewError>
where
    ViewError: From<R::Error>,
{
    Ok(summary::member_table(rows, content, 10, &|_| None)?.into_string())
}

/// Puts a `page` from [`CapsulePage`] in the file at `path`, which appears whole and durable or not at all.
///
/// It replaces an earlier page or an empty file, and nothing else. A device or a pipe, such as
/// `/dev/stdout`, is written in place.
pub fn save_view(page: &[u8], path: &Path) -> Result<(), ViewError> {
    let failed = |source| ViewError::Save { path: path.into(), source };
    if path.metadata().is_ok_and(|found| !found.is_file()) {
        return fs::write(path, page).map_err(failed);
    }
    let is_page = |start: &[u8]| start == VIEW_START.as_bytes();
    if !whole_file::is_replaceable(path, VIEW_START.len() as u64, is_page).map_err(failed)? {
        return Err(ViewError::Occupied(path.into()));
    }
    whole_file::write(path, failed, |file| file.write_all(page).map_err(failed))
}
