//! A small S3 of our own, for what no sound server does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use frostline_s3::{S3Error, S3Store};
use frostline_store::{ObjectStore, Swap};

use crate::{cause, name, settings};

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Ignores(&'static str),
    /// It stores the head, and answers with a server error.
    LosesAnswers,
    RefusesEveryTag,
}

type Objects = Arc<Mutex<BTreeMap<String, Vec<u8>>>>;

fn serve(fault: Fault) -> (S3Store, Objects) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let settings = settings(&format!("http://{}", listener.local_addr().unwrap()));
    let objects = Objects::default();
    let shared = Arc::clone(&objects);
    std::thread::spawn(move || {
        listener.incoming().for_each(|c| answer(&c.unwrap(), fault, &shared))
    });
    (S3Store::new("s3://b", settings).unwrap(), objects)
}

fn answer(mut connection: &TcpStream, fault: Fault, objects: &Objects) {
    let mut request = BufReader::new(connection);
    let lines = request.by_ref().lines().map(Result::unwrap);
    let lines: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let header = |name: &'static str| {
        let value = lines
            .iter()
            .find_map(|line| line.strip_prefix(&name.to_lowercase())?.strip_prefix(": "));
        value.filter(|_| fault != Fault::Ignores(name))
    };
    let mut body = vec![0; header("Content-Length").map_or(0, |length| length.parse().unwrap())];
    request.read_exact(&mut body).unwrap();

    let path = lines[0].split(' ').nth(1).unwrap();
    let mut objects = objects.lock().unwrap();
    let present = objects.get(path).cloned();
    let tag = format!("\"{}\"", present.as_ref().map_or(0, Vec::len));
    let is_refused = (header("If-None-Match").is_some() && present.is_some())
        || header("If-Match")
            .is_some_and(|wanted| wanted != tag || fault == Fault::RefusesEveryTag);
    let (status, body) = if lines[0].starts_with("GET") {
        present.map_or((404, Vec::new()), |bytes| (200, bytes))
    } else if is_refused {
        (412, Vec::new())
    } else {
        objects.insert(path.into(), body);
        (
            if fault == Fault::LosesAnswers && path.ends_with("head.json") { 503 } else { 200 },
            Vec::new(),
        )
    };
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nETag: {tag}\r\nContent-Length: {}\r\n\
         Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n\r\n",
        body.len()
    );
    connection.write_all(&[head.as_bytes(), &body].concat()).unwrap();
}

#[test]
fn a_service_that_ignores_a_condition_is_refused_for_writing() {
    for header in ["If-None-Match", "If-Match"] {
        let (store, objects) = serve(Fault::Ignores(header));
        let put = store.put(&[(name("a"), "a".into())]);
        for error in [cause(put), cause(store.swap_head(None, "one".into()))] {
            assert!(matches!(error, S3Error::IgnoresCondition(named) if named == header));
        }
        assert_eq!(objects.lock().unwrap().keys().collect::<Vec<_>>(), ["/b/write-check"]);
        assert_eq!(store.head().unwrap(), None);
    }
}

#[test]
fn a_swap_that_landed_behind_an_error_is_done() {
    let (store, _) = serve(Fault::LosesAnswers);
    assert_eq!(store.swap_head(None, "one".into()).unwrap(), Swap::Done);
    assert_eq!(store.swap_head(None, "other".into()).unwrap(), Swap::Lost);
}

#[test]
fn a_service_on_which_no_swap_can_win_is_an_error_and_not_an_endless_race() {
    let (store, _) = serve(Fault::RefusesEveryTag);
    assert_eq!(store.swap_head(None, "one".into()).unwrap(), Swap::Done);
    let (_, tag) = store.head().unwrap().unwrap();
    assert!(matches!(cause(store.swap_head(Some(&tag), "three".into())), S3Error::UnusableTag));
}
