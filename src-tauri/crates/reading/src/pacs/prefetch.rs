//! Fetches the priors of what has arrived, from the servers that are set so, and keeps trying those that fail.

use std::collections::{HashMap, HashSet};

use super::is_due;
use crate::{Error, Pacs, PriorRequest, Priors, Result, StudyId};

enum Attempt {
    /// With what the reader should know of priors that are not on the timeline.
    Done {
        fetched: usize,
        remark: Option<String>,
    },
    Failed(String),
}

impl Pacs {
    pub(super) async fn fetch_due_priors(&self) -> Result<()> {
        // A server that is down costs one time-out, not one for each study.
        let mut down = HashMap::new();
        let mut tried = HashSet::new();
        while let Some(request) = self.next_request(&tried).await? {
            tried.insert((request.study, request.server.clone()));
            let attempt = match down.get(&request.server) {
                Some(problem) => Attempt::Failed(String::clone(problem)),
                None => self.attempt(&request, &mut down).await,
            };
            let PriorRequest { study_uid, server, .. } = &request;
            match attempt {
                Attempt::Done { fetched, remark } => {
                    self.archive.note_prior_attempt(&request, true, remark.as_deref()).await?;
                    let priors = if fetched == 1 { "1 prior".into() } else { format!("{fetched} priors") };
                    let told = format!("Study {study_uid} has {priors} from {server}.");
                    self.tell(remark.map_or(Ok(told.clone()), |remark| Err(format!("{told} {remark}"))));
                }
                Attempt::Failed(problem) => {
                    self.archive.note_prior_attempt(&request, false, Some(&problem)).await?;
                    if request.problem.as_ref() != Some(&problem) {
                        self.tell(Err(format!("The priors of study {study_uid} wait for {server}. {problem}")));
                    }
                }
            }
        }
        Ok(())
    }

    /// Looked up anew each time, so that a STAT request overtakes those that wait. A first attempt holds up a draft,
    /// and so goes before any repetition.
    async fn next_request(&self, tried: &HashSet<(StudyId, String)>) -> Result<Option<PriorRequest>> {
        let mut requests = self.archive.prior_requests().await?;
        requests.retain(|it| {
            !it.done && is_due(it.attempts, it.tried_at) && !tried.contains(&(it.study, it.server.clone()))
        });
        Ok(requests.into_iter().min_by_key(|request| request.attempts > 0))
    }

    async fn attempt(&self, request: &PriorRequest, down: &mut HashMap<String, String>) -> Attempt {
        let client = match self.client(&request.server).await {
            Ok(client) => client,
            Err(error) => return Attempt::Failed(error.to_string()),
        };
        match self.fetch_priors_with(&client, request.study, None).await {
            Ok(priors) => outcome(&priors),
            // There is nothing to ask for, such as without a date or an ID.
            Err(Error::Invalid(reason)) => Attempt::Done { fetched: 0, remark: Some(reason) },
            Err(error) => {
                if error.is_about_the_server() {
                    down.insert(request.server.clone(), error.to_string());
                }
                Attempt::Failed(error.to_string())
            }
        }
    }
}

fn outcome(Priors { fetched, left_out, .. }: &Priors) -> Attempt {
    if let Some(problem) = fetched.iter().find_map(|prior| prior.problem.clone()) {
        return Attempt::Failed(problem);
    }
    let remarks = left_out.iter().map(|prior| {
        let dated = prior.date.map(|date| format!(" of {date}")).unwrap_or_default();
        format!("A study{dated} has this patient's ID, and was left out. {}", prior.reason)
    });
    let remark = Some(Vec::from_iter(remarks).join(" ")).filter(|remark| !remark.is_empty());
    Attempt::Done { fetched: fetched.len(), remark }
}
