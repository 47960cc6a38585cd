//! Loops that the compiler vectorises, built for several instruction sets and chosen at run time.
//!
//! Sums are kept in a fixed number of lanes, so every instruction set gives the same bits, unless a loop asks for `FUSED`.

use std::ops::{Add, AddAssign, Deref, DerefMut};

/// Builds each function for AVX-512, for AVX2 and for the target's baseline. In its body, `FUSED` says whether
/// `mul_add` is one instruction.
macro_rules! vectorised {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($input:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block)*) => {$(
        $(#[$doc])*
        #[allow(unsafe_code, dead_code)]
        $vis fn $name($($input: $type),*) $(-> $output)? {
            const FUSED: bool = cfg!(target_arch = "aarch64");
            #[cfg(target_arch = "x86_64")]
            {
                const FUSED: bool = true;

                #[target_feature(enable = "avx512f")]
                fn avx512($($input: $type),*) $(-> $output)? $body

                #[target_feature(enable = "avx2,fma")]
                fn avx2($($input: $type),*) $(-> $output)? $body

                if is_x86_feature_detected!("avx512f") {
                    // SAFETY: the function is safe code, and the processor has the instructions it was built with.
                    return unsafe { avx512($($input),*) };
                } else if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                    // SAFETY: as above.
                    return unsafe { avx2($($input),*) };
                }
            }
            $body
        }
    )*};
}
pub(crate) use vectorised;

/// The `f32`s in the widest vector, and in a cache line.
pub(crate) const LANES: usize = 16;

/// The lanes that so many models get. Fewer take less of the cache.
pub(crate) fn lanes_for(models: usize) -> usize {
    models.next_power_of_two().clamp(LANES / 4, LANES)
}

/// Runs the body with a number of [lanes](lanes_for) as a constant.
macro_rules! with_lanes {
    ($lanes:expr, $name:ident => $body:expr) => {
        with_lanes!($lanes, $name => $body, 4, 8, 16)
    };
    ($lanes:expr, $name:ident => $body:expr, $($count:literal),*) => {
        match $lanes {
            $($count => {
                const $name: usize = $count;
                $body
            })*
            _ => unreachable!("no other number of lanes is made"),
        }
    };
}
pub(crate) use with_lanes;

/// eˣ for x ≤ 0, to about one unit in the last place. It stops at e⁻⁶⁰, clear of slow subnormal numbers.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUND: f32 = 12_582_912.0;
    // ln 2 in two parts, the first of which multiplies small integers exactly.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - 355.0 / 512.0) as f32;

    let x = if x > -60.0 { x } else { -60.0 };
    let rounded = x * std::f32::consts::LOG2_E + ROUND;
    let twos = rounded - ROUND;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let square = r * r;
    let tail = (1.0 / 24.0 + r * (1.0 / 120.0)) + square * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let series = 1.0 + (r + square * ((0.5 + r * (1.0 / 6.0)) + square * tail));
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// 1 / (1 + e⁻ᶻ), to a few units in the last place. Unlike a call to the C library's `exp`, it can be vectorised.
#[inline(always)]
pub(crate) fn sigmoid(z: f64) -> f64 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUND: f64 = 6_755_399_441_055_744.0;
    // ln 2 in two parts, the first of which multiplies small integers exactly.
    const LN_2_HIGH: f64 = 2_977_044_471.0 / 4_294_967_296.0;
    const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
    /// Below this, e⁻ᶻ overflows.
    const LOWEST: f64 = -709.0;

    let x = -z.clamp(LOWEST, 40.0);
    let rounded = x * std::f64::consts::LOG2_E + ROUND;
    let twos = rounded - ROUND;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    // Padé's approximant of degree 6 is eʳ = (even + odd) / (even − odd). Its division is the sigmoid's too.
    let square = r * r;
    let even = 1.0 + square * (5.0 / 44.0 + square * (1.0 / 792.0 + square * (1.0 / 665_280.0)));
    let odd = r * (0.5 + square * (1.0 / 66.0 + square * (1.0 / 15_840.0)));
    let odds = f64::from_bits((even + odd).to_bits().wrapping_add(rounded.to_bits() << 52));
    if z < LOWEST { 0.0 } else { (even - odd) / ((even - odd) + odds) }
}

/// Σ term(a, b), in lanes.
#[inline(always)]
pub(crate) fn sum_pairs<T>(a: &[T], b: &[T], term: impl Fn(T, T) -> T) -> T
where
    T: Copy + Default + Add<Output = T> + AddAssign,
{
    let length = a.len().min(b.len());
    let (a, a_rest) = a[..length].as_chunks::<LANES>();
    let (b, b_rest) = b[..length].as_chunks::<LANES>();
    let mut lanes = [T::default(); LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut rest = T::default();
    a_rest.iter().zip(b_rest).for_each(|(&a, &b)| rest += term(a, b));
    rest += sum_lanes(lanes);
    rest
}

#[inline(always)]
pub(crate) fn sum_lanes<T: Copy + Add<Output = T>>(lanes: [T; LANES]) -> T {
    // Hidden from the optimiser, which would otherwise narrow the caller's vectors to suit the sums below.
    let lanes = std::hint::black_box(lanes);
    let eight: [T; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [T; 4] = std::array::from_fn(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

vectorised! {
    pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
        sum_pairs(a, b, |a, b| a * b)
    }

    /// target += scale · source
    pub(crate) fn add_scaled(target: &mut [f64], scale: f64, source: &[f64]) {
        target.iter_mut().zip(source).for_each(|(target, source)| *target += scale * source);
    }

    pub(crate) fn add_scaled_single(target: &mut [f32], scale: f32, source: &[f32]) {
        target.iter_mut().zip(source).for_each(|(target, source)| *target += scale * source);
    }
}

/// Asks the processor to load the cache line that holds this value.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub(crate) fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and at any address it changes nothing that a program can see.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(value.cast());
    }
}

/// Numbers that start on a cache line, so that no vector load straddles two.
#[derive(Default)]
pub(crate) struct Aligned {
    values: Vec<f32>,
    start: usize,
}

impl Aligned {
    pub(crate) fn zeros(length: usize) -> Self {
        let mut values = vec![0.0; length + LANES];
        let start = values.as_ptr().align_offset(size_of::<[f32; LANES]>()).min(LANES);
        values.truncate(start + length);
        Self { values, start }
    }
}

impl Deref for Aligned {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.values[self.start..]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..]
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn exp_is_as_good_as_single_precision_allows() {
        for step in 0..60_000 {
            let x = step as f32 * -1e-3;
            let error = f64::from(super::exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 1.5e-7, "{x}: {error}");
        }
        assert_eq!(super::exp(0.0), 1.0);
        assert_eq!(super::exp(f32::NEG_INFINITY), super::exp(-60.0));
    }

    #[test]
    fn sigmoid_is_as_good_as_double_precision_allows() {
        for step in -70_000..5_000 {
            let z = f64::from(step) * 0.010_01;
            let error = super::sigmoid(z) / demur_core::sigmoid(z) - 1.0;
            assert!(error.abs() < 1e-15, "{z}: {error}");
        }
        assert_eq!([-1e240, -710.0, 0.0, 38.0, 1e240].map(super::sigmoid), [0.0, 0.0, 0.5, 1.0, 1.0]);
    }
}
