//! Writes a [`DataSet`]'s tables in their clean form.

use std::fs;
use std::io;
use std::path::Path;

use crate::data_set::{BOX_COLUMNS, BOXES_FILE, PAIR_COLUMNS, PAIRS_FILE, REGION_COLUMNS, REGIONS_FILE, STUDIES_FILE};
use crate::{DataSet, Error};

impl DataSet {
    /// Writes the tables into `folder`. Pairs, boxes and outlines get a file when there are some, or an older one to replace.
    pub fn write_tables(&self) -> Result<(), Error> {
        fs::create_dir_all(&self.folder).map_err(Error::writing(&self.folder))?;

        let path = self.folder.join(PAIRS_FILE);
        if !self.pairs.is_empty() || path.exists() {
            let rows = self.pairs.iter().map(|pair| {
                let (finding, progression) = (pair.finding.to_string(), pair.progression.to_string());
                [pair.prior.clone(), pair.current.clone(), finding, progression, or_empty(pair.position.as_ref())]
            });
            write_table(&path, PAIR_COLUMNS, rows)?;
        }

        let path = self.folder.join(BOXES_FILE);
        if !self.regions.is_empty() || path.exists() {
            let rows = self.regions.iter().map(|region| {
                let [x, y, width, height] = [region.x, region.y, region.width, region.height].map(|it| it.to_string());
                [region.study_id.clone(), region.finding.clone(), x, y, width, height]
            });
            write_table(&path, BOX_COLUMNS, rows)?;
        }

        let path = self.folder.join(REGIONS_FILE);
        if self.is_outlined() || path.exists() {
            let rows = self.regions.iter().filter(|region| region.is_outline()).map(|region| {
                let numbers: Vec<_> = region.outline.as_flattened().iter().map(f32::to_string).collect();
                [region.study_id.clone(), region.finding.clone(), numbers.join(" ")]
            });
            write_table(&path, REGION_COLUMNS, rows)?;
        }

        // Last, because this is the file that makes the folder a data set.
        let header = [
            "patient_id",
            "study_id",
            "image",
            "study_date",
            "order",
            "view",
            "findings",
            "impression",
            "caption",
            "labels",
            "split",
            "synthetic",
        ];
        let rows = self.studies.iter().map(|study| {
            [
                study.patient_id.clone(),
                study.study_id.clone(),
                self.cell(&study.image),
                or_empty(study.date),
                or_empty(study.order),
                or_empty(study.view.as_ref()),
                study.findings.clone(),
                study.impression.clone(),
                study.caption.clone(),
                study.labels.join("|"),
                study.split.to_string(),
                study.synthetic.to_string(),
            ]
        });
        let path = self.folder.join(STUDIES_FILE);
        if self.studies.iter().all(|study| study.mask.is_none()) {
            return write_table(&path, header, rows);
        }
        let masks = self.studies.iter().map(|study| or_empty(study.mask.as_deref().map(|mask| self.cell(mask))));
        let rows = rows.zip(masks).map(|(row, mask)| with_last(row, mask));
        write_table(&path, with_last(header, "mask"), rows)
    }

    fn cell(&self, file: &Path) -> String {
        file.strip_prefix(&self.folder).unwrap_or(file).to_string_lossy().replace('\\', "/")
    }
}

fn with_last<T: Clone>(cells: [T; 12], last: T) -> [T; 13] {
    std::array::from_fn(|column| cells.get(column).unwrap_or(&last).clone())
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Replaces `path` in one step, so that an interrupted write never leaves a shorter table that still reads.
pub fn write_table<const N: usize>(
    path: &Path,
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        let partial = path.with_extension("partial");
        let mut writer = csv::Writer::from_path(&partial)?;
        writer.write_record(header)?;
        for row in rows {
            writer.write_record(row.map(inert))?;
        }
        writer.flush()?;
        fs::rename(partial, path)
    };
    write().map_err(Error::writing(path))
}

/// A leading space keeps a spreadsheet from running text as a formula. Reading trims it off again.
pub fn inert(cell: String) -> String {
    if cell.starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err() { format!(" {cell}") } else { cell }
}
