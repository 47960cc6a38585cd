//! Demšar's critical difference diagram.

use super::canvas::{Align, Canvas, LINE_HEIGHT, MARGIN, TICK};
use super::text::Face;
use super::width::Width;
use crate::words::fixed;

/// A figure that has grown past this is continued in another.
const FULL_HEIGHT: f64 = 700.0;
const THIN: f64 = 0.9;
const THICK: f64 = 3.0;
/// The distance between two bars, and how far the methods' lines reach past the axis.
const STEP: f64 = 6.0;

/// Methods on an axis of mean rank. A bar joins those that lie within the critical difference.
pub(crate) struct RankDiagram {
    pub(crate) title: String,
    /// At least two, best first.
    pub(crate) mean_ranks: Vec<(String, f64)>,
    pub(crate) critical_difference: f64,
}

impl RankDiagram {
    /// The diagrams one above another, in as many figures as they need.
    pub(crate) fn lay_out(diagrams: &[Self], width: Width) -> Vec<Canvas> {
        let mut pages: Vec<Canvas> = Vec::new();
        for diagram in diagrams {
            let mut page = pages.pop_if(|page| page.height < FULL_HEIGHT).unwrap_or(Canvas::new(width));
            diagram.add_to(&mut page);
            pages.push(page);
        }
        pages
    }

    /// The least and greatest rank of each longest run of methods that cannot be told apart.
    fn cliques(&self) -> Vec<(f64, f64)> {
        let ranks = || self.mean_ranks.iter().map(|(_, rank)| *rank);
        let mut cliques: Vec<(f64, f64)> = Vec::new();
        for (at, first) in ranks().enumerate() {
            let last = ranks().skip(at + 1).rfind(|rank| rank - first <= self.critical_difference);
            let is_new = |&last: &f64| cliques.last().is_none_or(|earlier| last > earlier.1);
            cliques.extend(last.filter(is_new).map(|last| (first, last)));
        }
        cliques
    }

    fn add_to(&self, canvas: &mut Canvas) {
        canvas.add_paragraph(&self.title, Face::TITLE);
        let count = self.mean_ranks.len();
        let label = |(name, rank): &(String, f64)| {
            Face::LABEL.fit(&format!("{name} ({})", fixed(*rank, 2)), 0.36 * canvas.width)
        };
        let labels: Vec<String> = self.mean_ranks.iter().map(label).collect();
        let widest = labels.iter().map(|label| Face::LABEL.width(label)).fold(0.0, f64::max);
        let left = widest + 2.0 * MARGIN + STEP;
        let right = canvas.width - left;
        // With few data sets, the critical difference is longer than the axis.
        let per_rank = (right - left) / (count as f64 - 1.0).max(self.critical_difference);
        let x = |rank: f64| left + (rank - 1.0) * per_rank;

        let (y, end) = (canvas.height + LINE_HEIGHT / 2.0, x(1.0 + self.critical_difference));
        let length = format!("CD = {}", fixed(self.critical_difference, 2));
        canvas.write(length, Face::TICK, (left - STEP, y), Align::Right);
        canvas.lines.push((vec![(left, y), (end, y)], THIN));
        canvas.lines.extend([left, end].map(|x| (vec![(x, y - TICK), (x, y + TICK)], THIN)));

        let axis = y + 2.0 * LINE_HEIGHT;
        canvas.lines.push((vec![(left, axis), (x(count as f64), axis)], THIN));
        for rank in (1..=count).step_by((1.5 * LINE_HEIGHT / per_rank).ceil() as usize) {
            let x = x(rank as f64);
            canvas.lines.push((vec![(x, axis), (x, axis - TICK)], THIN));
            canvas.write(rank.to_string(), Face::TICK, (x, axis - TICK - LINE_HEIGHT / 2.0), Align::Centre);
        }
        let mut top = axis + STEP;
        for (first, last) in self.cliques() {
            canvas.lines.push((vec![(x(first) - TICK, top), (x(last) + TICK, top)], THICK));
            top += STEP;
        }

        // The better half is named on the left and the rest on the right, outermost first, so that no lines cross.
        for (at, ((name, rank), label)) in self.mean_ranks.iter().zip(labels).enumerate() {
            let (row, end, gap, align) = if 2 * at < count {
                (at, left - STEP, -MARGIN, Align::Right)
            } else {
                (count - 1 - at, x(count as f64) + STEP, MARGIN, Align::Left)
            };
            let y = top + (row as f64 + 0.5) * LINE_HEIGHT;
            canvas.lines.push((vec![(x(*rank), axis), (x(*rank), y), (end, y)], THIN));
            canvas.write(label, Face::LABEL, (end + gap, y), align);
            let names =
                [self.title.as_str(), "", name, "Mean rank", "Critical difference"].map(str::to_owned);
            canvas.numbers.push((names, [Some(*rank), Some(self.critical_difference), None, None]));
        }
        canvas.height = top + (count.div_ceil(2) + 1) as f64 * LINE_HEIGHT;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_join_the_longest_runs_within_the_critical_difference() {
        let mean_ranks = [1.0, 1.5, 2.0, 2.8, 5.0].map(|rank| (String::new(), rank)).into();
        let diagram = RankDiagram { title: String::new(), mean_ranks, critical_difference: 1.0 };
        assert_eq!(diagram.cliques(), [(1.0, 2.0), (2.0, 2.8)]);
    }
}
