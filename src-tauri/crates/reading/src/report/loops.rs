//! What a signature leaves to be done, and how that is closed.

use archive::LoopQuery;
use chrono::{Days, Local, Months, NaiveDate};
use exchange::report::day;
use language::Delay;

use super::check_length;
use super::checks::check;
use crate::timeline::Timeline;
use crate::{
    Check, CheckKind, CriticalResult, Duty, Error, FollowUpChoice, Loop, LoopId, LoopKind, Reports, Result, Stage,
    StudyId,
};

/// For a recommendation that names no time.
const USUAL_DELAY: Delay = Delay::Days(30);

impl Reports {
    /// Outstanding calls first, the oldest on top, and then follow-ups as they fall due.
    pub async fn loops(&self, study: Option<StudyId>, with_closed: bool) -> Result<Vec<Loop>> {
        Ok(self.archive.loops(LoopQuery { study, patient: None, with_closed }).await?)
    }

    /// The open follow-ups of the patient's earlier studies, which this one may answer.
    pub async fn follow_ups_before(&self, study: StudyId) -> Result<Vec<Loop>> {
        let timeline = Timeline::as_stored(&self.archive, study).await?;
        let earlier: Vec<_> = timeline.earlier(timeline.entry(study)?).map(|entry| entry.study.id).collect();
        let mut open =
            self.archive.loops(LoopQuery { patient: Some(timeline.patient.id), ..Default::default() }).await?;
        open.retain(|it| it.duty.kind == LoopKind::FollowUp && earlier.contains(&it.about.study));
        Ok(open)
    }

    /// Signs the call into the report, so that it reaches whoever has that, and so closes the study's outstanding calls.
    /// A final report gains an addendum, and a preliminary one is signed again.
    pub async fn record_call(&self, study: StudyId, call: CriticalResult) -> Result<()> {
        if !call.is_told() {
            return Err(Error::Invalid("Nobody is named. Say who was told.".into()));
        }
        let stored = self.archive.report(study).await?;
        let mut signature = self.signature(Stage::Preliminary, &[]).await?;
        if stored.status.is_final() {
            let text = super::held::as_signed("", Some(call))?;
            self.archive.add_addendum(study, text.trim_start(), signature).await?;
        } else if let Some(signed) = stored.signed.last().filter(|_| !stored.has_unsigned_changes()) {
            let content = crate::ReportContent { critical: Some(call), ..signed.content.clone() };
            let revision = self.save_report(study, stored.revision, &content).await?;
            let open = self.loops(Some(study), false).await?.into_iter().map(|it| it.duty);
            signature.opens = open.filter(|duty| duty.kind == LoopKind::FollowUp).collect();
            self.archive.sign_report(study, revision, Stage::Preliminary, signature).await?;
        } else {
            let message = "The report has text that is not signed. Record who was told in the report, and sign it.";
            return Err(Error::Invalid(message.into()));
        }
        self.announcer.announce_changes().await;
        Ok(())
    }

    /// Closes a follow-up, or a call that need not be made.
    pub async fn close_loop(&self, id: LoopId, reason: &str) -> Result<()> {
        check_length([reason])?;
        if reason.trim().is_empty() {
            return Err(Error::Invalid("The reason is empty. Say what was done, or why nothing is needed.".into()));
        }
        Ok(self.archive.close_loop(id, reason.trim(), &self.reader.name().await?).await?)
    }

    /// Closes a follow-up as answered by a later study of its patient.
    pub async fn close_follow_up_by(&self, id: LoopId, later: StudyId) -> Result<()> {
        if self.follow_ups_before(later).await?.iter().all(|it| it.id != id) {
            let message =
                "No earlier study of this patient has that follow-up open. Choose a later study of its patient.";
            return Err(Error::Invalid(message.into()));
        }
        let details = self.archive.study(later).await?.details;
        self.close_loop(id, &format!("Answered by the study of {}.", details.date.map_or(details.uid, day))).await
    }

    pub async fn move_follow_up(&self, id: LoopId, due: NaiveDate) -> Result<()> {
        Ok(self.archive.move_follow_up(id, due, &self.reader.name().await?).await?)
    }

    /// The words of those that would become follow-ups.
    pub async fn recommendations(&self, text: &crate::ReportText) -> Result<Vec<String>> {
        let body = [&text.findings, &text.impression].map(|section| super::checks::own_words(section)).join("\n\n");
        let found = Vec::from_iter(language::recommendations(&body).into_iter().map(|it| it.sentence));
        match (self.archive.settings().await?.follow_ups, found.is_empty()) {
            (false, _) => Err(Error::Invalid("Follow-ups are not kept. `app follow-ups on` turns them on.".into())),
            (_, true) => Err(Error::Invalid("The report recommends nothing. Write the recommendation first.".into())),
            _ => Ok(found),
        }
    }

    /// One for each recommendation in `text`, for the reader to confirm, where the settings ask for that.
    pub(super) async fn follow_up_checks(
        &self,
        study: StudyId,
        text: &str,
        choices: &[FollowUpChoice],
    ) -> Result<Vec<Check>> {
        if !self.archive.settings().await?.follow_ups {
            return Ok(Vec::new());
        }
        let start = self.archive.study(study).await?.details.date.unwrap_or_else(|| Local::now().date_naive());
        let confirmation = |language::Recommendation { sentence: words, within }| {
            let proposed = match within.unwrap_or(USUAL_DELAY) {
                Delay::Days(days) => start.checked_add_days(Days::new(days.into())),
                Delay::Months(months) => start.checked_add_months(Months::new(months.into())),
            };
            let chosen = choices.iter().find(|choice| choice.words == words);
            let due = chosen.map_or(proposed, |choice| choice.due)?;
            let untimed =
                if within.is_none() && chosen.is_none() { " It names no time, so that is after 30 days." } else { "" };
            let message = format!("\"{words}\" becomes a follow-up, due on {}.{untimed}", day(due));
            let opens = Some(Duty { kind: LoopKind::FollowUp, words, due: Some(due) });
            Some(Check { opens, ..check(CheckKind::FollowUp, message) })
        };
        Ok(language::recommendations(text).into_iter().filter_map(confirmation).collect())
    }
}
