//! When each tube, line and other device came and went, by the signed reports. No model sees them.

use clinical::{Change, Finding, Side};
use language::{Certainty, Statement};

use crate::analysis::signed_text;
use crate::timeline::Timeline;
use crate::{DeviceCourse, DevicePoint, DeviceState, Result, StudyId, Viewer};

/// One kind of device on one side. Reports do not tell two such apart.
struct Track {
    finding: Finding,
    side: Option<Side>,
    points: Vec<DevicePoint>,
}

impl Viewer {
    /// In the order in which the patient's reports first name them. Runs no model.
    pub async fn device_courses(&self, study: StudyId) -> Result<Vec<DeviceCourse>> {
        let mut tracks = Vec::new();
        for entry in Timeline::of(&self.archive, study).await?.entries {
            if let Some(text) = self.signed_words(entry.study.id).await? {
                follow(&mut tracks, entry.study.id, &text);
            }
        }
        let course = |Track { finding, side, points }| {
            let name = side.map_or(finding.row().prose.to_owned(), |side| format!("{side} {}", finding.row().prose));
            DeviceCourse { name: language::sentence(&name).trim_end_matches('.').to_owned(), points }
        };
        Ok(tracks.into_iter().map(course).collect())
    }

    pub(super) async fn signed_words(&self, study: StudyId) -> Result<Option<String>> {
        Ok(signed_text(&self.archive, study).await?.map(|text| format!("{}\n\n{}", text.findings, text.impression)))
    }
}

impl Track {
    /// Before `study` was reported.
    fn was_in(&self, study: StudyId) -> bool {
        self.points.iter().rfind(|point| point.study != study).is_some_and(|point| point.state != DeviceState::Gone)
    }

    fn is_told(&self, study: StudyId) -> bool {
        self.points.last().is_some_and(|point| point.study == study)
    }

    /// One that was taken out and put in again is there.
    fn tell(&mut self, study: StudyId, state: DeviceState) {
        match self.points.last_mut().filter(|point| point.study == study) {
            Some(point) if state == DeviceState::Present => point.state = state,
            Some(_) => {}
            None => self.points.push(DevicePoint { study, state }),
        }
    }
}

/// How many kinds it stands for: many for "lines and tubes", a few for "the tube", and one for a tracheostomy.
fn breadth(device: Finding) -> usize {
    Finding::ALL.into_iter().filter(|kind| kind.is_a(device)).count()
}

fn follow(tracks: &mut Vec<Track>, study: StudyId, text: &str) {
    let mut statements = language::read(text);
    statements.retain(|it| it.finding.is_device() && it.is_explicit() && (it.affirms() || !it.is_excepting()));
    // Vaguer words speak only of what the plainer ones leave over.
    statements.sort_by_key(|it| (breadth(it.finding), it.finding.has_side() && it.side.is_none()));
    for said in &statements {
        let sides = match said.side.filter(|_| said.finding.has_side()) {
            Some(Side::Both) => vec![Some(Side::Right), Some(Side::Left)],
            side => vec![side],
        };
        sides.into_iter().for_each(|side| apply(tracks, study, text, said, side));
    }
    for track in tracks.iter_mut().filter(|track| track.was_in(study)) {
        track.tell(study, DeviceState::Unmentioned);
    }
}

fn apply(tracks: &mut Vec<Track>, study: StudyId, text: &str, said: &Statement, side: Option<Side>) {
    let state = if said.affirms() { DeviceState::Present } else { DeviceState::Gone };
    let is_vague = breadth(said.finding) > 1;
    let fits = |track: &Track| track.finding.is_a(said.finding) && !Side::opposed(track.side, side);
    // A PICC or a port is later "the central line", and "a line" may later be named.
    let may_be = |track: &Track| {
        let is_renamed = said.finding == Finding::CentralLine && track.finding.is_a(Finding::Catheter);
        (is_renamed || said.finding.is_a(track.finding)) && !Side::opposed(track.side, side)
    };
    let among = |test: &dyn Fn(&Track) -> bool| Vec::from_iter((0..tracks.len()).filter(|&at| test(&tracks[at])));
    let is_open = |track: &Track| track.was_in(study) && !track.is_told(study);
    let is_exact = |track: &Track| !is_vague && (track.finding, track.side) == (said.finding, side);
    let is_plural = said.certainty == Certainty::Absent || text[said.term.clone()].ends_with(['s', 'S']);
    let is_named_today = tracks.iter().any(|track| fits(track) && track.is_told(study));
    // From the surest reading to the least. The last is a device that has been put in again.
    let meant = [
        among(&|track| is_exact(track) && (track.was_in(study) || track.is_told(study))),
        among(&|track| fits(track) && is_open(track) && (is_plural || !is_named_today)),
        among(&|track| !is_named_today && may_be(track) && is_open(track) && said.change != Some(Change::New)),
        among(&|track| is_exact(track) && said.affirms()),
    ];
    match meant.into_iter().find(|meant| !meant.is_empty()).as_deref() {
        Some(&[only]) => {
            let track = &mut tracks[only];
            track.side = track.side.or(side);
            if said.finding.is_a(track.finding) {
                track.finding = said.finding;
            }
            track.tell(study, state);
        }
        Some(several) if is_plural => several.iter().for_each(|&at| tracks[at].tell(study, state)),
        // "The drain is out" does not say which of two.
        Some(_) => {}
        None => {
            let is_news = match said.certainty {
                Certainty::Present | Certainty::Possible => !is_named_today,
                Certainty::Gone => !is_vague && !tracks.iter().any(fits),
                Certainty::Absent => false,
            };
            // "Lines and tubes" is as often a heading.
            if is_news && said.finding != Finding::SupportDevice {
                tracks.push(Track { finding: said.finding, side, points: vec![DevicePoint { study, state }] });
            }
        }
    }
}
