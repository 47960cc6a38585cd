//! Downloads from servers that each test starts on loopback.

use std::process::Command;
use std::sync::Mutex;

use demur_core::Silent;

use super::test_server::{Reply, Server};
use super::*;

const BODY: &str = "@relation downloaded\n";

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

fn moved(to: &str) -> Reply {
    Reply::Raw(answer("302 Found", &format!("Location: {to}\r\nContent-Length: 0\r\n"), ""))
}

#[derive(Default)]
struct Log {
    attempts: usize,
    share: f64,
    failures: Vec<String>,
}

fn remote(addresses: Vec<String>) -> RemoteFile {
    RemoteFile { name: "set.arff".into(), addresses, ..RemoteFile::default() }
}

/// It does not pause, and waits so long that a busy machine cannot look like a silent server.
fn downloader() -> Downloader {
    let timeout = Duration::from_secs(600);
    Downloader { timeout, response_timeout: timeout, backoff: Duration::ZERO, ..Downloader::default() }
}

fn with_proxies(variables: &[(&str, &str)]) -> Downloader {
    let lookup = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
    Downloader { proxies: Proxies::read(lookup), ..downloader() }
}

/// Fetches, and checks that the folder then holds the whole file or nothing at all.
fn fetch_observed(
    downloader: &Downloader,
    addresses: Vec<String>,
    observer: &dyn Observer,
) -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let mut file = remote(addresses);
    (file.bytes, file.sha256) = (Some(BODY.len() as u64), Some(crate::files::sha256_hex(BODY)));
    let outcome = downloader.fetch(&file, &folder.path().join("set.arff"), observer);
    let files = folder.path().read_dir().unwrap();
    let contents: Vec<_> = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    assert_eq!(contents, Vec::from_iter(outcome.is_ok().then_some(BODY)));
    outcome
}

fn fetch_from(downloader: &Downloader, addresses: Vec<String>) -> (Result<(), String>, Log) {
    let log = Mutex::new(Log::default());
    let observer = |event: Event<'_>| match (event, &mut *log.lock().unwrap()) {
        (Event::Download { .. }, log) => log.attempts += 1,
        (Event::Step { share, .. }, log) => log.share = share,
        (Event::Warning(warning), log) => log.failures.push(warning.message.plain()),
        _ => panic!("{event:?}"),
    };
    let outcome = fetch_observed(downloader, addresses, &observer).map_err(|error| error.to_string());
    (outcome, log.into_inner().unwrap())
}

fn fetch_by(downloader: &Downloader, sources: &[&Server]) -> (Result<(), String>, Log) {
    fetch_from(downloader, sources.iter().map(|server| server.address()).collect())
}

fn fetch(sources: &[&Server]) -> (Result<(), String>, Log) {
    fetch_by(&downloader(), sources)
}

#[test]
fn a_whole_file_arrives_with_progress() {
    let server = Server::start([whole()]);
    let (outcome, log) = fetch(&[&server]);
    assert_eq!((outcome, log.attempts, log.share), (Ok(()), 1, 1.0));
    assert_eq!(server.request_lines(), ["GET /set.arff HTTP/1.1"]);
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
    let home = Server::start([whole()]);
    assert_eq!(fetch(&[&Server::start([moved(&home.address())])]).0, Ok(()));
    assert_eq!(home.requests().len(), 1);
    assert!(fetch(&[&Server::start([moved("/again")])]).0.unwrap_err().contains("redirect"));
}

#[test]
fn a_file_of_unknown_size_must_have_the_length_that_the_server_gave() {
    let folder = tempfile::tempdir().unwrap();
    let (path, failures) = (folder.path().join("set.arff"), Mutex::new(String::new()));
    let observer = |event: Event<'_>| {
        if let Event::Warning(warning) = event {
            *failures.lock().unwrap() += &warning.message.plain();
        }
    };
    let server = Server::start([Reply::Raw(promised(&BODY[..5])), whole()]);
    downloader().fetch(&remote(vec![server.address()]), &path, &observer).unwrap();
    assert!(failures.into_inner().unwrap().contains("after 5 of 21 bytes"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), BODY);
}

