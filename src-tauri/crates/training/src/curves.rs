//! A picture of a run's log: for each stage, its losses beside its validation scores.

use std::collections::BTreeMap;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use serde::Deserialize;

use crate::Result;

pub const FILE: &str = "curves.svg";
const PANEL: (u32, u32) = (560, 340);
const FONT: &str = "sans-serif";
/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

type Drawn = std::result::Result<(), DrawingAreaErrorKind<std::io::Error>>;
/// Each named curve's steps and values.
type Curves<'a> = BTreeMap<&'a str, Vec<(usize, f64)>>;

#[derive(Deserialize)]
struct Line {
    stage: String,
    step: usize,
    #[serde(default)]
    losses: BTreeMap<String, f64>,
    #[serde(default)]
    validation: BTreeMap<String, f64>,
}

/// Draws the JSON lines of `log` into a file beside it.
pub fn draw(log: &Path) -> Result<()> {
    let text = std::fs::read_to_string(log).map_err(nn::Error::file(log))?;
    let lines: Vec<Line> = text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let (path, mut svg) = (log.with_file_name(FILE), String::new());
    draw_stages(&lines, &mut svg).map_err(std::io::Error::other).map_err(nn::Error::file(&path))?;
    Ok(nn::write_atomically(&path, svg.as_bytes())?)
}

fn draw_stages(lines: &[Line], svg: &mut String) -> Drawn {
    let stages: Vec<_> = lines.chunk_by(|a, b| a.stage == b.stage && a.step <= b.step).collect();
    let page = SVGBackend::with_string(svg, (2 * PANEL.0, stages.len() as u32 * PANEL.1)).into_drawing_area();
    page.fill(&WHITE)?;
    for (stage, panels) in stages.iter().zip(page.split_evenly((stages.len(), 2)).chunks(2)) {
        let name = &stage[0].stage;
        draw_panel(&panels[0], &format!("{name}: losses"), &curves(stage, |line| &line.losses))?;
        draw_panel(&panels[1], &format!("{name}: validation"), &curves(stage, |line| &line.validation))?;
    }
    page.present()
}

fn curves(lines: &[Line], values: impl Fn(&Line) -> &BTreeMap<String, f64>) -> Curves<'_> {
    let mut curves = Curves::new();
    for line in lines {
        values(line).iter().for_each(|(name, &value)| curves.entry(name).or_default().push((line.step, value)));
    }
    curves
}

fn draw_panel(panel: &DrawingArea<SVGBackend, Shift>, title: &str, curves: &Curves) -> Drawn {
    /// Leaves room above the curves for their legend.
    const HEADROOM: f64 = 1.25;
    /// Curves of no more points than this have each one marked, so that a single point shows.
    const FEW_POINTS: usize = 30;
    let points = || curves.values().flatten();
    let steps = 0..points().map(|point| point.0).max().unwrap_or(1);
    let (low, high) = points().fold((0.0, 1e-3), |(low, high), point| (point.1.min(low), point.1.max(high)));
    let mut chart = ChartBuilder::on(panel)
        .caption(title, (FONT, 18))
        .margin(16)
        .x_label_area_size(36)
        .y_label_area_size(44)
        .build_cartesian_2d(steps, low..high * HEADROOM)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08))
        .x_desc("step")
        .draw()?;
    for ((&name, points), colour) in curves.iter().zip(COLOURS.iter().cycle()) {
        let line = LineSeries::new(points.iter().copied(), colour.filled().stroke_width(2));
        chart
            .draw_series(line.point_size(if points.len() > FEW_POINTS { 0 } else { 3 }))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2)));
    }
    chart.configure_series_labels().position(SeriesLabelPosition::UpperRight).background_style(WHITE.mix(0.8)).draw()
}
