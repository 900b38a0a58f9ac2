//! Made-up jobs and tables: the text that a collect reads, and the graph that the text means.

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;
use std::path::Path;

use anyhow::Result;
use frostline::collect::Source;
use frostline::key::{Digest, LinkId, compare_ids};
use frostline::store::Value;
use serde_json::json;

use super::tables::{Row, TABLES, Table, any_link_type, row_key};
use crate::random::Random;
use crate::reading::Content;

const WORKSPACES: [&str; 2] = ["v", "w"];
/// The role `doi` has a public id, and `log` has a file.
const ROLES: [&str; 5] = ["a", "b", "c", "doi", "log"];
/// What comes before the path in the key of a job that has nothing else.
const PATH: &str = "path=";

/// How much room a campaign has. With few values, outputs often converge and diverge.
#[derive(Clone, Copy)]
pub(super) struct Variety {
    pub(super) jobs: usize,
    pub(super) values: usize,
    /// Whether some jobs are known only by their paths.
    pub(super) has_paths: bool,
    /// Whether jobs name inputs by the ledger's ids. No merge then renumbers, since a collect would
    /// refuse such jobs afterwards.
    pub(super) names_ledger_ids: bool,
    /// The number after which the ledger's ids begin.
    pub(super) start: u64,
}

#[derive(Clone, Debug, PartialEq)]
struct Output {
    family: &'static str,
    value: i64,
    is_product: bool,
    content_id: Option<Digest>,
}

#[derive(Clone, Debug, PartialEq)]
enum Input {
    Key(String),
    Id(String),
    ContentId(Digest),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Job {
    value: i64,
    inputs: BTreeMap<&'static str, Input>,
    outputs: BTreeMap<&'static str, Output>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Sources {
    /// By the key of the run.
    jobs: BTreeMap<String, Job>,
    /// By workspace.
    tables: BTreeMap<&'static str, Table>,
}

fn workspace_of(key: &str) -> &str {
    key.split(':').next().unwrap_or_default()
}

fn content_id(random: &mut Random) -> Digest {
    Digest([random.of([1, 2]); 32])
}

/// The public id that the output with this key has.
pub(super) fn public_id(key: &str) -> Option<String> {
    key.ends_with(":doi").then(|| format!("10.1000/{}", key.replace(':', ".")))
}

/// Whether this is a key of a job that is known only by its path, where another job may lie later.
pub(super) fn is_by_path(key: &str) -> bool {
    key.contains(PATH)
}

impl Variety {
    fn value(self, random: &mut Random) -> i64 {
        random.below(self.values) as i64
    }

    fn run_key(self, random: &mut Random) -> String {
        let prefix = if self.has_paths && random.one_in(3) { PATH } else { "" };
        format!("{}:{prefix}{}", random.of(WORKSPACES), random.below(self.jobs))
    }

    fn input(self, random: &mut Random) -> Input {
        let key = self.any_key(random);
        match random.below(5) {
            0 => Input::ContentId(content_id(random)),
            1 if let Some(id) = public_id(&key) => Input::Id(id),
            1 if self.names_ledger_ids => {
                Input::Id(format!("demo.records-1-{}", self.start + 1 + random.below(6) as u64))
            }
            _ => Input::Key(key),
        }
    }

    fn any_key(self, random: &mut Random) -> String {
        match random.below(6) {
            0 => self.run_key(random),
            1 => row_key(random.of(TABLES), random.below(self.jobs)),
            _ => format!("{}:{}", self.run_key(random), random.of(ROLES)),
        }
    }
}

impl Sources {
    /// Makes a job or a row appear, change or vanish.
    pub(super) fn edit(&mut self, variety: Variety, random: &mut Random) {
        let (key, name) = (variety.run_key(random), random.below(variety.jobs));
        let workspace = random.of(TABLES);
        match random.below(28) {
            0 | 1 => _ = self.jobs.remove(&key),
            2 | 3 => _ = self.tables.entry(workspace).or_default().rows.remove(&name),
            4 => self.tables.entry(workspace).or_default().ontology_version = random.below(2),
            5..=11 => {
                let row = Row {
                    value: variety.value(random),
                    link_type: any_link_type(workspace, random),
                    to: variety.any_key(random),
                    weight: random.one_in(2).then(|| variety.value(random)),
                };
                self.tables.entry(workspace).or_default().rows.insert(name, row);
            }
            _ => {
                let job = self.jobs.entry(key).or_default();
                (0..=random.below(4)).for_each(|_| job.edit(variety, random));
            }
        }
    }

