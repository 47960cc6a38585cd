//! Moves vectors that lie one after another into the lanes of the processor's vectors, and back.

use std::array::from_fn;

use crate::simd::LANES;

/// Sixteen entries of sixteen vectors.
pub(super) type Square = [[f32; LANES]; LANES];

/// For each of the entries from `first` on, its value in the first sixteen vectors of this length. What lies past the
/// end of the vectors, or of one of them, is 0.
#[inline(always)]
pub(super) fn load(vectors: &[f32], length: usize, first: usize) -> Square {
    let mut square = [[0.0; LANES]; LANES];
    for (target, vector) in square.iter_mut().zip(vectors.chunks(length)) {
        match vector[first..].first_chunk() {
            Some(entries) => *target = *entries,
            None => target[..length - first].copy_from_slice(&vector[first..]),
        }
    }
    transposed(&square)
}

/// The reverse of [`load`].
#[inline(always)]
pub(super) fn store<T: Copy + From<f32>>(square: &Square, vectors: &mut [T], length: usize, first: usize) {
    for (entries, vector) in transposed(square).iter().zip(vectors.chunks_mut(length)) {
        match vector[first..].first_chunk_mut::<LANES>() {
            Some(targets) => convert(entries, targets),
            None => convert(entries, &mut vector[first..]),
        }
    }
}

#[inline(always)]
fn convert<T: From<f32>>(entries: &[f32; LANES], targets: &mut [T]) {
    for (target, &entry) in targets.iter_mut().zip(entries) {
        *target = T::from(entry);
    }
}

#[inline(always)]
#[allow(unsafe_code)]
fn transposed(square: &Square) -> Square {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has the instructions.
        return unsafe { transposed_by_shuffles(square) };
    }
    from_fn(|row| from_fn(|column| square[column][row]))
}

/// Four perfect shuffles of the 256 entries. The compiler would move them one by one.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
#[inline]
#[allow(unsafe_code)]
fn transposed_by_shuffles(square: &Square) -> Square {
    use std::arch::x86_64::{__m512, _mm512_permutex2var_ps, _mm512_setr_epi32};

    let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    let high = _mm512_setr_epi32(8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    // SAFETY: both types are 256 `f32`s, and any bits are valid in either.
    let mut rows = unsafe { std::mem::transmute::<Square, [__m512; LANES]>(*square) };
    for _ in 0..4 {
        let before = rows;
        for at in 0..LANES / 2 {
            rows[2 * at] = _mm512_permutex2var_ps(before[at], low, before[at + LANES / 2]);
            rows[2 * at + 1] = _mm512_permutex2var_ps(before[at], high, before[at + LANES / 2]);
        }
    }
    // SAFETY: as above.
    unsafe { std::mem::transmute::<[__m512; LANES], Square>(rows) }
}
