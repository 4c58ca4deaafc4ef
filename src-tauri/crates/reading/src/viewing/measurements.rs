use crate::measuring::{hung_details, measure, measurements_of};
use crate::{Annotation, Error, ImageId, Measurement, Result, Viewer};

const MAX_LABEL_CHARACTERS: usize = 500;

impl Viewer {
    pub async fn measurements(&self, image: ImageId) -> Result<Vec<Measurement>> {
        let mut measurements = measurements_of(&self.archive, image).await?;
        self.compare_with_earlier(image, &mut measurements).await?;
        Ok(measurements)
    }

    /// Saves nothing: the reading while a handle is being dragged.
    pub async fn measure(&self, image: ImageId, annotation: Annotation) -> Result<Measurement> {
        measure(annotation, &hung_details(&self.archive, image).await?)
    }

    pub async fn save_measurement(&self, image: ImageId, annotation: Annotation) -> Result<Measurement> {
        if [&annotation.label, &annotation.uid].iter().any(|text| text.chars().count() > MAX_LABEL_CHARACTERS) {
            return Err(Error::Invalid(format!("A label may have {MAX_LABEL_CHARACTERS} characters. Shorten it.")));
        }
        let mut measurement = self.measure(image, annotation).await?;
        self.check_name(image, &measurement.annotation).await?;
        self.archive.save_annotation(image, &measurement.annotation).await?;
        self.compare_with_earlier(image, std::slice::from_mut(&mut measurement)).await?;
        Ok(measurement)
    }

    pub async fn delete_measurement(&self, image: ImageId, uid: &str) -> Result<()> {
        Ok(self.archive.delete_annotation(image, uid).await?)
    }
}
