//! Holds text that was written without a plan against one.

use dataset::{Finding, Side};

use crate::reading::claims;
use crate::{Entry, Piece, Plan, Reported};

impl Plan {
    /// Where `sentence` goes against the plan, each in words for a reader. What the plan leaves unsaid raises none.
    pub fn objections(&self, sentence: &str) -> Vec<String> {
        let mut objections = Vec::new();
        for claim in claims(sentence) {
            let objection = match (claim.stated(), claim.denied()) {
                (Some(said), _) => self.objection_to(said),
                (None, denied) => denied.and_then(|finding| self.shown(finding)).map(seen_instead),
            };
            objections.extend(objection.filter(|objection| !objections.contains(objection)));
        }
        objections
    }

    /// The same of each finding of the plan that a whole `report` neither states nor denies.
    pub fn omissions(&self, report: &str) -> Vec<String> {
        let said = Reported::read(report);
        let is_passed_over =
            |it: &Entry| it.is_present() && said.described(it.finding).is_none() && !said.denies(it.finding);
        let entries = self.entries.iter().map(|planned| planned.entry).filter(is_passed_over);
        entries.map(|entry| format!("The draft leaves out what the image models see: {}", wording(entry))).collect()
    }

    /// The plan's own entry for the first finding that `sentence` states, which knows where to look.
    pub fn piece_like(&self, sentence: &str) -> Option<Piece> {
        let said = claims(sentence).iter().find_map(|claim| claim.stated())?;
        Some(Piece::Finding(self.entry(said.finding)?.entry))
    }

    fn shown(&self, finding: Finding) -> Option<Entry> {
        self.entry(finding).map(|planned| planned.entry).filter(Entry::is_present)
    }

    fn objection_to(&self, said: Entry) -> Option<String> {
        let Some(planned) = self.entry(said.finding).map(|planned| planned.entry) else {
            let is_unfounded = said.is_present() && self.absent.contains(&said.finding);
            return is_unfounded.then(|| format!("The image models see no {}.", said.finding));
        };
        let sides = said.pruned().side.zip(planned.side);
        let other_side = matches!(sides, Some((Side::Left, Side::Right) | (Side::Right, Side::Left)));
        let other_way = said.change.zip(planned.change).is_some_and(|(a, b)| a.progression() != b.progression());
        (other_side || other_way || said.is_present() != planned.is_present()).then(|| seen_instead(planned))
    }
}

fn seen_instead(entry: Entry) -> String {
    format!("The image models say otherwise: {}", wording(entry))
}

fn wording(entry: Entry) -> String {
    Piece::Finding(entry).plain_wording()
}
