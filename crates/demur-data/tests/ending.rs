//! A process that is told to end can write nothing after, so this test has one to itself.

use std::fs;

use demur_data::files::{AtomicFile, FinishedFile, Publication, discard_unfinished, write_atomic};

#[test]
fn an_ending_process_keeps_what_is_committed_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let names = |name: &str| {
        let entries = path(name).read_dir().unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    };
    write_atomic(path("kept"), "old").unwrap();
    let open = AtomicFile::create(path("kept")).unwrap();
    let finished = FinishedFile::with(path("finished"), "new").unwrap();
    let mut publication = Publication::begin(folder.path(), "tables").unwrap();
    publication.add("figures/a.svg", b"new").unwrap();
    assert_eq!((names("").len(), names(".demur")), (4, vec!["lock".into(), "stage".into()]));

    discard_unfinished();
    assert_eq!(names(""), [".demur", "kept"]);
    assert_eq!(names(".demur"), ["lock"]);

    // Other threads go on for a moment.
    assert!(publication.add("figures/b.svg", b"new").is_err());
    assert_eq!(names(".demur"), ["lock"]);
    assert!(
        open.finish().and_then(|file| file.commit()).is_err()
            && finished.commit().is_err()
            && publication.commit().is_err()
    );
    assert!(write_atomic(path("late"), "new").is_err());
    assert_eq!(names(""), [".demur", "kept"]);
    assert_eq!(fs::read_to_string(path("kept")).unwrap(), "old");
}
