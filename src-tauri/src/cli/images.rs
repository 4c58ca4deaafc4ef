use anyhow::Result;
use archive::Drawback;
use reading::{Image, ImageId, Workstation};
use serde::Serialize;

use super::ArchiveCommand;
use super::output::{Format, table, word};

/// List a study's images, or choose the one that it is read on
///
/// The first is the one that hangs and that the models read. Choosing another makes the study's drafts stale.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  app images 1.2.3\n  app images 1.2.3 --read 17")]
pub struct Arguments {
    /// A Study Instance UID, or a data set's study_id
    study: String,
    /// Read the study on this image, by its number in the IMAGE column
    #[arg(long, value_name = "IMAGE")]
    read: Option<i64>,
    /// Leave the choice to the rules again
    #[arg(long, conflicts_with = "read")]
    auto: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Listed {
    image: ImageId,
    instance_uid: Option<String>,
    view: Option<String>,
    width: u32,
    height: u32,
    read: bool,
    chosen: bool,
    rehung: bool,
    drawback: Option<Drawback>,
}

impl ArchiveCommand for Arguments {
    fn reads_reports(&self) -> bool {
        false
    }

    async fn run(self, workstation: &Workstation) -> Result<()> {
        let study = workstation.patients.find_study(&self.study).await?;
        if self.auto || self.read.is_some() {
            workstation.viewer.choose_image(study, self.read.map(ImageId)).await?;
        }
        let images: Vec<_> = workstation.viewer.images(study).await?.into_iter().enumerate().map(listed).collect();
        self.format.print(&images, || table(["IMAGE", "VIEW", "SIZE", "INSTANCE", ""], images.iter().map(cells)))
    }
}

fn listed((place, Image { id, instance_uid, chosen, details, .. }): (usize, Image)) -> Listed {
    Listed {
        image: id,
        instance_uid,
        view: details.view,
        width: details.width,
        height: details.height,
        read: place == 0,
        chosen,
        rehung: details.turn.is_some_and(|turn| turn != 0),
        drawback: details.drawback,
    }
}

fn cells(listed: &Listed) -> [String; 5] {
    let remarks = [(listed.read, "read"), (listed.chosen, "chosen by a reader"), (listed.rehung, "rehung")];
    let remarks = remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, remark)| remark.to_owned());
    [
        listed.image.to_string(),
        listed.view.clone().unwrap_or_default(),
        format!("{}x{}", listed.width, listed.height),
        listed.instance_uid.clone().unwrap_or_default(),
        remarks.chain(listed.drawback.map(word)).collect::<Vec<_>>().join("; "),
    ]
}
