use std::collections::HashSet;

use demur_data::files::safe_file_name;
use demur_data::{AtomicFile, write_atomic};

use crate::support::{Folder, assert_refused};

#[test]
fn a_file_appears_whole_or_not_at_all() {
    let folder = Folder::new();
    write_atomic(folder.path("new/a.txt"), "old").unwrap();
    for (commit, expected) in [(false, "old"), (true, "new")] {
        let mut file = AtomicFile::create(folder.path("new/a.txt")).unwrap();
        file.append("new").unwrap();
        assert_eq!(folder.read("new/a.txt"), "old");
        if commit {
            assert_eq!(file.finish().unwrap().commit().unwrap().len(), 1)
        } else {
            drop(file)
        }
        assert_eq!(folder.read("new/a.txt"), expected);
        // The file that was in the way is kept beside it.
        assert_eq!(folder.path("new").read_dir().unwrap().count(), 1 + usize::from(commit));
    }
    assert_refused(write_atomic(folder.path("new"), ""), &["cannot write", "new"]);
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let target = folder.write("target", "old");
    std::fs::set_permissions(&target, std::fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&target, folder.path("link")).unwrap();
    write_atomic(folder.path("link"), "new").unwrap();
    assert!(folder.path("link").is_symlink());
    assert_eq!(
        (folder.read("target").as_str(), target.metadata().unwrap().permissions().mode() & 0o777),
        ("new", 0o640)
    );
}

#[test]
fn file_names_are_harmless_and_distinct() {
    let long = "x".repeat(300);
    let names = [
        "a", "A", "a b", "a-b", "../a", "/a", "-rf", "", ".", "..", "con", "nul.x", "$(x)", "語", "a\n",
        &long,
    ];
    let safe = names.map(safe_file_name);
    assert_eq!(safe.iter().collect::<HashSet<_>>().len(), names.len());
    for name in &safe {
        assert!(name.len() < 64 && name.starts_with(|c: char| c.is_ascii_alphanumeric()), "{name}");
        assert!(name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-'), "{name}");
        assert!(name != "con");
    }
}
