//! A policy's TOML file, and whether its certificate still belongs to it.

use std::path::Path;

use demur_core::Warning;
use demur_data::files::FinishedFile;
use demur_decide::ZeroDivision;
use serde::Deserialize;

use super::certificate::Certificate;
use super::comments::from_comments;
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
        Ok(Self { file: Some(path.to_owned()), ..Self::parse(&demur_data::read_text(path)?, path)? })
    }

    /// Reads the text of a policy file, which errors call `path`.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let located = |error: toml::de::Error| {
            let line =
                error.span().map(|span| text.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
            let place = line.map(|line| format!(", line {}", line + 1)).unwrap_or_default();
            let fault = error.message().replace(char::is_control, " ");
            Error::invalid(format!("{}{place}: {fault}", path.display()))
        };
        let head: Head = toml::from_str(text).map_err(located)?;
        let has_end = || head.certificate.as_ref()?.get("hash")?.get("sha256");
        let format = head.format.unwrap_or(1);
        if format > FORMAT {
            let fault =
                format!("this policy has format {format}, and this demur reads up to {FORMAT}; update demur");
            return Err(Error::file(path, fault));
        } else if format < 1 {
            return Err(Error::file(path, format!("there is no format {format}; write `format = {FORMAT}`")));
        } else if head.has_certificate && has_end().is_none() {
            let fault = "the file was cut short, since its certificate does not end in a hash; copy it again. To use \
                         the rule without a certificate, remove that and the key has_certificate";
            return Err(Error::file(path, fault));
        }

        let mut policy: Self = toml::from_str(text).map_err(located)?;
        policy.label_costs.path = path.to_owned();
        policy.check().and_then(|()| policy.check_priced()).map_err(|error| Error::file(path, error))?;
        if format < FORMAT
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
        let stored =
            Self { format: Some(FORMAT), has_certificate: self.certificate.is_some(), ..self.as_stored()? };
        toml::to_string(&stored).map_err(Error::usage)
    }

    /// Writes the policy's file. It gives a warning if a file that demur did not write was kept under another name.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<Vec<Warning>, Error> {
        Ok(FinishedFile::with(path, self.to_toml()?)?.commit()?)
    }

    /// What the policy was tuned for, unless it has been edited since.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.certificate.as_ref().filter(|&own| self.tied(own).is_ok_and(|again| again == *own))
    }

    pub(crate) fn certify(&mut self, certificate: Certificate) -> Result<(), Error> {
        self.certificate = Some(self.tied(&certificate)?);
        Ok(())
    }

    /// Ties a certificate to the rule as it is now. The hash covers both.
    fn tied(&self, certificate: &Certificate) -> Result<Certificate, Error> {
        let certificate = Certificate { hash: Default::default(), ..certificate.clone() };
        let unsigned = Self { certificate: Some(certificate.clone()), ..self.as_stored()? };
        Ok(certificate.with_hash_of(&toml::Value::try_from(unsigned).map_err(Error::usage)?))
    }

    /// The rule and its certificate as a file holds them, without the keys that describe the file.
    fn as_stored(&self) -> Result<Self, Error> {
        let named = self.loss.clone().with_zero_division(ZeroDivision::Zero);
        if self.loss.to_string().parse().ok() != Some(named) {
            let fault = "a policy file holds a loss by its name, so it cannot be custom or carry error costs";
            return Err(Error::usage(fault));
        }
        let zero_division = self.stated_zero_division();
        Ok(Self { format: None, has_certificate: false, zero_division, ..self.clone() })
    }
}
