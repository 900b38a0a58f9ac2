//! What the command says about an error or a result, for another front end to say as well.

use std::error::Error;
use std::fmt::Display;

use frostline::capsule::Capsule;
use frostline::deposit::{Export, Exported};
use frostline::key::Digest;
use frostline::ledger::Fingerprint;
use frostline::project::{Collected, EntryRecord, LargeLedger, Location, Passwords, Project};
use frostline::slice::SliceWarning;
use frostline::store::Generation;

use crate::error::CommandError;
use crate::{commands, hints, ui};

/// An error or a warning in a user's words, with what to do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// What happened. It may have several lines.
    pub text: String,
    /// The next steps. They spell options as the command line does.
    pub hints: Vec<String>,
}

impl Advice {
    /// Advice with no next step.
    pub fn new(text: impl Display) -> Self {
        Self { text: text.to_string(), hints: Vec::new() }
    }

    /// An error with its causes. The password of any URL in it is hidden.
    pub fn on_error(error: impl Error + 'static) -> Self {
        let (messages, hints) = CommandError::from(error).into_parts();
        let passwords = Passwords::in_urls(messages.iter().flat_map(|it| it.split_whitespace()));
        let hints = hints.into_iter().map(|hint| passwords.hide(hint)).collect();
        Self { text: passwords.hide(messages.join(": ")), hints }
    }

    /// The warnings about a collect into `store`, and the remarks that are no warnings. `cited` is
    /// the Version that it was meant to rebuild.
    pub fn on_collect(
        collected: &Collected,
        cited: Option<Digest>,
        store: &Location,
    ) -> (Vec<Self>, Vec<String>) {
        let lines = ui::recorded(|| commands::remark_on_collect(collected, cited, store));
        let (mut warnings, mut notes) = (Vec::<Self>::new(), Vec::new());
        for line in lines {
            let labelled = |label| line.strip_prefix(label).map(String::from);
            match (labelled("warning: "), labelled("hint: "), warnings.last_mut()) {
                (Some(text), ..) => warnings.push(Self::new(text)),
                (_, Some(hint), Some(last)) => last.hints.push(hint),
                // An indented line is an item of a list, below the warning or below its hint.
                (_, _, Some(last)) if line.starts_with(' ') => {
                    last.hints.last_mut().unwrap_or(&mut last.text).extend(["\n", &line]);
                }
                _ => notes.push(line),
            }
        }
        warnings.extend(Self::on_project(collected));
        warnings.extend(Self::on_new_signers(&collected.new_signers));
        (warnings, notes)
    }

    /// The warnings about a collect that concern the project's files, and not its report.
    pub(crate) fn on_project(collected: &Collected) -> impl Iterator<Item = Self> {
        let files = &collected.uncompared_files;
        let uncompared = files.first().map(|first| {
            let more = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            let text = format!(
                "neither the store nor git has {}{more} as it was when its ids were given, so nothing \
                 checked that each id stays on its thing",
                ui::printable(first)
            );
            let hint = "Commit the sources with the ledger. In a shallow clone, run `git fetch --unshallow`, \
                        delete the store and collect again.";
            Self { text, hints: vec![hint.into()] }
        });
        uncompared.into_iter().chain(collected.large_ledger.as_ref().map(Self::on_large_ledger))
    }

    /// A warning about a ledger that is getting too large for a git host.
    pub(crate) fn on_large_ledger(ledger: &LargeLedger) -> Self {
        let name = ledger.path.file_name().unwrap_or_default().to_string_lossy();
        let line = hints::quote(format_args!("{} filter=lfs", name.replace(' ', "[[:space:]]")));
        let hint = format!(
            "Before you commit it, move it to Git LFS: `git lfs install && echo {line} >> .gitattributes`. \
             Or move it to PostgreSQL, with `frostline ledger copy`."
        );
        Self { text: ledger.to_string(), hints: vec![hint] }
    }

    /// A warning against publishing ids that git's remote does not have yet.
    pub fn on_unpushed_ids() -> Self {
        let text = "the ledger is not pushed as far as this Version, so a merge may still renumber its newest ids";
        let hint = "Commit the ledger and push it before you publish. If that takes a merge which \
                    renumbers ids, make this anew.";
        Self { text: text.into(), hints: vec![hint.into()] }
    }

    /// The warnings about a deposit that `project` has written. `wants_signature` is whether the user
    /// has not asked for an unsigned one.
    pub fn on_export(
        project: &Project,
        capsule: &Capsule,
        export: &Export,
        exported: &Exported,
        wants_signature: bool,
    ) -> Vec<Self> {
        let mut warnings = Vec::new();
        if wants_signature && export.signing_key.is_none() {
            let hint = "Run `frostline key new` or give --seal-key PATH, and export it again.";
            let unsigned = Self::new("the deposit is not signed, since you have no key");
            warnings.push(Self { hints: vec![hint.into()], ..unsigned });
        }
        if !exported.without_producer.0.is_empty() {
            let warning = SliceWarning::WithoutProducer(exported.without_producer.clone());
            warnings.push(Self::on_slice(&warning));
        }
        let is_unpushed = project.has_unpushed_ids(capsule.context().checkpoint.as_ref());
        warnings.extend(is_unpushed.then(Self::on_unpushed_ids));
        warnings
    }

    /// A warning about a selection.
    pub fn on_slice(warning: &SliceWarning) -> Self {
        let hints = hints::slice_warning_hint(warning).into_iter().map(Into::into).collect();
        Self { text: warning.to_string(), hints }
    }

    /// The news that strangers have signed the ledger, if there are any.
    pub fn on_new_signers(signers: &[Fingerprint]) -> Option<Self> {
        let lines = ui::recorded(|| commands::report_new_signers(signers));
        (!lines.is_empty()).then(|| Self::new(lines.join("\n")))
    }

    /// A warning if `generation` has ids that no ledger holds.
    pub fn on_unstable_ids(generation: &Generation) -> Option<Self> {
        let count = Some(generation.unstable_count()).filter(|count| *count > 0)?;
        let entries = ui::count(count, "entry has", "entries have");
        Some(Self::new(format_args!("{entries} a store-minted id, which a rebuild may change")))
    }

    /// A warning if `entry` is no longer in the newest generation.
    pub fn on_entry(entry: &EntryRecord) -> Option<Self> {
        if let Some(fate) = &entry.fate {
            let id = &entry.id;
            return Some(Self::new(format!("{id} {fate}. Here is its last readable revision")));
        }
        let text = "the sources no longer have this entry; here is its last readable revision";
        entry.has_left.then(|| Self::new(text))
    }

    pub(crate) fn warn(self) {
        ui::warn(self.text);
        self.hints.into_iter().for_each(ui::hint);
    }
}