    /// Deals the jobs and the manifests out into batches.
    pub(super) fn deal(&self, batches: usize, random: &mut Random) -> Vec<Self> {
        let mut dealt = vec![Self::default(); batches];
        for (key, job) in &self.jobs {
            dealt[random.below(batches)].jobs.insert(key.clone(), job.clone());
        }
        for (workspace, table) in &self.tables {
            dealt[random.below(batches)].tables.insert(workspace, table.clone());
        }
        dealt
    }

    pub(super) fn without_rows(self) -> Self {
        Self { tables: BTreeMap::new(), ..self }
    }

    /// What a store that held `self` must hold once it has collected `batch`.
    pub(super) fn after(&self, batch: &Self, prune: bool) -> Self {
        let is_seen = |key: &str| batch.jobs.keys().any(|it| workspace_of(it) == workspace_of(key));
        let mut jobs = self.jobs.clone();
        jobs.retain(|key, _| !(prune && is_seen(key)));
        jobs.extend(batch.jobs.clone());
        Self { jobs, tables: self.tables.clone().into_iter().chain(batch.tables.clone()).collect() }
    }

    /// Whether `batch` drops more than half of a table's rows, which only pruning may do.
    pub(super) fn loses_most_rows_to(&self, batch: &Self) -> bool {
        let is_losing = |(workspace, old): (_, &Table)| {
            batch.tables.get(workspace).is_some_and(|new| old.loses_most_rows_to(new))
        };
        self.tables.iter().any(is_losing)
    }

    /// Each row, with its key and its name.
    fn rows(&self) -> impl Iterator<Item = (String, usize, &Row)> {
        self.tables.iter().flat_map(|(workspace, table)| {
            table.rows.iter().map(|(name, row)| (row_key(workspace, *name), *name, row))
        })
    }

    /// What each key stands for.
    pub(super) fn contents(&self) -> BTreeMap<String, Content> {
        let content = |family: &str, label: &str, value| Content {
            family: family.into(),
            labels: vec![label.into()],
            properties: [("value".into(), Value::Int(value))].into(),
            evidence: None,
        };
        let mut contents = BTreeMap::new();
        for (key, job) in &self.jobs {
            contents.insert(key.clone(), content("runs", "Run", job.value));
            for (&role, output) in &job.outputs {
                let mut content = content(output.family, "Result", output.value);
                if role == "log" {
                    content.evidence = Some(output.value.to_string().into());
                    content.properties.insert("file".into(), Value::Text(output.file()));
                }
                contents.insert(format!("{key}:{role}"), content);
            }
        }
        for (key, name, row) in self.rows() {
            let mut content = content("rows", "Row", row.value);
            content.properties.insert("name".into(), Value::Text(name.to_string()));
            contents.insert(key, content);
        }
        contents
    }

