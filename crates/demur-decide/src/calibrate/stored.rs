//! What the methods share in handling their stored lists.

/// For the checks on a stored calibrator.
pub(crate) fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

/// Checks stored numbers, in lists that have one for each label. They are bounded, so that no sum of products overflows.
pub(crate) fn check_parameters(lists: &[&[f64]]) -> Result<(), &'static str> {
    require(lists.iter().all(|list| list.len() == lists[0].len()), "its lists differ in length")?;
    require(lists.concat().iter().all(|value| value.abs() <= 1e9), "one of its numbers is out of range")
}

/// Puts a list with an entry for each label in a new order of the labels.
pub(crate) fn reorder<T: Clone>(values: &mut Vec<T>, order: &[usize]) {
    *values = order.iter().map(|&label| values[label].clone()).collect();
}
