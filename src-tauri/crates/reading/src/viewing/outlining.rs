//! A reader's corrections of where the findings lie, from which sight learns.

use archive::ReadersOutlines;
use clinical::Finding;
use imaging::Turn;
use inference::{Level, Polygon, SeenFinding};

use crate::measuring::hung_details;
use crate::{Error, FindingOutlines, ImageId, Result, TrackedFinding, Viewer};

const MOST_OUTLINES: usize = 50;
/// As in `regions.csv`.
const POINTS: std::ops::RangeInclusive<usize> = 3..=10_000;

impl Viewer {
    /// Each disease of the table, with the reader's outlines or else the model's. Those that have some come first, and then the
    /// gravest.
    pub async fn lesion_outlines(&self, image: ImageId) -> Result<Vec<FindingOutlines>> {
        let (turn, own) = (self.turn_of(image).await?, self.archive.outlines(image).await?);
        // A reader can outline without a model.
        let seen = match self.inference.observe_for_viewer(&self.archive.image(image).await?).await {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            observed => observed.ok().flatten().map(|it| it.findings).unwrap_or_default(),
        };
        let outlines = |finding: Finding| {
            let own = own.iter().find(|it| it.finding == finding.name()).map(|it| turned(&it.polygons, turn));
            let is_shown = |it: &&SeenFinding| it.finding == finding.name() && it.level >= Level::Possible;
            let proposed = || seen.iter().find(is_shown).map(|it| it.lesions.region.clone()).unwrap_or_default();
            let (name, by_reader) = (finding.row().prose, own.is_some());
            FindingOutlines {
                finding: TrackedFinding(finding),
                name,
                by_reader,
                polygons: own.unwrap_or_else(proposed),
            }
        };
        let diseases = Finding::gravest_first(Finding::ALL.into_iter().filter(|it| it.is_disease()));
        let mut all: Vec<_> = diseases.into_iter().map(outlines).collect();
        let is_known = |it: &FindingOutlines| seen.iter().any(|seen| seen.finding == it.finding.0.name());
        all.sort_by_key(|it| (it.polygons.is_empty() && !it.by_reader, !is_known(it)));
        Ok(all)
    }

    /// `polygons` are all that the reader sees of `finding`, in fractions of the image as it hangs. An empty list says that it
    /// is not there, and `None` takes the reader's answer back.
    pub async fn save_outlines(
        &self,
        image: ImageId,
        TrackedFinding(finding): TrackedFinding,
        polygons: Option<Vec<Polygon>>,
    ) -> Result<()> {
        let Some(polygons) = polygons else { return Ok(self.archive.delete_outlines(image, finding.name()).await?) };
        if polygons.len() > MOST_OUTLINES {
            return Err(Error::Invalid(format!(
                "A finding may have {MOST_OUTLINES} outlines. Draw one around several."
            )));
        }
        let is_on_film = |polygon: &Polygon| polygon.as_flattened().iter().all(|at| (0.0..=1.0).contains(at));
        if !polygons.iter().all(|polygon| POINTS.contains(&polygon.len()) && is_on_film(polygon)) {
            return Err(Error::Invalid("This outline encloses nothing on the film. Draw it again.".into()));
        }
        let study = self.archive.image(image).await?.study;
        if self.images(study).await?.first().is_none_or(|read| read.id != image) {
            let message =
                "The models learn only from the image that they read. Choose this one as the study's, or outline that.";
            return Err(Error::Invalid(message.into()));
        }
        let polygons = turned(&polygons, self.turn_of(image).await?.inverse());
        let outlines = ReadersOutlines { image, finding: finding.name().to_owned(), polygons };
        Ok(self.archive.save_outlines(&outlines, &self.reader.name().await?).await?)
    }

    /// From the stored grid to the image as it hangs.
    async fn turn_of(&self, image: ImageId) -> Result<Turn> {
        Ok(Turn::from(hung_details(&self.archive, image).await?.turn.unwrap_or(0)))
    }
}

fn turned(polygons: &[Polygon], turn: Turn) -> Vec<Polygon> {
    polygons.iter().map(|polygon| polygon.iter().map(|&point| turn.position(point)).collect()).collect()
}
