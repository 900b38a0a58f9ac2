//! Digests of logical content: no padding, batch layout or byte under a null reaches them.

use arrow_array::cast::AsArray;
use arrow_array::types::{UInt32Type, UInt64Type};
use arrow_array::{Array, ArrayRef, ListArray, StringArray};
use arrow_schema::DataType;
use frostline_key::Digest;
use ring::digest::{Context, SHA256};

/// SHA-256 over a domain and a series of values.
pub(crate) struct Hasher(Context);

impl Hasher {
    pub(crate) fn new(domain: &str) -> Self {
        let mut hasher = Self(Context::new(&SHA256));
        hasher.item(domain);
        hasher
    }

    /// Adds `bytes` after their length.
    pub(crate) fn item(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        self.0.update(&(bytes.as_ref().len() as u64).to_le_bytes());
        self.0.update(bytes.as_ref());
        self
    }

    pub(crate) fn finish(&self) -> Digest {
        let mut digest = [0; 32];
        digest.copy_from_slice(self.0.clone().finish().as_ref());
        Digest(digest)
    }

    /// Adds one fixed-width cell for each row.
    fn cells<const N: usize>(&mut self, cells: impl Iterator<Item = [u8; N]>) {
        self.item(cells.collect::<Vec<_>>().as_flattened());
    }

    fn validity(&mut self, column: &dyn Array) {
        match column.nulls() {
            Some(nulls) => self.cells(nulls.iter().map(|valid| [u8::from(valid)])),
            None => self.cells((0..column.len()).map(|_| [1])),
        }
    }

    fn text(&mut self, column: &StringArray) {
        let ends = column.value_offsets();
        let mut lengths: Vec<u32> = ends.windows(2).map(|end| (end[1] - end[0]) as u32).collect();
        let mut hides_bytes = false;
        for (length, valid) in lengths.iter_mut().zip(column.nulls().into_iter().flatten()) {
            hides_bytes |= !valid && *length > 0;
            *length *= u32::from(valid);
        }
        self.cells(lengths.into_iter().map(u32::to_le_bytes));
        if hides_bytes {
            self.item(column.iter().flatten().collect::<String>());
        } else {
            self.item(&column.value_data()[ends[0] as usize..ends[column.len()] as usize]);
        }
    }

    fn list(&mut self, column: &ListArray) {
        let ends = column.value_offsets();
        self.cells(ends.windows(2).map(|end| (end[1] - end[0]).to_le_bytes()));
        let (first, last) = (ends[0] as usize, ends[column.len()] as usize);
        self.text(&column.values().as_string().slice(first, last - first));
    }
}

/// The digest of a run, from the columns of [`crate::schema`].
pub(crate) fn run_digest(columns: &[ArrayRef]) -> Digest {
    let mut hasher = Hasher::new("frostline.capsule.run/1");
    for column in columns {
        hasher.validity(column);
        match column.data_type() {
            DataType::Utf8 => hasher.text(column.as_string()),
            DataType::List(_) => hasher.list(column.as_list()),
            DataType::UInt32 => {
                let cells = column.as_primitive::<UInt32Type>().iter();
                hasher.cells(cells.map(|cell| cell.unwrap_or(0).to_le_bytes()));
            }
            DataType::UInt64 => {
                let cells = column.as_primitive::<UInt64Type>().iter();
                hasher.cells(cells.map(|cell| cell.unwrap_or(0).to_le_bytes()));
            }
            _ => hasher.cells(column.as_boolean().values().iter().map(|cell| [u8::from(cell)])),
        }
    }
    hasher.finish()
}
