//! Capsules, manifests and sheets. The store's checksums are made to fit, as a forger would make
//! them, so that the input reaches the code behind them.

use std::io::Cursor;
use std::sync::Arc;

use anyhow::{Context, Result};
use frostline_capsule::{Capsule, Family, PageRequest};
use frostline_query::Query;
use frostline_slice::{Unstable, validate};
use frostline_store::{Bytes, MemoryStore, ObjectName, ObjectStore, Store, sha256};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use crate::Seeds;
use crate::sample::{self, OBJECTS};

const BLOCK_BYTES: usize = 4096;

pub(crate) fn capsule(input: &[u8]) -> Result<()> {
    let capsule = Capsule::from_reader(Cursor::new(input.to_vec()), "capsule")?;
    capsule.page(&PageRequest::all(Family::Explanations))?.batches()?;
    capsule.verify()?;
    validate(&sample::store(), &capsule, &Default::default())?;
    Ok(())
}

pub(crate) fn capsules() -> Result<Seeds> {
    let mut file = Cursor::new(Vec::new());
    sample::slice(&sample::store())?.freeze(&mut file, Unstable::Allow)?;
    Ok(vec![file.into_inner()])
}

/// The name of the object that `[epoch, digest, size, extension]` refers to.
fn name_of(object: &Value) -> Result<ObjectName> {
    let name = format!("{}-{}.{}", object[0], object[1], object[3]).replace('"', "");
    ObjectName::new(&name).context("no object has such a name")
}

fn read(object: &Value) -> Result<Bytes> {
    Ok(OBJECTS.read(&name_of(object)?, 0..object[2].as_u64().unwrap_or_default())?)
}

fn sample_head() -> Result<Value> {
    Ok(serde_json::from_slice(&OBJECTS.head()?.context("the sample has no head")?.0)?)
}

pub(crate) fn manifests() -> Result<Seeds> {
    Ok(vec![read(&sample_head()?["head"]["current"]["manifest"])?.into()])
}

/// A copy of the sample's objects, to which more are added.
struct Forgery(Arc<MemoryStore>);

impl Forgery {
    fn new() -> Result<Self> {
        let objects = MemoryStore::new();
        for (name, size) in OBJECTS.list()? {
            objects.put(&[(name.clone(), OBJECTS.read(&name, 0..size)?)])?;
        }
        Ok(Self(objects.into()))
    }

    fn add(&self, bytes: Vec<u8>, extension: &str) -> Result<Value> {
        let object = json!([0, sha256(&bytes), bytes.len(), extension]);
        self.0.put(&[(name_of(&object)?, bytes.into())])?;
        Ok(object)
    }

    /// Puts `manifest` at the head, and uses the store in every way.
    fn try_out(self, manifest: Vec<u8>) -> Result<()> {
        let mut file = sample_head()?;
        file["head"]["current"]["manifest"] = self.add(manifest, "manifest")?;
        file["head"]["versions"]["v1"] = file["head"]["current"].clone();
        file["sha256"] = json!(sha256(file["head"].to_string().as_bytes()));
        _ = self.0.swap_head(None, file.to_string().into())?;

        let store = Store::new(self.0);
        let generation = store.current()?;
        let query = |text| -> Result<()> {
            let prepared = Query::parse(text)?.prepare(&generation, &Default::default())?;
            Ok(prepared.batches()?.try_for_each(|batch| batch.map(drop))?)
        };
        let freeze =
            || Ok(sample::slice(&store)?.freeze(&mut Cursor::new(Vec::new()), Unstable::Allow)?);
        let outcomes = [
            store.check().map(drop).map_err(Into::into),
            query("MATCH (a) RETURN a, a.n, a.formula, a.ok"),
            query("MATCH (a)<-[l]-(b) RETURN l, b"),
            freeze().map(drop),
            sample::collect_into(&store, sample::stream(sample::JOBS[3].as_bytes()), true)
                .map(drop),
        ];
        outcomes.into_iter().collect()
    }
}

pub(crate) fn manifest(input: &[u8]) -> Result<()> {
    Forgery::new()?.try_out(input.into())
}

/// Each `[object, index offset, index length, checksum]` in a manifest.
fn sheets_in(value: &mut Value) -> Vec<&mut Value> {
    if value[0][3] == "arrow" && value[1].is_u64() {
        return vec![value];
    }
    match value {
        Value::Array(items) => items.iter_mut().flat_map(sheets_in).collect(),
        Value::Object(members) => members.values_mut().flat_map(sheets_in).collect(),
        _ => Vec::new(),
    }
}

/// The input is which sheet to replace, the JSON of its index, a line break, and its data.
pub(crate) fn sheet(input: &[u8]) -> Result<()> {
    let (which, rest) = input.split_first().context("it is empty")?;
    let end =
        rest.iter().take(1 << 14).position(|byte| *byte == b'\n').context("it has no data")?;
    let (columns, data) = (&rest[..end], &rest[end + 1..]);
    let checksum = |bytes: &[u8]| XxHash3_64::oneshot(bytes) as u32;
    let mut index =
        if end < 128 { vec![end as u8] } else { vec![end as u8 | 128, (end >> 7) as u8] };
    index.extend(columns);
    index.extend(data.chunks(BLOCK_BYTES).flat_map(|block| checksum(block).to_le_bytes()));

    let (forgery, mut manifest) = (Forgery::new()?, serde_json::from_slice(&manifests()?[0])?);
    let sheet =
        sheets_in(&mut manifest).into_iter().nth((*which).into()).context("no such sheet")?;
    let object = forgery.add([data, &index].concat(), "arrow")?;
    *sheet = json!([object, data.len(), index.len(), checksum(&index)]);
    forgery.try_out(manifest.to_string().into())
}

pub(crate) fn sheets() -> Result<Seeds> {
    let seed = |(which, sheet): (u8, &mut Value)| {
        let bytes = read(&sheet[0])?;
        let (data, index) = bytes.split_at(sheet[1].as_u64().unwrap_or_default() as usize);
        let json = &index[if index[0] < 128 { 1 } else { 2 }..];
        let columns = serde_json::Deserializer::from_slice(json).into_iter::<Value>().next();
        Ok([&[which], format!("{}\n", columns.context("it has no index")??).as_bytes(), data]
            .concat())
    };
    (0..).zip(sheets_in(&mut serde_json::from_slice(&manifests()?[0])?)).map(seed).collect()
}
