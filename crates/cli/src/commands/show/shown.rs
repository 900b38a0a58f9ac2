//! One revision of an entry, as text or as JSON.

use std::fmt::Write;

use frostline_store::{
    Direction, Evidence, Generation, Node, Properties, PropertyWriter, Revision, ValueRef,
};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::error::CommandResult;
use crate::ui::{self, printable};

#[derive(Serialize)]
pub(super) struct Shown {
    id: String,
    stable: bool,
    family: String,
    labels: Vec<String>,
    keys: Vec<String>,
    revision: u32,
    digest: String,
    #[serde(serialize_with = "as_map")]
    properties: Named,
    evidence: Option<Evidence>,
    links_out: Vec<ShownLink>,
    links_in: Vec<ShownLink>,
    revisions: Vec<ShownRevision>,
}

#[derive(Serialize)]
struct ShownLink {
    id: String,
    #[serde(rename = "type")]
    link_type: String,
    /// The far end.
    entry: String,
    discriminator: String,
    #[serde(serialize_with = "as_map")]
    properties: Named,
}

#[derive(Serialize)]
struct ShownRevision {
    revision: u32,
    digest: String,
    versions: Vec<String>,
}

/// Names, with their values as tagged JSON.
type Named = Vec<(String, Box<RawValue>)>;

fn as_map<S: serde::Serializer>(named: &Named, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(named.iter().map(|(name, value)| (name, value)))
}

impl Shown {
    pub(super) fn read(
        generation: &Generation,
        node: Node,
        revisions: &[Revision],
        limit: usize,
    ) -> CommandResult<Self> {
        let named = |properties: Properties<'_>| -> serde_json::Result<Named> {
            let pair = |(name, value): (&str, ValueRef<'_>)| {
                Ok((name.into(), to_raw_value(&value.tagged_json())?))
            };
            properties.iter().map(pair).collect()
        };
        let mut scratch = PropertyWriter::new();
        let mut links = |direction| -> CommandResult<Vec<_>> {
            let links = generation.links(node, direction)?.iter().take(limit);
            links
                .map(|link| {
                    Ok(ShownLink {
                        id: generation.link_id(link)?,
                        link_type: generation.link_type_name(link.link_type).into(),
                        entry: generation.id(link.end(direction))?.into(),
                        discriminator: generation.link_discriminator(link)?.into(),
                        properties: named(generation.read_link_properties(link, &mut scratch)?)?,
                    })
                })
                .collect()
        };
        let (links_out, links_in) = (links(Direction::Out)?, links(Direction::In)?);
        let shape = generation.shape(node)?;
        let shown_revision = |revision: &Revision| ShownRevision {
            revision: revision.number,
            digest: revision.digest.to_string(),
            versions: revision.versions.clone(),
        };
        Ok(Self {
            id: generation.id(node)?.into(),
            stable: generation.id_kind(node).is_stable(),
            family: shape.family().into(),
            labels: shape.labels().into(),
            keys: generation.keys(node)?.iter().map(|record| record.key.into()).collect(),
            revision: generation.revision(node)?,
            digest: generation.entry_digest(node)?.to_string(),
            properties: named(generation.read_properties(node, &mut scratch)?)?,
            evidence: generation.evidence(node)?,
            links_out,
            links_in,
            revisions: revisions.iter().map(shown_revision).collect(),
        })
    }

    pub(super) fn text(&self, degrees: [usize; 2]) -> CommandResult<String> {
        let mut text = String::new();
        let mut part = |heading: &str, lines: Vec<String>| {
            let headings = std::iter::once(heading).chain(std::iter::repeat(""));
            let mut lines = headings.zip(lines).filter(|(_, line)| !line.is_empty());
            lines.try_for_each(|(heading, line)| {
                writeln!(text, "{heading:<12}{}", printable(line.trim_end()))
            })
        };
        let unstable = if self.stable { "" } else { " (store-minted: a rebuild may change it)" };
        part("id", vec![format!("{}{unstable}", self.id)])?;
        part("revision", vec![format!("{}  {}", self.revision, self.digest)])?;
        part("family", vec![self.family.clone()])?;
        part("labels", vec![self.labels.join(", ")])?;
        part("keys", self.keys.clone())?;
        part("properties", assignments(&self.properties))?;
        part("evidence", self.evidence.iter().map(describe).collect())?;
        let sides = [("links out", "to", &self.links_out), ("links in", "from", &self.links_in)];
        for ((heading, way, links), degree) in sides.into_iter().zip(degrees) {
            let line = |link: &ShownLink| {
                let ShownLink { link_type, entry, discriminator, .. } = link;
                let role = if discriminator.is_empty() {
                    String::new()
                } else {
                    format!(" ({discriminator})")
                };
                format!(
                    "{link_type} {way} {entry}{role}  {}",
                    assignments(&link.properties).join(", ")
                )
            };
            let more = degree - links.len();
            let more = (more > 0).then(|| format!("and {more} more, which --all-links prints"));
            part(heading, links.iter().map(line).chain(more).collect())?;
        }
        let line = |ShownRevision { revision, digest, versions }: &_| {
            let place = if versions.is_empty() { "" } else { "in " };
            format!("{revision}  {digest}  {place}{}", versions.join(", "))
        };
        part("history", self.revisions.iter().map(line).collect())?;
        Ok(text)
    }
}

fn assignments(properties: &Named) -> Vec<String> {
    properties.iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

fn describe(evidence: &Evidence) -> String {
    let (kind, digest, length) = match evidence {
        Evidence::Local { digest, length } => ("local".into(), Some(*digest), Some(*length)),
        Evidence::External { reference, digest, length } => {
            (format!("external {reference:?}"), *digest, *length)
        }
        Evidence::Unverifiable => ("unverifiable".into(), None, None),
    };
    let length = length.map(|length| ui::count(length, "byte", "bytes"));
    let digest = digest.map(|digest| format!("SHA-256 {digest}"));
    [Some(kind), length, digest].into_iter().flatten().collect::<Vec<_>>().join(", ")
}
