//! The SQLite file that `httk workflow collect --into` writes.

mod schema;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use frostline_key::{Digest, Id, IdParts};
use rusqlite::{Connection, OpenFlags};

use self::schema::{Schema, quote};
use super::content::{self, Edge, RECORDS};
use super::{HttkError, v1};
use crate::job::{Identity, Input, Job, JobList, Output, Target};

const PROTOCOL: &str = "2";
/// The workspace of runs that name none.
const NO_WORKSPACE: &str = "httk-store";

type Failure = Box<dyn std::error::Error + Send + Sync>;
/// An entry's family and id. The id alone can repeat, where httk's store minted it.
type Name = (String, String);

pub(super) fn is_at(path: &Path) -> bool {
    let mut start = [0; 16];
    // Reading a pipe would take bytes from the job stream that it carries.
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}

pub(super) fn read(path: &Path, list: &mut JobList) -> Result<(), HttkError> {
    let failed = |source| HttkError::Store { path: path.into(), source };
    let (file, tables) = open(path).map_err(failed)?;
    if !tables.contains("_httk_store_metadata") {
        return Err(HttkError::NotAStore(path.into()));
    }
    let protocol = metadata(&file, "protocol").map_err(failed)?;
    if protocol != PROTOCOL {
        return Err(HttkError::Format {
            path: path.into(),
            found: protocol,
            known: PROTOCOL.into(),
        });
    }
    if tables.contains("core_run") {
        list.jobs = Store::load(file, &tables).and_then(Store::jobs).map_err(failed)?;
    }
    let workspaces: BTreeSet<_> = list.jobs.iter().map(|job| job.workspace.clone()).collect();
    list.workspaces.extend(workspaces);
    Ok(())
}

