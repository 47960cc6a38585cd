//! The libraries' hints, in the command line's words.

use crate::{Argument, Hint, Message};

/// Where the user of a command sets things.
#[derive(Clone, Copy, Default)]
pub(crate) enum Wording {
    #[default]
    Flags,
    /// In a config, apart from the folder to write to.
    Config,
}

impl Wording {
    pub(crate) fn word(self, message: &Message) -> String {
        let flag = |argument: &Argument| format!("--{}", argument.name().replace('_', "-"));
        message.worded(|hint| match (self, hint) {
            (_, Hint::Workflow(name)) => format!("`demur {name}`"),
            (Self::Flags, Hint::Argument(argument)) | (_, Hint::Argument(argument @ Argument::Out)) => {
                flag(argument)
            }
            (Self::Flags, Hint::Value(argument, value)) => format!("{} {value}", flag(argument)),
            (Self::Flags, Hint::Setting(key, value)) => format!("--set {key}={value}"),
            _ => hint.plain(),
        })
    }
}
