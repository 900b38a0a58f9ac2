//! Keys on stdin and ids on stdout, one a line.

use std::io::{self, IsTerminal, Read, Write};
use std::ops::Range;

use frostline_ledger::{Book, CompactId};

use crate::error::{CommandError, CommandResult, Context};
use crate::ui;

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, clap::Args)]
pub(super) struct InputArgs {
    /// Each line of stdin is a JSON string: for keys that are empty, hold line breaks, or begin or
    /// end with a space
    #[arg(long)]
    json: bool,
}

/// The keys of stdin, in one buffer.
pub(super) struct Keys {
    text: String,
    ranges: Vec<Range<usize>>,
}

impl Keys {
    pub(super) fn all(&self) -> Vec<&str> {
        self.ranges.iter().map(|range| &self.text[range.clone()]).collect()
    }
}

impl InputArgs {
    pub(super) fn read(self) -> CommandResult<Keys> {
        if io::stdin().is_terminal() {
            ui::note("Reading keys from the terminal, one a line. End with Ctrl-D.");
        }
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).context(|| "cannot read stdin")?;
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            CommandError::new(format!("line {line} of stdin is not UTF-8"))
                .hint("Save the keys as UTF-8.")
        })?;
        let keys = Keys { ranges: lines(&text), text };
        if self.json { decode(&keys) } else { check_plain(&keys).map(|()| keys) }
    }
}

/// The lines without their endings, a byte-order mark, or empty lines at the end.
fn lines(text: &str) -> Vec<Range<usize>> {
    let mut start = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let body = text.trim_end_matches(['\r', '\n']).as_bytes();
    let ends = memchr::memchr_iter(b'\n', body).chain((start < body.len()).then_some(body.len()));
    ends.map(|end| {
        let line = start..end - usize::from(body[start..end].ends_with(b"\r"));
        start = end + 1;
        line
    })
    .collect()
}

/// A key is compared exactly and bound for good, so what may be a slip is refused, not tidied.
fn check_plain(keys: &Keys) -> CommandResult {
    let is_invisible = |c: char| c.is_whitespace() || c == '\u{feff}';
    let may_hold_breaks = memchr::memchr2(b'\r', 0, keys.text.as_bytes()).is_some();
    for (number, range) in (1u64..).zip(&keys.ranges) {
        let key = &keys.text[range.clone()];
        let fault = if key.is_empty() {
            "is empty"
        } else if key.starts_with(is_invisible) || key.ends_with(is_invisible) {
            "begins or ends with white space"
        } else if may_hold_breaks && key.contains(['\r', '\0']) {
            "holds a carriage return or a NUL"
        } else {
            continue;
        };
        let error = CommandError::new(format!("line {number} of stdin {fault}"));
        return Err(error.hint(
            "Correct it. If that is the key, write each key as a JSON string and add --json.",
        ));
    }
    Ok(())
}

fn decode(lines: &Keys) -> CommandResult<Keys> {
    let mut keys = Keys { text: String::with_capacity(lines.text.len()), ranges: Vec::new() };
    for (number, line) in (1u64..).zip(lines.all()) {
        let key: String = serde_json::from_str(line)
            .context(|| format!("line {number} of stdin is no JSON string"))?;
        keys.ranges.push(keys.text.len()..keys.text.len() + key.len());
        keys.text.push_str(&key);
    }
    Ok(keys)
}

pub(super) fn print_ids(book: &Book, ids: impl IntoIterator<Item = CompactId>) -> CommandResult {
    let mut text = String::new();
    for id in ids {
        book.space(id.family).push_id(id.number, &mut text);
        text.push('\n');
        if text.len() >= BUFFER_BYTES {
            ui::Stdout.write_all(text.as_bytes())?;
            text.clear();
        }
    }
    Ok(ui::Stdout.write_all(text.as_bytes())?)
}

/// Runs `open` while stdin is being read. If it fails, stdin is not waited for.
pub(super) fn read_while<T>(
    input: InputArgs,
    open: impl FnOnce() -> CommandResult<T>,
) -> CommandResult<(Keys, T)> {
    let reader = std::thread::spawn(move || input.read());
    let opened = open()?;
    Ok((reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?, opened))
}
