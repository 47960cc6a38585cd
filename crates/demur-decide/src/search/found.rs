use crate::{Decision, TIE};

/// For each number of decided labels, the best prediction so far.
pub(super) struct Found {
    labels: usize,
    pub(super) risks: Vec<f64>,
    /// One prediction for each size, one after another.
    decisions: Vec<Decision>,
    /// Whether a size's prediction has changed since its neighbours were offered.
    unvisited: Vec<bool>,
}

impl Found {
    pub(super) fn new(labels: usize) -> Self {
        let (mut risks, mut unvisited) = (vec![f64::INFINITY; labels + 1], vec![false; labels + 1]);
        (risks[0], unvisited[0]) = (0.0, true);
        Self { labels, risks, decisions: vec![Decision::Abstain; (labels + 1) * labels], unvisited }
    }

    pub(super) fn decisions(&self, decided: usize) -> &[Decision] {
        &self.decisions[decided * self.labels..][..self.labels]
    }

    /// Offers a prediction. If it beats the best of its size, it is copied, and the copy is returned, so that a
    /// neighbour of `decisions` need only be written out when it wins.
    #[inline]
    pub(super) fn offer(
        &mut self,
        decided: usize,
        risk: f64,
        decisions: &[Decision],
    ) -> Option<&mut [Decision]> {
        if decided == 0 || risk >= self.risks[decided] - TIE {
            return None;
        }
        self.risks[decided] = risk;
        self.unvisited[decided] = true;
        let kept = &mut self.decisions[decided * self.labels..][..self.labels];
        kept.copy_from_slice(decisions);
        Some(kept)
    }

    /// Copies out the prediction to visit next, and gives its size.
    pub(super) fn next_visit(&mut self, decisions: &mut [Decision]) -> Option<usize> {
        let decided = self.unvisited.iter().rposition(|&unvisited| unvisited)?;
        self.unvisited[decided] = false;
        decisions.copy_from_slice(self.decisions(decided));
        Some(decided)
    }
}
