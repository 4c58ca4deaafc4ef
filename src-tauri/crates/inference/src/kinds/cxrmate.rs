//! CXRMate reads every view of the study and, of the past, one signed report.

use cxrmate::{Drafter, MAX_VIEWS, PriorReport, Request};
use nn::{Architecture, Device, ModelFolder};

use super::{FreeText, Kind, banned_words};
use crate::{Case, Result, Ticket};

pub const KIND: Kind = Kind {
    architecture: Architecture::Cxrmate,
    starter: None,
    check: |model| Drafter::load(model, &Device::Cpu).map(drop),
    write_freely: Some(|ticket, model, case| Box::pin(write_freely(ticket, model, case))),
};

/// Reads the latest prior that has a signed report and passes the guards.
async fn write_freely(ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<FreeText> {
    let (mut history, mut prior) = (Vec::new(), PriorReport::default());
    for visit in case.priors.iter().rev() {
        if let Some(report) = visit.report
            && ticket.refusal(visit.image()).await?.is_none()
        {
            history.push(visit.study);
            prior = PriorReport { findings: report.findings.clone(), impression: report.impression.clone() };
            break;
        }
    }
    let mut images = vec![case.current.image()];
    for image in &case.current.images[1..] {
        if images.len() < MAX_VIEWS && ticket.is_chest_view(image).await? {
            images.push(image);
        }
    }

    let mut views = Vec::new();
    for image in &images {
        ticket.set_progress(views.len(), images.len() + 1);
        let (model, file) = (model.clone(), image.file.clone());
        // Not cached, because no later study's draft reads this image.
        let encoding = ticket.run(move |engines| {
            let picture = engines.picture(&file)?;
            Ok(engines.get(&model, Drafter::load)?.encode(&picture)?)
        });
        views.push(encoding.await?);
    }
    ticket.set_progress(views.len(), images.len() + 1);
    let (model, banned_words) = (model.clone(), banned_words(&history));
    let writing = ticket.run(move |engines| {
        Ok(engines.get(&model, Drafter::load)?.draft(&Request { views: &views, prior: &prior, banned_words })?)
    });
    Ok(FreeText { history, draft: writing.await? })
}
