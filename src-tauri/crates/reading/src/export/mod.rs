//! What leaves the workstation: reports, maps and de-identified data sets. All of it enters the audit log.

mod attachments;
mod deidentified;
mod document;
mod figure;
mod key_images;
mod replacement;
mod warped;

use std::path::Path;

use archive::Archive;
use exchange::dicom::Instance;
use exchange::report::KeyImage;
use image::RgbImage;

use self::document::{document, placement, signed_document};
pub(crate) use self::document::{placement_of, signed_version};
pub use self::replacement::Replacement;
use crate::blocking::blocking;
use crate::pictures::encode_png;
use crate::reader::Reader;
use crate::timeline::Timeline;
use crate::{Action, CompareOptions, Error, ExportFormat, ExportRequest, Inference, Result, StudyId};

/// The source of an imported report whose author is not known.
pub(crate) const SR: &str = "a DICOM SR";
pub(crate) use archive::SR_BY;

/// A referrer has no use for the name of a built-in model's folder. Any other model is known only by its name.
fn model_in_words(name: &str) -> String {
    match name {
        "hergen-starter" => "Interval's built-in report model".to_owned(),
        "protrans-starter" => "Interval's built-in change model".to_owned(),
        _ => format!("the model {name}"),
    }
}

/// Writes reports, figures and data sets for use elsewhere.
#[derive(Clone)]
pub struct Exporter {
    archive: Archive,
    reader: Reader,
    inference: Inference,
}

impl Exporter {
    pub(crate) fn new(archive: &Archive, reader: &Reader, inference: &Inference) -> Exporter {
        Exporter { archive: archive.clone(), reader: reader.clone(), inference: inference.clone() }
    }

    /// The report as plain text, with who it is about and who signed it.
    pub async fn export_report(&self, study: StudyId) -> Result<String> {
        let text = self.report_as_text(study).await?;
        self.note_exported(study).await?;
        Ok(text)
    }

    /// As [`Self::export_report`], for reading here: nothing enters the audit log.
    pub async fn report_as_text(&self, study: StudyId) -> Result<String> {
        Ok(document(&self.archive, study).await?.plain_text())
    }

    pub async fn export(&self, request: &ExportRequest) -> Result<Vec<u8>> {
        let bytes = self.encode(request).await?;
        self.note_exported(request.study).await?;
        Ok(bytes)
    }

    /// Replaces any file at `path`, but only once the new one is whole.
    pub async fn export_to_file(&self, request: &ExportRequest, path: &Path) -> Result<()> {
        let bytes = self.encode(request).await?;
        let file = Replacement::write(path, &bytes).map_err(Error::at(path))?;
        self.note_exported(request.study).await?;
        file.finish().map_err(Error::at(path))
    }

    /// The report as it was last signed. The same content always has the same UID. Whoever sends it on enters that in
    /// the audit log.
    pub async fn signed_as_sr(&self, study: StudyId) -> Result<Instance> {
        let document = signed_document(&self.archive, study).await?;
        Ok(document.structured_report(&placement(&self.archive, study, &document).await?)?)
    }

    /// As [`Self::signed_as_sr`], printed and encapsulated.
    pub async fn signed_as_pdf(&self, study: StudyId) -> Result<Instance> {
        let document = signed_document(&self.archive, study).await?;
        let chosen = self.archive.report(study).await?.signed.pop().and_then(|signed| signed.content.key_images);
        let (placement, key_images) =
            (placement(&self.archive, study, &document).await?, self.key_images(study, chosen.as_deref()).await?);
        blocking(move || Ok(document.encapsulated_pdf(&placement, &key_images)?)).await
    }

    /// The PDF's pages as SVG, for the window to hand to a printer.
    pub async fn printed_pages(&self, study: StudyId) -> Result<Vec<String>> {
        let document = document(&self.archive, study).await?;
        let (placement, key_images) =
            (placement(&self.archive, study, &document).await?, self.present_key_images(study).await?);
        let pages = blocking(move || Ok(document.svg_pages(&placement, &key_images)?)).await?;
        self.note_exported(study).await?;
        Ok(pages)
    }

    async fn present_key_images(&self, study: StudyId) -> Result<Vec<KeyImage>> {
        let chosen = self.archive.report(study).await?.content.and_then(|content| content.key_images);
        self.key_images(study, chosen.as_deref()).await
    }

    async fn note_exported(&self, study: StudyId) -> Result<()> {
        match self.reader.audit(Action::Exported, study).await {
            // A disk that takes not even the reserve must not keep a report from its referrer.
            Err(Error::Archive(cause)) if cause.is_about_the_disk() => Ok(()),
            noted => noted,
        }
    }

    async fn encode(&self, request: &ExportRequest) -> Result<Vec<u8>> {
        let ExportRequest { study, format, .. } = *request;
        let document = document(&self.archive, study).await?;
        let placement = placement(&self.archive, study, &document);
        Ok(match format {
            ExportFormat::Text => document.plain_text().into_bytes(),
            ExportFormat::Fhir => document.fhir(&placement.await?).into_bytes(),
            ExportFormat::Sr => document.structured_report(&placement.await?)?.bytes,
            ExportFormat::Pdf | ExportFormat::DicomPdf => {
                let (placement, key_images) = (placement.await?, self.present_key_images(study).await?);
                let document = document.clone();
                let printing = blocking(move || match format {
                    ExportFormat::Pdf => Ok(document.pdf(&placement, &key_images)?),
                    _ => Ok(document.encapsulated_pdf(&placement, &key_images)?.bytes),
                });
                printing.await?
            }
            ExportFormat::MapPng => encode_png(self.map_figure(request).await?.0.into())?,
            ExportFormat::MapDicom => {
                let (figure, caption) = self.map_figure(request).await?;
                placement.await?.secondary_capture(&figure, &caption)?.bytes
            }
        })
    }

    async fn map_figure(&self, request: &ExportRequest) -> Result<(RgbImage, String)> {
        let ExportRequest { study, prior, finding, force, .. } = *request;
        let none = || Error::Invalid("There is no earlier frontal study, so there is no map. Name a prior.".into());
        let prior = prior.or(Timeline::of(&self.archive, study).await?.latest_prior_of(study)?).ok_or_else(none)?;
        let mut comparison = self.inference.compare(prior, study, &CompareOptions { model: None, force }).await?;
        comparison.findings.retain(|change| finding.is_none_or(|wanted| change.finding == wanted));
        let unjudged = || Error::Invalid("Change in that finding is not judged, so it has no map.".into());
        self.draw_comparison(&comparison, comparison.most_changed().ok_or_else(unjudged)?).await
    }
}