fn busy(headers: &str) -> Reply {
    Reply::Raw(answer("429 Slow Down", &format!("{headers}\r\nContent-Length: 0\r\n"), ""))
}

#[test]
fn a_server_is_left_alone_for_as_long_as_it_asks() {
    let by_its_clock = "Date: Sun, 06 Nov 1994 08:49:37 GMT\r\nRetry-After: Sun, 06 Nov 1994 08:49:38 GMT";
    for headers in ["Retry-After: 1", by_its_clock] {
        let server = Server::start([busy(headers), whole()]);
        assert_eq!(fetch(&[&server]).0, Ok(()));
        let requests = server.requests();
        assert!(requests[1].time - requests[0].time >= Duration::from_secs(1), "{headers}");
    }
    // Nobody wants to sit through an hour, and another source need not wait at all.
    let (outcome, log) = fetch(&[&Server::start([busy("Retry-After: 3600"), whole()])]);
    assert!(outcome.unwrap_err().contains("3600 s") && log.attempts == 1);
    let (first, second) = (Server::start([busy("Retry-After: 290")]), Server::start([whole()]));
    assert_eq!((fetch(&[&first, &second]).0, first.requests().len()), (Ok(()), 1));
}

#[test]
fn the_token_follows_redirects_on_its_own_server_alone() {
    let storage = Server::start([whole()]);
    let hub = Server::start([moved("/renamed"), moved(&storage.address())]);
    assert_eq!(fetch_by(&downloader().with_token(&hub.address(), "word"), &[&hub]).0, Ok(()));
    let has_token = |server: &Server| -> Vec<bool> {
        let requests = server.requests();
        requests
            .iter()
            .map(|request| request.lines.iter().any(|line| line.ends_with("Bearer word")))
            .collect()
    };
    assert_eq!((has_token(&hub), has_token(&storage)), (vec![true, true], vec![false]));
}

#[test]
fn headers_are_those_of_the_first_answer_with_the_wanted_one() {
    let storage = Server::start([whole()]);
    let marked = answer("302 Found", &format!("X-Mark: 7\r\nLocation: {}\r\n", storage.address()), "");
    let hub = Server::start([Reply::Raw(marked)]);
    let old_hub = Server::start([status("503 Busy"), moved(&hub.address())]);
    assert_eq!(
        downloader().headers(&remote(vec![old_hub.address()]), "x-mark", &Silent).unwrap()["x-mark"],
        "7"
    );
    assert_eq!(hub.request_lines(), ["HEAD /set.arff HTTP/1.1"]);
    assert!(storage.requests().is_empty());
}

#[test]
fn the_chosen_proxy_carries_the_request() {
    let origin = Server::start([whole()]);
    let tunnel = Server::start([Reply::Tunnel(origin.host.clone())]);
    let socks = Server::start([Reply::Socks(origin.host.clone())]);
    let all = ("ALL_PROXY", &*format!("socks5://{}", socks.host));
    for variables in
        [vec![all], vec![all, ("HTTP_PROXY", &tunnel.host)], vec![all, ("NO_PROXY", "127.0.0.0/8")]]
    {
        assert_eq!(fetch_by(&with_proxies(&variables), &[&origin]).0, Ok(()));
    }
    assert_eq!(tunnel.request_lines(), [format!("CONNECT {} HTTP/1.1", origin.host)]);
    assert_eq!(socks.request_lines(), [origin.host.replace("127.0.0.1:", "SOCKS to port ")]);
    assert_eq!(origin.requests().len(), 3);
}

#[test]
fn a_proxy_that_fails_is_named_and_never_bypassed() {
    let origin = Server::start([whole()]);
    let refusing = Server::start([status("407 Who Is It")]);
    for proxy in [format!("http://me:secret@{}", refusing.host), format!("ftp://{}", refusing.host)] {
        let reason = fetch_by(&with_proxies(&[("HTTP_PROXY", &proxy)]), &[&origin]).0.unwrap_err();
        assert!(reason.contains("HTTP_PROXY") && !reason.contains("secret"), "{reason}");
    }
    assert!(origin.requests().is_empty());
}

