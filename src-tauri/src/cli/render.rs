use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use imaging::Radiograph;

/// Write a file's default display as an 8-bit grey PNG, at full size
#[derive(clap::Args)]
#[command(after_help = "Example:\n  app render chest.dcm --out chest.png")]
pub struct Arguments {
    /// A DICOM, PNG or JPEG file
    file: PathBuf,
    /// Where to write the picture
    #[arg(long, value_name = "PNG")]
    out: PathBuf,
}

pub fn run(Arguments { file, out }: &Arguments) -> Result<()> {
    let radiograph = Radiograph::open(file).map_err(|error| anyhow!("{}: {error}", file.display()))?;
    if out.canonicalize().is_ok_and(|out| file.canonicalize().is_ok_and(|file| file == out)) {
        bail!("--out names the file itself, which is never overwritten. Give the picture another name.");
    }
    let mut png = Cursor::new(Vec::new());
    radiograph.with_overlays().render().write_to(&mut png, image::ImageFormat::Png)?;
    write_picture(out, png.get_ref())
}

pub fn write_picture(path: &Path, png: &[u8]) -> Result<()> {
    reading::Replacement::write(path, png).and_then(reading::Replacement::finish).map_err(|cause| {
        anyhow!("Cannot write {}: {cause}. Check that its folder exists and has free space.", path.display())
    })
}
