//! Tables of papers that cite each other.

use std::fmt::Write;

use super::Sandbox;

/// Describes `papers.csv`, keyed by `code`, and `cites.csv`, from `src` to `dst`.
pub(crate) const MANIFEST: &str = r#"workspace = "lib"

[[entries]]
file = "papers.csv"
family = "papers"
label = "Paper"
key = ["code"]

[[links]]
file = "cites.csv"
type = "CITES"
from = { family = "papers", column = "src" }
to = { family = "papers", column = "dst" }
"#;

/// Writes the two tables and their `tables.toml`.
pub(crate) fn write(sandbox: &Sandbox, papers: &str, cites: &str) {
    sandbox.write("tables.toml", MANIFEST);
    sandbox.write("papers.csv", papers);
    sandbox.write("cites.csv", cites);
}

/// Each paper cites five others, scattered over all chunks: the worst case for ranged reads.
pub(crate) fn write_many(sandbox: &Sandbox, count: u64) {
    let (mut papers, mut cites) =
        (String::from("code,title,year:int\n"), String::from("src,dst\n"));
    for paper in 0..count {
        writeln!(papers, "p{paper},A study of sample {paper},{}", 1950 + paper % 70).unwrap();
        let first = paper.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        for nth in 0..5 {
            writeln!(cites, "p{paper},p{}", (first + nth * (count / 5)) % count).unwrap();
        }
    }
    write(sandbox, &papers, &cites);
}
