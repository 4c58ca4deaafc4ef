//! HERGen reads one image of the study and of each prior, with their dates.

use hergen::FreeDrafter;
use nn::{Architecture, Device, Features, ModelFolder};

use super::{FreeText, Kind, Starter, banned_words};
use crate::{Case, Result, Ticket, Visit};

pub const KIND: Kind = Kind {
    architecture: Architecture::Hergen,
    starter: Some(Starter { name: "hergen-starter", open: hergen::starter }),
    check: |model| FreeDrafter::load(model, &Device::Cpu).map(drop),
    write_freely: Some(|ticket, model, case| Box::pin(write_freely(ticket, model, case))),
};

async fn write_freely(ticket: &Ticket, model: &ModelFolder, case: &Case<'_>) -> Result<FreeText> {
    let window = ticket.window(model, case).await?;
    let history: Vec<_> = window[..window.len() - 1].iter().map(|(visit, _)| visit.study).collect();
    let studies: Vec<_> = window.into_iter().map(|(visit, features)| (features, visit.day)).collect();
    let (model, banned_words) = (model.clone(), banned_words(&history));
    let writing = ticket.run(move |engines| {
        let visits: Vec<_> = studies.iter().map(|(features, day)| hergen::Visit { features, day: *day }).collect();
        Ok(engines.get(&model, FreeDrafter::load)?.draft(&visits, banned_words)?)
    });
    Ok(FreeText { history, draft: writing.await? })
}

impl Ticket {
    /// As many of the latest usable priors as a HERGen `model` takes and then the study itself, with the features of each.
    pub(crate) async fn window<'a>(&self, model: &ModelFolder, case: &Case<'a>) -> Result<Vec<(Visit<'a>, Features)>> {
        let config: hergen::Config = model.config(Architecture::Hergen)?;
        let (mut visits, mut priors) = (vec![case.current], case.priors.iter());
        // A reader who overrides the guard on this picture overrides it on the priors that it refuses likewise.
        let overridden = self.models.known_refusal(case.current.image()).await?;
        while let Some(&prior) = priors.next_back().filter(|_| visits.len() < config.max_studies) {
            if self.refusal(prior.image()).await?.is_none_or(|reason| Some(reason) == overridden) {
                visits.insert(0, prior);
            }
        }
        let (mut window, steps) = (Vec::new(), visits.len() + 1);
        for visit in visits {
            self.set_progress(window.len(), steps);
            window.push((visit, self.features(model, &config.encoder, visit.image()).await?));
        }
        self.set_progress(window.len(), steps);
        Ok(window)
    }
}
