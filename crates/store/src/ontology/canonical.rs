//! An ontology's canonical text. Version digests cover it, so no library's layout may decide it.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter, Write};

use super::declarations::{PropertyDeclarations, Require};
use super::document::{FORMAT, Ontology};

pub(super) struct Canonical<'a>(pub(super) &'a Ontology);

impl Display for Canonical<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ontology = self.0;
        writeln!(f, "format = {FORMAT}")?;
        writeln!(f, "name = {}", Quoted(ontology.name()))?;
        writeln!(f, "version = {}", Quoted(ontology.version()))?;
        description(f, &ontology.description)?;
        for (name, label) in &ontology.labels {
            writeln!(f, "\n[labels.{}]", Quoted(name))?;
            description(f, &label.description)?;
            labels(f, "parent", &label.parents)?;
            properties(f, &label.properties)?;
        }
        for (name, link) in &ontology.links {
            writeln!(f, "\n[links.{}]", Quoted(name))?;
            description(f, &link.description)?;
            labels(f, "from", &link.from)?;
            labels(f, "to", &link.to)?;
            match link.require {
                None => {}
                Some(Require::Never) => writeln!(f, "require = false")?,
                Some(Require::Always) => writeln!(f, "require = true")?,
                Some(Require::WhenOnly) => writeln!(f, "require = \"only\"")?,
            }
            properties(f, &link.properties)?;
        }
        Ok(())
    }
}

fn description(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    if text.is_empty() { Ok(()) } else { writeln!(f, "description = {}", Quoted(text)) }
}

fn labels(f: &mut Formatter<'_>, key: &str, labels: &BTreeSet<String>) -> fmt::Result {
    let quoted: Vec<_> = labels.iter().map(|label| Quoted(label).to_string()).collect();
    if quoted.is_empty() { Ok(()) } else { writeln!(f, "{key} = [{}]", quoted.join(", ")) }
}

fn properties(f: &mut Formatter<'_>, properties: &PropertyDeclarations) -> fmt::Result {
    properties.iter().try_for_each(|(name, property)| {
        let (name, kind, required) = (Quoted(name), property.property_type, property.required);
        writeln!(f, "properties.{name} = {{ type = \"{kind}\", required = {required} }}")
    })
}

/// A TOML basic string.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                _ if character.is_ascii_control() => write!(f, "\\u{:04X}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
