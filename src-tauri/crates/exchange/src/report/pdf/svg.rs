//! A page as SVG. The lines are broken and placed as in the PDF, and the web view draws their letters.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::fonts::Line;
use super::shapes::{PAGE, STROKE_WIDTH, Shape};
use crate::report::fhir::escaped;

pub(super) fn page(shapes: &[Shape], family: &str) -> String {
    let ([width, height], family) = (PAGE, escaped(&family.replace(['"', '\''], "")));
    let elements: String = shapes.iter().filter_map(element).collect();
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="'{family}', sans-serif">{elements}</svg>"#
    )
}

fn element(shape: &Shape) -> Option<String> {
    Some(match shape {
        Shape::Text(line, at) => text(line, *at)?,
        Shape::Block { frame, colour } => format!(r#"<rect {} fill="{}"/>"#, placed(*frame), rgb(*colour)),
        Shape::Strokes { strokes, frame: frame @ [left, bottom, width, height], colour } => {
            let stroke = |points: &Vec<[f32; 2]>| {
                let points: String =
                    points.iter().map(|[x, y]| format!("{},{} ", x - left, bottom + height - y)).collect();
                format!(r#"<polyline points="{points}"/>"#)
            };
            // An inner `svg` clips what it holds.
            format!(
                r#"<svg {} viewBox="0 0 {width} {height}" fill="none" stroke="{}" stroke-width="{STROKE_WIDTH}">{}</svg>"#,
                placed(*frame),
                rgb(*colour),
                strokes.iter().map(stroke).collect::<String>()
            )
        }
        Shape::Picture { jpeg, frame, .. } => {
            format!(r#"<image {} href="data:image/jpeg;base64,{}"/>"#, placed(*frame), BASE64_STANDARD.encode(jpeg))
        }
    })
}

/// `None` for an empty line.
fn text(line: &Line, [left, baseline]: [f32; 2]) -> Option<String> {
    let letters = || line.runs.iter().flat_map(|run| &run.glyphs).map(|glyph| &glyph.text_range);
    let words = line.text.get(letters().map(|it| it.start).min()?..letters().map(|it| it.end).max()?)?;
    Some(format!(
        r#"<text x="{}" y="{}" font-size="{}" font-weight="{}" fill="{}">{}</text>"#,
        left + line.runs.first()?.left,
        PAGE[1] - baseline,
        line.style.size,
        if line.style.bold { "bold" } else { "normal" },
        rgb(line.style.colour),
        escaped(words)
    ))
}

fn placed([left, bottom, width, height]: [f32; 4]) -> String {
    format!(r#"x="{left}" y="{}" width="{width}" height="{height}""#, PAGE[1] - bottom - height)
}

fn rgb(colour: [f32; 3]) -> String {
    let [red, green, blue] = colour.map(|share| (share * 255.0).round());
    format!("rgb({red},{green},{blue})")
}
