//! What a merge of two copies of a ledger may do, judged from their rows alone. Rather than replay
//! one copy on the other, as the library does, it compares each key's two histories.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use crate::reading::{Act, Binding};

/// Their ids that were replaced, with the replacements.
pub(super) type Renumbered = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    Clean,
    /// The copies took different ways, and each has agreed with the other at some time, or a
    /// key is blurred. A refusal is safe, and so is a merge that passes [`check`].
    Tangled,
    Clash,
}

/// The rows of one copy.
struct Histories<'a> {
    by_key: BTreeMap<&'a str, Vec<Binding>>,
    /// The key that each id was assigned to.
    assignees: BTreeMap<&'a str, &'a str>,
    /// The keys that had two ids which renumbering made one, so that their histories say too little.
    blurred: BTreeSet<&'a str>,
}

impl<'a> Histories<'a> {
    fn new(acts: &'a [Act], renumbered: &Renumbered) -> Self {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        let (mut originals, mut blurred) = (BTreeMap::new(), BTreeSet::new());
        for (key, Binding { id: original, is_alias }) in acts {
            let id = renumbered.get(original).unwrap_or(original);
            if *originals.entry((key, id)).or_insert(original) != original {
                blurred.insert(key.as_str());
            }
            let binding = Binding { id: id.clone(), is_alias: *is_alias };
            by_key.entry(key.as_str()).or_default().push(binding);
        }
        let assignments = acts.iter().filter(|(_, binding)| !binding.is_alias);
        Self {
            by_key,
            blurred,
            assignees: assignments.map(|(key, it)| (&*it.id, &**key)).collect(),
        }
    }

    fn history(&self, key: &str) -> &[Binding] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    fn has_had(&self, key: &str, id: &str) -> bool {
        self.history(key).iter().any(|binding| binding.id == id)
    }

    fn has_had_last_of(&self, key: &str, other: &Self) -> bool {
        other.history(key).last().is_some_and(|last| self.has_had(key, &last.id))
    }
}

/// Whether we can take their rows from `taken` on, after earlier merges that `renumbered` some ids.
pub(super) fn judge(
    ours: &[Act],
    theirs: &[Act],
    taken: usize,
    renumbered: &Renumbered,
) -> Verdict {
    let news = &theirs[taken..];
    let (ours, theirs) =
        (Histories::new(ours, &Renumbered::new()), Histories::new(theirs, renumbered));
    let of_key = |key: &str| {
        let (here, there) = (ours.history(key), theirs.history(key));
        if theirs.blurred.contains(key) {
            Verdict::Tangled
        } else if here.starts_with(there) || there.starts_with(here) {
            Verdict::Clean
        } else if ours.has_had_last_of(key, &theirs) || theirs.has_had_last_of(key, &ours) {
            Verdict::Tangled
        } else {
            Verdict::Clash
        }
    };
    let of_assignment = |key: &str, id: &str| match ours.assignees.get(id) {
        Some(&holder) if holder != key => {
            let is_one_thing = ours.has_had(key, id) && theirs.has_had(holder, id);
            if is_one_thing { Verdict::Tangled } else { Verdict::Clash }
        }
        _ => Verdict::Clean,
    };
    let of_act = |(key, binding): &Act| match binding.is_alias {
        true => of_key(key),
        false => of_key(key).max(of_assignment(key, &binding.id)),
    };
    news.iter().map(of_act).max().unwrap_or(Verdict::Clean)
}

/// Checks that `added` are the rows that a merge should add to `ours`.
pub(super) fn check(
    ours: &[Act],
    theirs: &[Act],
    added: &[Act],
    renumbered: &Renumbered,
) -> Result<()> {
    let (merged, unchanged) = ([ours, added].concat(), Renumbered::new());
    let (ours, merged) = (Histories::new(ours, &unchanged), Histories::new(&merged, &unchanged));
    for (id, key) in Histories::new(theirs, &unchanged).assignees {
        let now = renumbered.get(id).map_or(id, String::as_str);
        ensure!(merged.has_had(key, now), "their {id} was {key}, and as {now} it is not");
    }
    let theirs = Histories::new(theirs, renumbered);
    for (key, new) in added {
        ensure!(theirs.history(key).contains(new), "the merge made up {new:?} for {key}");
    }
    for key in theirs.by_key.keys().filter(|key| !theirs.blurred.contains(*key)) {
        let [here, there, now] = [&ours, &theirs, &merged].map(|copy| copy.history(key));
        let is_right = if there.starts_with(here) {
            now == there
        } else {
            now == here || !here.starts_with(there) && now.last() == there.last()
        };
        ensure!(is_right, "{key} was {here:?} here and {there:?} there, and is {now:?}");
    }
    Ok(())
}
