//! Gathers from the archive what an exported report says.

use std::collections::BTreeSet;

use archive::{Archive, Drawback, FiledUnder};
use chrono::Utc;
use exchange::report::{Act, Body, Document, Placement, Signature};

use crate::pictures::with_file;
use crate::report::report_of;
use crate::{
    Error, Identity, Report, ReportContent, ReportText, Result, ReviewOutcome, SignedReport, Stage, StudyDetails,
    StudyId,
};

const WITHDRAWN: &str =
    "[A rejection note has withdrawn an image that this report may rest on. It may be another patient's.]";

/// The report as it reads now, signed or not.
pub(crate) async fn document(archive: &Archive, study: StudyId) -> Result<Document> {
    document_of(archive, report_of(archive, study).await?).await
}

/// The report as it was last signed, whatever has been typed since.
pub(super) async fn signed_document(archive: &Archive, study: StudyId) -> Result<Document> {
    let report = report_of(archive, study).await?;
    let unsigned = || Error::Invalid("This report is not signed. Sign it first.".into());
    let content = report.signed.last().ok_or_else(unsigned)?.content.clone();
    document_of(archive, Report { content, ..report }).await
}

/// The report as it read when it had so many signatures and addenda.
pub(crate) async fn signed_version(
    archive: &Archive,
    study: StudyId,
    signatures: u32,
    addenda: u32,
) -> Result<Document> {
    let mut report = report_of(archive, study).await?;
    report.signed.truncate(signatures as usize);
    report.addenda.truncate(addenda as usize);
    let content = report.signed.last().ok_or(archive::Error::NotFound("report"))?.content.clone();
    document_of(archive, Report { content, ..report }).await
}

pub(super) async fn placement(archive: &Archive, study: StudyId, document: &Document) -> Result<Placement> {
    Ok(Placement::new(&document.patient, &document.study, contexts(archive, study).await?))
}

/// The same without the report, whose starting text takes the patient's whole timeline to write.
pub(crate) async fn placement_of(archive: &Archive, of: &crate::Study, identity: &Identity) -> Result<Placement> {
    Ok(Placement::new(&patient(identity), &study(&of.details), contexts(archive, of.id).await?))
}

/// A DICOM image whose file is damaged stands last, as the archive knows it, so that it holds back no report.
/// A withdrawn image still says where its study is filed, but has no UID to be cited by.
async fn contexts(archive: &Archive, of: StudyId) -> Result<Vec<imaging::Context>> {
    let (mut contexts, mut recalled) = (Vec::new(), None);
    for image in archive.images_of(of).await? {
        let reading = with_file(archive, image.id, |store, file| {
            imaging::context(&store.read(file).map_err(Error::damaged)?).map_err(Error::damaged)
        });
        match reading.await {
            // A PNG or JPEG had no header to lose.
            Err(Error::DamagedImage(_)) if image.instance_uid.is_none() && image.details.filed_under.is_none() => {}
            Err(Error::DamagedImage(_)) => {
                let (identity, details) = (archive.identity_as_imported(of).await?, archive.study(of).await?.details);
                let (mut patient, mut study) = (patient(&identity), study(&details));
                if let Some(FiledUnder { study_uid, identifier, issuer }) = image.details.filed_under {
                    (study.uid, patient.id, patient.issuer) = (study_uid, identifier, issuer);
                }
                recalled = Some(imaging::Context { patient, study, ..imaging::Context::default() });
            }
            Ok(Some(context)) if image.details.drawback == Some(Drawback::Withdrawn) => {
                contexts.push(imaging::Context { instance_uid: None, ..context });
            }
            read => contexts.extend(read?),
        }
    }
    Ok(contexts.into_iter().chain(recalled).collect())
}

async fn document_of(archive: &Archive, report: Report) -> Result<Document> {
    let study = archive.study(report.study).await?;
    let identity = archive.patient(study.patient).await?.identity;
    let signature = signature(&report);
    let signer = report.signed.last().filter(|_| !matches!(signature, Signature::Missing { .. })).map(|it| &it.signer);
    let preliminaries = || report.signed.iter().filter(|it| it.stage == Stage::Preliminary);
    let preliminary = preliminaries().rfind(|it| signer.is_some_and(|signer| *signer != it.signer)).map(act);
    let began_elsewhere = preliminaries().any(|it| it.imported);
    let ReportContent { text, reviews, critical, carried, .. } = report.content;
    let taken = reviews.iter().filter(|review| review.outcome != ReviewOutcome::Dropped);
    let mut models = BTreeSet::new();
    for draft in taken.map(|review| review.draft).collect::<BTreeSet<_>>() {
        models.extend(archive.model_of_draft(draft).await?);
    }
    let ReportText { indication, comparison, findings, impression, mut technique } = text;
    if archive.rests_on_withdrawn_image(study.id).await? {
        technique = format!("{technique} {WITHDRAWN}").trim_start().to_owned();
    }
    let critical = critical.map(|critical| Act { person: critical.words(), at: critical.at });
    let addenda = report.addenda.into_iter().map(|it| (Act { person: it.author, at: it.at }, it.text)).collect();
    Ok(Document {
        patient: patient(&identity),
        synthetic: identity.synthetic,
        study: self::study(&study.details),
        body: Body { indication, technique, comparison, findings, impression, critical, addenda },
        signature,
        preliminary,
        began_elsewhere,
        models: models.iter().map(|name| super::model_in_words(name)).collect(),
        carries_over: !carried.is_empty(),
    })
}

fn signature(report: &Report) -> Signature {
    let is_current =
        |signed: &ReportContent| (&signed.text, &signed.critical) == (&report.content.text, &report.content.critical);
    match report.signed.last() {
        Some(SignedReport { stage: Stage::Final, imported: true, author, at, .. }) => {
            Signature::Imported { source: author.clone(), at: *at }
        }
        Some(signed) if is_current(&signed.content) => match signed.stage {
            Stage::Preliminary => Signature::Preliminary(act(signed)),
            Stage::Final => Signature::Final(act(signed)),
        },
        earlier => Signature::Missing { as_of: Utc::now(), changed: earlier.is_some() },
    }
}

fn act(signed: &SignedReport) -> Act {
    Act { person: signed.signed_by().to_owned(), at: signed.at }
}

pub(super) fn patient(identity: &Identity) -> imaging::Patient {
    let Identity { identifier, issuer, name, birth_date, sex, .. } = identity.clone();
    imaging::Patient { id: identifier, issuer: Some(issuer).filter(|it| !it.is_empty()), name, birth_date, sex }
}

pub(super) fn study(details: &StudyDetails) -> imaging::Study {
    let StudyDetails { uid, date, time, utc_offset, accession, description, indication, urgent, .. } = details.clone();
    imaging::Study { uid: Some(uid), date, time, utc_offset, accession, description, indication, urgent }
}
