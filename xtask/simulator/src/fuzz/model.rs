//! What ids may mean, and which graph the sources and the ledger make. It shares no code with the
//! collect engine, and leaves it free to choose the numbers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};

use super::sources::{Sources, is_by_path, public_id};
use crate::reading::{Act, Bindings, Content, Graph};

/// All that the ledger has ever said.
#[derive(Clone, Default)]
pub(super) struct Ids {
    pub(super) acts: Vec<Act>,
    pub(super) bindings: Bindings,
    /// Every id that was ever given out, whether or not a key still has it.
    issued: BTreeSet<String>,
    /// What each alias stood for when it was made, if the ledger was told.
    shared: BTreeMap<String, Content>,
}

/// What a write may do to the ledger.
pub(super) enum Licence<'a> {
    Nothing,
    /// Give the new keys of these sources new ids, or ids that have their content.
    Share(&'a Sources),
    /// Give these keys, which are in order, new ids.
    Assign(&'a [String]),
    /// Make this key an alias of this id, perhaps with a record of the id's content.
    Join(&'a str, &'a str, Option<&'a Content>),
    /// Take rows from this other copy. Which ones is for [`super::merge_model`] to judge.
    Merge(&'a Ids),
}

impl Ids {
    /// The rows of the ledger, which is now `acts`, that have not been taken in.
    pub(super) fn news<'a>(&self, acts: &'a [Act]) -> Result<&'a [Act]> {
        acts.strip_prefix(&self.acts[..]).context("the ledger has lost or changed a row")
    }

    /// Takes in the ledger's next rows, if the licence allows them.
    pub(super) fn advance(&mut self, news: &[Act], licence: &Licence<'_>) -> Result<()> {
        let mut contents = match licence {
            Licence::Share(sources) if !news.is_empty() => sources.contents(),
            _ => BTreeMap::new(),
        };
        contents.retain(|key, _| !is_by_path(key));
        for act @ (key, new) in news {
            let old = self.bindings.get(key);
            let (is_allowed, shared) = match (licence, new.is_alias) {
                (Licence::Assign(keys), false) => (keys.binary_search(key).is_ok(), None),
                (Licence::Share(_), false) => (old.is_none() && contents.contains_key(key), None),
                (Licence::Join(joined, id, content), true) => {
                    (joined == key && *id == new.id, *content)
                }
                (Licence::Share(_), true) => {
                    let content = contents.get(key);
                    let mut twins = contents.iter().filter(|it| Some(it.1) == content);
                    let has_id = |key| self.bindings.get(key).is_some_and(|it| it.id == new.id);
                    (old.is_none() && twins.any(|it| has_id(it.0)), content)
                }
                (Licence::Merge(theirs), is_alias) => {
                    (true, theirs.shared.get(key).filter(|_| is_alias))
                }
                _ => (false, None),
            };
            ensure!(is_allowed, "the ledger changed {key} from {old:?} to {new:?}");
            let is_sound = new.is_alias || self.issued.insert(new.id.clone());
            ensure!(is_sound, "{} was given out again, to {key}", new.id);
            self.shared.remove(key);
            self.shared.extend(shared.map(|content| (key.clone(), content.clone())));
            self.bindings.insert(key.clone(), new.clone());
            self.acts.push(act.clone());
        }
        Ok(())
    }

    /// The ledger id that `key` must have, or `None` for a store-minted one. Where aliases without
    /// their owner each have a claim and disagree, either will do.
    fn choices(&self, key: &str, contents: &BTreeMap<String, Content>) -> Vec<Option<&str>> {
        let binding_of = |key: &str| {
            let family = format!(".{}-", contents[key].family);
            self.bindings
                .get(key)
                .filter(|binding| binding.id.contains(&family) && !is_by_path(key))
        };
        let Some(binding) = binding_of(key) else { return vec![None] };
        let (id, content) = (binding.id.as_str(), &contents[key]);
        let sharers: Vec<_> =
            contents.iter().filter(|it| binding_of(it.0).is_some_and(|it| it.id == id)).collect();
        if let Some((_, owned)) = sharers.iter().find(|it| !self.bindings[it.0].is_alias) {
            return vec![(*owned == content).then_some(id)];
        }
        let all_agree = sharers.iter().all(|it| it.1 == content);
        let has_claim =
            |key: &str| self.shared.get(key).map_or(all_agree, |then| *then == contents[key]);
        let has_rival = sharers.iter().any(|it| it.1 != content && has_claim(it.0));
        match (has_claim(key), has_rival) {
            (false, _) => vec![None],
            (true, false) => vec![Some(id)],
            (true, true) => vec![Some(id), None],
        }
    }

    /// Checks that `graph` is just what `sources` mean under these ids.
    pub(super) fn check(&self, graph: &Graph, sources: &Sources) -> Result<()> {
        let (contents, mut ids) = (sources.contents(), BTreeMap::new());
        for (id, entry) in &graph.entries {
            ensure!(!entry.keys.is_empty(), "{id} has no key");
            for key in &entry.keys {
                ensure!(ids.insert(key.as_str(), id.as_str()).is_none(), "{key} has two ids");
                let (found, meant) = (&entry.content, contents.get(key));
                ensure!(Some(found) == meant, "{id} holds {found:?}, but {key} is {meant:?}");
                let public = public_id(key);
                let choices = public
                    .as_deref()
                    .map_or_else(|| self.choices(key, &contents), |it| vec![Some(it)]);
                let stable = entry.is_stable.then_some(id.as_str());
                ensure!(choices.contains(&stable), "{key} has {id}, and should have {choices:?}");
            }
            ensure!(entry.is_stable || !self.issued.contains(id), "the store minted {id}");
        }
        let missing: Vec<_> =
            contents.keys().filter(|key| !ids.contains_key(key.as_str())).collect();
        ensure!(missing.is_empty(), "the store lacks {missing:?}");

        let (meant, found) = (sources.links(&ids), graph.links.keys().cloned().collect());
        let (missing, extra) = (&meant - &found, &found - &meant);
        ensure!(meant == found, "the store lacks the links {missing:?}, and adds {extra:?}");
        Ok(())
    }
}
