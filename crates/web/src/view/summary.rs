//! A selection as a whole: its counts, how it was made, and what it commits to.

use frostline_capsule::{Context, Counts, Role, Rows, Section};
use frostline_store::Generation;
use maud::{Markup, html};
use serde_json::Value;

use super::sample::{Room, Sample};
use super::why;
use crate::ViewError;
use crate::pages::parts::{Grouped, chips, copyable, count};

pub(super) fn tiles(counts: &Counts) -> Markup {
    use Section as S;
    let tiles = [
        ("Active", "What was selected.", S::ACTIVE_ENTRIES, S::ACTIVE_LINKS),
        (
            "Required",
            "Not selected, but a member needs it.",
            S::REQUIRED_ENTRIES,
            S::REQUIRED_LINKS,
        ),
        ("Boundary", "Just outside, and not included.", S::BOUNDARY_ENTRIES, S::BOUNDARY_LINKS),
    ];
    html! { div.tiles.roles { @for (role, meaning, entries, links) in tiles {
        div.tile {
            (role) " "
            b { (count(counts[entries], "entry", "entries")) ", " (count(counts[links], "link", "links")) } " "
            small { (meaning) }
        }
    } } }
}

/// The counts, and a table of the first `room` members with why each is there.
pub(crate) fn member_table<R: Rows>(
    rows: &R,
    content: Option<&Generation>,
    room: usize,
    href: &dyn Fn(&str) -> Option<String>,
) -> Result<Markup, ViewError>
where
    ViewError: From<R::Error>,
{
    let room = Room { entries: [room, room, 0], links: 0, property_bytes: usize::MAX };
    let sample = Sample::of(rows, content, &room)?;
    let all = sample.counts[Section::ACTIVE_ENTRIES] + sample.counts[Section::REQUIRED_ENTRIES];
    let members = sample.entries.iter().filter(|entry| entry.role != Role::Boundary);
    let more = all - members.clone().count() as u64;
    Ok(html! {
        (tiles(&sample.counts))
        @if all > 0 { div.card.scroll tabindex="0" {
            table {
                thead { tr { th { "Member" } th { "Labels" } th { "Role" } th { "Why it is here" } } }
                @for entry in members { tr {
                    td {
                        a href=[href(&entry.id)] { (entry.name()) }
                        @if entry.content.is_some() { br; code.faint { (entry.id) } }
                    }
                    td { (chips(&entry.labels)) }
                    td { (entry.role) }
                    td { (why::reason(entry)) (why::path(&sample, entry, href)) }
                } }
            }
            @if more > 0 { p.faint { "And " (count(more, "more member", "more members")) ", farther from the roots." } }
        } }
    })
}

/// The query as text that can be run, and the rest of the selector as a list.
pub(super) fn selector(context: &Context) -> Markup {
    let selector = context.brief_selector();
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let settings = selector.as_object().into_iter().flatten().filter(|(name, _)| *name != "query");
    html! {
        @if let Some(query) = selector["query"].as_str() { (copyable(query)) }
        dl { @for (name, value) in settings {
            dt { (name.replace('_', " ")) }
            dd { @match value.as_array() {
                Some(items) => @for item in items { div { code { (plain(item)) } } },
                None => code { (plain(value)) },
            } }
        } }
        details {
            summary { "As a file for " code { "frostline slice freeze --request" } }
            (copyable(&format!("{selector:#}")))
        }
    }
}

pub(super) fn commitments(context: &Context, sample: &Sample) -> Markup {
    let [local, external, unverifiable] = sample.tally.evidence.map(Grouped);
    html! {
        dt { "Version" } dd { code { (context.version) } }
        dt { "Ledger" }
        dd { @match &context.checkpoint {
            Some(at) => { (at.ledger) ", segment " (at.segment) " " code { (at.digest) } },
            None => "none",
        } }
        @for ontology in &context.ontologies {
            dt { "Ontology" } dd { (ontology.name) " " (ontology.version) " " code { (ontology.digest) } }
        }
        dt { "Evidence" } dd { (local) " local, " (external) " external, " (unverifiable) " unverifiable" }
        @for revision in context.revisions.iter().rev() {
            dt { "Revised" }
            dd {
                (revision.include.len()) " included, " (revision.exclude.len()) " excluded, "
                (revision.dropped.len()) " dropped, from " code { (revision.parent) }
            }
        }
    }
}
