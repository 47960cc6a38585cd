//! Lays panels out in rows under one legend, at a given width.

use super::canvas::{Align, BELOW_AXIS, Canvas, LINE_HEIGHT, MARGIN, PlacedPanel, SAMPLE, TICK};
use super::panel::{Mark, Panel};
use super::style::Style;
use super::text::Face;
use super::width::Width;
use crate::words::grouped;

/// The least width of a panel with its titles. Two fit into a column of 3.3 inches.
const MIN_COLUMN_WIDTH: f64 = 160.0;
/// A figure with more rows would not fit on a page, and is continued in another.
const MAX_ROWS: usize = 6;
/// The height that a page has for the rows, and about how much of each row is text.
const PAGE_HEIGHT: f64 = 830.0;
const ROW_TEXT_HEIGHT: f64 = 68.0;
const MAX_PANEL_HEIGHT: f64 = 260.0;
const COLUMN_GAP: f64 = 10.0;
const ROW_GAP: f64 = 6.0;
/// How far a y title may reach past its axis, both ends together.
const OVERHANG: f64 = 36.0;
const LEGEND_ROW: f64 = 16.0;
const LEGEND_GAP: f64 = 14.0;

/// As many figures as the panels need. `wanted` neighbours belong together, and stay in one row if they can.
pub(crate) fn lay_out_grid(
    panels: impl IntoIterator<Item = Panel>,
    wanted: usize,
    width: Width,
) -> Vec<Canvas> {
    let panels = Vec::from_iter(panels);
    if panels.is_empty() {
        return Vec::new();
    }
    let room = ((width.pixels() / MIN_COLUMN_WIDTH) as usize).max(1);
    let group = if (1..=room).contains(&wanted) { wanted } else { 1 };
    let rows = panels.len().div_ceil(room / group * group);
    let columns = panels.len().div_ceil(rows).next_multiple_of(group);
    let rows_on_a_page = rows.div_ceil(rows.div_ceil(MAX_ROWS));
    let page = |panels: &[Panel]| {
        let mut canvas = Canvas::new(width);
        add_legend(&mut canvas, panels);
        let max_height = PAGE_HEIGHT / rows_on_a_page as f64 - ROW_TEXT_HEIGHT;
        add_panels(&mut canvas, panels, columns, max_height, group == wanted);
        canvas
    };
    panels.chunks(columns * rows_on_a_page).map(page).collect()
}

/// The named marks in centred rows. All bands share one entry.
fn add_legend(canvas: &mut Canvas, panels: &[Panel]) {
    let marks = panels.iter().flat_map(|panel| &panel.marks).filter(|(name, _)| !name.is_empty());
    let (bands, others): (Vec<_>, Vec<_>) = marks.partition(|(_, mark)| matches!(mark, Mark::Band(..)));
    let named = grouped(others, |(name, _)| name.as_str());
    let mut entries: Vec<_> = named.into_iter().map(|(name, marks)| (name, marks[0].1.clone())).collect();
    if !bands.is_empty() {
        entries.push(("95 % interval", Mark::Band(Vec::new(), Style::ABSTAIN)));
    }

    let room = canvas.width - 2.0 * MARGIN + LEGEND_GAP;
    let entry_width = |name: &str| SAMPLE + MARGIN + Face::LABEL.width(name) + LEGEND_GAP;
    let mut rows: Vec<(f64, Vec<(String, Mark)>)> = Vec::new();
    for (name, mark) in entries {
        let name = Face::LABEL.fit(name, room - entry_width(""));
        match rows.last_mut() {
            Some((used, row)) if *used + entry_width(&name) <= room => {
                *used += entry_width(&name);
                row.push((name, mark));
            }
            _ => rows.push((entry_width(&name), vec![(name, mark)])),
        }
    }
    for (used, row) in rows {
        let (mut x, y) = ((canvas.width + LEGEND_GAP - used) / 2.0, canvas.height + LEGEND_ROW / 2.0);
        for (name, mark) in row {
            canvas.samples.push(((x, y), mark));
            canvas.write(&name, Face::LABEL, (x + SAMPLE + MARGIN, y), Align::Left);
            x += entry_width(&name);
        }
        canvas.height += LEGEND_ROW;
    }
    canvas.height += ROW_GAP;
}

