//! Stands between the binary and the S3 server, and counts.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

#[derive(Debug, Default)]
pub(super) struct Traffic {
    pub(super) requests: usize,
    /// The longest chain of requests that each began after the one before was answered.
    pub(super) round_trips: usize,
    /// With HTTP headers.
    pub(super) bytes_up: usize,
    pub(super) bytes_down: usize,
}

pub(super) struct Relay {
    pub(super) endpoint: String,
    traffic: Arc<Mutex<Traffic>>,
}

impl Relay {
    /// Each request is held for `latency`, so that those made together overlap.
    pub(super) fn to(endpoint: &str, latency: Duration) -> Self {
        let server = endpoint.trim_start_matches("http://").to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let traffic = Arc::<Mutex<Traffic>>::default();
        let shared = Arc::clone(&traffic);
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let (server, traffic) = (TcpStream::connect(&server).unwrap(), Arc::clone(&shared));
                thread::spawn(move || relay(&client, &server, latency, &traffic));
            }
        });
        Self { endpoint, traffic }
    }

    /// What has passed since the last call.
    pub(super) fn take(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock().unwrap())
    }
}

fn relay(client: &TcpStream, server: &TcpStream, latency: Duration, traffic: &Mutex<Traffic>) {
    // The place in its chain of this connection's latest request.
    let place = Mutex::new(0);
    thread::scope(|scope| {
        scope.spawn(|| {
            pipe(server, client, |bytes| {
                let mut traffic = traffic.lock().unwrap();
                traffic.bytes_down += bytes.len();
                traffic.round_trips = traffic.round_trips.max(*place.lock().unwrap());
            });
        });
        pipe(client, server, |bytes| {
            let mut traffic = traffic.lock().unwrap();
            traffic.bytes_up += bytes.len();
            if ["GET /", "HEAD /", "PUT /", "POST /"]
                .iter()
                .any(|verb| bytes.starts_with(verb.as_bytes()))
            {
                traffic.requests += 1;
                *place.lock().unwrap() = traffic.round_trips + 1;
                drop(traffic);
                thread::sleep(latency);
            }
        });
    });
}

fn pipe(mut from: &TcpStream, mut to: &TcpStream, see: impl Fn(&[u8])) {
    to.set_nodelay(true).unwrap();
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        see(&buffer[..length]);
        if to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
    let _ = to.shutdown(Shutdown::Write);
}
