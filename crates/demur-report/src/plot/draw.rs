//! Lays a figure out and draws it on any plotters backend.

use plotters::coord::Shift;
use plotters::coord::cartesian::Cartesian2d;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Scale;
use super::style::Shape;
use super::text::{FAMILY, Face, SIZE_PER_EM};
use super::{Block, Figure, Line, Mark, Panel, Style, UNITS};
use crate::words::grouped;

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;
type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<Scale, Scale>>;

const TEXT: RGBColor = RGBColor(0x18, 0x18, 0x18);
const FRAME: RGBColor = RGBColor(0x50, 0x50, 0x50);
const GRID: RGBColor = RGBColor(0xE6, 0xE6, 0xE6);
const MARGIN: f64 = 8.0;
const LINE_HEIGHT: f64 = 13.5;
const LEGEND_ROW: f64 = 19.0;
const SAMPLE: f64 = 28.0;
const HEADING: f64 = 30.0;
const BLOCK_GAP: f64 = 12.0;
const TICK: f64 = 3.0;
const BAND_OPACITY: f64 = 0.2;

/// The room around a panel's axes. It is the same for all panels, so that they line up.
#[derive(Default)]
struct Surround {
    left: f64,
    top: f64,
    bottom: f64,
    tick_labels: f64,
}

