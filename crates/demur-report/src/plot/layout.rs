//! Where a figure's panels, titles and legend go.

use super::axis::Scale;
use super::figure::{Block, Figure, Mark, Panel, Size};
use super::style::Style;
use super::text::Face;
use crate::words::grouped;

/// The length of a line's sample in the legend.
pub(super) const SAMPLE: f64 = 28.0;
pub(super) const TICK: f64 = 3.0;
/// The room for the tick labels beneath a panel.
pub(super) const BELOW_AXIS: f64 = 20.0;
const MARGIN: f64 = 8.0;
const LINE_HEIGHT: f64 = 13.5;
const TITLE_LINE: f64 = 14.0;
const LEGEND_ROW: f64 = 19.0;
const HEADING: f64 = 30.0;
const BLOCK_GAP: f64 = 12.0;
const PANEL_GAP: f64 = 14.0;
const ROW_GAP: f64 = 7.0;
/// How far an axis title may reach past its panel, both ends together.
const OVERHANG: f64 = 26.0;

#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) x: f64,
    pub(super) y: f64,
}

#[derive(Clone, Copy)]
pub(super) enum Align {
    Left,
    Centre,
    /// Centred, and reading upwards.
    Sideways,
}

pub(super) struct Text {
    pub(super) text: String,
    pub(super) face: Face,
    pub(super) at: Spot,
    pub(super) align: Align,
}

pub(super) struct Layout<'a> {
    pub(super) size: Size,
    pub(super) panel_size: Size,
    /// The room for the tick labels on a panel's left. It is the same for all, so that they line up.
    pub(super) tick_labels: f64,
    /// Each panel with the top left corner of its axes.
    pub(super) panels: Vec<(Spot, &'a Panel)>,
    /// The legend's samples, each with its left end.
    pub(super) samples: Vec<(Spot, Mark)>,
    /// The rules under the headings, each with its left end and its width.
    pub(super) rules: Vec<(Spot, f64)>,
    pub(super) texts: Vec<Text>,
}

/// The panels that one axis title serves.
struct Span<'a> {
    title: &'a str,
    first_row: usize,
    last_row: usize,
    first_column: usize,
    last_column: usize,
}

/// One title for the whole block if its panels agree, else for each column or row that does, else for each panel.
fn spans<'a>(block: &'a Block, title: fn(&'a Panel) -> &'a str) -> Vec<Span<'a>> {
    let mut alone = Vec::new();
    for (index, panel) in block.panels.iter().enumerate() {
        let Some(panel) = panel else { continue };
        let (row, column) = (index / block.columns, index % block.columns);
        let title = title(panel);
        alone.push(Span { title, first_row: row, last_row: row, first_column: column, last_column: column });
    }
    let ways: [fn(&Span) -> usize; 3] = [|_| 0, |span| span.first_column, |span| span.first_row];
    let mut best: Option<Vec<Span>> = None;
    for way in ways {
        let groups = grouped(&alone, |span| way(span));
        let agree = groups.iter().all(|(_, own)| own.iter().all(|span| span.title == own[0].title));
        if agree && best.as_ref().is_none_or(|best| groups.len() < best.len()) {
            best = Some(groups.iter().map(|(_, own)| joined(own)).collect());
        }
    }
    best.unwrap_or(alone)
}

fn joined<'a>(spans: &[&Span<'a>]) -> Span<'a> {
    let mut whole = Span { ..*spans[0] };
    for span in spans {
        whole.last_row = whole.last_row.max(span.last_row);
        whole.first_column = whole.first_column.min(span.first_column);
        whole.last_column = whole.last_column.max(span.last_column);
    }
    whole
}

