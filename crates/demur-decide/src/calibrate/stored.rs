//! What the methods share in handling their stored lists.

/// For the checks on a stored calibrator.
pub(crate) fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

/// Checks stored numbers, one for each label. They are bounded, so that no sum of products overflows.
pub(crate) fn check_parameters(values: &[f64], labels: usize) -> Result<(), &'static str> {
    require(values.len() == labels, "its lists differ in length")?;
    require(values.iter().all(|value| value.abs() <= 1e9), "one of its numbers is out of range")
}

/// A list with an entry for each label, in a new order of the labels.
pub(crate) fn reordered<T: Clone>(values: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&label| values[label].clone()).collect()
}
