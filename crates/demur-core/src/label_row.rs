//! One row of a [`LabelMatrix`](crate::LabelMatrix).

/// The labels that a row lists with their values, and one value for all its other labels. A dense row lists them all.
#[derive(Debug)]
pub struct LabelRow<'a, T> {
    pub(crate) labels: usize,
    pub(crate) values: &'a [T],
    /// In a sparse row, each value's label, increasing, and the value of the other labels.
    pub(crate) list: Option<(&'a [u32], &'a T)>,
}

impl<T> Clone for LabelRow<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for LabelRow<'_, T> {}

impl<'a, T> LabelRow<'a, T> {
    /// The number of all labels, K.
    pub fn labels(self) -> usize {
        self.labels
    }

    /// The listed values, in the order of their labels.
    pub fn values(self) -> &'a [T] {
        self.values
    }

    /// The label at this position among the listed ones.
    #[inline]
    pub fn label(self, position: usize) -> usize {
        self.list.map_or(position, |(labels, _)| labels[position] as usize)
    }

    #[inline]
    pub(crate) fn at(self, label: usize) -> &'a T {
        let Some((labels, unlisted)) = self.list else { return &self.values[label] };
        labels.binary_search(&(label as u32)).map_or(unlisted, |position| &self.values[position])
    }
}

impl<'a, T: Copy> LabelRow<'a, T> {
    /// The value of any label.
    #[inline]
    pub fn get(self, label: usize) -> T {
        *self.at(label)
    }

    /// The listed labels, increasing, with their values.
    #[inline]
    pub fn listed(self) -> impl ExactSizeIterator<Item = (usize, T)> + Clone + 'a {
        self.values.iter().enumerate().map(move |(position, &value)| (self.label(position), value))
    }

    /// Adds the values of all K labels to `all`.
    #[inline]
    pub fn write_all_values(self, all: &mut Vec<T>) {
        match self.list {
            Some(_) => all.extend((0..self.labels).map(|label| self.get(label))),
            None => all.extend_from_slice(self.values),
        }
    }

    /// The value of the labels that are not listed, unless the row is dense. It may happen to list them all.
    #[inline]
    pub fn unlisted(self) -> Option<T> {
        self.list.map(|(_, &unlisted)| unlisted)
    }

    /// How many labels are not listed.
    #[inline]
    pub fn unlisted_count(self) -> usize {
        self.labels - self.values.len()
    }

    /// How many labels, listed or not, have a value that passes.
    #[inline]
    pub fn count(self, passes: impl Fn(T) -> bool) -> usize {
        let unlisted = if self.unlisted().is_some_and(&passes) { self.unlisted_count() } else { 0 };
        unlisted + self.values.iter().filter(|&&value| passes(value)).count()
    }

    /// Whether any label has a value that passes.
    #[inline]
    pub fn any(self, passes: impl Fn(T) -> bool) -> bool {
        self.values.iter().any(|&value| passes(value))
            || self.unlisted_count() > 0 && self.unlisted().is_some_and(passes)
    }

    /// Whether every label has a value that passes.
    #[inline]
    pub fn all(self, passes: impl Fn(T) -> bool) -> bool {
        !self.any(|value| !passes(value))
    }

    /// The labels whose values pass, increasing. It goes through all K only if the unlisted ones do.
    #[inline]
    pub fn find(self, passes: impl Fn(T) -> bool + Clone + 'a) -> impl Iterator<Item = usize> + Clone + 'a {
        let has_unlisted = self.unlisted().is_some_and(&passes);
        (0..if has_unlisted { self.labels } else { self.values.len() }).filter_map(move |at| {
            let (label, value) =
                if has_unlisted { (at, self.get(at)) } else { (self.label(at), self.values[at]) };
            passes(value).then_some(label)
        })
    }

    /// Calls `visit(label, own value, other value)` on each label that either row lists, increasing. If that leaves
    /// any labels, it gives their number and their two values.
    #[inline]
    pub fn zip<U: Copy>(
        self,
        other: LabelRow<'_, U>,
        mut visit: impl FnMut(usize, T, U),
    ) -> Option<(usize, T, U)> {
        if self.list.is_none() && other.list.is_none() {
            self.values.iter().zip(other.values).enumerate().for_each(|(label, (&a, &b))| visit(label, a, b));
            return None;
        }
        let (mut own, mut others) = (self.listed().peekable(), other.listed().peekable());
        let mut left = self.labels;
        loop {
            let next = [own.peek().map(|cell| cell.0), others.peek().map(|cell| cell.0)];
            let Some(label) = next.into_iter().flatten().min() else { break };
            let a = own.next_if(|cell| cell.0 == label).map(|cell| cell.1).or(self.unlisted())?;
            let b = others.next_if(|cell| cell.0 == label).map(|cell| cell.1).or(other.unlisted())?;
            visit(label, a, b);
            left -= 1;
        }
        Some((left, self.unlisted()?, other.unlisted()?)).filter(|_| left > 0)
    }
}
