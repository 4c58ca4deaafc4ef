//! Turns what the reader drew into numbers that say what they are worth.

use archive::Archive;
use clinical::Finding;
use dataset::Projection;

use crate::report::headings;
use crate::survey::resurvey;
use crate::{Annotation, Error, ImageDetails, ImageId, Measurement, Result, SpacingSource, Tool};

pub(crate) const AT_THE_DETECTOR: &str = " at the detector";

/// Each by itself, so that what is drawn on another film never changes a signed report's pictures.
pub(crate) async fn measurements_of(archive: &Archive, image: ImageId) -> Result<Vec<Measurement>> {
    let details = hung_details(archive, image).await?;
    let signed = archive.signed_annotations(image).await?;
    let measured =
        |drawn: Annotation| Ok(Measurement { signed: signed.contains(&drawn.uid), ..measure(drawn, &details)? });
    archive.annotations(image).await?.into_iter().map(measured).collect()
}

/// Moves the measurements of an earlier release onto the hung picture first.
pub(crate) async fn hung_details(archive: &Archive, image: ImageId) -> Result<ImageDetails> {
    let stored = archive.image(image).await?;
    Ok(if resurvey(archive, std::slice::from_ref(&stored)).await? { archive.image(image).await? } else { stored }
        .details)
}

pub(crate) fn measure(annotation: Annotation, image: &ImageDetails) -> Result<Measurement> {
    // Without a spacing the unit is a pixel's width, so that angles and ratios still hold on non-square pixels.
    let scale = image.spacing.map_or([1.0, image.pixel_aspect], |spacing| [spacing.x, spacing.y]);
    let vector = |from: [f64; 2], to: [f64; 2]| [(to[0] - from[0]) * scale[0], (to[1] - from[1]) * scale[1]];
    let length = |from, to| {
        let [x, y] = vector(from, to);
        x.hypot(y)
    };
    let source = image.spacing.map(|spacing| spacing.source);
    let uncorrected = if source == Some(SpacingSource::Detector) { AT_THE_DETECTOR } else { "" };
    let name = name_of(&annotation);
    // A lesion is reported in whole millimetres, since a tenth would suggest a change that no hand can measure.
    let decimals = usize::from(source.is_some() && name.is_none());
    let sized = |what: &str, value: f64, figures: String| {
        let (reading, size) = match source {
            Some(_) => (format!("{figures} mm{uncorrected}"), format!("{figures} mm{uncorrected}")),
            None => (format!("{figures} px"), format!("{figures} pixels (uncalibrated)")),
        };
        let words = name.map_or(format!("the marked {what} measures {size}"), |name| format!("{name}, {size}"));
        (Some(value), reading, words)
    };
    let (value, reading, words) = match (annotation.tool, &annotation.points[..]) {
        (Tool::Length, &[from, to]) => sized("distance", length(from, to), format!("{:.decimals$}", length(from, to))),
        (Tool::Ellipse, &[a, b, c, d]) => {
            let (long, short) = (length(a, b).max(length(c, d)), length(a, b).min(length(c, d)));
            sized("region", long, format!("{long:.decimals$} × {short:.decimals$}"))
        }
        (Tool::Angle, &[one, vertex, other]) => {
            let ([ax, ay], [bx, by]) = (vector(vertex, one), vector(vertex, other));
            let degrees = (ax * by - ay * bx).abs().atan2(ax * bx + ay * by).to_degrees();
            let words = format!("{} measures {degrees:.0}°", name.unwrap_or("the marked angle"));
            (Some(degrees), format!("{degrees:.0}°"), words)
        }
        (Tool::CardiothoracicRatio, &[heart_from, heart_to, chest_from, chest_to]) => {
            // Both widths are horizontal, though the heart's two borders lie at different heights.
            let ratio = (vector(heart_from, heart_to)[0] / vector(chest_from, chest_to)[0]).abs();
            let view = if projection(image) == Some(Projection::Ap) { " on this AP view" } else { "" };
            (Some(ratio), format!("{ratio:.2}"), format!("the cardiothoracic ratio is {ratio:.2}{view}"))
        }
        (Tool::TipToCarina, &[tip, carina]) => {
            let (distance, way) = (length(tip, carina), if tip[1] < carina[1] { "above" } else { "below" });
            let (centimetres, pixels) = (format!("{:.1} cm", distance / 10.0), format!("{distance:.0}"));
            let (reading, far, basis) = match source {
                Some(SpacingSource::Calibrated) => (centimetres.clone(), centimetres, ""),
                Some(SpacingSource::Detector) => (centimetres.clone(), centimetres, " (measured at the detector)"),
                None => (format!("{pixels} px"), format!("{pixels} pixels"), " (uncalibrated)"),
            };
            let tube = name.unwrap_or("endotracheal tube");
            (Some(distance), format!("{reading} {way}"), format!("{tube} with its tip {far} {way} the carina{basis}"))
        }
        (Tool::Arrow, [_, _]) => (None, String::new(), name.unwrap_or("an arrow marks the finding").to_owned()),
        _ => return Err(incomplete()),
    };
    if annotation.points.as_flattened().iter().chain(&value).any(|number| !number.is_finite()) {
        return Err(incomplete());
    }
    let subject = match annotation.tool {
        Tool::CardiothoracicRatio => Some(Finding::Cardiomegaly),
        Tool::TipToCarina => Some(Finding::EndotrachealTube),
        _ => name.and_then(|name| Some(language::read(name).first()?.finding)),
    };
    Ok(Measurement {
        headings: subject.map(headings).unwrap_or_default().into(),
        caution: caution(annotation.tool, image).map(str::to_owned),
        annotation,
        value,
        reading,
        previously: None,
        sentence: language::sentence(&words),
        signed: false,
    })
}

/// Its label as the start of a sentence. Dictation ends a label with a full stop.
pub(crate) fn name_of(annotation: &Annotation) -> Option<&str> {
    Some(annotation.label.trim().trim_end_matches(['.', ',', ':', ' '])).filter(|name| !name.is_empty())
}

pub(crate) fn projection(image: &ImageDetails) -> Option<Projection> {
    image.view.as_deref().and_then(Projection::of)
}

fn caution(tool: Tool, image: &ImageDetails) -> Option<&'static str> {
    match (tool, image.spacing.map(|spacing| spacing.source)) {
        (Tool::CardiothoracicRatio, _) => match projection(image) {
            Some(Projection::Pa) => None,
            Some(Projection::Ap) => Some("An AP view magnifies the heart, so the ratio reads high."),
            _ => Some("The ratio holds on a PA view, and this image is not marked as one."),
        },
        (Tool::Length | Tool::Ellipse | Tool::TipToCarina, None) => {
            Some("The file gives no pixel spacing, so this is in pixels.")
        }
        (Tool::Length | Tool::Ellipse | Tool::TipToCarina, Some(SpacingSource::Detector)) => {
            Some("Not corrected for magnification: the anatomy is smaller than this.")
        }
        _ => None,
    }
}

fn incomplete() -> Error {
    Error::Invalid("This measurement is incomplete. Draw it again.".into())
}