impl<'a> Layout<'a> {
    pub(super) fn new(figure: &'a Figure) -> Self {
        let panel_size = figure.panel_size;
        let widest =
            figure.panels().map(|panel| scales(panel, panel_size).1.label_width()).fold(0.0, f64::max);
        let mut layout = Self {
            size: Size { width: 0.0, height: 0.0 },
            panel_size,
            tick_labels: (widest + 2.0 * TICK + 5.0).ceil(),
            panels: Vec::new(),
            samples: Vec::new(),
            rules: Vec::new(),
            texts: Vec::new(),
        };

        // The legend goes on top but needs the width, so the blocks are placed first and then moved down.
        let (mut width, mut top) = (panel_size.width, 0.0);
        for row in &figure.rows {
            let (mut left, mut bottom) = (MARGIN, top);
            for block in row {
                let size = layout.place_block(block, Spot { x: left, y: top });
                bottom = f64::max(bottom, top + size.height);
                width = width.max(left + size.width + MARGIN);
                left += size.width + BLOCK_GAP;
            }
            top = bottom;
        }
        top += layout.place_legend(figure, width);
        for line in figure.notes.iter().flat_map(|note| Face::LABEL.paragraph(note, width - 2.0 * MARGIN)) {
            layout.write(line, Face::LABEL, Spot { x: MARGIN, y: top + 7.0 }, Align::Left);
            top += 16.0;
        }
        layout.size = Size { width: width.ceil(), height: (top + 2.0).ceil() };
        layout
    }

    fn write(&mut self, text: String, face: Face, at: Spot, align: Align) {
        self.texts.push(Text { text, face, at, align });
    }

    fn place_block(&mut self, block: &'a Block, corner: Spot) -> Size {
        let Size { width, height } = self.panel_size;
        let wrapped = |span: Span<'a>, panels: usize, length: f64| {
            let lines = Face::LABEL.wrap(span.title, panels as f64 * length + OVERHANG);
            (span, lines)
        };
        let mut x_titles = Vec::new();
        for span in spans(block, |panel| &panel.x.title) {
            let across = span.last_column - span.first_column + 1;
            x_titles.push(wrapped(span, across, width));
        }
        let mut y_titles = Vec::new();
        for span in spans(block, |panel| &panel.y.title) {
            let down = span.last_row - span.first_row + 1;
            y_titles.push(wrapped(span, down, height));
        }

        // The left edge of each column's axes, and the top edge of each row's.
        let (mut lefts, mut right) = (Vec::new(), corner.x);
        for column in 0..block.columns {
            let own = y_titles.iter().filter(|(span, _)| span.first_column == column);
            let lines = own.map(|(_, lines)| lines.len()).max().unwrap_or(0);
            lefts.push(right + (lines as f64 * LINE_HEIGHT).ceil() + self.tick_labels);
            right = lefts[column] + width + PANEL_GAP;
        }
        let (mut tops, mut bottom) = (Vec::new(), corner.y);
        if !block.heading.is_empty() {
            let room = right - corner.x - 12.0;
            let rule = Spot { x: corner.x, y: corner.y + HEADING - 6.0 };
            let heading = Face::HEADING.fit(&block.heading, room);
            self.write(heading, Face::HEADING, Spot { y: rule.y - 11.0, ..rule }, Align::Left);
            self.rules.push((rule, room));
            bottom += HEADING;
        }
        let titles =
            |panel: &Panel| usize::from(!panel.title.is_empty()) + usize::from(!panel.subtitle.is_empty());
        let most_titles = |panels: &[Option<Panel>]| panels.iter().flatten().map(titles).max();
        for (row, panels) in block.panels.chunks(block.columns).enumerate() {
            // An empty row takes as much room as a full one, so that the rows of blocks side by side line up.
            let title_lines = most_titles(panels).or(most_titles(&block.panels)).unwrap_or(0);
            let own = x_titles.iter().filter(|(span, _)| span.last_row == row);
            let lines = own.map(|(_, lines)| lines.len()).max().unwrap_or(0);
            tops.push(bottom + title_lines as f64 * TITLE_LINE + 6.0);
            bottom = tops[row] + height + BELOW_AXIS + (lines as f64 * LINE_HEIGHT).ceil() + ROW_GAP;
        }

