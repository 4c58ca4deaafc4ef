//! Holds text that was written without a plan against one.

use clinical::{Entry, Finding, Side};
use language::describe;

use crate::{Piece, Plan, Reported, Unlisted};

impl Plan {
    /// Where `sentence` goes against the plan, each in words for a reader. A finding that the plan leaves unsaid may be
    /// stated, but not denied.
    pub fn objections(&self, sentence: &str) -> Vec<String> {
        let Reported { stated, denied } = Reported::read(sentence);
        let is_vague = stated.is_empty() && denied.is_empty() && language::reassures(sentence);
        let vague = (is_vague && !self.is_normal).then(|| "The image models cannot call this film normal.".to_owned());
        let denied = denied.into_iter().filter_map(|finding| self.objection_to_denying(finding)).chain(vague);
        let mut objections = Vec::new();
        for objection in stated.into_iter().filter_map(|said| self.objection_to(said)).chain(denied) {
            objections.extend(Some(objection).filter(|objection| !objections.contains(objection)));
        }
        objections
    }

    /// The same of each finding of the plan that a whole `report` neither states nor denies.
    pub fn omissions(&self, report: &str) -> Vec<String> {
        let said = Reported::read(report);
        let is_passed_over = |it: &Entry| it.is_present() && !said.mentions(it.finding);
        let entries = self.entries.iter().map(|planned| planned.entry).filter(is_passed_over);
        let unlisted = self.unlisted.iter().filter(|it| !report.to_lowercase().contains(&it.name));
        let sentences = entries.map(describe).chain(unlisted.map(Unlisted::plain_wording));
        sentences.map(|sentence| format!("The draft leaves out what the image models see: {sentence}")).collect()
    }

    /// The plan's own entry for the first finding that `sentence` states, which knows where to look.
    pub fn piece_like(&self, sentence: &str) -> Option<Piece> {
        let said = *Reported::read(sentence).stated.first()?;
        Some(Piece::Finding(self.like(said)?.entry))
    }

    fn objection_to_denying(&self, finding: Finding) -> Option<String> {
        match self.entry(finding) {
            Some(planned) => planned.entry.is_present().then(|| seen_instead(planned.entry)),
            None => (!self.absent.contains(&finding))
                .then(|| format!("The image models cannot rule out {}.", finding.row().prose)),
        }
    }

    fn objection_to(&self, said: Entry) -> Option<String> {
        let Some(planned) = self.like(said).map(|planned| planned.entry) else {
            let is_unfounded = said.is_present() && self.absent.contains(&said.finding);
            return is_unfounded.then(|| format!("The image models see no {}.", said.finding));
        };
        let other_side = Side::opposed(said.side, planned.side);
        let other_way = said.change.zip(planned.change).is_some_and(|(a, b)| a.progression() != b.progression());
        (other_side || other_way || said.is_present() != planned.is_present()).then(|| seen_instead(planned))
    }
}

fn seen_instead(entry: Entry) -> String {
    format!("The image models say otherwise: {}", describe(entry))
}
