//! A quick hash of rows, which stays the same from release to release.

/// A running hash. It tells rows apart, and is no defence against someone who wants two to collide.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint(pub(crate) u64);

impl Fingerprint {
    /// One step of SplitMix64.
    #[must_use]
    pub(crate) fn with(self, word: u64) -> Self {
        let mut state = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(state ^ state >> 31)
    }

    #[must_use]
    pub(crate) fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self.with(text.len() as u64), |hash, byte| hash.with(byte.into()))
    }

    /// Of a row's probabilities, in any order and in single precision, so that it outlives a change of format.
    pub(crate) fn of_row<'a>(probabilities: impl IntoIterator<Item = &'a f64>) -> Self {
        let each = probabilities.into_iter().map(|&p| Self::default().with((p as f32).to_bits().into()).0);
        Self(each.fold(0, u64::wrapping_add))
    }

    /// As a number in [0, 1).
    pub(crate) fn uniform(self) -> f64 {
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }
}
