use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use sha2::{Digest, Sha256};

/// The seed for one purpose, such as `["folds", "repeat 3"]`, under a master seed.
///
/// Streams for different purposes are independent, so adding a learner or a thread moves no other draw.
pub fn derive_seed(seed: u64, purpose: &[&str]) -> u64 {
    let mut hasher = Sha256::new_with_prefix(seed.to_le_bytes());
    for part in purpose {
        // The length keeps ["ab", "c"] apart from ["a", "bc"].
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let digest = hasher.finalize();
    u64::from_le_bytes(std::array::from_fn(|byte| digest[byte]))
}

/// A seeded ChaCha stream that is the same on every platform.
#[derive(Clone, Debug)]
pub struct Random(ChaCha8Rng);

impl Random {
    /// The stream for `purpose` under `seed`; see [`derive_seed`].
    pub fn new(seed: u64, purpose: &[&str]) -> Self {
        Self(ChaCha8Rng::seed_from_u64(derive_seed(seed, purpose)))
    }

    /// A number in [0, 1).
    pub fn uniform(&mut self) -> f64 {
        self.0.r#gen()
    }

    /// True with this probability.
    pub fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A whole number below `bound`, or 0 if `bound` is 0.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.gen_range(0..bound.max(1) as u64) as usize
    }

    /// A standard normal number, by the Box–Muller transform.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.uniform()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.uniform()).cos()
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }

    /// The numbers below `length` in a random order.
    pub fn permutation(&mut self, length: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..length).collect();
        self.shuffle(&mut order);
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_are_the_head_of_a_sha256() {
        // Python: int.from_bytes(sha256(pack("<QQ", 7, 5) + b"folds").digest()[:8], "little")
        assert_eq!(derive_seed(7, &["folds"]), 12_642_245_466_944_848_481);
        assert_ne!(derive_seed(7, &["ab", "c"]), derive_seed(7, &["a", "bc"]));
    }

    #[test]
    fn normal_draws_have_unit_variance() {
        let mut random = Random::new(0, &["test"]);
        let draws: Vec<f64> = (0..20_000).map(|_| random.normal()).collect();
        let mean = draws.iter().sum::<f64>() / 20_000.0;
        let square = draws.iter().map(|x| x * x).sum::<f64>() / 20_000.0;
        assert!(mean.abs() < 0.03 && (square - 1.0).abs() < 0.04, "{mean} {square}");
    }
}
