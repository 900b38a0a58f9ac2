//! Percent-encoding of the separators in row keys and link ids.

use std::borrow::Cow;

fn escape_of(byte: u8) -> Option<&'static str> {
    match byte {
        b'%' => Some("%25"),
        b':' => Some("%3A"),
        b'|' => Some("%7C"),
        _ => None,
    }
}

/// Appends `text` as a key spells it: with `%`, `:` and `|` percent-encoded.
#[inline]
pub fn push_escaped(out: &mut String, text: &str) {
    // No early exit, so that the common case of nothing to escape is one vectorised pass.
    if !text.bytes().fold(false, |found, byte| found | matches!(byte, b'%' | b':' | b'|')) {
        return out.push_str(text);
    }
    let mut start = 0;
    for (at, byte) in text.bytes().enumerate() {
        if let Some(escape) = escape_of(byte) {
            out.push_str(&text[start..at]);
            out.push_str(escape);
            start = at + 1;
        }
    }
    out.push_str(&text[start..]);
}

/// The inverse of [`push_escaped`]; `None` for text that it cannot have written.
pub(crate) fn unescape(text: &str) -> Option<Cow<'_, str>> {
    if !text.contains(['%', ':', '|']) {
        return Some(text.into());
    }
    let plain = text.replace("%3A", ":").replace("%7C", "|").replace("%25", "%");
    let mut again = String::with_capacity(text.len());
    push_escaped(&mut again, &plain);
    (again == text).then_some(plain.into())
}