        for (span, lines) in x_titles {
            let x = (lefts[span.first_column] + lefts[span.last_column] + width) / 2.0;
            for (index, line) in lines.into_iter().enumerate() {
                let y = tops[span.last_row] + height + BELOW_AXIS + (index as f64 + 0.5) * LINE_HEIGHT;
                self.write(line, Face::LABEL, Spot { x, y }, Align::Centre);
            }
        }
        for (span, lines) in y_titles {
            let y = (tops[span.first_row] + tops[span.last_row] + height) / 2.0;
            for (index, line) in lines.into_iter().rev().enumerate() {
                let x = lefts[span.first_column] - self.tick_labels - (index as f64 + 0.5) * LINE_HEIGHT;
                self.write(line, Face::LABEL, Spot { x, y }, Align::Sideways);
            }
        }
        for (index, panel) in block.panels.iter().enumerate() {
            if let Some(panel) = panel {
                self.place_panel(
                    panel,
                    Spot { x: lefts[index % block.columns], y: tops[index / block.columns] },
                );
            }
        }
        Size { width: right - corner.x, height: bottom - corner.y }
    }

    fn place_panel(&mut self, panel: &'a Panel, corner: Spot) {
        let width = self.panel_size.width;
        let mut at = Spot { x: corner.x + width / 2.0, y: corner.y - 10.0 };
        for (text, face) in [(&panel.subtitle, Face::LABEL), (&panel.title, Face::TITLE)] {
            if !text.is_empty() {
                self.write(face.fit(text, width + 32.0), face, at, Align::Centre);
                at.y -= TITLE_LINE;
            }
        }
        self.panels.push((corner, panel));
    }

    /// Puts the named marks above everything else, in one centred row or in even columns. Gives their height.
    fn place_legend(&mut self, figure: &Figure, width: f64) -> f64 {
        const GAP: f64 = 20.0;
        let marks = || figure.panels().flat_map(|panel| &panel.marks);
        let named = grouped(marks().filter(|(name, _)| !name.is_empty()), |(name, _)| name);
        let mut entries: Vec<_> = named
            .into_iter()
            .map(|(name, marks)| (Face::LEGEND.fit(name, 340.0), marks[0].1.clone()))
            .collect();
        if marks().any(|(_, mark)| matches!(mark, Mark::Band(..))) {
            entries.push(("95 % interval".to_owned(), Mark::Band(Vec::new(), Style::ABSTAIN)));
        }

        let mut widths: Vec<_> =
            entries.iter().map(|(name, _)| SAMPLE + 6.0 + Face::LEGEND.width(name) + GAP).collect();
        let room = width - 2.0 * MARGIN + GAP;
        if widths.iter().sum::<f64>() > room {
            let widest = widths.iter().copied().fold(0.0, f64::max);
            let rows = entries.len().div_ceil(((room / widest) as usize).max(1));
            widths = vec![widest; entries.len().div_ceil(rows)];
        }
        let rows = entries.len().div_ceil(widths.len().max(1));
        let height = MARGIN + rows as f64 * LEGEND_ROW + 4.0;
        self.move_down(height);

        let left = (width + GAP - widths.iter().sum::<f64>()) / 2.0;
        for (index, (name, mark)) in entries.into_iter().enumerate() {
            let (row, column) = (index / widths.len(), index % widths.len());
            let x = left + widths[..column].iter().sum::<f64>();
            let y = MARGIN + (row as f64 + 0.5) * LEGEND_ROW;
            self.samples.push((Spot { x, y }, mark));
            self.write(name, Face::LEGEND, Spot { x: x + SAMPLE + 6.0, y }, Align::Left);
        }
        height
    }

    fn move_down(&mut self, distance: f64) {
        let panels = self.panels.iter_mut().map(|(spot, _)| spot);
        let rules = self.rules.iter_mut().map(|(spot, _)| spot);
        for spot in panels.chain(rules).chain(self.texts.iter_mut().map(|text| &mut text.at)) {
            spot.y += distance;
        }
    }
}

/// A panel's x and y axes, stretched to hold its marks.
pub(super) fn scales(panel: &Panel, size: Size) -> (Scale, Scale) {
    let (xs, ys): (Vec<_>, Vec<_>) = panel.marks.iter().map(|(_, mark)| mark.extent()).unzip();
    (panel.x.lay_out(&xs.concat(), size.width, true), panel.y.lay_out(&ys.concat(), size.height, false))
}