fn open(path: &Path) -> Result<(Connection, BTreeSet<String>), Failure> {
    let file = Connection::open_with_flags(path.canonicalize()?, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    file.set_prepared_statement_cache_capacity(128);
    // One transaction, so that a collect which httk is running is seen whole or not at all.
    file.execute_batch("PRAGMA trusted_schema = OFF; BEGIN")?;
    let tables = (file.prepare("SELECT name FROM sqlite_master WHERE type = 'table'")?)
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    Ok((file, tables))
}

fn metadata(file: &Connection, key: &str) -> Result<String, Failure> {
    Ok(file.query_row("SELECT value FROM _httk_store_metadata WHERE key = ?", [key], |row| {
        row.get(0)
    })?)
}

struct Store {
    file: Connection,
    schema: Schema,
    /// The table and row of each entry's newest revision.
    entries: BTreeMap<Name, (String, i64)>,
    /// What each entry is a product of.
    sources: BTreeMap<Name, BTreeSet<Name>>,
    /// The entries that have been read, as outputs with no role yet.
    outputs: BTreeMap<Name, Output>,
}

impl Store {
    fn load(file: Connection, tables: &BTreeSet<String>) -> Result<Self, Failure> {
        let schema = serde_json::from_str(&metadata(&file, "entry_schemas")?)?;
        let described: serde_json::Value =
            serde_json::from_str(&metadata(&file, "entry_declaration")?)?;
        let list = |value: &'_ serde_json::Value| value.as_array().cloned().unwrap_or_default();
        let mut entries = BTreeMap::new();
        for family in list(&described["families"]) {
            let names = list(&family["records"])
                .into_iter()
                .filter_map(|kind| Some(kind["record"].as_str()?.replace('-', "_")));
            for table in names.filter(|table| tables.contains(table)) {
                let sql = format!(
                    "SELECT id, sid FROM {} WHERE id NOT NULL AND alt_kind IS NULL ORDER BY sid",
                    quote(&table)
                );
                for row in
                    file.prepare(&sql)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
                {
                    let (id, sid) = row?;
                    entries.insert(
                        (family["family"].as_str().unwrap_or_default().into(), id),
                        (table.clone(), sid),
                    );
                }
            }
        }
        let mut sources = BTreeMap::<_, BTreeSet<_>>::new();
        if tables.contains("core_product_link") {
            let mut query = file.prepare(
                "SELECT target_type, target_id, source_type, source_id FROM core_product_link",
            )?;
            for row in query
                .query_map([], |row| Ok(((row.get(0)?, row.get(1)?), (row.get(2)?, row.get(3)?))))?
            {
                let (target, source) = row?;
                sources.entry(target).or_default().insert(source);
            }
        }
        Ok(Self { file, schema, entries, sources, outputs: BTreeMap::new() })
    }

    fn jobs(mut self) -> Result<Vec<Job>, Failure> {
        let [mut inputs, mut outputs] =
            [self.edges("core_run", "inputs")?, self.edges("core_run", "outputs")?];
        let parents = match self.entries.keys().any(|(family, _)| family == RECORDS) {
            true => self.edges("core_data_record", "product_of")?,
            false => BTreeMap::new(),
        };
        // A job that httk collected again after a change has several rows, of which the last counts.
        let sql = "SELECT max(sid), source_id, workflow_declaration_uri, content_id FROM core_run \
                   WHERE alt_kind IS NULL GROUP BY coalesce(source_id, logical_id) ORDER BY min(sid)";
        let runs = (self.file.prepare(sql)?)
            .query_map([], |row| <(i64, Option<String>, Option<String>, String)>::try_from(row))?
            .collect::<Result<Vec<_>, _>>()?;
        let mut jobs = Vec::new();
        for (sid, source_id, workflow, content_id) in runs {
            let (workspace, identity) = identify(source_id.as_deref(), content_id);
            let mut job =
                content::run(workspace, identity, source_id.as_deref(), workflow.as_deref());
            let [inputs, outputs] =
                [&mut inputs, &mut outputs].map(|edges| edges.remove(&sid).unwrap_or_default());
            for edge in &inputs {
                job.inputs
                    .push(Input { role: edge.label.clone(), target: self.target(edge, &parents)? });
            }
            for edge in &outputs {
                let missing = || {
                    format!(
                        "the output {:?} of a run names {:?}, which it lacks",
                        edge.label, edge.entry_id
                    )
                };
                let mut output = self.output(&name(edge), &parents)?.ok_or_else(missing)?.clone();
                let others =
                    inputs.iter().chain(outputs.iter().filter(|other| other.label != edge.label));
                let is_parent = |other: &&Edge| match output.product_of.is_empty() {
                    true => self
                        .sources
                        .get(&name(edge))
                        .is_some_and(|sources| sources.contains(&name(other))),
                    false => output.product_of.contains(&other.label),
                };
                output.product_of =
                    others.filter(is_parent).map(|other| other.label.clone()).collect();
                job.outputs.push(Output { role: edge.label.clone(), ..output });
            }
            jobs.push(job);
        }
        Ok(jobs)
    }

    /// The edges in the list `field`, by the row of `table` that they belong to.
    fn edges(&self, table: &str, field: &str) -> Result<Edges, Failure> {
        let mut query = self.file.prepare(&format!(
            "SELECT {table}_sid, label, entry_type, entry_id FROM {table}_{field} \
             LEFT JOIN core_run_edge ON core_run_edge.sid = {field}_sid ORDER BY {field}_index"
        ))?;
        let mut edges = Edges::new();
        for row in query.query_map([], |row| row.try_into())? {
            let (sid, label, entry_type, entry_id) = row?;
            edges.entry(sid).or_default().push(Edge { label, entry_type, entry_id });
        }
        Ok(edges)
    }

    fn target(&mut self, edge: &Edge, parents: &Edges) -> Result<Target, Failure> {
        if let Some(&(ref table, sid)) = self.entries.get(&name(edge))
            && table == "core_run"
        {
            let source_id: Option<_> = self.file.query_row(
                "SELECT source_id FROM core_run WHERE sid = ?",
                [sid],
                |row| row.get(0),
            )?;
            if let Some(key) = source_id {
                return Ok(Target::Key(key));
            }
        }
        let content_id = self.output(&name(edge), parents)?.and_then(|output| output.content_id);
        Ok(content_id.map_or_else(|| edge.target(), |id| Ok(Target::ContentId(id)))?)
    }

    /// Storing replaced the content ids in a product's edges with public ids. This puts them back,
    /// oldest ancestor first, so that the product reads as it does from the workspace.
    fn output(&mut self, wanted: &Name, parents: &Edges) -> Result<Option<&Output>, Failure> {
        let (mut path, mut on_path) = (vec![wanted.clone()], BTreeSet::from([wanted.clone()]));
        while let Some(current) = path.last().cloned() {
            let Some((table, sid)) =
                self.entries.get(&current).filter(|_| !self.outputs.contains_key(&current))
            else {
                path.pop();
                continue;
            };
            let mut edges = parents
                .get(sid)
                .filter(|_| table == "core_data_record")
                .cloned()
                .unwrap_or_default();
            let is_unread =
                |name: &Name| self.entries.contains_key(name) && !self.outputs.contains_key(name);
            if let Some(parent) = edges.iter().map(name).find(is_unread) {
                if !on_path.insert(parent.clone()) {
                    return Err(format!("the entry {:?} is a product of itself", parent.1).into());
                }
                path.push(parent);
                continue;
            }
            for edge in &mut edges {
                if let Some(id) = self.outputs.get(&name(edge)).and_then(|parent| parent.content_id)
                {
                    edge.entry_id = id.to_string();
                }
            }
            let mut fields = self.schema.fields(&self.file, table, *sid)?;
            fields.remove("product_of");
            let mut query = self.file.prepare_cached(&format!(
                "SELECT content_id FROM {} WHERE sid = ?",
                quote(table)
            ))?;
            let stored_id: Digest =
                query.query_row([sid], |row| row.get::<_, String>(0))?.parse()?;
            let mut output = content::output("", &current.0, fields, &edges, Some(stored_id));
            // An id that httk numbered is its ledger's to vouch for, or nobody's.
            output.id =
                IdParts::parse(&current.1).is_none().then(|| Id::new(&current.1)).transpose()?;
            self.outputs.insert(current, output);
        }
        Ok(self.outputs.get(wanted))
    }
}

type Edges = BTreeMap<i64, Vec<Edge>>;

fn name(edge: &Edge) -> Name {
    (edge.entry_type.clone(), edge.entry_id.clone())
}

/// A run's workspace and identity.
fn identify(source_id: Option<&str>, content_id: String) -> (&str, Identity) {
    match source_id.and_then(|source_id| source_id.split_once(':')) {
        // httk hashes a v1 task's manifest or else its path, and does not store which it was.
        Some((v1::WORKSPACE, hash)) => (v1::WORKSPACE, Identity::Path(hash.into())),
        Some((workspace, job)) if !job.contains(':') => (workspace, Identity::Stable(job.into())),
        _ => (NO_WORKSPACE, Identity::Path(source_id.map_or(content_id, Into::into))),
    }
}
