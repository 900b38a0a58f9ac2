//! Prints the median seconds of a top-100 search on an open index, and then the hits' ids.
//!
//! Usage: `time_search STORE VERSION CACHE_FOLDER WORDS`

use std::time::Instant;

use frostline_search::{Cache, Index, IndexOptions};
use frostline_store::Store;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [store, version, cache, words] = &arguments[..] else {
        return Err("usage: time_search STORE VERSION CACHE_FOLDER WORDS".into());
    };
    let options = IndexOptions { cache: Some(Cache::new(cache)), ..IndexOptions::default() };
    let generation = Store::in_folder(store).version(version)?;
    let index = Index::open(&generation, &options)?;

    let mut times = Vec::new();
    for _ in 0..9 {
        let start = Instant::now();
        std::hint::black_box(index.search(words, &[], 100)?);
        times.push(start.elapsed());
    }
    times.sort();
    println!("{}", times[times.len() / 2].as_secs_f64());
    for hit in index.search(words, &[], 100)? {
        println!("{}", generation.id(hit.node)?);
    }
    Ok(())
}