/// An axis has no title where the panel on its left, or the one beneath it, has the same. Where groups are
/// split over rows, a column mixes unlike panels, and each keeps its x title.
fn add_panels(canvas: &mut Canvas, panels: &[Panel], columns: usize, max_height: f64, groups_fit: bool) {
    let cell = (canvas.width - 2.0 * MARGIN) / columns as f64;
    let height = (cell - 4.0 * LINE_HEIGHT).min(max_height).min(MAX_PANEL_HEIGHT).round();
    let y_title = |at: usize| {
        let is_shared = !at.is_multiple_of(columns) && panels[at - 1].y.title == panels[at].y.title;
        if is_shared { Vec::new() } else { Face::LABEL.wrap(&panels[at].y.title, height + OVERHANG) }
    };
    let in_column = |column: usize| (column..panels.len()).step_by(columns);
    let (mut tick_labels, mut indents) = (Vec::new(), Vec::new());
    for column in 0..columns {
        let widest = in_column(column).map(|at| panels[at].scales(cell, height).1.label_width());
        tick_labels.push((widest.fold(0.0, f64::max) + 2.0 * TICK + 3.0).ceil());
        let lines = in_column(column).map(|at| y_title(at).len()).max().unwrap_or(0);
        indents.push(tick_labels[column] + lines as f64 * LINE_HEIGHT);
    }
    let width = (cell - indents.iter().sum::<f64>() / columns as f64 - COLUMN_GAP).max(LINE_HEIGHT).floor();
    let text_width = cell - COLUMN_GAP;
    // Any wider, and an x title could touch the one on its left.
    let x_title_width = tick_labels.iter().fold(text_width, |least, labels| least.min(width + labels));
    let heading = |panel: &Panel| {
        let lines = |text, face: Face| face.wrap(text, text_width).into_iter().map(move |line| (line, face));
        Vec::from_iter(lines(&panel.title, Face::TITLE).chain(lines(&panel.subtitle, Face::LABEL)))
    };

    for (row, own) in panels.chunks(columns).enumerate() {
        let lines = own.iter().map(|panel| heading(panel).len()).max().unwrap_or(0);
        let top = canvas.height + lines as f64 * LINE_HEIGHT + MARGIN;
        let below = top + height + BELOW_AXIS;
        let (mut left, mut bottom) = (MARGIN, below);
        for (column, panel) in own.iter().enumerate() {
            let at = row * columns + column;
            left += indents[column];
            // A text that is longer than the axis reaches out to the left, where the tick labels leave room.
            let middle = |text: &str, face: Face| {
                left + (width / 2.0).min(width + COLUMN_GAP - face.width(text) / 2.0)
            };
            let offset = |line: usize| (line as f64 + 0.5) * LINE_HEIGHT;
            for (line, (text, face)) in heading(panel).into_iter().rev().enumerate() {
                canvas.write(&text, face, (middle(&text, face), top - MARGIN - offset(line)), Align::Centre);
            }
            for (line, text) in y_title(at).into_iter().rev().enumerate() {
                let x = left - tick_labels[column] - offset(line);
                canvas.write(text, Face::LABEL, (x, top + height / 2.0), Align::Sideways);
            }
            let is_shared =
                groups_fit && panels.get(at + columns).is_some_and(|it| it.x.title == panel.x.title);
            let x_title =
                if is_shared { Vec::new() } else { Face::LABEL.wrap(&panel.x.title, x_title_width) };
            for (line, text) in x_title.iter().enumerate() {
                let y = below + offset(line);
                canvas.write(text, Face::LABEL, (middle(text, Face::LABEL), y), Align::Centre);
                bottom = bottom.max(y + LINE_HEIGHT / 2.0);
            }
            for (name, mark) in &panel.marks {
                let names = [&panel.title, &panel.subtitle, name, &panel.x.title, &panel.y.title];
                canvas.numbers.extend(mark.numbers().into_iter().map(|row| (names.map(String::clone), row)));
            }
            let (corner, size, tick_labels) = ((left, top), (width, height), tick_labels[column]);
            canvas.panels.push(PlacedPanel { panel: panel.clone(), corner, size, tick_labels });
            left += width + COLUMN_GAP;
        }
        canvas.height = bottom + ROW_GAP;
    }
}