#[test]
fn silence_times_out_before_and_within_the_body() {
    let short = Duration::from_millis(100);
    for (sent, downloader) in [
        (String::new(), downloader().with_response_timeout(short)),
        (promised(&BODY[..5]), Downloader { timeout: short, ..downloader() }),
    ] {
        let (outcome, log) = fetch_by(&downloader, &[&Server::start([Reply::Stall(sent)])]);
        assert!(outcome.is_err() && log.failures.len() == 3);
        assert!(log.failures.iter().all(|reason| reason.contains("timeout")), "{:?}", log.failures);
    }
}

/// Cancels once it has heard of this many events and its server has a request.
struct Impatient<'a> {
    after: usize,
    server: &'a Server,
    events: Mutex<Vec<String>>,
}

impl Observer for Impatient<'_> {
    fn notify(&self, event: Event<'_>) {
        self.events.lock().unwrap().push(format!("{event:?}"));
    }

    fn is_cancelled(&self) -> bool {
        self.events.lock().unwrap().len() >= self.after && !self.server.requests().is_empty()
    }
}

#[test]
fn an_observer_cancels_every_kind_of_wait() {
    for (reply, after, last_event) in [
        (Reply::Stall(String::new()), 1, "Download"),
        (Reply::Stall(promised(&BODY[..5])), 2, "Step"),
        (busy("Retry-After: 290"), 2, "Warning"),
    ] {
        let server = Server::start([reply]);
        let observer = Impatient { after, server: &server, events: Mutex::default() };
        let outcome = fetch_observed(&downloader(), vec![server.address()], &observer);
        assert!(matches!(outcome, Err(Error::Cancelled(_))), "{outcome:?}");
        let events = observer.events.into_inner().unwrap();
        assert!(events.len() == after && events[after - 1].starts_with(last_event), "{events:?}");
    }
}

/// The test runs itself again for each store of certificates, since that comes from the environment.
#[test]
fn the_systems_certificates_are_trusted_and_no_others() {
    if let Ok(address) = std::env::var("DEMUR_TEST_ADDRESS") {
        let (outcome, log) = fetch_from(&Downloader::from_environment(), vec![address]);
        println!("{outcome:?} after {} attempt", log.attempts);
        return;
    }
    let certified = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (own, other) = (certified(), certified());
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
    let config =
        rustls::ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config =
        config.unwrap().with_no_client_auth().with_single_cert(vec![own.cert.der().clone()], key.into());
    let origin = Server::start([Reply::Secure(Arc::new(config.unwrap()), promised(BODY))]);
    // A plain server leads to the secure one, which alone is behind a proxy.
    let start = Server::start([moved(&format!("https://{}/set.arff", origin.host))]);
    let tunnel = Server::start([Reply::Tunnel(origin.host.clone())]);
    let fallback = Server::start([Reply::Tunnel(start.host.clone())]);

    let folder = tempfile::tempdir().unwrap();
    let store = folder.path().join("certificates.pem");
    for (trusted, expected) in
        [(&own, "Ok(()) after 1 attempt"), (&other, "SSL_CERT_FILE\") after 1 attempt")]
    {
        std::fs::write(&store, trusted.cert.pem()).unwrap();
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["the_systems_certificates_are_trusted_and_no_others", "--nocapture"])
            .env_clear()
            .env("DEMUR_TEST_ADDRESS", start.address())
            .env("SSL_CERT_FILE", &store)
            .envs([("HTTPS_PROXY", &tunnel.host), ("ALL_PROXY", &fallback.host)])
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains(expected), "{output:?}");
    }
    assert_eq!(tunnel.request_lines(), vec![format!("CONNECT {} HTTP/1.1", origin.host); 2]);
    assert_eq!(fallback.request_lines(), vec![format!("CONNECT {} HTTP/1.1", start.host); 2]);
}

#[test]
fn a_switch_is_off_in_every_usual_spelling() {
    assert!(["", "0", "false", "False", "no", "OFF", " off"].iter().all(|value| !is_switched_on(value)));
    assert!(["1", "true", "yes", "ON"].iter().all(|value| is_switched_on(value)));
}
