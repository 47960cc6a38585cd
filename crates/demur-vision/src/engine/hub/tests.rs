use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Mutex;

use demur_core::{Event, Silent};

use super::*;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

/// The SHA-256 of "abc", from FIPS 180-2.
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// A hub on a port of this machine, which redirects to its storage as the real one does. Gives its address.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    let own = endpoint.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let path = request[0].split(' ').nth(1).unwrap();
            let has_token = request.iter().any(|line| line.ends_with("Bearer word"));
            let (status, body) = match path.split('/').collect::<Vec<_>>()[1..] {
                ["a", "old", _, _, file] => {
                    (format!("307 Moved\r\nlocation: /a/good/resolve/main/{file}"), "")
                }
                ["a", "moved", _, _, file] => {
                    (format!("307 Moved\r\nlocation: {own}a/private/resolve/main/{file}"), "")
                }
                ["a", "private", ..] if !has_token => ("401 Unauthorized".into(), ""),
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
    endpoint
}

/// A client that sees these variables, and nothing of the user's.
fn client(endpoint: &str, home: &Path, variables: &[(&str, &str)]) -> Hub {
    Hub::new(Downloader::default(), |name| match name {
        "HF_ENDPOINT" => Some(endpoint.into()),
        "HF_HOME" => Some(home.to_str()?.into()),
        _ => variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.into()),
    })
}

#[test]
fn a_model_is_fetched_once_into_the_standard_layout() {
    let (home, endpoint) = (tempfile::tempdir().unwrap(), serve());
    for (model, has_config) in [("good", true), ("old", true), ("bare", false)] {
        let (name, events) = (format!("a/{model}"), Mutex::new(Vec::new()));
        let observer = |event: Event<'_>| match event {
            Event::Download { file, bytes, .. } => events.lock().unwrap().push(format!("{file} of {bytes}")),
            Event::Step { share: 1.0, .. } => events.lock().unwrap().push("done".into()),
            Event::Step { .. } => {}
            other => panic!("{other:?}"),
        };
        let hub = client(&endpoint, home.path(), &[("DEMUR_OFFLINE", "off")]);
        let path = hub.fetch(&name, "weights", "config", &observer).unwrap();
        let folder = home.path().join(format!("hub/models--a--{model}"));
        assert_eq!(path, folder.join("snapshots").join(COMMIT).join("weights"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "abc");
        assert_eq!(fs::read_to_string(folder.join("refs/main")).unwrap(), COMMIT);
        assert_eq!(path.with_file_name("config").exists(), has_config);
        assert_eq!(*events.lock().unwrap(), ["weights of 3", "done"]);

        let offline = client(&endpoint, home.path(), &[("HF_HUB_OFFLINE", "1")]);
        assert_eq!(offline.fetch(&name, "weights", "config", &Silent).unwrap(), path);
    }
}

#[test]
fn a_failure_says_why_and_leaves_no_weights() {
    let (home, endpoint) = (tempfile::tempdir().unwrap(), serve());
    for (model, offline, expected) in [
        ("b/unknown", "0", "404"),
        ("a/spoilt", "0", "its checksum is"),
        ("a/private", "0", "hf auth login"),
        ("a/good", "1", "HF_HUB_OFFLINE"),
    ] {
        let hub = client(&endpoint, home.path(), &[("HF_HUB_OFFLINE", offline)]);
        let message = hub.fetch(model, "weights", "config", &Silent).unwrap_err().to_string();
        assert!(message.contains(model) && message.contains(expected), "{message}");
    }
    let snapshot = home.path().join("hub/models--a--spoilt/snapshots").join(COMMIT);
    assert_eq!(fs::read_dir(snapshot).unwrap().count(), 0);
}

#[test]
fn the_token_comes_from_the_environment_or_from_the_saved_login() {
    let (elsewhere, endpoint) = (tempfile::tempdir().unwrap(), serve());
    let saved_elsewhere = elsewhere.path().join("token");
    fs::write(&saved_elsewhere, "word").unwrap();
    for (saved, variable, is_let_in) in [
        ("word\n", ("HF_TOKEN", ""), true),
        ("stale", ("HF_TOKEN", "word"), true),
        ("word", ("HF_TOKEN", " \n"), true),
        ("stale", ("HUGGING_FACE_HUB_TOKEN", "word"), true),
        ("word", ("HF_TOKEN", "stale"), false),
        ("stale", ("HF_TOKEN_PATH", saved_elsewhere.to_str().unwrap()), true),
        ("word", ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"), false),
    ] {
        let home = tempfile::tempdir().unwrap();
        fs::write(home.path().join("token"), saved).unwrap();
        // The model has been renamed, and the hub says so with an absolute address.
        let outcome =
            client(&endpoint, home.path(), &[variable]).fetch("a/moved", "weights", "config", &Silent);
        assert_eq!(outcome.is_ok(), is_let_in, "{saved} and {variable:?}: {outcome:?}");
    }
    let hub =
        client(&endpoint, elsewhere.path(), &[("HF_TOKEN", "word"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")]);
    assert!(hub.fetch("a/private", "weights", "config", &Silent).unwrap_err().to_string().contains("401"));
}

#[test]
fn the_cache_is_where_the_hubs_own_client_has_it() {
    for (variables, cache) in [
        ("", "/me/.cache/huggingface/hub"),
        ("XDG_CACHE_HOME=~/caches", "/me/caches/huggingface/hub"),
        ("HF_HOME=~/hf XDG_CACHE_HOME=/caches", "/me/hf/hub"),
        ("HF_HOME=$SCRATCH/${USER}/$UNSET SCRATCH=/scratch USER=me", "/scratch/me/$UNSET/hub"),
        ("HUGGINGFACE_HUB_CACHE=/old HF_HOME=/hf", "/old"),
        ("HF_HUB_CACHE=~/new HUGGINGFACE_HUB_CACHE=/old", "/me/new"),
    ] {
        let variables = format!("HOME=/me HF_HUB_DISABLE_IMPLICIT_TOKEN=1 {variables}");
        let lookup =
            |name: &str| variables.split(' ').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let hub = Hub::new(Downloader::default(), |name| lookup(name).map(String::from));
        assert_eq!(hub.cache, Path::new(cache), "{variables}");
    }
}

#[test]
fn a_cancelled_download_is_no_failure_of_the_hub() {
    struct Cancelling;
    impl Observer for Cancelling {
        fn notify(&self, _event: Event<'_>) {}

        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let home = tempfile::tempdir().unwrap();
    let outcome = client(&serve(), home.path(), &[]).fetch("a/good", "weights", "config", &Cancelling);
    assert!(matches!(outcome, Err(Error::Cancelled(_))), "{outcome:?}");
}
