//! Downloads from servers that each test starts on loopback.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;
use std::thread;

use super::*;

const BODY: &str = "@relation downloaded\n";
const PATIENT: Duration = Duration::from_secs(30);

#[derive(Clone)]
enum Reply {
    /// These bytes, and then the connection is closed.
    Raw(String),
    /// These bytes, and then silence until the client leaves.
    Stall(String),
    /// Acts as a proxy, for this one server alone.
    Tunnel(String),
}

fn answer(status: &str, headers: &str, body: &str) -> String {
    format!("HTTP/1.1 {status}\r\nConnection: close\r\n{headers}\r\n{body}")
}

/// An answer that promises the whole file.
fn promised(body: &str) -> String {
    answer("200 OK", &format!("Content-Length: {}\r\n", BODY.len()), body)
}

fn whole() -> Reply {
    Reply::Raw(promised(BODY))
}

fn status(line: &str) -> Reply {
    Reply::Raw(answer(line, "Content-Length: 0\r\n", ""))
}

/// Gives its replies in turn, and the last one from then on.
struct Server {
    host: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start(replies: impl Into<Vec<Reply>>) -> Self {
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

    fn address(&self) -> String {
        format!("http://{}/set.arff", self.host)
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn serve(mut client: TcpStream, reply: Reply, requests: &Mutex<Vec<String>>) -> io::Result<()> {
    let head = BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let head: Vec<_> = head.collect();
    requests.lock().unwrap().extend(head.into_iter().next());
    match reply {
        Reply::Raw(text) => client.write_all(text.as_bytes()),
        Reply::Stall(text) => {
            client.write_all(text.as_bytes())?;
            io::copy(&mut client, &mut io::sink()).map(drop)
        }
        Reply::Tunnel(host) => {
            let mut origin = TcpStream::connect(host)?;
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            let (mut from, mut to) = (client.try_clone()?, origin.try_clone()?);
            thread::spawn(move || io::copy(&mut from, &mut to));
            io::copy(&mut origin, &mut client).map(drop)
        }
    }
}

#[derive(Default)]
struct Log {
    attempts: usize,
    /// In the latest attempt.
    bytes: u64,
    failures: Vec<String>,
    finished: bool,
}

impl DownloadObserver for Log {
    fn started(&mut self, _: &str, _: &str, _: u64) {
        (self.attempts, self.bytes) = (self.attempts + 1, 0);
    }

    fn advanced(&mut self, bytes: u64) {
        self.bytes += bytes;
    }

    fn failed(&mut self, reason: &str) {
        self.failures.push(reason.into());
    }

    fn finished(&mut self, _: &Path) {
        self.finished = true;
    }
}

/// Fetches, and checks that the folder then holds the whole file or nothing at all.
fn fetch_by(proxy: Option<Proxy>, patience: Duration, sources: &[&Server]) -> (Result<(), String>, Log) {
    let (folder, mut log) = (tempfile::tempdir().unwrap(), Log::default());
    let file = RemoteFile {
        name: "set.arff".into(),
        addresses: sources.iter().map(|server| server.address()).collect(),
        bytes: BODY.len() as u64,
        sha256: demur_files::sha256_hex(BODY),
    };
    let downloader = Downloader::with(proxy, patience, Duration::ZERO);
    let outcome = downloader.fetch(&file, &folder.path().join("set.arff"), &mut log).unwrap();
    let files = folder.path().read_dir().unwrap();
    let contents: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(contents, Vec::from_iter(outcome.is_ok().then_some(BODY)));
    assert_eq!(log.finished, outcome.is_ok());
    (outcome, log)
}

fn fetch(sources: &[&Server]) -> (Result<(), String>, Log) {
    fetch_by(None, PATIENT, sources)
}

#[test]
fn a_whole_file_arrives_with_progress() {
    let server = Server::start([whole()]);
    let (outcome, log) = fetch(&[&server]);
    assert_eq!((outcome, log.attempts, log.bytes), (Ok(()), 1, BODY.len() as u64));
    assert_eq!(server.requests(), ["GET /set.arff HTTP/1.1"]);
}

#[test]
fn a_cut_off_body_is_tried_again_and_never_kept() {
    for cut in [promised(&BODY[..5]), answer("200 OK", "", &BODY[..5])].map(Reply::Raw) {
        let (outcome, log) = fetch(&[&Server::start([cut.clone(), whole()])]);
        assert_eq!((outcome, log.attempts), (Ok(()), 2));
        let (outcome, log) = fetch(&[&Server::start([cut])]);
        assert!(outcome.unwrap_err().contains("after 5 of 21 bytes"));
        assert_eq!(log.attempts, 3);
    }
}

#[test]
fn a_wrong_or_overlong_file_is_refused_at_once() {
    let wrong =
        [(promised(&BODY.to_uppercase()), "checksum"), (answer("200 OK", "", &BODY.repeat(9)), "more than")];
    for (reply, reason) in wrong {
        let (outcome, log) = fetch(&[&Server::start([Reply::Raw(reply), whole()])]);
        assert!(outcome.unwrap_err().contains(reason));
        assert_eq!(log.attempts, 1);
    }
}

#[test]
fn only_passing_troubles_are_tried_again() {
    for trouble in [status("503 Busy"), status("429 Slow Down"), Reply::Raw(String::new())] {
        let (outcome, log) = fetch(&[&Server::start([trouble.clone(), trouble, whole()])]);
        assert_eq!((outcome, log.attempts), (Ok(()), 3));
    }
    let (outcome, log) = fetch(&[&Server::start([status("404 Not Found"), whole()])]);
    assert_eq!((outcome, log.attempts), (Err("the server answered 404".into()), 1));
}

#[test]
fn the_second_source_steps_in() {
    for trouble in [status("404 Not Found"), status("500 Oops"), Reply::Raw(promised(&BODY.to_uppercase()))] {
        let (first, second) = (Server::start([trouble]), Server::start([whole()]));
        assert_eq!(fetch(&[&first, &second]).0, Ok(()));
        assert_eq!((first.requests().len(), second.requests().len()), (1, 1));
    }
    let (outcome, _) = fetch(&[&Server::start([status("404 Gone")]), &Server::start([status("403 No")])]);
    assert_eq!(outcome.unwrap_err(), "the server answered 404; the server answered 403");
}

#[test]
fn redirects_are_followed_but_not_for_ever() {
    let moved =
        |to: &str| Reply::Raw(answer("302 Found", &format!("Location: {to}\r\nContent-Length: 0\r\n"), ""));
    let home = Server::start([whole()]);
    assert_eq!(fetch(&[&Server::start([moved(&home.address())])]).0, Ok(()));
    assert_eq!(home.requests().len(), 1);
    assert!(fetch(&[&Server::start([moved("/again")])]).0.unwrap_err().contains("redirect"));
}

#[test]
fn a_proxy_carries_the_request() {
    let origin = Server::start([whole()]);
    let proxy = Server::start([Reply::Tunnel(origin.host.clone())]);
    let setting = Proxy::new(&format!("http://{}", proxy.host)).unwrap();
    assert_eq!(fetch_by(Some(setting), PATIENT, &[&origin]).0, Ok(()));
    assert_eq!(proxy.requests(), [format!("CONNECT {} HTTP/1.1", origin.host)]);
}

#[test]
fn silence_times_out_before_and_within_the_body() {
    for sent in [String::new(), promised(&BODY[..5])] {
        let (outcome, log) =
            fetch_by(None, Duration::from_millis(100), &[&Server::start([Reply::Stall(sent)])]);
        assert!(outcome.is_err() && log.failures.len() == 3);
        assert!(log.failures.iter().all(|reason| reason.contains("timeout")), "{:?}", log.failures);
    }
}
