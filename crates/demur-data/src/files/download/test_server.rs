//! Servers and proxies that a test starts on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

#[derive(Clone)]
pub(super) enum Reply {
    /// These bytes, and then the connection is closed.
    Raw(String),
    /// The same over TLS.
    Secure(Arc<rustls::ServerConfig>, String),
    /// These bytes, and then silence until the client leaves.
    Stall(String),
    /// Acts as an HTTP proxy, for this one server alone.
    Tunnel(String),
    /// The same as a SOCKS5 proxy.
    Socks(String),
}

#[derive(Clone)]
pub(super) struct Request {
    /// The request line and the headers.
    pub(super) lines: Vec<String>,
    pub(super) time: Instant,
}

/// Gives its replies in turn, and the last one from then on.
pub(super) struct Server {
    pub(super) host: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub(super) fn start(replies: impl Into<Vec<Reply>>) -> Self {
        let (listener, replies) = (TcpListener::bind("127.0.0.1:0").unwrap(), replies.into());
        let server = Self { host: listener.local_addr().unwrap().to_string(), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for (turn, client) in listener.incoming().flatten().enumerate() {
                let (reply, requests) = (replies[turn.min(replies.len() - 1)].clone(), Arc::clone(&requests));
                thread::spawn(move || serve(client, reply, &requests));
            }
        });
        server
    }

    pub(super) fn address(&self) -> String {
        format!("http://{}/set.arff", self.host)
    }

    pub(super) fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// The first line of each request.
    pub(super) fn request_lines(&self) -> Vec<String> {
        self.requests().into_iter().map(|request| request.lines[0].clone()).collect()
    }
}

fn serve(mut client: TcpStream, reply: Reply, requests: &Mutex<Vec<Request>>) -> io::Result<()> {
    let note = |lines| requests.lock().unwrap().push(Request { lines, time: Instant::now() });
    match reply {
        Reply::Raw(text) => {
            note(read_head(&client));
            client.write_all(text.as_bytes())
        }
        Reply::Secure(config, text) => {
            let mut client = rustls::StreamOwned::new(rustls::ServerConnection::new(config).unwrap(), client);
            note(read_head(&mut client));
            client.write_all(text.as_bytes())?;
            client.flush()
        }
        Reply::Stall(text) => {
            note(read_head(&client));
            client.write_all(text.as_bytes())?;
            io::copy(&mut client, &mut io::sink()).map(drop)
        }
        Reply::Tunnel(host) => {
            note(read_head(&client));
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            relay(client, &host)
        }
        Reply::Socks(host) => {
            // RFC 1928: a greeting that offers one method, and a request for an IPv4 address.
            client.read_exact(&mut [0; 3])?;
            client.write_all(&[5, 0])?;
            let mut request = [0; 10];
            client.read_exact(&mut request)?;
            note(vec![format!("SOCKS to port {}", u16::from_be_bytes([request[8], request[9]]))]);
            client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            relay(client, &host)
        }
    }
}

fn read_head(client: impl Read) -> Vec<String> {
    BufReader::new(client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

fn relay(mut client: TcpStream, host: &str) -> io::Result<()> {
    let mut origin = TcpStream::connect(host)?;
    let (mut from, mut to) = (client.try_clone()?, origin.try_clone()?);
    thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut origin, &mut client).map(drop)
}
