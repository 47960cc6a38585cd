use std::path::Path;

use demur_vision::Options;

fn weights(options: &Options) -> String {
    options.settings().into_iter().find(|(key, _)| *key == "weights").unwrap().1
}

#[test]
fn the_defaults_are_the_papers() {
    let options = Options::default();
    let expected = "5 × VGG16, last block fine-tuned, 100 epochs, rate 1e-6, momentum 0.9, batch 64";
    assert_eq!(options.description(), expected);
    assert_eq!(weights(&options), "timm/vgg16.tv_in1k");
}

#[test]
fn every_option_is_listed_back_as_it_was_set() {
    let settings = [
        ("encoder", "resnet18"),
        ("weights", "someone/net-2.a_b"),
        ("learning_rate", "0.025"),
        ("momentum", "0"),
        ("epochs", "1"),
        ("batch_size", "7"),
        ("members", "2"),
        ("head_only", "true"),
        ("device", "cpu"),
    ];
    let mut options = Options::default();
    for (key, value) in settings {
        options.set(key, value).unwrap();
    }
    assert_eq!(options.settings(), settings.map(|(key, value)| (key, value.to_owned())));
    assert_eq!(options.description(), "2 × ResNet-18, head only, 1 epoch, rate 0.025, momentum 0, batch 7");
}

#[test]
fn weights_follow_the_encoder_and_only_paths_follow_the_folder() {
    let mut options = Options::default();
    options.set("encoder", "ResNet-18").unwrap();
    options.relative_to(Path::new("configs"));
    assert_eq!(weights(&options), "timm/resnet18.a1_in1k");

    options.set("weights", "models/mine.safetensors").unwrap();
    options.relative_to(Path::new("configs"));
    assert_eq!(Path::new(&weights(&options)), Path::new("configs/models/mine.safetensors"));
}

#[test]
fn a_refusal_names_the_key_and_changes_nothing() {
    let mut options = Options::default();
    for (key, values) in [
        ("encoder", &["vgg19", ""][..]),
        ("weights", &["resnet18", "a/b/c", "a/..", "models/net.pth", ""]),
        ("learning_rate", &["0", "-1", "nan", "inf", "0,1"]),
        ("momentum", &["1", "-0.1"]),
        ("epochs", &["0", "2.5"]),
        ("batch_size", &["-4"]),
        ("members", &["0"]),
        ("head_only", &["maybe"]),
        ("device", &["tpu"]),
    ] {
        for value in values {
            let message = options.set(key, value).unwrap_err().to_string();
            assert!(message.starts_with(&format!("`{key}` must be")), "{message}");
        }
    }
    assert_eq!(options, Options::default());
    assert!(options.set("epoch", "3").unwrap_err().to_string().contains("did you mean \"epochs\"?"));
    assert!(options.set("lr", "3").unwrap_err().to_string().contains("learning_rate"));
}
