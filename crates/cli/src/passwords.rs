//! A URL given in the wrong place comes back in a message about a file or an argument. Its
//! password must not.

use std::sync::LazyLock;

/// `text` without the passwords of the URLs on the command line.
pub(crate) fn hide(text: String) -> String {
    static SECRETS: LazyLock<Vec<(String, &str)>> = LazyLock::new(|| {
        std::env::args_os().flat_map(|argument| secrets(&argument.to_string_lossy())).collect()
    });
    mask(text, &SECRETS)
}

pub(crate) fn hide_in_url(url: &str) -> String {
    mask(url.to_owned(), &secrets(url))
}

fn mask(text: String, secrets: &[(String, &str)]) -> String {
    secrets.iter().fold(text, |text, (secret, mask)| text.replace(secret, mask))
}

/// Each password with its delimiters, and what stands in for that.
fn secrets(argument: &str) -> Vec<(String, &'static str)> {
    let Some((_, url)) = argument.split_once(":/") else { return Vec::new() };
    let identity = url.rsplit_once('@').and_then(|(identity, _)| identity.split_once(':'));
    let in_identity = identity.map(|(_, password)| (format!(":{password}@"), ":***@"));
    let in_query = url.find("password=").map(|start| (url[start..].to_owned(), "password=***"));
    in_identity.into_iter().chain(in_query).collect()
}
