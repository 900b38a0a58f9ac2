//! Checks a capsule against its Version, by making it again.

use std::collections::BTreeSet;

use frostline_capsule::{Capsule, Context, Detail, RUN_ROWS, Reason, Row, Rows, Run, Section};
use frostline_key::Digest;
use frostline_segment::Checkpoint;
use frostline_store::{Generation, Store};

use crate::base::Base;
use crate::carried::Carried;
use crate::lineage::Lineage;
use crate::objects::{Object, Objects, Pick};
use crate::slice::Plan;
use crate::start::Start;
use crate::threads::map_blocks;
use crate::{Members, Names, Options, Request, RequestError, Slice, SliceError, Source};

/// The first way in which a capsule differs from what its Version gives.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Mismatch {
    #[error("its selector is not a normalised request")]
    Selector(#[source] Option<RequestError>),

    #[error("its selector names what the Version lacks: {0}")]
    Unknown(Names),

    #[error("its ontologies are not the Version's")]
    Ontologies,

    #[error("its ledger checkpoint is {capsule}, but the Version's is {version}")]
    Checkpoint { capsule: String, version: String },

    #[error("its {section} lack {id:?}")]
    MissingRow { section: Section, id: String },

    #[error("{id:?} does not belong among its {section}")]
    ExtraRow { section: Section, id: String },

    #[error("{id:?} among its {section} has the wrong `{column}`")]
    Column { section: Section, id: String, column: &'static str },
}

/// What validation had to take from the capsule, because the Version cannot settle it. Those
/// objects' content, and all that follows from choosing them, is checked like the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unchecked {
    /// Nothing: the stored selector gives exactly these rows.
    Nothing,
    /// Which objects the query or the search chose. Neither is promised to repeat.
    QueryResults,
    /// Which objects are active, and why: they were carried over from another Version.
    Membership,
}

/// A capsule that matches its Version.
#[derive(Debug)]
pub struct Validated {
    slice: Slice,
    fingerprint: Digest,
    unchecked: Unchecked,
}

impl Validated {
    /// The capsule's fingerprint.
    pub fn fingerprint(&self) -> Digest {
        self.fingerprint
    }

    /// The capsule's Version.
    pub fn generation(&self) -> &Generation {
        self.slice.generation()
    }

    /// A live slice with the capsule's rows.
    pub fn slice(&self) -> &Slice {
        &self.slice
    }

    /// What was taken from the capsule unchecked.
    pub fn unchecked(&self) -> Unchecked {
        self.unchecked
    }

    /// The members, to ship. Refused while one of them is excluded but required.
    pub fn shippable(&self) -> Result<Members, SliceError> {
        Members::shippable(&self.slice)
    }
}

/// Finds the capsule's Version among those that `store` retains, under any name, and checks every
/// row and commitment against it. A recomputed fingerprint does not help a doctored capsule.
pub fn validate(
    store: &Store,
    capsule: &Capsule,
    options: &Options,
) -> Result<Validated, SliceError> {
    let (mut lineage, mut first_refusal) = (Lineage::new(options), None);
    for source in Source::of_capsule(store, capsule.context())? {
        match validate_against(&source, capsule, options, &mut lineage) {
            Err(refusal @ (SliceError::Invalid { .. } | SliceError::Ledger(_))) => {
                _ = first_refusal.get_or_insert(refusal)
            }
            outcome => return outcome,
        }
    }
    let version = capsule.context().version;
    let is_current = store.head()?.current() == Some(version);
    Err(first_refusal.unwrap_or(SliceError::VersionGone { version, is_current }))
}

fn validate_against(
    source: &Source,
    capsule: &Capsule,
    options: &Options,
    lineage: &mut Lineage<'_>,
) -> Result<Validated, SliceError> {
    let claimed = capsule.context();
    let mut plan = stored_plan(source, capsule, options)?;

    let has_moved = claimed.revisions.iter().any(|old| old.parent_version != claimed.version);
    let (slice, unchecked) = if has_moved {
        let carried = Carried::new(&source.generation, capsule, &plan.budget, &mut Vec::new())?;
        (plan.adjust(Base::Carried(carried))?, Unchecked::Membership)
    } else {
        let Plan { request, options, notes, .. } = &mut plan;
        let mut start = Start::named(&source.generation, request, options, notes)?;
        let mut unchecked = Unchecked::Nothing;
        if request.has_ranked_or_queried_start() {
            take_results(&source.generation, capsule, request, &mut start)?;
            unchecked = Unchecked::QueryResults;
        }
        let slice = plan.traverse(start)?;
        if let Some(unknown) = slice.plan.notes.unknown() {
            return Err(invalid(capsule, Mismatch::Unknown(unknown)));
        }
        (slice, unchecked)
    };

    if let Some(mismatch) = compare_context(claimed, &slice.context()?) {
        return Err(invalid(capsule, mismatch));
    }
    let (checkpoint, version) = (claimed.checkpoint.as_ref(), &source.generation);
    if !lineage.is_shared((checkpoint, version), version)? {
        let spell = |it: Option<&Checkpoint>| it.map_or("none".into(), ToString::to_string);
        let (own, version) = (spell(checkpoint), spell(version.checkpoint()));
        return Err(invalid(capsule, Mismatch::Checkpoint { capsule: own, version }));
    }
    compare_rows(capsule, &slice).map(|()| Validated {
        slice,
        fingerprint: capsule.fingerprint(),
        unchecked,
    })
}

