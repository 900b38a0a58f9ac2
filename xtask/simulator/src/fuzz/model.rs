//! What ids may mean, and which graph the sources and the ledger make. It shares no code with the
//! collect engine, and leaves it free to choose the numbers.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use frostline::key::Digest;
use frostline::ledger::{Book, SegmentStore};
use frostline::store::Value;

use super::sources::{Sources, is_by_path, public_id};
use crate::reading::{Act, Bindings, Content, Graph};

/// All that the ledger has ever said.
#[derive(Clone, Default)]
pub(super) struct Ids {
    pub(super) acts: Vec<Act>,
    pub(super) bindings: Bindings,
    /// Every id that was ever given out, whether or not a key still has it.
    issued: BTreeSet<String>,
}

/// By id. This is all that the model takes from the ledger on trust.
pub(super) type SharedContents = BTreeMap<String, Digest>;

/// What a write may do to the ledger.
pub(super) enum Licence<'a> {
    Nothing,
    /// Give the new keys of these sources new ids, or ids that have their content.
    Share(&'a Sources),
    /// Give these keys, which are in order, new ids.
    Assign(&'a [String]),
    /// Make this key an alias of this id.
    Join(&'a str, &'a str),
    /// Take rows from elsewhere. Which ones a merge may take is for [`super::merge_model`] to judge.
    Merge,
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
            let is_allowed = match (licence, new.is_alias) {
                (Licence::Assign(keys), false) => keys.binary_search(key).is_ok(),
                (Licence::Share(_), false) => old.is_none() && contents.contains_key(key),
                (Licence::Join(joined, id), true) => joined == key && *id == new.id,
                (Licence::Share(_), true) => {
                    let mut twins = contents.iter().filter(|it| Some(it.1) == contents.get(key));
                    let has_id = |key| self.bindings.get(key).is_some_and(|it| it.id == new.id);
                    old.is_none() && twins.any(|it| has_id(it.0))
                }
                (Licence::Merge, _) => true,
                _ => false,
            };
            ensure!(is_allowed, "the ledger changed {key} from {old:?} to {new:?}");
            let is_sound = new.is_alias || self.issued.insert(new.id.clone());
            ensure!(is_sound, "{} was given out again, to {key}", new.id);
            self.bindings.insert(key.clone(), new.clone());
            self.acts.push(act.clone());
        }
        Ok(())
    }

    /// The content that each shared id has on record in the `ledger`.
    pub(super) fn shared_contents(&self, ledger: &mut dyn SegmentStore) -> Result<SharedContents> {
        let mut aliases = self.bindings.values().filter(|binding| binding.is_alias).peekable();
        if aliases.peek().is_none() {
            return Ok(SharedContents::new());
        }
        let book = Book::read(ledger, &[])?;
        let on_record =
            |id: &String| Some((id.clone(), book.shared_content(book.find_id(id).ok()?)?));
        Ok(aliases.filter_map(|binding| on_record(&binding.id)).collect())
    }

    /// The ledger id that `key` must have, or `None` for a store-minted one. An id with several keys
    /// goes to all if all are there and alike, and else to those with the content on record.
    fn expected(
        &self,
        key: &str,
        contents: &BTreeMap<String, Content>,
        is_on_record: impl Fn(&str) -> Option<bool>,
    ) -> Option<&str> {
        let id_of = |key: &str| {
            let family = format!(".{}-", contents.get(key)?.family);
            let id = self.bindings.get(key)?.id.as_str();
            (id.contains(&family) && !is_by_path(key)).then_some(id)
        };
        let id = id_of(key)?;
        let sharers: Vec<_> =
            self.bindings.iter().filter(|it| it.1.id == id).map(|it| it.0).collect();
        let present: Vec<_> = sharers.iter().filter(|key| id_of(key).is_some()).collect();
        let all_agree = present.iter().all(|other| contents[**other] == contents[key]);
        let is_revised_alike = all_agree && present.len() == sharers.len();
        (is_revised_alike || is_on_record(id).unwrap_or(all_agree)).then_some(id)
    }

    /// Checks that `graph` is just what `sources` mean under these ids.
    pub(super) fn check(
        &self,
        graph: &Graph,
        sources: &Sources,
        on_record: &SharedContents,
    ) -> Result<()> {
        let (contents, mut ids) = (sources.contents(), BTreeMap::new());
        for (id, entry) in &graph.entries {
            ensure!(!entry.keys.is_empty(), "{id} has no key");
            for key in &entry.keys {
                ensure!(ids.insert(key.as_str(), id.as_str()).is_none(), "{key} has two ids");
                let (found, meant) = (&entry.content, contents.get(key));
                ensure!(Some(found) == meant, "{id} holds {found:?}, but {key} is {meant:?}");
                let public = public_id(key);
                let is_on_record = |id: &str| on_record.get(id).map(|it| *it == entry.digest);
                let expected =
                    public.as_deref().or_else(|| self.expected(key, &contents, is_on_record));
                let stable = entry.is_stable.then_some(id.as_str());
                ensure!(stable == expected, "{key} has {id}, and should have {expected:?}");
            }
            ensure!(entry.is_stable || !self.issued.contains(id), "the store minted {id}");
        }
        let missing: Vec<_> =
            contents.keys().filter(|key| !ids.contains_key(key.as_str())).collect();
        ensure!(missing.is_empty(), "the store lacks {missing:?}");

        let meant = sources.links(&ids);
        let missing: Vec<_> = meant.keys().filter(|id| !graph.links.contains_key(*id)).collect();
        ensure!(missing.is_empty(), "the store lacks the links {missing:?}");
        for (id, link) in &graph.links {
            let weight = meant.get(id).with_context(|| format!("the store adds the link {id}"))?;
            let found = link.properties.get("weight");
            ensure!(found == weight.map(Value::Int).as_ref(), "{id} has the weight {found:?}");
        }
        Ok(())
    }
}
