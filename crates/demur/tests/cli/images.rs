//! Images in a build without the feature `vision`. The target `vision` has the tests of one with it.
#![cfg(not(feature = "vision"))]

use crate::support::Sandbox;

#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    let sandbox = Sandbox::new();
    sandbox.write("labels.csv", "file,sea,trees\na.jpg,1,0\nb.jpg,0,1\n");
    let config = r#"datasets = [{ path = "labels.csv", images = "." }]
learners = ["cnn"]
validation = { folds = 2 }
"#;
    sandbox.write("images.toml", config);
    let message = sandbox.fails("run images.toml");
    assert!(message.contains("--features vision"), "{message}");
}