/// The capsule's selector and revisions, to be evaluated against `source` by the rules of its format.
pub(crate) fn stored_plan(
    source: &Source,
    capsule: &Capsule,
    options: &Options,
) -> Result<Plan, SliceError> {
    let Context { format, selector, revisions, .. } = capsule.context();
    let request = serde_json::from_value::<Request>(selector.clone()).map_err(RequestError::Json);
    let request = request.and_then(|request| request.normalised());
    let request = request.map_err(|error| invalid(capsule, Mismatch::Selector(Some(error))))?;
    // A file sets no limits: they are the caller's alone.
    let request = Request { limits: Default::default(), ..request };
    Ok(Plan { format: *format, ..Plan::new(source, &request, revisions, options)? })
}

/// Adds to `start` what the capsule says that its query and its search chose.
fn take_results(
    generation: &Generation,
    capsule: &Capsule,
    request: &Request,
    start: &mut Start,
) -> Result<(), SliceError> {
    let revisions = capsule.context().revisions.iter();
    let excluded: BTreeSet<_> =
        request.exclude.iter().chain(revisions.flat_map(|old| &old.exclude)).collect();
    let excluded: BTreeSet<&str> = excluded.into_iter().map(String::as_str).collect();
    let (mut excluded_roots, mut hits_left) = (BTreeSet::new(), request.hits.unwrap_or(0));
    for section in [Section::ACTIVE_ENTRIES, Section::ACTIVE_LINKS] {
        let is_result = |reason| match reason {
            Reason::Query => request.query.is_some(),
            Reason::Search => section == Section::ACTIVE_ENTRIES,
            _ => false,
        };
        let find_results = |run: Run| -> Result<_, SliceError> {
            let (mut roots, mut results) = (BTreeSet::new(), Vec::new());
            for row in run.rows() {
                // An excluded root has no row, and shows only in the rows that it led to.
                roots.extend(row.root.and_then(|root| excluded.get(root).copied()));
                if is_result(row.reason) {
                    results.push((row.reason, Object::find(generation, row.id)?));
                }
            }
            Ok((roots, results))
        };
        capsule.map_runs(section, find_results, |(roots, results)| {
            excluded_roots.extend(roots.into_iter().map(String::from));
            for (reason, object) in results {
                if reason == Reason::Search {
                    let Some(fewer) = hits_left.checked_sub(1) else { continue };
                    hits_left = fewer;
                }
                match object {
                    Some(Object::Entry(node)) => start.entries.extend(Pick::all([node], reason)),
                    Some(Object::Link(link)) => start.links.extend(Pick::all([link], reason)),
                    None => {}
                }
            }
        })?;
    }
    start.add(Objects::find(generation, &excluded_roots, &mut Vec::new())?, Reason::Search);
    Ok(())
}

fn compare_context(claimed: &Context, actual: &Context) -> Option<Mismatch> {
    if claimed.selector != actual.selector {
        Some(Mismatch::Selector(None))
    } else {
        (claimed.ontologies != actual.ontologies).then_some(Mismatch::Ontologies)
    }
}

fn compare_rows(capsule: &Capsule, slice: &Slice) -> Result<(), SliceError> {
    let (claimed, actual) = (capsule.counts()?, slice.counts()?);
    for section in Section::ALL {
        let longer = claimed[section].max(actual[section]);
        map_blocks(longer as usize, RUN_ROWS as usize, |rows| {
            let within = |count: u64| {
                Some(rows.start as u64..count.min(rows.end as u64)).filter(|rows| !rows.is_empty())
            };
            let claimed =
                within(claimed[section]).map(|rows| capsule.read(section, rows, Detail::Full));
            let actual =
                within(actual[section]).map(|rows| slice.read(section, rows, Detail::Full));
            let runs = [claimed.transpose()?, actual.transpose()?];
            if let [Some(claimed), Some(actual)] = &runs
                && claimed.batch() == actual.batch()
            {
                return Ok(());
            }
            let [mut claimed, mut actual] =
                runs.each_ref().map(|run| run.iter().flat_map(Run::rows));
            let mismatch =
                rows.clone().find_map(|_| compare_row(section, claimed.next(), actual.next()));
            mismatch.map_or(Ok(()), |mismatch| Err(invalid(capsule, mismatch)))
        })?;
    }
    Ok(())
}

fn invalid(capsule: &Capsule, source: Mismatch) -> SliceError {
    SliceError::Invalid { path: capsule.path().into(), source }
}

fn compare_row(
    section: Section,
    claimed: Option<Row<'_>>,
    actual: Option<Row<'_>>,
) -> Option<Mismatch> {
    let (claimed, actual) = match (claimed, actual) {
        (Some(claimed), Some(actual)) if claimed.id == actual.id => (claimed, actual),
        (Some(claimed), actual)
            if actual
                .as_ref()
                .is_none_or(|actual| section.kind().compare(claimed.id, actual.id).is_lt()) =>
        {
            return Some(Mismatch::ExtraRow { section, id: claimed.id.into() });
        }
        (_, actual) => return Some(Mismatch::MissingRow { section, id: actual?.id.into() }),
    };
    let column = claimed.first_difference(&actual)?;
    Some(Mismatch::Column { section, id: claimed.id.into(), column })
}
