//! Turns what the reader drew into numbers that say what they are worth.

use archive::Archive;

use dataset::Projection;

use crate::survey::resurvey;
use crate::{Annotation, Error, ImageDetails, ImageId, Measurement, Result, SpacingSource, Tool};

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
    let (scale, decimals, unit) = match image.spacing {
        Some(spacing) if spacing.source == SpacingSource::Calibrated => ([spacing.x, spacing.y], 1, "mm"),
        Some(spacing) => ([spacing.x, spacing.y], 1, "mm at the detector"),
        None => ([1.0, image.pixel_aspect], 0, "px"),
    };
    let vector = |from: [f64; 2], to: [f64; 2]| [(to[0] - from[0]) * scale[0], (to[1] - from[1]) * scale[1]];
    let length = |from, to| {
        let [x, y] = vector(from, to);
        x.hypot(y)
    };
    let (subject, value, reading) = match (annotation.tool, &annotation.points[..]) {
        (Tool::Length, &[from, to]) => {
            let length = length(from, to);
            ("Length", Some(length), format!("{length:.decimals$} {unit}"))
        }
        (Tool::Angle, &[one, vertex, other]) => {
            let ([ax, ay], [bx, by]) = (vector(vertex, one), vector(vertex, other));
            let degrees = (ax * by - ay * bx).abs().atan2(ax * bx + ay * by).to_degrees();
            ("Angle", Some(degrees), format!("{degrees:.0}°"))
        }
        (Tool::Ellipse, &[a, b, c, d]) => {
            let (long, short) = (length(a, b).max(length(c, d)), length(a, b).min(length(c, d)));
            ("Region", Some(long), format!("{long:.decimals$} × {short:.decimals$} {unit}"))
        }
        (Tool::CardiothoracicRatio, &[heart_from, heart_to, chest_from, chest_to]) => {
            // Both widths are horizontal, though the heart's two borders lie at different heights.
            let ratio = (vector(heart_from, heart_to)[0] / vector(chest_from, chest_to)[0]).abs();
            ("Cardiothoracic ratio", Some(ratio), format!("{ratio:.2}"))
        }
        (Tool::Arrow, [_, _]) => ("Arrow", None, String::new()),
        _ => return Err(incomplete()),
    };
    if annotation.points.as_flattened().iter().chain(&value).any(|number| !number.is_finite()) {
        return Err(incomplete());
    }

    let subject = Some(annotation.label.trim()).filter(|label| !label.is_empty()).unwrap_or(subject);
    let on_ap_view = annotation.tool == Tool::CardiothoracicRatio && image.view.as_deref() == Some("AP");
    let sentence = match value {
        Some(_) => format!("{subject}: {reading}{}.", if on_ap_view { " (AP view)" } else { "" }),
        None => format!("{}.", subject.trim_end_matches('.')),
    };
    Ok(Measurement {
        caution: caution(annotation.tool, image).map(str::to_owned),
        annotation,
        value,
        reading,
        sentence,
        signed: false,
    })
}

fn caution(tool: Tool, image: &ImageDetails) -> Option<&'static str> {
    match (tool, image.spacing.map(|spacing| spacing.source)) {
        (Tool::CardiothoracicRatio, _) => match image.view.as_deref().and_then(Projection::of) {
            Some(Projection::Pa) => None,
            Some(Projection::Ap) => Some("An AP view magnifies the heart, so the ratio reads high."),
            _ => Some("The ratio holds on a PA view, and this image is not marked as one."),
        },
        (Tool::Length | Tool::Ellipse, None) => Some("The file gives no pixel spacing, so this is in pixels."),
        (Tool::Length | Tool::Ellipse, Some(SpacingSource::Detector)) => {
            Some("Not corrected for magnification: the anatomy is smaller than this.")
        }
        _ => None,
    }
}

fn incomplete() -> Error {
    Error::Invalid("This measurement is incomplete. Draw it again.".into())
}
