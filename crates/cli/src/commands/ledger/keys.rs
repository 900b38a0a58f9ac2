//! Keys on stdin and ids on stdout, one a line.

use std::io::{self, BufRead, IsTerminal, Read, Write};
use std::ops::Range;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use frostline::ledger::{Book, CompactId};
use frostline::sources::MAX_LINE_BYTES;
use frostline_system::threads;

use crate::error::{CommandError, CommandResult, Context};
use crate::ui;

const INPUT_BYTES: usize = 2 << 20;
const OUTPUT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, clap::Args)]
pub(super) struct InputArgs {
    /// Each line of stdin is a JSON string: for keys that are empty, hold line breaks, or begin or
    /// end with a space
    #[arg(long)]
    json: bool,
}

/// Some consecutive keys, in one buffer.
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
    /// The keys of stdin, read a little ahead on a thread that nothing waits for, if one can be had.
    pub(super) fn read(self) -> Box<dyn Iterator<Item = CommandResult<Keys>>> {
        if io::stdin().is_terminal() {
            ui::note("Reading keys from the terminal, one a line. End with Ctrl-D.");
        }
        let blocks = move || {
            let mut reader = KeyReader::new(io::stdin().lock(), self.json);
            std::iter::from_fn(move || reader.next().transpose())
        };
        let (sender, ahead) = sync_channel(1);
        match thread::Builder::new().spawn(move || blocks().try_for_each(|keys| sender.send(keys)))
        {
            Ok(_) => Box::new(ahead.into_iter()),
            Err(_) => Box::new(blocks()),
        }
    }
}

struct KeyReader<R> {
    /// `None` after the end of the input: a terminal would wait for more.
    input: Option<R>,
    json: bool,
    lines_read: u64,
    /// Empty lines may only end the input.
    first_empty: Option<u64>,
}

impl<R: BufRead> KeyReader<R> {
    fn new(input: R, json: bool) -> Self {
        Self { input: Some(input), json, lines_read: 0, first_empty: None }
    }

    fn next(&mut self) -> CommandResult<Option<Keys>> {
        let Some(bytes) = self.whole_lines().context(|| "cannot read stdin")? else {
            return Ok(None);
        };
        let first_line = self.lines_read + 1;
        let lines = bytes.strip_suffix(b"\n").unwrap_or(&bytes);
        let last_start = memchr::memrchr(b'\n', lines).map_or(0, |end| end + 1);
        if lines.len() - last_start > MAX_LINE_BYTES {
            let line = first_line + memchr::memchr_iter(b'\n', lines).count() as u64;
            let limit = MAX_LINE_BYTES >> 20;
            let error = format!("line {line} of stdin is over the limit of {limit} MiB");
            return Err(CommandError::new(error).hint("Give one key a line."));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = first_line + memchr::memchr_iter(b'\n', valid).count() as u64;
            CommandError::new(format!("line {line} of stdin is not UTF-8"))
                .hint("Save the keys as UTF-8.")
        })?;
        let keys = Keys { ranges: self.split(&text)?, text };
        let checked = match self.json {
            true => decode(&keys, first_line),
            false => check_plain(&keys, first_line).map(|()| keys),
        };
        checked.map(Some)
    }

    fn whole_lines(&mut self) -> io::Result<Option<Vec<u8>>> {
        let Some(mut input) = self.input.take() else { return Ok(None) };
        let mut bytes = Vec::with_capacity(INPUT_BYTES + INPUT_BYTES / 64);
        if input.by_ref().take(INPUT_BYTES as u64).read_to_end(&mut bytes)? == INPUT_BYTES {
            input.by_ref().take(MAX_LINE_BYTES as u64 + 2).read_until(b'\n', &mut bytes)?;
            self.input = Some(input);
        }
        Ok(Some(bytes))
    }

    /// The lines without their endings, a byte-order mark, or empty lines at the end.
    fn split(&mut self, text: &str) -> CommandResult<Vec<Range<usize>>> {
        let has_mark = self.lines_read == 0 && text.starts_with('\u{feff}');
        let (mut start, mut lines) = (if has_mark { 3 } else { 0 }, Vec::new());
        let unended = (!text.ends_with('\n')).then_some(text.len());
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain(unended) {
            let line = start..end - usize::from(text.as_bytes()[start..end].ends_with(b"\r"));
            (start, self.lines_read) = (end + 1, self.lines_read + 1);
            match self.first_empty {
                _ if line.is_empty() => _ = self.first_empty.get_or_insert(self.lines_read),
                Some(empty) => return Err(slip(empty, "is empty")),
                None => lines.push(line),
            }
        }
        Ok(lines)
    }
}

/// A key is compared exactly and bound for good, so what may be a slip is refused, not tidied.
fn check_plain(keys: &Keys, first_line: u64) -> CommandResult {
    let is_invisible = |c: char| c.is_whitespace() || c == '\u{feff}';
    let may_hold_breaks = memchr::memchr2(b'\r', 0, keys.text.as_bytes()).is_some();
    for (number, range) in (first_line..).zip(&keys.ranges) {
        let key = &keys.text[range.clone()];
        if key.starts_with(is_invisible) || key.ends_with(is_invisible) {
            return Err(slip(number, "begins or ends with white space"));
        } else if may_hold_breaks && key.contains(['\r', '\0']) {
            return Err(slip(number, "holds a carriage return or a NUL"));
        }
    }
    Ok(())
}

fn slip(line: u64, fault: &str) -> CommandError {
    CommandError::new(format!("line {line} of stdin {fault}"))
        .hint("Correct it. If that is the key, write each key as a JSON string and add --json.")
}

fn decode(lines: &Keys, first_line: u64) -> CommandResult<Keys> {
    let mut keys = Keys { text: String::with_capacity(lines.text.len()), ranges: Vec::new() };
    for (number, line) in (first_line..).zip(lines.all()) {
        let key: String = serde_json::from_str(line)
            .context(|| format!("line {number} of stdin is no JSON string"))?;
        keys.ranges.push(keys.text.len()..keys.text.len() + key.len());
        keys.text.push_str(&key);
    }
    Ok(keys)
}

pub(super) fn print_ids(book: &Book, ids: impl IntoIterator<Item = CompactId>) -> CommandResult {
    let mut ids = ids.into_iter();
    let blocks = std::iter::from_fn(|| {
        let mut text = String::with_capacity(2 * OUTPUT_BYTES);
        while text.len() < OUTPUT_BYTES
            && let Some(id) = ids.next()
        {
            book.space(id.family).push_id(id.number, &mut text);
            text.push('\n');
        }
        (!text.is_empty()).then_some(text)
    });
    // Writing the ids takes as long as spelling them.
    Ok(thread::scope(|scope| {
        let (sender, writer) = threads::pipe_to(scope, 2, |blocks: Receiver<String>| {
            blocks.iter().try_for_each(|text| ui::Stdout.write_all(text.as_bytes()))
        });
        // The writer stops listening only after an error, which it returns.
        _ = blocks.into_iter().try_for_each(move |text| sender.send(text));
        writer.join()
    })?)
}
