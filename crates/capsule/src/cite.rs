//! Citations of a capsule.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::{Capsule, Rows, Section};

/// What a citation says beyond the capsule, which holds no name and no time. All of it is optional.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credits {
    /// Without one, the title is `Frostline capsule` and the start of the fingerprint.
    pub title: Option<String>,
    /// A person as `Family, Given`; any other spelling is kept whole.
    pub authors: Vec<String>,
    /// The year of publication.
    pub year: Option<u16>,
    /// The repository or institution that publishes the capsule.
    pub publisher: Option<String>,
    /// A DOI, with or without `https://doi.org/`.
    pub doi: Option<String>,
    /// Where the capsule can be fetched.
    pub url: Option<String>,
}

/// A citation of one capsule. It names the capsule and its Version by their whole digests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Citation {
    credits: Credits,
    key: String,
    title: String,
    note: String,
}

impl Citation {
    /// The citation of `capsule`. No row is read: [`Capsule::verify`] does that.
    pub fn new(capsule: &Capsule, credits: Credits) -> Self {
        let (fingerprint, context) = (capsule.fingerprint(), capsule.context());
        let counts = capsule.counts().unwrap_or_default();
        let entries = counts[Section::ACTIVE_ENTRIES] + counts[Section::REQUIRED_ENTRIES];
        let links = counts[Section::ACTIVE_LINKS] + counts[Section::REQUIRED_LINKS];
        let note = format!(
            "{entries} {} and {links} {}. Frostline capsule {fingerprint} of Version {}",
            if entries == 1 { "entry" } else { "entries" },
            if links == 1 { "link" } else { "links" },
            context.version,
        );
        let title = credits.title.clone();
        let title = title.unwrap_or_else(|| format!("Frostline capsule {fingerprint:.12}"));
        Self { credits, key: format!("frostline-{fingerprint:.12}"), title, note }
    }

    /// The title that was given, or the default.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The size of the selection, and both digests.
    pub fn note(&self) -> &str {
        &self.note
    }

    /// The DOI as a link, or else the URL.
    pub fn link(&self) -> Option<String> {
        self.doi().map(|doi| format!("https://doi.org/{doi}")).or_else(|| self.credits.url.clone())
    }

    /// One line for a reference list.
    pub fn text(&self) -> String {
        let Credits { authors, year, publisher, .. } = &self.credits;
        let year = year.map(|year| format!(" ({year})")).unwrap_or_default();
        let title = format!("{} [Data set]", self.title);
        let opening = if authors.is_empty() {
            vec![title + &year]
        } else {
            vec![authors.join("; ") + &year, title]
        };
        let sentences = opening.iter().chain(publisher).chain([&self.note]);
        let sentences = sentences.map(|sentence| format!("{}.", sentence.trim_end_matches('.')));
        one_line(&sentences.chain(self.link()).collect::<Vec<_>>().join(" "))
    }

    /// A `@misc` entry, which both BibTeX and BibLaTeX accept.
    pub fn bibtex(&self) -> String {
        let Credits { authors, year, publisher, url, .. } = &self.credits;
        let authors: Vec<_> = authors.iter().map(|author| bibtex_name(author)).collect();
        let fields = [
            ("author", (!authors.is_empty()).then(|| authors.join(" and "))),
            ("title", Some(format!("{{{}}}", tex(&self.title)))),
            ("year", year.map(|year| year.to_string())),
            ("publisher", publisher.as_deref().map(tex)),
            ("doi", self.doi().map(verbatim)),
            ("url", url.as_deref().map(verbatim)),
            ("howpublished", Some("Data set".into())),
            ("note", Some(tex(&self.note))),
        ];
        let mut entry = format!("@misc{{{},\n", self.key);
        for (name, value) in fields {
            entry.extend(value.map(|value| format!("  {name} = {{{value}}},\n")));
        }
        entry + "}"
    }

    /// A CSL-JSON list of one item.
    pub fn csl_json(&self) -> String {
        let Credits { authors, year, publisher, url, .. } = &self.credits;
        let name = |author: &String| match person(author) {
            Some((family, given)) => json!({ "family": family, "given": given }),
            None => json!({ "literal": author }),
        };
        let authors: Vec<Value> = authors.iter().map(name).collect();
        let mut item = json!({
            "id": self.key,
            "type": "dataset",
            "title": self.title,
            "author": (!authors.is_empty()).then_some(authors),
            "issued": year.map(|year| json!({ "date-parts": [[year]] })),
            "publisher": publisher,
            "DOI": self.doi(),
            "URL": url,
            "note": self.note,
        });
        if let Some(fields) = item.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        format!("{:#}", json!([item]))
    }

    fn doi(&self) -> Option<&str> {
        let doi = self.credits.doi.as_deref()?;
        let prefixes = ["https://doi.org/", "http://doi.org/", "https://dx.doi.org/", "doi:"];
        Some(prefixes.iter().find_map(|prefix| doi.strip_prefix(prefix)).unwrap_or(doi))
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn person(author: &str) -> Option<(&str, &str)> {
    let (family, given) = author.split_once(',').filter(|(_, given)| !given.contains(','))?;
    Some((family.trim(), given.trim()))
}

fn bibtex_name(author: &str) -> String {
    // BibTeX would cut the name at an `and`.
    let has_and = author.split_whitespace().any(|word| word.eq_ignore_ascii_case("and"));
    if person(author).is_some() && !has_and { tex(author) } else { format!("{{{}}}", tex(author)) }
}

/// Text that TeX prints as it is.
fn tex(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        match character {
            '#' | '$' | '%' | '&' | '_' => escaped.extend(['\\', character]),
            // BibTeX counts `\{` as a brace.
            '{' => escaped.push_str("\\textbraceleft{}"),
            '}' => escaped.push_str("\\textbraceright{}"),
            '\\' => escaped.push_str("\\textbackslash{}"),
            '^' => escaped.push_str("\\textasciicircum{}"),
            '~' => escaped.push_str("\\textasciitilde{}"),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// For the fields that styles pass to `\url`, where an escape would be printed.
fn verbatim(link: &str) -> String {
    let mut encoded = String::new();
    for character in link.chars() {
        if character.is_ascii_control() || "{}\\^ ".contains(character) {
            let _ = write!(encoded, "%{:02X}", u32::from(character));
        } else {
            encoded.push(character);
        }
    }
    encoded
}
