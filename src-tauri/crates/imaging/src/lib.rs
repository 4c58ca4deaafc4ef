//! Turns DICOM, PNG and JPEG files into radiographs, displays them and aligns them. Knows no SQL and no tensors.
//!
//! Pixels pass through three spaces, and names say which:
//! - *levels*: the stored values, masked and moved so that the lowest possible one is 0;
//! - *modality values*: levels after the Modality LUT or rescale;
//! - *brightness*: 0 (black) to 1 (white), after a window or VOI LUT and the polarity.
//!
//! ```ignore
//! let picture = Radiograph::open(path)?.picture();
//! ```

mod align;
mod body_part;
mod codec;
mod dicom;
mod display;
mod error;
mod file;
mod header;
mod lettering;
mod limits;
mod orientation;
mod plain;
mod radiograph;
mod shutter;
mod subtraction;

pub use align::{Alignment, Field, Point, align};
pub use body_part::is_other_body_part;
pub use dicom::{
    Attribute, ContentItem, Context, Listing, PresentationState, RejectionNote, StructuredReport, attributes, context,
    dicomdir_files, presentation_state, rejection_note, structured_report, turned,
};
pub use display::Window;
pub use error::Error;
pub use file::read_file;
pub use header::{Derivation, Format, Header, Patient, Referral, Spacing, SpacingSource, Study};
pub use limits::{Limit, MAX_FILE_BYTES};
pub use orientation::{Orientation, Turn};
pub use radiograph::{Radiograph, Viewport, dicom_header, inspect, turn_of};
pub use subtraction::{Outline, Subtraction, ToneCurve, subtract};