pub(super) struct Layout<'a> {
    figure: &'a Figure,
    pub(super) size: (f64, f64),
    surround: Surround,
    legend: Vec<((f64, f64), String, &'a Mark)>,
    /// Each heading with the left end and width of its rule.
    headings: Vec<((f64, f64), f64, &'a str)>,
    /// Each panel with the top left corner of its axes.
    panels: Vec<((f64, f64), &'a Panel)>,
    /// Each line of the notes with its height.
    notes: Vec<(f64, String)>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(figure: &'a Figure) -> Self {
        let (width, height) = figure.panel_size;
        let mut surround = Surround::default();
        for panel in figure.panels() {
            let (x_title, y_title) = axis_titles(panel, figure.panel_size);
            let titles = [&panel.title, &panel.subtitle].iter().filter(|title| !title.is_empty()).count();
            let tick_labels = scales(panel, figure.panel_size).1.label_width() + 2.0 * TICK + 5.0;
            surround.tick_labels = surround.tick_labels.max(tick_labels.ceil());
            surround.left = surround.left.max((y_title.len() as f64 * LINE_HEIGHT).ceil());
            surround.top = surround.top.max(titles as f64 * 14.0 + 6.0);
            surround.bottom = surround.bottom.max((x_title.len() as f64 * LINE_HEIGHT + 29.0).ceil());
        }
        surround.left += surround.tick_labels;
        let cell = (surround.left + width + 14.0, surround.top + height + surround.bottom);
        let row_width = |row: &Vec<Block>| {
            row.iter().map(|block| block.columns as f64 * cell.0 + BLOCK_GAP).sum::<f64>() - BLOCK_GAP
        };
        let full_width = figure.rows.iter().map(row_width).fold(cell.0, f64::max) + 2.0 * MARGIN;

        let legend = lay_out_legend(figure, full_width);
        let mut top = legend.last().map_or(MARGIN, |((_, y), ..)| y + LEGEND_ROW / 2.0 + 4.0).ceil();
        let (mut headings, mut panels) = (vec![], vec![]);
        for row in &figure.rows {
            let (mut left, mut bottom) = (MARGIN, top);
            for block in row {
                let (mut top, block_width) = (top, block.columns as f64 * cell.0);
                if !block.heading.is_empty() {
                    headings.push(((left, top + HEADING - 6.0), block_width - 12.0, block.heading.as_str()));
                    top += HEADING;
                }
                for (index, panel) in block.panels.iter().enumerate() {
                    let x = left + (index % block.columns) as f64 * cell.0;
                    let y = top + (index / block.columns) as f64 * cell.1;
                    panels.extend(panel.as_ref().map(|panel| ((x + surround.left, y + surround.top), panel)));
                    bottom = bottom.max(y + cell.1);
                }
                left += block_width + BLOCK_GAP;
            }
            top = bottom;
        }
        let mut notes = vec![];
        for line in figure.notes.iter().flat_map(|note| Face::LABEL.wrap(note, full_width - 2.0 * MARGIN)) {
            notes.push((top + 7.0, line));
            top += 16.0;
        }
        Self { figure, size: (full_width, top + 2.0), surround, legend, headings, panels, notes }
    }

    pub(super) fn draw<B: DrawingBackend>(&self, root: &DrawingArea<B, Shift>) -> Drawn<B> {
        root.fill(&WHITE)?;
        for ((x, y), name, mark) in &self.legend {
            draw_sample(root, (*x, *y), mark)?;
            root.draw_text(name, &pen(Face::LEGEND, HPos::Left), point((x + SAMPLE + 6.0, *y)))?;
        }
        for &((x, y), width, heading) in &self.headings {
            let heading = Face::HEADING.fit(heading, width);
            root.draw_text(&heading, &pen(Face::HEADING, HPos::Left), point((x, y - 11.0)))?;
            root.draw(&PathElement::new([point((x, y)), point((x + width, y))], stroke(FRAME, 0.8)))?;
        }
        for (y, line) in &self.notes {
            root.draw_text(line, &pen(Face::LABEL, HPos::Left), point((MARGIN, *y)))?;
        }
        self.panels.iter().try_for_each(|&(corner, panel)| self.draw_panel(root, corner, panel))
    }

    fn draw_panel<B: DrawingBackend>(
        &self,
        root: &DrawingArea<B, Shift>,
        (left, top): (f64, f64),
        panel: &Panel,
    ) -> Drawn<B> {
        let (width, height) = self.figure.panel_size;
        let (labels_left, labels_below) = (self.surround.tick_labels, 20.0);
        let centre = left + width / 2.0;
        let mut line = top - 10.0;
        for (text, face) in [(&panel.subtitle, Face::LABEL), (&panel.title, Face::TITLE)] {
            if !text.is_empty() {
                root.draw_text(
                    &face.fit(text, width + 36.0),
                    &pen(face, HPos::Center),
                    point((centre, line)),
                )?;
                line -= 14.0;
            }
        }
        let (x_title, y_title) = axis_titles(panel, (width, height));
        let upright = pen(Face::LABEL, HPos::Center);
        for (index, text) in x_title.iter().enumerate() {
            let y = top + height + labels_below + (index as f64 + 0.5) * LINE_HEIGHT;
            root.draw_text(text, &upright, point((centre, y)))?;
        }
        let (x_scale, y_scale) = scales(panel, (width, height));
        let sideways = upright.transform(FontTransform::Rotate270);
        for (index, text) in y_title.iter().rev().enumerate() {
            let x = left - y_scale.label_width() - 2.0 * TICK - 4.0 - (index as f64 + 0.5) * LINE_HEIGHT;
            root.draw_text(text, &sideways, point((x, top + height / 2.0)))?;
        }

        let area = root
            .clone()
            .shrink(point((left - labels_left, top)), point((width + labels_left, height + labels_below)));
        let mut chart = ChartBuilder::on(&area)
            .x_label_area_size(unit(labels_below))
            .y_label_area_size(unit(labels_left))
            .build_cartesian_2d(x_scale.clone(), y_scale.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(stroke(GRID, 0.7))
            .axis_style(stroke(FRAME, 0.8))
            .set_all_tick_mark_size(unit(TICK))
            .label_style(pen(Face::TICK, HPos::Center))
            .draw()?;
        panel.marks.iter().try_for_each(|(_, mark)| draw_mark(root, &mut chart, (&x_scale, &y_scale), mark))
    }
}

/// The named marks in one centred row or else in even columns, each with the left end of its sample.
fn lay_out_legend(figure: &Figure, width: f64) -> Vec<((f64, f64), String, &Mark)> {
    const GAP: f64 = 20.0;
    let named = figure.panels().flat_map(|panel| &panel.marks).filter(|(name, _)| !name.is_empty());
    let entries: Vec<_> = grouped(named, |(name, _)| name)
        .into_iter()
        .map(|(name, marks)| (Face::LEGEND.fit(name, 340.0), &marks[0].1))
        .collect();
    let mut widths: Vec<_> =
        entries.iter().map(|(name, _)| SAMPLE + 6.0 + Face::LEGEND.width(name) + GAP).collect();
    let room = width - 2.0 * MARGIN + GAP;
    if widths.iter().sum::<f64>() > room {
        let widest = widths.iter().copied().fold(0.0, f64::max);
        widths = vec![widest; ((room / widest) as usize).max(1)];
    }
    let left = (width + GAP - widths.iter().sum::<f64>()) / 2.0;
    let place = |index: usize| {
        let (row, column) = (index / widths.len(), index % widths.len());
        (left + widths[..column].iter().sum::<f64>(), MARGIN + (row as f64 + 0.5) * LEGEND_ROW)
    };
    entries.into_iter().enumerate().map(|(index, (name, mark))| (place(index), name, mark)).collect()
}

fn axis_titles(panel: &Panel, (width, height): (f64, f64)) -> (Vec<String>, Vec<String>) {
    (Face::LABEL.wrap(&panel.x.title, width + 26.0), Face::LABEL.wrap(&panel.y.title, height + 26.0))
}

fn scales(panel: &Panel, (width, height): (f64, f64)) -> (Scale, Scale) {
    let (xs, ys): (Vec<_>, Vec<_>) = panel.marks.iter().map(|(_, mark)| mark.extent()).unzip();
    (panel.x.lay_out(&xs.concat(), width, true), panel.y.lay_out(&ys.concat(), height, false))
}

fn draw_mark<B: DrawingBackend>(
    root: &DrawingArea<B, Shift>,
    chart: &mut Chart<'_, B>,
    (x, y): (&Scale, &Scale),
    mark: &Mark,
) -> Drawn<B> {
    let (points, style) = match mark {
        Mark::Series(points, style) | Mark::Guide(points, style) => (points.clone(), style),
        Mark::Level(level, style) => (vec![(x.value_at(0.0), *level), (x.value_at(1.0), *level)], style),
        Mark::Upright(at, style) => (vec![(*at, y.value_at(0.0)), (*at, y.value_at(1.0))], style),
        Mark::Diagonal(style) => ([0.0, 1.0].map(|end| (x.value_at(end), x.value_at(end))).to_vec(), style),
        Mark::Band(spans, style) => {
            let lower = spans.iter().map(|&(x, low, _)| (x, low));
            let outline: Vec<_> = lower.chain(spans.iter().rev().map(|&(x, _, high)| (x, high))).collect();
            return chart.draw_series([Polygon::new(outline, style.colour.mix(BAND_OPACITY))]).map(drop);
        }
        Mark::Bars(bars, style) => {
            let mut seen = bars.iter().filter(|(.., height)| *height > 0.0);
            return seen.try_for_each(|&(left, right, height)| {
                draw_bar(root, [(left, height), (right, 0.0)].map(|at| chart.backend_coord(&at)), style)
            });
        }
    };
    let place = |at: &(f64, f64)| chart.backend_coord(at);
    let shares: Vec<_> = points.iter().map(|at| (x.share(at.0), y.share(at.1))).collect();
    let path = clip(&shares).into_iter().map(|at| place(&(x.value_at(at.0), y.value_at(at.1))));
    draw_line(root, path.collect(), style)?;
    // Markers that would run together into a thick line are thinned out; the line still passes every point.
    let stride = if style.line == Line::None { 1 } else { points.len().div_ceil(25).max(1) };
    let mut inside = points.iter().step_by(stride).filter(|at| (0.0..=1.0).contains(&y.share(at.1)));
    inside.try_for_each(|at| draw_marker(root, place(at), style))
}

/// The part of a line whose second coordinate lies from 0 to 1. Lines that leave a panel are monotone.
fn clip(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let mut inside = vec![];
    for pair in points.windows(2) {
        let ((x0, y0), (x1, y1)) = (pair[0], pair[1]);
        if y0.max(y1) >= 0.0 && y0.min(y1) <= 1.0 {
            let cut = |(x, y): (f64, f64)| match y.clamp(0.0, 1.0) {
                edge if edge != y => (x0 + (x1 - x0) * (edge - y0) / (y1 - y0), edge),
                _ => (x, y),
            };
            inside.extend([cut(pair[0]), cut(pair[1])]);
        }
    }
    inside.dedup();
    inside
}

fn draw_line<B: DrawingBackend>(
    root: &DrawingArea<B, Shift>,
    mut path: Vec<(i32, i32)>,
    style: &Style,
) -> Drawn<B> {
    path.dedup();
    let (dash, gap) = match style.line {
        _ if path.len() < 2 => return Ok(()),
        Line::None => return Ok(()),
        Line::Solid => return root.draw(&PathElement::new(path, stroke(style.colour, 1.4))),
        Line::Dashed => (6.0, 4.5),
        Line::Dotted => (1.5, 3.5),
    };
    let mut dashes =
        DashedLineSeries::new(path, unit(dash), unit(gap), stroke(style.colour, 1.2)).into_iter();
    dashes.try_for_each(|dashes| root.draw(&dashes))
}

fn draw_marker<B: DrawingBackend>(
    root: &DrawingArea<B, Shift>,
    (x, y): (i32, i32),
    style: &Style,
) -> Drawn<B> {
    let Some(shape) = style.shape else { return Ok(()) };
    let radius = if shape == Shape::Ring { 7.0 } else { 2.8 };
    let ink = if style.hollow { stroke(style.colour, 1.1) } else { style.colour.filled() };
    let mut corners: Vec<_> =
        shape.corners().iter().map(|(dx, dy)| (x + unit(dx * radius), y + unit(dy * radius))).collect();
    match corners.first().copied() {
        None => root.draw(&Circle::new((x, y), unit(radius), ink)),
        Some(first) if style.hollow => {
            corners.push(first);
            root.draw(&PathElement::new(corners, ink))
        }
        Some(_) => root.draw(&Polygon::new(corners, ink)),
    }
}

fn draw_bar<B: DrawingBackend>(
    root: &DrawingArea<B, Shift>,
    corners: [(i32, i32); 2],
    style: &Style,
) -> Drawn<B> {
    if !style.hollow {
        return root.draw(&Rectangle::new(corners, style.colour.filled()));
    }
    root.draw(&Rectangle::new(corners, style.colour.mix(BAND_OPACITY).filled()))?;
    // In SVG, plotters gives a rectangle's outline no width.
    let [from, to] = corners;
    root.draw(&PathElement::new([from, (to.0, from.1), to, (from.0, to.1), from], stroke(style.colour, 0.8)))
}

fn draw_sample<B: DrawingBackend>(root: &DrawingArea<B, Shift>, (x, y): (f64, f64), mark: &Mark) -> Drawn<B> {
    let swatch = [point((x + 8.0, y - 5.0)), point((x + SAMPLE, y + 5.0))];
    match mark {
        Mark::Band(_, style) => root.draw(&Rectangle::new(swatch, style.colour.mix(BAND_OPACITY).filled())),
        Mark::Bars(_, style) => draw_bar(root, swatch, style),
        Mark::Series(_, style)
        | Mark::Guide(_, style)
        | Mark::Level(_, style)
        | Mark::Upright(_, style)
        | Mark::Diagonal(style) => {
            draw_line(root, vec![point((x, y)), point((x + SAMPLE, y))], style)?;
            let offset = if style.line == Line::None { SAMPLE - 7.0 } else { SAMPLE / 2.0 };
            draw_marker(root, point((x + offset, y)), style)
        }
    }
}

fn unit(length: f64) -> i32 {
    (length * UNITS).round() as i32
}

fn point((x, y): (f64, f64)) -> (i32, i32) {
    (unit(x), unit(y))
}

fn stroke(colour: RGBColor, width: f64) -> ShapeStyle {
    colour.stroke_width(unit(width) as u32)
}

fn pen(face: Face, anchor: HPos) -> TextStyle<'static> {
    let weight = if face.bold { FontStyle::Bold } else { FontStyle::Normal };
    let font = FontDesc::new(FontFamily::Name(FAMILY), face.size * UNITS * SIZE_PER_EM, weight);
    font.color(&TEXT).pos(Pos::new(anchor, VPos::Center))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_cut_where_it_leaves_the_panel() {
        let cut = clip(&[(0.0, -1.0), (0.5, 0.5), (0.75, 1.5), (1.0, 2.5)]);
        assert_eq!(cut, [(1.0 / 3.0, 0.0), (0.5, 0.5), (0.625, 1.0)]);
    }
}
