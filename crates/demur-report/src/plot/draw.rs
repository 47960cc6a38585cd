//! Draws a figure that has been laid out, with plotters.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Scale;
use super::canvas::{Align, BELOW_AXIS, Canvas, PlacedPanel, Position, SAMPLE, TICK};
use super::panel::Mark;
use super::style::{Line, Shape, Style};
use super::text::{FAMILY, Face, SIZE_PER_EM};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

const TEXT: RGBColor = RGBColor(0x18, 0x18, 0x18);
const FRAME: RGBColor = RGBColor(0x50, 0x50, 0x50);
const GRID: RGBColor = RGBColor(0xE6, 0xE6, 0xE6);
const BAND_OPACITY: f64 = 0.18;
/// Plotters works in whole numbers, so it is given this many units to each pixel, and the files scale back down.
pub(super) const UNITS: f64 = 10.0;

pub(super) fn draw(canvas: &Canvas, root: &Area<'_>) -> Drawn {
    root.fill(&WHITE)?;
    for (at, mark) in &canvas.samples {
        draw_sample(root, *at, mark)?;
    }
    for (path, weight) in &canvas.lines {
        let path: Vec<_> = path.iter().copied().map(point).collect();
        root.draw(&PathElement::new(path, stroke(TEXT, *weight)))?;
    }
    for &(ref text, face, at, align) in &canvas.texts {
        let pen = match align {
            Align::Left => pen(face, HPos::Left),
            Align::Right => pen(face, HPos::Right),
            Align::Centre => pen(face, HPos::Center),
            Align::Sideways => pen(face, HPos::Center).transform(FontTransform::Rotate270),
        };
        root.draw_text(text, &pen, point(at))?;
    }
    canvas.panels.iter().try_for_each(|panel| draw_panel(root, panel))
}

fn draw_panel(root: &Area<'_>, placed: &PlacedPanel) -> Drawn {
    let PlacedPanel { ref panel, corner: (left, top), size: (width, height), tick_labels } = *placed;
    let (x_scale, y_scale) = panel.scales(width, height);
    let area = root
        .clone()
        .shrink(point((left - tick_labels, top)), point((width + tick_labels, height + BELOW_AXIS)));
    let mut chart = ChartBuilder::on(&area)
        .x_label_area_size(unit(BELOW_AXIS))
        .y_label_area_size(unit(tick_labels))
        .build_cartesian_2d(x_scale.clone(), y_scale.clone())?;
    chart
        .configure_mesh()
        .bold_line_style(stroke(GRID, 0.7))
        .axis_style(stroke(FRAME, 0.8))
        .set_all_tick_mark_size(unit(TICK))
        .label_style(pen(Face::TICK, HPos::Center))
        .draw()?;
    let (bands, others): (Vec<_>, Vec<_>) =
        panel.marks.iter().partition(|(_, mark)| matches!(mark, Mark::Band(..)));
    for (_, mark) in bands.into_iter().chain(others) {
        draw_mark(root, |at| chart.backend_coord(&at), (&x_scale, &y_scale), mark)?;
    }
    Ok(())
}

fn draw_mark(
    root: &Area<'_>,
    place: impl Fn(Position) -> (i32, i32),
    (x, y): (&Scale, &Scale),
    mark: &Mark,
) -> Drawn {
    let (points, style) = match mark {
        Mark::Series(points, style) | Mark::Guide(points, style) => (points.clone(), style),
        Mark::Level(level, style) => (vec![(x.value_at(0.0), *level), (x.value_at(1.0), *level)], style),
        Mark::Upright(at, style) => (vec![(*at, y.value_at(0.0)), (*at, y.value_at(1.0))], style),
        Mark::Band(spans, style) => {
            let lower = spans.iter().map(|&(x, low, _)| (x, low));
            let outline = lower.chain(spans.iter().rev().map(|&(x, _, high)| (x, high))).map(place);
            return root.draw(&Polygon::new(Vec::from_iter(outline), style.colour.mix(BAND_OPACITY)));
        }
        Mark::Bars(bars, (left, right), style) => {
            let seen = bars.iter().filter(|(_, height)| *height > 0.0);
            let mut corners = seen.map(|&(x, height)| [(x + left, height), (x + right, 0.0)].map(&place));
            return corners.try_for_each(|corners| draw_bar(root, corners, style));
        }
    };
    let shares: Vec<_> = points.iter().map(|at| (x.share(at.0), y.share(at.1))).collect();
    let path = clip(&shares).into_iter().map(|at| place((x.value_at(at.0), y.value_at(at.1))));
    draw_line(root, path.collect(), style)?;
    // Markers that would run together into a thick line are thinned out; the line still passes every point.
    let stride = if style.line == Line::None || points.len() <= 25 { 1 } else { points.len().div_ceil(8) };
    let mut inside = points.iter().step_by(stride).filter(|at| (0.0..=1.0).contains(&y.share(at.1)));
    inside.try_for_each(|at| draw_marker(root, place(*at), style))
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

fn draw_line(root: &Area<'_>, mut path: Vec<(i32, i32)>, style: &Style) -> Drawn {
    path.dedup();
    let (dash, gap) = match style.line {
        _ if path.len() < 2 => return Ok(()),
        Line::None => return Ok(()),
        Line::Solid => return root.draw(&PathElement::new(path, stroke(style.colour, 1.4))),
        Line::Hair => return root.draw(&PathElement::new(path, stroke(style.colour.mix(0.55), 0.8))),
        Line::Dashed => (6.0, 4.5),
        Line::Dotted => (1.5, 3.5),
    };
    root.draw(&DashedPathElement::new(path, unit(dash), unit(gap), stroke(style.colour, 1.2)))
}

fn draw_marker(root: &Area<'_>, (x, y): (i32, i32), style: &Style) -> Drawn {
    let Some(shape) = style.shape else { return Ok(()) };
    let radius = if shape == Shape::Ring { 7.0 } else { 2.4 };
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

fn draw_bar(root: &Area<'_>, corners: [(i32, i32); 2], style: &Style) -> Drawn {
    if !style.hollow {
        return root.draw(&Rectangle::new(corners, style.colour.filled()));
    }
    root.draw(&Rectangle::new(corners, style.colour.mix(BAND_OPACITY).filled()))?;
    // In SVG, plotters gives a rectangle's outline no width.
    let [from, to] = corners;
    root.draw(&PathElement::new([from, (to.0, from.1), to, (from.0, to.1), from], stroke(style.colour, 0.8)))
}

fn draw_sample(root: &Area<'_>, (x, y): (f64, f64), mark: &Mark) -> Drawn {
    let swatch = [point((x + 8.0, y - 5.0)), point((x + SAMPLE, y + 5.0))];
    match mark {
        Mark::Band(_, style) => root.draw(&Rectangle::new(swatch, style.colour.mix(BAND_OPACITY).filled())),
        Mark::Bars(.., style) => draw_bar(root, swatch, style),
        Mark::Series(_, style) | Mark::Guide(_, style) | Mark::Level(_, style) | Mark::Upright(_, style) => {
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

fn stroke(colour: impl Color, width: f64) -> ShapeStyle {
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
