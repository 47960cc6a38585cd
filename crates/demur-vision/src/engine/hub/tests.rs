use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::sync::Mutex;

use super::*;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// The SHA-256 of "abc", from FIPS 180-2.
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// A hub on a port of this machine, which redirects to its storage as the real one does.
fn serve(cache: &Path) -> Hub {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let (status, body) = match path.split('/').collect::<Vec<_>>()[1..] {
                ["a", "old", _, _, file] => {
                    (format!("307 Moved\r\nlocation: /a/good/resolve/main/{file}"), "")
                }
                ["a", model, _, _, "weights"] => {
                    let listing = format!("x-repo-commit: {COMMIT}\r\nx-linked-etag: \"{SHA256}\"");
                    (format!("302 Found\r\n{listing}\r\nlocation: /storage/{model}"), "")
                }
                ["a", "good", _, _, "config"] => ("200 OK".into(), "{}"),
                ["storage", "spoilt"] => ("200 OK".into(), "abd"),
                ["storage", _] => ("200 OK".into(), "abc"),
                _ => ("404 Not Found".into(), ""),
            };
            let length = body.len();
            write!(
                stream,
                "HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n{body}"
            )
            .ok();
        }
    });
    Hub { endpoint, cache: cache.into(), token: None, offline: None }
}

#[test]
fn a_model_is_fetched_once_into_the_standard_layout() {
    let cache = tempfile::tempdir().unwrap();
    for (model, has_config) in [("good", true), ("old", true), ("bare", false)] {
        let (mut hub, name, last) = (serve(cache.path()), format!("a/{model}"), Mutex::new(None));
        let path = hub
            .fetch(&name, "weights", "config", &|progress| *last.lock().unwrap() = Some(progress))
            .unwrap();
        let folder = cache.path().join(format!("models--a--{model}"));
        assert_eq!(path, folder.join("snapshots").join(COMMIT).join("weights"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "abc");
        assert_eq!(fs::read_to_string(folder.join("refs/main")).unwrap(), COMMIT);
        assert_eq!(path.with_file_name("config").exists(), has_config);
        assert_eq!(*last.lock().unwrap(), Some(Progress::Downloaded { done: 3, total: Some(3) }));

        hub.offline = Some("HF_HUB_OFFLINE");
        assert_eq!(hub.fetch(&name, "weights", "config", &|_| ()).unwrap(), path);
    }
}

#[test]
fn a_failure_says_why_and_leaves_no_weights() {
    let cache = tempfile::tempdir().unwrap();
    let mut hub = serve(cache.path());
    for (model, offline, expected) in [
        ("b/unknown", false, "404"),
        ("a/spoilt", false, "wrong SHA-256"),
        ("a/good", true, "HF_HUB_OFFLINE"),
    ] {
        hub.offline = offline.then_some("HF_HUB_OFFLINE");
        let message = hub.fetch(model, "weights", "config", &|_| ()).unwrap_err().to_string();
        assert!(message.contains(model) && message.contains(expected), "{message}");
    }
    let snapshot = cache.path().join("models--a--spoilt/snapshots").join(COMMIT);
    assert_eq!(fs::read_dir(snapshot).unwrap().count(), 0);
}