    /// Whether the links of two rows differ only in their weights, where equal things share an id.
    pub(super) fn links_conflict(&self, one: &str, other: &str) -> bool {
        let contents = self.contents();
        let link_of = |wanted: &str| {
            let (key, _, row) = self.rows().find(|(key, ..)| key == wanted)?;
            Some(((contents.get(&key)?, row.link_type, contents.get(&row.to)?), row.weight))
        };
        link_of(one).zip(link_of(other)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }

    /// The ids of the links whose ends are both there, given each key's id, with their weights.
    pub(super) fn links(&self, ids: &BTreeMap<&str, &str>) -> BTreeMap<String, Option<i64>> {
        let (id_of, mut links) = (|key: &str| ids.get(key).copied(), BTreeMap::new());
        let find = |input: &Input| match input {
            Input::Key(key) => id_of(key),
            Input::Id(id) => ids.values().copied().find(|other| other == id),
            Input::ContentId(wanted) => {
                let keys = self.jobs.iter().flat_map(|(run, job)| {
                    let outputs = job.outputs.iter().filter(|it| it.1.content_id == Some(*wanted));
                    outputs.map(move |(role, _)| format!("{run}:{role}"))
                });
                keys.filter_map(|key| id_of(&key)).min_by(|a, b| compare_ids(a, b))
            }
        };
        let mut link = |from: &str, link_type, to: Option<&str>, discriminator: &str| {
            let id = to.map(|to| LinkId::new(ids[from], link_type, to, discriminator).to_string());
            links.extend(id.map(|id| (id, None)));
        };
        for (run, job) in &self.jobs {
            for (role, input) in job.inputs.iter().filter(|it| find(it.1).is_some()) {
                if let Input::Key(key) = input {
                    let producer = key.split(':').take(2).collect::<Vec<_>>().join(":");
                    link(run, "INFORMED_BY", id_of(&producer), role);
                    if producer == *key {
                        continue;
                    }
                }
                link(run, "USED", find(input), role);
            }
            for (role, output) in &job.outputs {
                let key = format!("{run}:{role}");
                link(&key, "GENERATED_BY", id_of(run), role);
                if let Some(start) = job.inputs.get("start").filter(|_| output.is_product) {
                    link(&key, "DERIVED_FROM", find(start), &format!("{key}<start"));
                }
            }
        }
        for (key, _, row) in self.rows() {
            let id = id_of(&row.to).map(|to| LinkId::new(ids[&*key], row.link_type, to, ""));
            links.extend(id.map(|id| (id.to_string(), row.weight)));
        }
        links
    }

    /// Writes the sources' files into `folder`, with jobs and rows in any order, and opens them.
    pub(super) fn open(&self, folder: &Path, random: &mut Random) -> Result<Vec<Source>> {
        let mut lines = Vec::new();
        for (key, job) in &self.jobs {
            lines.push(job.line(key));
            if let Some(log) = job.outputs.get("log") {
                fs::write(folder.join(log.file()), log.value.to_string())?;
            }
        }
        random.shuffle(&mut lines);
        let reader = Box::new(Cursor::new(lines.concat()));
        let mut sources = vec![Source::stream("jobs", folder, reader)];
        for (workspace, table) in &self.tables {
            sources.push(table.open(workspace, folder, random)?);
        }
        random.shuffle(&mut sources);
        Ok(sources)
    }
}

impl Output {
    fn file(&self) -> String {
        format!("{}.log", self.value)
    }
}

impl Job {
    fn edit(&mut self, variety: Variety, random: &mut Random) {
        let (input, role) = (random.of(["start", "other"]), random.of(ROLES));
        match random.below(12) {
            0 => self.value = variety.value(random),
            1 => _ = self.inputs.remove(input),
            2 => _ = self.outputs.remove(role),
            3..=5 => _ = self.inputs.insert(input, variety.input(random)),
            _ => {
                let family = if (role == "c") != random.one_in(20) { "shapes" } else { "records" };
                let (value, is_product) = (variety.value(random), random.one_in(3));
                let content_id = random.one_in(2).then(|| content_id(random));
                self.outputs.insert(role, Output { family, value, is_product, content_id });
            }
        }
    }

    fn line(&self, key: &str) -> String {
        let (workspace, job) = key.split_once(':').unwrap_or_default();
        let mut line = json!({"workspace": workspace, "properties": {"value": self.value}});
        match job.strip_prefix(PATH) {
            Some(path) => line["path"] = path.into(),
            None => line["job"] = job.into(),
        }
        for (&role, input) in &self.inputs {
            line["inputs"][role] = match input {
                Input::Key(key) => json!({"key": key}),
                Input::Id(id) => json!({"id": id}),
                Input::ContentId(content_id) => json!({"content_id": content_id}),
            };
        }
        for (&role, output) in &self.outputs {
            let is_product = output.is_product && self.inputs.contains_key("start");
            line["outputs"][role] = json!({
                "family": output.family,
                "labels": ["Result"],
                "properties": {"value": output.value},
                "id": public_id(&format!("{key}:{role}")),
                "file": (role == "log").then(|| output.file()),
                "content_id": output.content_id,
                "product_of": is_product.then_some(["start"]),
            });
        }
        format!("{line}\n")
    }
}
