//! The checks on made-up reports, kind of wording by kind. A language model wrote and labelled them.

use clinical::Gravity;
use language::MistakeKind;

use crate::{mistakes, untold};

/// Each line of `wording.txt` is `what is raised | prior | findings | impression`.
#[test]
fn each_kind_of_wording_raises_what_it_should_and_no_more() {
    let mut wrong = Vec::new();
    for line in include_str!("wording.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let line = line.replace("⏎", "\n");
        let mut cells = line.split('|').map(str::trim);
        let [expected, prior, findings, impression] = [(); 4].map(|()| cells.next().unwrap_or_default());
        let (today, prior) = ([findings, impression], Some([prior, ""]));
        let kinds = mistakes(today, prior).into_iter().map(|mistake| match mistake.kind {
            MistakeKind::SideConflict | MistakeKind::ChangedSides => "side",
            MistakeKind::Contradiction => "contradiction",
            MistakeKind::Dropped => "dropped",
        });
        let urgencies = untold(today, prior).into_iter().map(|it| it.urgency);
        let mut raised: Vec<_> =
            kinds.chain(urgencies.map(|it| if it == Gravity::Critical { "now" } else { "today" })).collect();
        raised.dedup();
        if raised.join(" ") != expected.replace("sound", "") {
            wrong.push(format!("{raised:?} {line}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
