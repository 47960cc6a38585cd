use std::path::{Path, PathBuf};

use crate::Error;

/// The settings of an ensemble. The defaults are those of Nguyen and Hüllermeier (2021), section 9.1.3.
/// docs/images.md lists their keys.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(crate) encoder: Encoder,
    weights: Option<Source>,
    pub(crate) learning_rate: f64,
    pub(crate) momentum: f64,
    /// For how many epochs each network is trained.
    pub epochs: usize,
    pub(crate) batch_size: usize,
    /// How many networks the ensemble averages.
    pub members: usize,
    pub(crate) head_only: bool,
    pub(crate) device: &'static str,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            encoder: Encoder::Vgg16,
            weights: None,
            learning_rate: 1e-6,
            momentum: 0.9,
            epochs: 100,
            batch_size: 64,
            members: 5,
            head_only: false,
            device: "auto",
        }
    }
}

impl Options {
    /// Sets one option from its text. A value that is refused changes nothing.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), Error> {
        let invalid = |expected: &str| Error::Invalid(format!("`{key}` must be {expected}, not `{value}`"));
        let text = value.trim();
        let count =
            || text.parse().ok().filter(|&n| n > 0).ok_or_else(|| invalid("a whole number from 1 up"));
        let number = |range: std::ops::Range<f64>, expected| {
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| invalid(expected))
        };
        match key {
            "encoder" => self.encoder = Encoder::named(text).ok_or_else(|| invalid("vgg16 or resnet18"))?,
            "weights" => {
                let expected = "a name on the Hugging Face hub, such as timm/resnet18.a1_in1k, \
                                or the path of a .safetensors file";
                self.weights = Some(Source::parse(text).ok_or_else(|| invalid(expected))?);
            }
            "learning_rate" => self.learning_rate = number(f64::MIN_POSITIVE..f64::MAX, "a number above 0")?,
            "momentum" => self.momentum = number(0.0..1.0, "a number from 0 to below 1")?,
            "epochs" => self.epochs = count()?,
            "batch_size" => self.batch_size = count()?,
            "members" => self.members = count()?,
            "head_only" => self.head_only = text.to_lowercase().parse().or(Err(invalid("true or false")))?,
            "device" => {
                let device =
                    ["auto", "cpu", "cuda", "metal"].into_iter().find(|it| it.eq_ignore_ascii_case(text));
                self.device = device.ok_or_else(|| invalid("auto, cpu, cuda or metal"))?;
            }
            _ => {
                let keys: Vec<&str> = self.settings().into_iter().map(|(key, _)| key).collect();
                return Err(Error::Invalid(demur_core::unknown("option of the image learner", key, &keys)));
            }
        }
        Ok(())
    }

    /// Takes a relative path of weights to start from `folder`, such as that of a config.
    pub fn relative_to(&mut self, folder: &Path) {
        if let Some(Source::Local(path)) = &mut self.weights {
            *path = folder.join(&path);
        }
    }

    /// Every key with its value, defaults included, as [`set`](Self::set) reads them.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let weights = match self.weights() {
            Source::Hub(name) => name,
            Source::Local(path) => path.display().to_string(),
        };
        vec![
            ("encoder", self.encoder.key().into()),
            ("weights", weights),
            ("learning_rate", format!("{:?}", self.learning_rate)),
            ("momentum", self.momentum.to_string()),
            ("epochs", self.epochs.to_string()),
            ("batch_size", self.batch_size.to_string()),
            ("members", self.members.to_string()),
            ("head_only", self.head_only.to_string()),
            ("device", self.device.into()),
        ]
    }

    /// The encoder and settings in one line, for a figure's caption.
    pub fn description(&self) -> String {
        let Self { members, epochs, learning_rate, momentum, batch_size, .. } = self;
        let trained = match (self.head_only, self.encoder) {
            (true, _) => "head only",
            (false, Encoder::Vgg16) => "last block fine-tuned",
            (false, Encoder::ResNet18) => "last stage fine-tuned",
        };
        let plural = if *epochs == 1 { "" } else { "s" };
        format!(
            "{members} × {}, {trained}, {epochs} epoch{plural}, rate {learning_rate:?}, \
             momentum {momentum}, batch {batch_size}",
            self.encoder.title()
        )
    }

    pub(crate) fn weights(&self) -> Source {
        let default = match self.encoder {
            Encoder::Vgg16 => "timm/vgg16.tv_in1k",
            Encoder::ResNet18 => "timm/resnet18.a1_in1k",
        };
        self.weights.clone().unwrap_or_else(|| Source::Hub(default.into()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoder {
    Vgg16,
    ResNet18,
}

impl Encoder {
    fn named(text: &str) -> Option<Self> {
        let text = text.replace(['-', '_'], "");
        [Self::Vgg16, Self::ResNet18].into_iter().find(|encoder| encoder.key().eq_ignore_ascii_case(&text))
    }

    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Vgg16 => "vgg16",
            Self::ResNet18 => "resnet18",
        }
    }

    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Vgg16 => "VGG16",
            Self::ResNet18 => "ResNet-18",
        }
    }
}

/// Where weights come from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Hub(String),
    Local(PathBuf),
}

impl Source {
    /// Decided by the text alone, so that a config means the same in every working folder.
    fn parse(text: &str) -> Option<Self> {
        let path = Path::new(text);
        if text.ends_with(".safetensors") || text.starts_with('.') || path.has_root() {
            return Some(Self::Local(path.into()));
        }
        let is_word = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let is_pickle = [".pt", ".pth", ".bin"].iter().any(|ending| text.ends_with(ending));
        let (owner, model) = text.split_once('/')?;
        (is_word(owner) && is_word(model) && !is_pickle).then(|| Self::Hub(text.into()))
    }
}
