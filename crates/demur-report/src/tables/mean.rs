//! Means over the folds. A fold without a value is left out.

/// A mean over no rows is NaN, and an empty cell.
pub(crate) fn known(value: impl Into<Option<f64>>) -> Option<f64> {
    value.into().filter(|value| !value.is_nan())
}

/// The mean of equal values is exactly that value.
pub(crate) fn mean<T>(folds: &[T], value: impl Fn(&T) -> Option<f64>) -> Option<f64> {
    let values: Vec<f64> = folds.iter().filter_map(value).collect();
    let first = *values.first()?;
    if values.iter().all(|&value| value == first) {
        return Some(first);
    }
    Some(values.iter().sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation, which needs two values.
pub(crate) fn sd<T>(folds: &[T], value: impl Fn(&T) -> Option<f64>) -> Option<f64> {
    let centre = mean(folds, &value)?;
    let squares: Vec<f64> = folds.iter().filter_map(value).map(|value| (value - centre).powi(2)).collect();
    if squares.len() < 2 {
        return None;
    }
    Some((squares.iter().sum::<f64>() / (squares.len() as f64 - 1.0)).sqrt())
}
