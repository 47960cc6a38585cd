//! The crate as a caller uses it. The networks' tests need `--features vision`, and no download.

#[cfg(feature = "vision")]
mod bad_input;
mod options;
#[cfg(feature = "vision")]
mod support;
#[cfg(feature = "vision")]
mod training;

#[cfg(not(feature = "vision"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    let error = demur_vision::check(&Default::default(), &["a.png".into()], &|_| ()).unwrap_err();
    assert!(error.to_string().contains("--features vision"), "{error}");
}
