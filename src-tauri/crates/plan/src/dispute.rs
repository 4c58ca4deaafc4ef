//! Holds the changes that a free draft or a caption states against those that the plan can tell.

use crate::{Plan, Reported};

impl Plan {
    /// Its [`Self::objections`] to `sentence` or, with none, each change that it states and the plan cannot tell.
    pub fn disputes(&self, sentence: &str) -> Vec<String> {
        let mut disputes = self.objections(sentence);
        if disputes.is_empty() {
            let changed = Reported::read(sentence).stated.into_iter().filter(|it| it.change.is_some());
            let untold = changed.filter(|said| self.entry(said.finding).is_none_or(|it| it.entry.change.is_none()));
            disputes
                .extend(untold.map(|it| format!("The image models cannot tell how the {} has changed.", it.finding)));
            disputes.dedup();
        }
        disputes
    }

    /// Each disputed sentence of `caption` with the reason, and then each change that it leaves out.
    pub fn disputes_of_caption(&self, caption: &str) -> Vec<String> {
        let disputed = language::sentences(caption).into_iter().flat_map(|sentence| {
            self.disputes(sentence).into_iter().map(move |reason| format!("The caption says \"{sentence}\" {reason}"))
        });
        let said = Reported::read(caption);
        let left_out = self.entries.iter().map(|planned| planned.entry).filter(|it| !said.mentions(it.finding));
        let left_out = left_out.filter_map(|it| {
            Some(format!(
                "The caption leaves out the {}, which the image models call {}.",
                it.finding,
                it.change?.name()
            ))
        });
        disputed.chain(left_out).collect()
    }
}
