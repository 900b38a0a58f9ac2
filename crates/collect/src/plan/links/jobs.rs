//! Finds the jobs whose links may change, and replaces those links.

use std::collections::BTreeSet;

use frostline_graph::NodeSet;
use frostline_key::Digest;
use frostline_store::{Direction, Generation, Link, LinkBatch, Node, StoreError};
use frostline_system::threads;

use super::content_ids::{CONTENT_IDS, ContentIds};
use super::declared::{DERIVED_FROM, DerivedLinks, GENERATED_BY, JOBS, Resolver, Run, Waiting};
use crate::error::CollectError;
use crate::note::{Kind, Note, NotedTarget, run_key};
use crate::plan::draft::DraftWriter;
use crate::plan::id_table::IdHandle;
use crate::plan::placement::Placement;
use crate::report::PendingInput;
use crate::state::Attachment;

const PENDING: &str = "collect/pending";
const ABSENT_PRODUCERS: &str = "collect/absent-producers";
const RUNS_PER_BATCH: usize = 16_384;

/// The changes to the links of jobs.
pub(in crate::plan) struct JobLinks {
    removed: Vec<Link>,
    added: Vec<(LinkBatch, Vec<[IdHandle; 2]>)>,
    attachments: Vec<(&'static str, Option<Vec<u8>>)>,
    pub(in crate::plan) pending: Vec<PendingInput>,
}

impl JobLinks {
    pub(in crate::plan) fn plan(placement: &Placement<'_>) -> Result<Self, CollectError> {
        let base = placement.base;
        let read = |name| Attachment::read(base, name);
        let stored = [read(PENDING)?, read(CONTENT_IDS)?, read(ABSENT_PRODUCERS)?];
        let content_ids = ContentIds::update(&stored[1], placement)?;
        let resolver = Resolver { placement, content_ids: &content_ids };

        let mut stale = stale_runs(placement, &content_ids.contested)?;
        let mut absent_producers = BTreeSet::new();
        for producer in stored[2].decode::<Vec<&str>>()? {
            absent_producers.insert(producer);
            // This is rare, and remembering who waits would cost a record for each use of a row.
            if resolver.find(NotedTarget::Key(producer))?.is_some() {
                mark_all_runs(base, &mut stale)?;
                absent_producers.clear();
                break;
            }
        }
        let mut waiting = Vec::new();
        for input @ (run, _, noted) in stored[0].decode::<Vec<Waiting<'_>>>()? {
            let Some(node) = base.find_key(run)? else { continue };
            match resolver.find(noted)? {
                Some(_) => _ = stale.insert(node),
                None => waiting.push((node, input)),
            }
        }
        waiting.retain(|(node, _)| !stale.contains(*node));
        let mut waiting: Vec<_> = waiting.into_iter().map(|(_, input)| input).collect();

        // Runs that have an id to themselves, and runs that were joined.
        let mut runs = [Vec::new(), Vec::new()];
        for run in placement.keys().filter(|it| it.note.kind() == Kind::Run) {
            if run.stored.is_none_or(|stored| stale.contains(stored.node)) {
                let (key, note, id) = (run.key, run.note, run.id());
                runs[usize::from(run.is_shared)].push(Run { key, note, id });
            }
        }
        let untouched = stale.iter().filter(|node| !placement.affected.visited.contains(*node));
        let untouched: Vec<_> = untouched
            .map(|node| Ok((node, base.keys(node)?)))
            .collect::<Result<_, StoreError>>()?;
        for (node, keys) in &untouched {
            let (id, shared) = (placement.ids.of(*node), keys.iter().nth(1).is_some());
            let of_node = keys.iter().map(|it| Run { key: it.key, note: Note(it.note), id });
            runs[usize::from(shared)].extend(of_node);
        }
        let batches = runs[0].chunks(RUNS_PER_BATCH).map(|runs| (runs, false));
        let batches = batches.chain((!runs[1].is_empty()).then_some((&runs[1][..], true)));
        let derive = |(runs, joined)| DerivedLinks::of(runs, joined, resolver);
        let mut added = Vec::new();
        for mut derived in threads::try_map(batches, derive)? {
            waiting.append(&mut derived.waiting);
            absent_producers.append(&mut derived.absent_producers);
            added.push((derived.links, derived.ends));
        }

        waiting.sort_unstable();
        let mut attachments = vec![
            (PENDING, Attachment::encode_list(&waiting)?),
            (ABSENT_PRODUCERS, Attachment::encode_list(&Vec::from_iter(absent_producers))?),
        ];
        if content_ids.is_changed {
            attachments.push((CONTENT_IDS, Attachment::encode_list(&content_ids.keys)?));
        }
        let pending = waiting.into_iter().map(describe).collect();
        Ok(Self { removed: links_of(base, &stale)?, added, attachments, pending })
    }

