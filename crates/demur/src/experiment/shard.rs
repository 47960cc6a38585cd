use crate::Error;

/// One of several disjoint parts of a run's jobs, written `I/N` with I from 1 to N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl Shard {
    /// Every job.
    pub const ALL: Self = Self { number: 1, count: 1 };

    /// Jobs are dealt in turn, so that each shard gets its share of the expensive ones.
    pub(crate) fn has(self, job: usize) -> bool {
        job % self.count == self.number - 1
    }
}

impl std::str::FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers =
            text.split_once('/').and_then(|(i, n)| i.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err(Error::invalid(format!("a shard is I/N with I from 1 to N, such as 2/8, not {text:?}"))),
        }
    }
}
