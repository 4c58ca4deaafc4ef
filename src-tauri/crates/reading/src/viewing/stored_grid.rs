//! The models read a film as it hangs, but the command line's positions lie on what `app render` writes: the stored grid.

use imaging::Turn;
use inference::{Observation, Outlines};

use crate::{Comparison, Draft, ImageId, Map, Result, StudyId, Subject, Viewer};

/// A result with maps or polygons over a study's image.
pub trait Positions {
    fn turn(&mut self, turn: Turn);
}

impl Viewer {
    /// Moves what the models said of `study` from its hung picture to its stored grid.
    pub async fn onto_stored_grid(&self, study: StudyId, result: &mut impl Positions) -> Result<()> {
        if let Some(image) = self.images(study).await?.first() {
            result.turn(self.back_to_stored(image.id).await?);
        }
        Ok(())
    }

    /// Each image's maps go to its own grid.
    pub async fn comparison_onto_stored_grids(&self, comparison: &mut Comparison) -> Result<()> {
        let prior = self.back_to_stored(comparison.prior_image).await?;
        let current = self.back_to_stored(comparison.current_image).await?;
        for change in &mut comparison.findings {
            for (maps, turn) in [(&mut change.maps, current), (&mut change.prior_maps, prior)] {
                [&mut maps.improved, &mut maps.stable, &mut maps.worsened].into_iter().for_each(|map| map.turn(turn));
            }
        }
        let subjects = comparison.plan.iter_mut().flat_map(|row| row.other_side.iter_mut().chain([&mut row.subject]));
        subjects.for_each(|subject| subject.turn(current));
        Ok(())
    }

    async fn back_to_stored(&self, image: ImageId) -> Result<Turn> {
        Ok(Turn::from(self.archive.image(image).await?.details.turn.unwrap_or(0)).inverse())
    }
}

impl Positions for Map {
    fn turn(&mut self, turn: Turn) {
        *self = turn.rows(self);
    }
}

impl Positions for [[f32; 2]] {
    fn turn(&mut self, turn: Turn) {
        self.iter_mut().for_each(|position| *position = turn.position(*position));
    }
}

impl Positions for Subject {
    fn turn(&mut self, turn: Turn) {
        self.region.iter_mut().for_each(|polygon| polygon.turn(turn));
    }
}

impl Positions for Draft {
    fn turn(&mut self, turn: Turn) {
        self.sentences.iter_mut().for_each(|sentence| sentence.subject.turn(turn));
    }
}

impl Positions for Observation {
    fn turn(&mut self, turn: Turn) {
        for finding in &mut self.findings {
            finding.map.turn(turn);
            finding.lesions.region.iter_mut().for_each(|polygon| polygon.turn(turn));
        }
        let Outlines { right_lung, left_lung, heart } = &mut self.outlines;
        [right_lung, left_lung, heart].into_iter().for_each(|outline| outline.turn(turn));
    }
}