    pub(in crate::plan) fn write<'a>(
        &'a self,
        writer: &mut DraftWriter<'a>,
    ) -> Result<(), CollectError> {
        self.removed.iter().for_each(|link| writer.draft.remove_link(*link));
        for (links, ends) in self.added.iter().filter(|(links, _)| !links.is_empty()) {
            let places = writer.places(ends)?;
            writer.draft.put_links(JOBS, links, places);
        }
        for (name, bytes) in &self.attachments {
            writer.draft.set_attachment(name, bytes.clone().map(Into::into));
        }
        Ok(())
    }
}

fn describe((run, role, noted): Waiting<'_>) -> PendingInput {
    let target = match noted {
        NotedTarget::Key(name)
        | NotedTarget::Id(name)
        | NotedTarget::Data(name)
        | NotedTarget::Link(_, name)
        | NotedTarget::Made(name) => name.into(),
        NotedTarget::Content(content_id) => Digest(content_id).to_string(),
    };
    PendingInput { run: run.into(), role: role.into(), target, renamed_to: None }
}

fn mark_all_runs(base: &Generation, stale: &mut NodeSet) -> Result<(), StoreError> {
    base.chunks().try_for_each(|chunk| {
        chunk.for_each_key(|node, record| {
            stale.extend((Note(record.note).kind() == Kind::Run).then_some(node));
        })
    })
}

/// The stored runs that declare something else now, or that made or used an entry which a key left.
fn stale_runs(placement: &Placement<'_>, contested: &[Node]) -> Result<NodeSet, StoreError> {
    let base = placement.base;
    let (mut stale, mut left) = (NodeSet::default(), NodeSet::default());
    left.extend(contested.iter().copied());
    let mut mark = |key: &str, note: Note<'_>, node, has_left: bool| {
        if has_left {
            left.insert(node);
        }
        match note.kind() {
            Kind::Row => {}
            Kind::Run => _ = stale.insert(node),
            Kind::Output | Kind::Product => stale.extend(base.find_key(run_key(key))?),
        }
        Ok::<_, StoreError>(())
    };
    for gone in placement.affected.gone() {
        mark(gone.key, gone.note, gone.node, true)?;
    }
    for item in placement.keys() {
        let Some(stored) = item.stored else { continue };
        let is_run = item.note.kind() == Kind::Run;
        // An output's note holds its content id, by which others may have named it.
        let has_left = item.is_placed_anew() || !stored.same_note && !is_run;
        if has_left || is_run && (item.is_shared || !stored.same_note) {
            mark(item.key, item.note, stored.node, has_left)?;
        }
    }
    // A run declares the links that leave it, and those that say what it generated.
    let generated_by = base.link_type(GENERATED_BY);
    // A shared value has a link for each of its keys, which are read only the first time.
    let mut asked = NodeSet::default();
    for node in left.iter() {
        // The maker of an output is found by its key, and that of named data only by its link.
        for direction in
            [Direction::In].into_iter().chain(is_run(base, node)?.then_some(Direction::Out))
        {
            for link in base.links(node, direction)?.iter() {
                let run = if Some(link.link_type) == generated_by { link.to } else { link.from };
                if run != node
                    && base.link_source(link)? == JOBS
                    && asked.insert(run)
                    && is_run(base, run)?
                {
                    stale.insert(run);
                }
            }
        }
    }
    Ok(stale)
}

fn is_run(base: &Generation, node: Node) -> Result<bool, StoreError> {
    Ok(base.keys(node)?.iter().any(|record| Note(record.note).kind() == Kind::Run))
}

/// The stored links that these runs declared.
fn links_of(base: &Generation, runs: &NodeSet) -> Result<Vec<Link>, StoreError> {
    let (mut links, mut outputs) = (Vec::new(), NodeSet::default());
    let mut add = |node,
                   direction,
                   is_type: fn(&str) -> bool,
                   keep: &mut dyn FnMut(Link) -> Result<bool, _>| {
        for link in base.links(node, direction)?.iter() {
            if is_type(base.link_type_name(link.link_type))
                && base.link_source(link)? == JOBS
                && keep(link)?
            {
                links.push(link);
            }
        }
        Ok::<_, StoreError>(())
    };
    for run in runs.iter() {
        add(run, Direction::Out, |name| name != GENERATED_BY, &mut |_| Ok::<_, StoreError>(true))?;
        add(run, Direction::In, |name| name == GENERATED_BY, &mut |link| {
            outputs.insert(link.from);
            Ok(true)
        })?;
    }
    for output in outputs.iter() {
        add(output, Direction::Out, |name| name == DERIVED_FROM, &mut |link| {
            let declarer = base.find_key(run_key(&base.link_discriminator(link)?))?;
            Ok(declarer.is_some_and(|run| runs.contains(run)))
        })?;
    }
    Ok(links)
}
