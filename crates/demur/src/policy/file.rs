//! A policy's TOML file, and whether its certificate still belongs to it.

use std::path::Path;

use demur_core::Warning;
use demur_data::files::FinishedFile;
use demur_decide::ZeroDivision;
use serde::Deserialize;

use super::certificate::{Certificate, from_comments};
use super::rule::Policy;
use crate::Error;

/// The version of policy files that is written.
const FORMAT: i64 = 3;

/// What is read first, since a newer file may have unknown keys, and a cut one may lack any.
#[derive(Deserialize)]
struct Head {
    format: Option<i64>,
    #[serde(default)]
    has_certificate: bool,
    certificate: Option<toml::Table>,
}

impl Policy {
    /// Reads a policy file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let mut policy = Self::parse(&demur_data::read_text(path)?, path)?;
        policy.file = Some(path.to_owned());
        Ok(policy)
    }

    /// Reads the text of a policy file, which errors call `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let located = |error: toml::de::Error| {
            let line_at = |offset| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            let line = error.span().map(|span| format!(", line {}", line_at(span.start))).unwrap_or_default();
            Error::invalid(format!(
                "{}{line}: {}",
                path.display(),
                error.message().replace(char::is_control, " ")
            ))
        };
        let head: Head = toml::from_str(text).map_err(located)?;
        let has_end = || head.certificate.as_ref()?.get("hash")?.get("sha256");
        let fault = match head.format.unwrap_or(1) {
            format if format > FORMAT => {
                Some(format!("this policy has format {format}, and this demur reads up to {FORMAT}; update demur"))
            }
            format if format < 1 => Some(format!("there is no format {format}; write `format = {FORMAT}`")),
            _ if head.has_certificate && has_end().is_none() => Some(
                "the file was cut short, since its certificate does not end in a hash; copy it again. To use the \
                 rule without a certificate, remove that and the key has_certificate"
                    .into(),
            ),
            _ => None,
        };
        if let Some(fault) = fault {
            return Err(Error::file(path, fault));
        }

        let mut policy: Self = toml::from_str(text).map_err(located)?;
        policy.label_costs.path = path.to_owned();
        policy.check().and_then(|()| policy.check_priced()).map_err(|error| Error::file(path, error))?;
        if head.format.is_none_or(|format| format < FORMAT)
            && let Some(certificate) = from_comments(text, policy.labels.as_deref().unwrap_or_default())
        {
            if policy.labels.is_none() {
                let fault = "the file was cut short, since a tuned policy has the key labels; copy it again. To use the \
                             rule without its certificate, remove the comments at its head";
                return Err(Error::file(path, fault));
            }
            policy.certify(certificate)?;
        }
        Ok(policy)
    }

    /// The text of the policy's file.
    pub fn to_toml(&self) -> Result<String, Error> {
        let mut stored = self.as_stored()?;
        stored.format = Some(FORMAT);
        stored.has_certificate = stored.certificate.is_some();
        toml::to_string(&stored).map_err(Error::usage)
    }

    /// Writes the policy's file. It gives a warning if a file that demur did not write was kept under another name.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<Warning>, Error> {
        Ok(FinishedFile::with(path, self.to_toml()?)?.commit()?)
    }

    /// What the policy was tuned for, unless it has been edited since.
    pub fn certificate(&self) -> Option<&Certificate> {
        let certificate = self.certificate.as_ref()?;
        let mut again = self.clone();
        again.certify(certificate.clone()).ok()?;
        (again.certificate == self.certificate).then_some(certificate)
    }

    /// Ties a certificate to the rule as it is now. The hash covers both.
    pub(crate) fn certify(&mut self, certificate: Certificate) -> Result<(), Error> {
        let certificate = Certificate { hash: Default::default(), ..certificate };
        let unsigned = Self { certificate: Some(certificate.clone()), ..self.as_stored()? };
        let values = toml::Value::try_from(unsigned).map_err(Error::usage)?;
        self.certificate = Some(certificate.with_hash_of(&values));
        Ok(())
    }

    /// The rule and its certificate as a file holds them, without the keys that describe the file.
    fn as_stored(&self) -> Result<Self, Error> {
        if self.loss.to_string().parse().ok()
            != Some(self.loss.clone().with_zero_division(ZeroDivision::Zero))
        {
            let fault =
                "a policy file holds a loss by its name, so the loss cannot be custom or carry error costs";
            return Err(Error::usage(fault));
        }
        Ok(Self {
            format: None,
            has_certificate: false,
            zero_division: self.stated_zero_division(),
            ..self.clone()
        })
    }
}
