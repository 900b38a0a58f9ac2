use frostline::ledger::{LedgerError, Problem, SeedError, WitnessError};
use frostline::project::is_committed;

use super::{AFTER_RENUMBERING, LIST_BINDINGS, quote};

pub(super) fn hint(error: &LedgerError) -> Option<String> {
    Some(match error {
        LedgerError::Missing { location } => format!(
            "Check the path, or start a ledger with `frostline ledger init {} --base FAMILY=BASE`.",
            quote(location)
        ),
        LedgerError::Damaged { location, damage } => match &damage.problem {
            Problem::Untrusted(signer) => {
                format!(
                    "If you know that signer, add the key to [[signers]] in frostline.toml, or give \
                     `--trusted-key {signer}`. `frostline ledger log` shows what it signed."
                )
            }
            Problem::OutOfTerm { .. } => "If they may sign it after all, change their entry in \
                frostline.toml. Otherwise take the ledger from before that segment out of git."
                .into(),
            Problem::NewerVersion(_) => "Use a later release of Frostline.".into(),
            _ => restore(location, "HEAD"),
        },
        LedgerError::Witness { location, witness, problem } => match **problem {
            WitnessError::Renumbered { .. } if let Some(name) = version_of(witness) => format!(
                "Give that Version up with `frostline version release {}`, and collect again. Freeze \
                 its capsules anew, and correct any source that names an old id as an input.",
                quote(name)
            ),
            WitnessError::Renumbered { .. } => AFTER_RENUMBERING.into(),
            _ if witness.starts_with("the copy on ") => format!(
                "That branch has given out ids that would be given again here. Pull or merge it, or \
                 take in its ledger alone, with any renames and withdrawals: `frostline ledger merge {}`. \
                 If it was deleted from the remote, run `git fetch --prune`.",
                quote(location)
            ),
            WitnessError::RolledBack { .. } if let Some(name) = version_of(witness) => format!(
                "`frostline ledger merge {}` brings its ids back, if git still has them. If nobody has \
                 cited it, give it up with `frostline version release {}`.",
                quote(location),
                quote(name)
            ),
            WitnessError::Forked(_) if is_committed(location.as_ref()).is_ok_and(|it| it.is_some()) => format!(
                "`frostline ledger merge {}` joins the two if git has both, in any commit that this \
                 clone has been at. Deleting the store instead lets its ids pass to other things.",
                quote(location)
            ),
            WitnessError::Forked(_) => format!(
                "Compare the copies with `frostline ledger diff`, and join them with \
                 `frostline ledger merge`. {}",
                restore(location, revision_of(witness))
            ),
            WitnessError::Deleted => format!(
                "{} If the store was renamed, copied or linked, its ledger must move too, or be \
                 named: as `ledger` in frostline.toml, or else with --id-ledger.",
                restore(location, revision_of(witness))
            ),
            _ => restore(location, revision_of(witness)),
        },
        LedgerError::NoSigner => {
            "Give --seal-key PATH, or make your own key with `frostline key new`.".into()
        }
        LedgerError::UntrustedSigner => "Sign with a trusted key, or trust yours: \
             `frostline key show PATH` prints its pin, for --trusted-key or for [[signers]] in frostline.toml."
            .into(),
        LedgerError::SignerOutOfTerm { .. } => {
            "Sign with another key, or change that signer's entry in frostline.toml.".into()
        }
        LedgerError::RenamedKey { key, .. } => format!(
            "Use the new key. If the old one now names another thing, give it a new id with \
             `frostline ledger split LEDGER {}`. For an earlier Version, use `rebuild` or --as-of.",
            quote(key)
        ),
        LedgerError::KeyInUse { .. } => "If both keys name one thing, add --merge. To swap or shift \
            names, give all the pairs at once with --from FILE."
            .into(),
        LedgerError::SuccessorCycle { successor, .. } => format!(
            "`frostline resolve {successor}` shows where it leads, and `frostline ledger withdraw \
             --undo` takes a withdrawal back."
        ),
        LedgerError::KeyColumnsClash { .. } => "Keep the copy that is published. Drop the other's \
            commits, delete its store, and collect its sources again."
            .into(),
        LedgerError::UnknownFamily { .. } => {
            "Add one with `frostline ledger add-family LEDGER FAMILY=BASE`.".into()
        }
        LedgerError::UnknownKey(_) | LedgerError::UnknownId(_) | LedgerError::UnknownPrefix(_) => LIST_BINDINGS.into(),
        LedgerError::Exists { .. } => {
            "Use it as it is, or extend it with `frostline ledger add-family`.".into()
        }
        LedgerError::OtherSeries { .. } => "Leave the series out: a ledger keeps its own.".into(),
        LedgerError::Unrelated { .. } => {
            "Check both paths. Only copies that began as one ledger can be compared or joined."
                .into()
        }
        LedgerError::IsAlias { .. } => {
            "`frostline ledger lookup` prints an alias's id, and `frostline ledger split` \
             gives it one of its own."
                .into()
        }
        LedgerError::IsAssigned { .. } => {
            "`frostline ledger join` makes it an alias of another id.".into()
        }
        LedgerError::Clashes(_) => "If the other copy's new ids were never published, add \
            --renumber. If it is this copy's that were not, merge the other way round."
            .into(),
        LedgerError::AliasClash { key, .. } => format!(
            "Give the key an id of its own with `frostline ledger split LEDGER {}` and merge \
             again.",
            quote(key)
        ),
        _ => return None,
    })
}

/// The name of the Version that `witness` is, if it is one.
fn version_of(witness: &str) -> Option<&str> {
    witness.strip_prefix("the Version \"")?.strip_suffix('"')
}

/// When an old commit is the witness, HEAD may be the very rollback that it exposes.
fn revision_of(witness: &str) -> &str {
    witness.strip_prefix("the copy in git commit ").unwrap_or("HEAD")
}

fn restore(location: &str, revision: &str) -> String {
    let ledger = quote(location);
    if location.contains("://") {
        return format!(
            "Restore the database from its backup. If a file has a newer copy of the ledger, \
             `frostline ledger copy FILE {ledger}` brings it up to date."
        );
    }
    match is_committed(location.as_ref()) {
        Ok(Some(true)) if revision == "HEAD" => {
            return format!(
                "The ledger is as git's HEAD has it, so the newer one is elsewhere. Switch back, pull, or \
                 `git stash pop`; or run `frostline ledger merge {ledger}`, which finds it on a fetched branch or \
                 in a commit that you have left. If you undid it on purpose and nobody has cited its \
                 new ids, run `frostline version restore NAME --forget-lost-ids`; or, with no Version \
                 to go back to, delete the store and collect again."
            );
        }
        Ok(None) => return "Put the ledger back, from wherever you keep a copy.".into(),
        _ => {}
    }
    format!(
        "To restore it, set any present file aside and run `git restore --source={revision} -- {ledger}`."
    )
}

pub(super) fn seed_hint(error: &SeedError) -> Option<String> {
    let hint = match error {
        SeedError::Read { .. } | SeedError::Malformed(_) => {
            "`frostline key new PATH` makes a signing key."
        }
        SeedError::Exists(_) => "Go on with that key, or give another PATH for a second one.",
        _ => return None,
    };
    Some(hint.into())
}
