use archive::{Annotation, Correction, Image, Patient, Study, StudyId};
use serde::Serialize;
use ts_rs::TS;

#[derive(Clone, Debug, Serialize, TS)]
pub struct TimelineEntry {
    pub study: Study,
    /// Never empty. The first is the one to hang, and the one the models read: frontal if there is one.
    pub images: Vec<Image>,
    /// Days since the entry before, when both are dated.
    pub days_since_previous: Option<u32>,
}

/// A study, ready to hang.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Hanging {
    pub study: StudyId,
    pub patient: Patient,
    /// All the patient's studies, oldest first.
    pub timeline: Vec<TimelineEntry>,
    /// The studies known to be earlier than this one, oldest first.
    pub earlier: Vec<StudyId>,
    /// The latest earlier frontal chest study.
    pub prior: Option<StudyId>,
    /// The latest earlier study with this one's view.
    pub same_view_prior: Option<StudyId>,
    /// Patients with the same ID and another name, birth date or sex, whom the reader may merge.
    pub conflicts: Vec<Patient>,
    /// Patients merged into this one; each merge can be undone.
    pub merged: Vec<Patient>,
    /// What any of the patient's studies was sent again with.
    pub corrections: Vec<Correction>,
    /// The studies whose reports were written during a merge that has since been undone.
    pub questioned: Vec<StudyId>,
    /// Studies whose reports compare with a film that a rejection note has withdrawn.
    pub compare_with_withdrawn: Vec<StudyId>,
}

/// Who asked for a study, and where the patient was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, TS)]
pub struct Referral {
    /// A DICOM person name.
    pub referrer: Option<String>,
    pub ward: Option<String>,
    /// What is amiss with its order.
    pub caution: Option<String>,
}

/// A linear window over the viewport's 16-bit values.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct WindowPreset {
    pub name: String,
    pub center: f64,
    pub width: f64,
    /// The `curve` that the pixels must be fetched with. Only a file with several VOI tables has any but 0.
    pub curve: u32,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Display {
    pub width: u32,
    pub height: u32,
    /// How many stored pixels, across and down, each value stands for.
    pub step: u32,
    /// A pixel's height over its width.
    pub pixel_aspect: f64,
    /// Never empty. The first gives the default display.
    pub windows: Vec<WindowPreset>,
    /// `None` where nothing says which way the patient stands.
    pub edges: Option<Edges>,
    /// It is stored mirrored or rotated, and was turned as its header says.
    pub rehung: bool,
}

/// The letters of the patient's sides that lie at a picture's edges: `R` and `L`, or `A` and `P`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Edges {
    pub left: char,
    pub right: char,
    /// The header does not say, so the film is taken to hang as usual.
    pub assumed: bool,
}

/// An image for the viewport, with tables, polarity, shutters and the hanging applied: higher is brighter.
pub struct Pixels {
    pub display: Display,
    /// Row by row.
    pub values: Vec<u16>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct HeaderLine {
    /// How many sequences enclose it.
    pub depth: u32,
    pub tag: String,
    pub name: String,
    pub value: String,
}

/// Where the same anatomy lies on two images. Each field is rows of points on one image, laid corner to corner over
/// the other, and all points are `[x, y]` fractions.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Alignment {
    #[ts(as = "Vec<Vec<[f32; 2]>>")]
    pub to_prior: imaging::Field,
    #[ts(as = "Vec<Vec<[f32; 2]>>")]
    pub to_current: imaging::Field,
    /// The reader's, each on the prior and then on the current image. An automatic alignment has none.
    pub points: Vec<[[f32; 2]; 2]>,
}

/// The current image minus the warped prior. No model's verdict plays a part in it.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Subtraction {
    pub width: u32,
    pub height: u32,
    /// Row by row over the whole current image, in grey levels of 255. Above 0 it has become denser.
    pub differences: Vec<i8>,
    /// At even steps of the prior's brightness from 0 to 1, that of the same tissue on the current image.
    pub exposure: Vec<f32>,
    /// Whether the chest was outlined. If not, it is taken to lie where it usually does.
    pub outlined: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Measurement {
    #[serde(flatten)]
    pub annotation: Annotation,
    /// Millimetres or pixels, degrees, or the ratio. An ellipse gives its long axis and an arrow nothing.
    pub value: Option<f64>,
    /// The value with its unit and where that comes from: `42.1 mm at the detector`.
    pub reading: String,
    pub caution: Option<String>,
    /// What a named lesion measured before, where that can be compared: `9 mm on 3 March`.
    pub previously: Option<String>,
    /// The measurement as a sentence of the report.
    pub sentence: String,
    /// How the lines of a template may begin in which the sentence belongs, the fittest first.
    pub headings: Vec<&'static str>,
    /// It is part of a final report, and so cannot be changed.
    pub signed: bool,
}

/// A lesion that is still to be measured on an image. It has a place and no size, so none is taken over unchecked.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct ProposedLesion {
    /// A measurement of this name is that lesion's.
    pub name: String,
    /// `None` where the films are not aligned.
    pub place: Option<Ring>,
    /// What it measured on the film that the place comes from: `9 mm on 3 March`.
    pub measured: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct Ring {
    /// In pixels of the image as it hangs.
    pub centre: [f64; 2],
    /// In widths of a pixel.
    pub radius: f64,
}

/// One named lesion over a patient's studies.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct LesionCourse {
    pub name: String,
    /// Oldest first.
    pub points: Vec<LesionSize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct LesionSize {
    pub study: StudyId,
    pub reading: String,
    /// Its long axis. `None` on an image without a pixel spacing.
    pub millimetres: Option<f64>,
    /// Only sizes on one scale can be compared, and one without a scale with no other.
    pub scale: Option<&'static str>,
}

/// One tube, line or other device, as the patient's signed reports tell of it.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct DeviceCourse {
    pub name: String,
    /// Oldest first. A study without a signed report has none.
    pub points: Vec<DevicePoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
pub struct DevicePoint {
    pub study: StudyId,
    pub state: DeviceState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DeviceState {
    Present,
    /// The report is silent on a device that no earlier one has called gone.
    Unmentioned,
    Gone,
}
