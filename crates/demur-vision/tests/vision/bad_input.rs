use std::fs;

use candle_core::DType;
use demur_core::Silent;
use demur_vision::{Options, check};
use tempfile::tempdir;

use crate::support::{filled, images, options, resnet18, with};

#[test]
fn every_bad_image_is_named_before_the_weights_are_sought() {
    let folder = tempdir().unwrap();
    let (paths, _) = images(folder.path(), 7);
    for cut in [&paths[0], &paths[1]] {
        let bytes = fs::read(cut).unwrap();
        fs::write(cut, &bytes[..bytes.len() * 3 / 4]).unwrap();
    }
    fs::remove_file(&paths[2]).unwrap();
    fs::write(&paths[4], "<html>Not found</html>").unwrap();
    fs::write(&paths[5], "").unwrap();
    // A PNG under a JPEG's name is no fault.
    image::RgbImage::new(2, 2).save_with_format(&paths[6], image::ImageFormat::Png).unwrap();

    let options = with(&Options::default(), &[("weights", "absent.safetensors")]);
    let message = check(&options, &paths, &Silent).unwrap_err().to_string();
    assert!(message.starts_with("5 of 7 images"), "{message}");
    let expected = [
        "0.jpg: the JPEG file is cut",
        "1.png: ",
        "2.png: there is no",
        "4.png: it is not a",
        "5.png: the file is empty",
    ];
    for (line, expected) in message.lines().skip(1).zip(expected) {
        assert!(line.contains(expected), "{message}");
    }
    assert!(check(&options, &[], &Silent).unwrap_err().to_string().contains("no images"));

    let message = check(&options, &vec![paths[2].clone(); 23], &Silent).unwrap_err().to_string();
    assert!(message.lines().count() == 22 && message.ends_with("and 3 more"), "{message}");
}

#[test]
fn wrong_weights_are_refused_by_name_and_shape() {
    let folder = tempdir().unwrap();
    let (paths, _) = images(folder.path(), 1);
    let refuses = |options: &Options, expected: &str| {
        let message = check(options, &paths, &Silent).unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains("model.safetensors"), "{message}");
    };
    let good = resnet18();
    for (name, tensor, expected) in [
        ("layer2.0.bn1.bias", filled(0.0, 96), "`layer2.0.bn1.bias` has shape [96], not [128]"),
        ("layer1.2.bn1.bias", filled(0.0, 64), "`layer1.2.bn1.bias` of shape [64] does not belong"),
        ("bn1.weight", filled(f32::NAN, 64), "`bn1.weight` holds the value NaN"),
        ("bn1.running_var", filled(-1.0, 64), "`bn1.running_var` holds the value -1"),
        ("bn1.bias", filled(1.0, 64).to_dtype(DType::U8).unwrap(), "`bn1.bias` holds U8"),
    ] {
        let mut weights = good.clone();
        weights.insert(name.into(), tensor);
        refuses(&options(folder.path(), &weights, &[]), expected);
    }
    let options = options(folder.path(), &good, &[]);
    refuses(
        &with(&options, &[("encoder", "vgg16")]),
        "`features.0.weight` of shape [64, 3, 3, 3] is missing",
    );

    let path = folder.path().join("model.safetensors");
    fs::File::options().write(true).open(&path).unwrap().set_len(100_000).unwrap();
    refuses(&options, "cut short at 100000");
    for foreign in ["", "PK\x03\x04 a checkpoint", "\x02\0\0\0\0\0\0\0[]"] {
        fs::write(&path, foreign).unwrap();
        refuses(&options, "not a safetensors file");
    }
    fs::remove_file(&path).unwrap();
    refuses(&options, "cannot read");
}

#[test]
fn checksums_follow_content_and_normalisation_but_not_names() {
    let folder = tempdir().unwrap();
    let (mut paths, _) = images(folder.path(), 2);
    let mut weights = resnet18();
    weights.insert("bn1.bias".into(), filled(0.5, 64).to_dtype(DType::F16).unwrap());
    let options = options(folder.path(), &weights, &[]);
    let first = check(&options, &paths, &Silent).unwrap();

    fs::rename(&paths[0], folder.path().join("renamed")).unwrap();
    paths[0].set_file_name("renamed");
    let by_folder = with(&options, &[("weights", folder.path().to_str().unwrap()), ("epochs", "3")]);
    assert_eq!(check(&by_folder, &paths, &Silent).unwrap().key(), first.key());
    assert_ne!(check(&with(&options, &[("head_only", "true")]), &paths, &Silent).unwrap().key(), first.key());

    let config = folder.path().join("config.json");
    fs::write(&config, r#"{"pretrained_cfg": {"mean": [0.5, 0.5, 0.5], "std": [0.5, 0.5, 0.5]}}"#).unwrap();
    paths.reverse();
    let second = check(&options, &paths, &Silent).unwrap();
    assert_ne!(second.weights_checksum(), first.weights_checksum());
    assert_ne!(second.images_checksum, first.images_checksum);

    fs::write(&config, r#"{"std": [0.5, 0, 0.5]}"#).unwrap();
    assert!(
        check(&options, &paths, &Silent).unwrap_err().to_string().contains("`std` must be three numbers")
    );
}

#[cfg(not(feature = "cuda"))]
#[test]
fn a_device_that_is_not_built_names_its_feature() {
    let options = with(&Options::default(), &[("device", "cuda")]);
    let message = check(&options, &["a.png".into()], &Silent).unwrap_err().to_string();
    assert!(message.contains("--features cuda"), "{message}");
}
