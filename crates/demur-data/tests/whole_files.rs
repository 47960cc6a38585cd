//! Outputs appear together or not at all, and replace nothing that they should not.

use std::fs;
use std::path::Path;

use demur_data::files::{FinishedFile, commit_together, is_same_file, refuse_overwrite, write_atomic};

/// Each entry of the folder as `name=content`.
fn contents(folder: &Path) -> Vec<String> {
    let mut found = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let content = fs::read_to_string(entry.path()).unwrap_or_default();
        found.push(format!("{}={content}", entry.file_name().display()));
    }
    found.sort();
    found
}

fn finished(folder: &Path, names: &[&str]) -> Vec<FinishedFile> {
    names.iter().map(|name| FinishedFile::with(folder.join(name), "new").unwrap()).collect()
}

#[test]
fn files_appear_together() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("a"), "old").unwrap();
    drop(finished(folder, &["a", "b"]));
    assert_eq!(contents(folder), ["a=old"]);

    let mut files = finished(folder, &["a", "b"]);
    files.push(FinishedFile::default());
    commit_together(files).unwrap();
    assert_eq!(contents(folder), ["a.changed-1=old", "a=new", "b=new"]);
}

#[test]
fn a_failed_rename_takes_back_those_before_it() {
    for order in [["blocked", "a", "b"], ["a", "blocked", "b"], ["a", "b", "blocked"]] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::write(folder.join("a"), "old").unwrap();
        let files = finished(folder, &order);
        fs::create_dir(folder.join("blocked")).unwrap();
        let message = commit_together(files).unwrap_err().to_string();
        assert!(message.contains("blocked"), "{message}");
        assert_eq!(contents(folder), ["a=old", "blocked="], "{order:?}");
    }
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let message = commit_together(finished(folder.path(), &["a", "b", "new/../a"])).unwrap_err().to_string();
    assert!(message.contains("the same file"), "{message}");
    assert!(contents(folder.path()).is_empty());
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    fs::write(&path, "old").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    for spelling in ["a", "new/../a"] {
        let message = write_atomic(folder.path().join(spelling), "new").unwrap_err().to_string();
        assert!(message.contains("a: it is read-only"), "{message}");
    }
    assert!(write_atomic(folder.path().join("b/"), "new").is_err());
    assert_eq!(contents(folder.path()), ["a=old"]);
}

#[cfg(unix)]
#[test]
fn every_name_of_a_file_is_that_file() {
    use std::os::unix::fs::symlink;

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir_all(path("data/deep")).unwrap();
    for name in ["data/a", "a"] {
        fs::write(path(name), "same").unwrap();
    }
    fs::hard_link(path("data/a"), path("hard")).unwrap();
    for (target, link) in
        [("data/a", "soft"), ("data/deep", "deep"), ("data/later", "ahead"), ("loop", "loop")]
    {
        symlink(target, path(link)).unwrap();
    }

    for name in ["data/./a", "data//a", "hard", "soft", "deep/../a", "data/new/../a", "new/../soft"] {
        assert!(refuse_overwrite(&path(name), [path("data/a")]).is_err(), "{name}");
    }
    for name in ["a", "data/b", "data/new/a", "loop"] {
        assert!(refuse_overwrite(&path(name), [path("data/a")]).is_ok(), "{name}");
    }
    for name in ["ahead", "deep/../later"] {
        assert!(is_same_file(&path(name), &path("data/later")), "{name}");
    }
    assert!(!is_same_file(Path::new("/dev/null"), Path::new("/dev/null")));

    write_atomic(path("ahead"), "new").unwrap();
    assert!(path("ahead").is_symlink() && path("data/later").is_file());
    assert!(write_atomic(path("loop"), "new").is_err());
}
