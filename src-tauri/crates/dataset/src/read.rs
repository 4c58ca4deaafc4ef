//! Turns a folder's tables into a checked [`DataSet`].

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use chrono::{NaiveDate, Timelike};
use clinical::folded;
use rayon::prelude::*;

use crate::data_set::{BOX_COLUMNS, BOXES_FILE, PAIR_COLUMNS, PAIRS_FILE, REGION_COLUMNS, REGIONS_FILE, STUDIES_FILE};
use crate::finder::Finder;
use crate::splits::StatedSplits;
use crate::table::{Row, Table};
use crate::{DataSet, Error, Pair, Region, Study, dates};

const ROWS_AT_ONCE: usize = 8192;

impl DataSet {
    /// Reads a data set, given its folder or its table of studies. Image files are not required to exist.
    pub fn open(folder_or_studies_csv: &Path) -> Result<DataSet, Error> {
        let mut set = DataSet::open_studies(folder_or_studies_csv)?;
        set.read_pairs()?;
        set.read_regions()?;
        Ok(set)
    }

    /// Reads the studies alone, so that a fault in the other tables does not keep images out of an archive.
    pub fn open_studies(folder_or_studies_csv: &Path) -> Result<DataSet, Error> {
        let (set, clashes) = DataSet::read_studies(folder_or_studies_csv)?;
        clashes.into_iter().next().map_or(Ok(set), Err)
    }

    /// The studies, and an error for each patient who is in two splits.
    pub(crate) fn read_studies(path: &Path) -> Result<(DataSet, Vec<Error>), Error> {
        let path = if path.is_dir() {
            let problem = format!("this folder has no {STUDIES_FILE}. Name the folder that holds the tables.");
            DataSet::studies_table(path).ok_or_else(|| Error::in_file(path, problem))?
        } else {
            path.to_owned()
        };
        let table = Table::open(&path, &["patient_id", "study_id", "image"])?;
        let splits = StatedSplits::read(&table)?;
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let mut set = DataSet::empty(parent.unwrap_or(Path::new(".")));
        set.studies = studies(&table, &splits, &set.folder)?;
        if set.studies.is_empty() {
            return Err(Error::in_file(&path, "there are no studies below the header. Add one row for each study."));
        }
        Ok((set, splits.clashes))
    }

    pub(crate) fn read_pairs(&mut self) -> Result<(), Error> {
        self.pairs = self.read_beside(PAIRS_FILE, &PAIR_COLUMNS[..4], pair)?;
        Ok(())
    }

    pub(crate) fn read_regions(&mut self) -> Result<(), Error> {
        let outlines = self.read_beside(REGIONS_FILE, &REGION_COLUMNS, |row, studies| {
            Region::read_outline(row, &studies.named_in(row, "study_id")?.study_id)
        })?;
        let mut boxes = self.read_beside(BOXES_FILE, &BOX_COLUMNS, |row, studies| {
            Region::read_box(row, &studies.named_in(row, "study_id")?.study_id)
        })?;
        let subject = |region: &Region| (region.study_id.clone(), folded(&region.finding));
        let outlined: HashSet<_> = outlines.iter().map(subject).collect();
        boxes.retain(|region| !outlined.contains(&subject(region)));
        self.regions = outlines.into_iter().chain(boxes).collect();
        Ok(())
    }

    /// The rows of an optional table that refers to the studies.
    fn read_beside<T>(
        &self,
        file: &str,
        required: &[&str],
        read: fn(Row, &StudyIndex) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let Some(path) = Finder::new(&self.folder).find(&[file]) else { return Ok(Vec::new()) };
        let studies = StudyIndex::new(&self.studies);
        let is_study = |cell: &str| studies.0.contains_key(&cell.to_lowercase());
        let read = |row: Row| row.require_no_row_within(required[0], is_study).and_then(|()| read(row, &studies));
        Table::open(&path, required)?.rows().map(read).collect()
    }

    /// The table of studies in `folder`, if it is a data set's folder.
    pub fn studies_table(folder: &Path) -> Option<PathBuf> {
        Finder::new(folder).find(&[STUDIES_FILE])
    }

    /// A data set with no rows yet, named after `folder`.
    pub fn empty(folder: &Path) -> DataSet {
        // `.` and `..` have no name of their own.
        let named = if folder.file_name().is_some() { Ok(folder.to_owned()) } else { folder.canonicalize() };
        let name = named.unwrap_or_default().file_name().unwrap_or_default().to_string_lossy().into_owned();
        DataSet { name, folder: folder.to_owned(), studies: Vec::new(), pairs: Vec::new(), regions: Vec::new() }
    }
}

fn studies(table: &Table, splits: &StatedSplits, folder: &Path) -> Result<Vec<Study>, Error> {
    let mut moments = dates::read_column(table, "study_date")?;
    dates::reconcile_zones(&mut moments, table.rows().map(|row| row.optional("patient_id").unwrap_or_default()));
    let images = Finder::new(folder);
    let mut same_day = HashMap::<(&str, NaiveDate), usize>::new();
    let has_times = moments.iter().flatten().any(|moment| moment.time.is_some());
    for (row, moment) in table.rows().zip(&moments).filter_map(|(row, it)| Some((row, it.filter(|_| has_times)?))) {
        *same_day.entry((row.id("patient_id")?, moment.date)).or_default() += 1;
    }

    let read = |(row, moment): (Row, Option<dates::Moment>)| -> Result<Study, Error> {
        let patient_id = row.id("patient_id")?;
        let shares_its_day = moment.filter(|it| has_times && same_day[&(patient_id, it.date)] > 1);
        let second_of_day = shares_its_day.and_then(|it| it.time).map(|it| i64::from(it.num_seconds_from_midnight()));
        let image = row.required("image")?;
        let extension = image.rfind('.').map(|dot| &image[dot..]).filter(|it| it.contains(char::is_alphabetic));
        row.require_no_row_within("image", |cell| match extension {
            Some(extension) => cell.ends_with(extension),
            None => images.resolve(cell).is_file(),
        })?;
        let labels = row.optional("labels").unwrap_or_default().split(['|', ';']).map(str::trim);
        Ok(Study {
            patient_id: patient_id.to_owned(),
            study_id: row.id("study_id")?.to_owned(),
            image: images.resolve(image),
            mask: row.optional("mask").map(|mask| images.resolve(mask)),
            date: moment.map(|moment| moment.date),
            order: order(row)?.or(second_of_day),
            view: row.code("view"),
            findings: row.optional("findings").unwrap_or_default().to_owned(),
            impression: row.optional("impression").unwrap_or_default().to_owned(),
            caption: row.optional("caption").unwrap_or_default().to_owned(),
            labels: labels.filter(|label| !label.is_empty()).map(str::to_owned).collect(),
            ruled_out: Vec::new(),
            confirmed: Vec::new(),
            unconfirmed: Vec::new(),
            signed_ratio: None,
            split: splits.of(patient_id),
            synthetic: synthetic(row)?,
        })
    };
    // Many rows are read at once, since each looks for its image on the disk, and then judged in order.
    let count = moments.len();
    let mut rows = table.rows().zip(moments);
    let batches = std::iter::repeat_with(|| rows.by_ref().take(ROWS_AT_ONCE).collect::<Vec<_>>());
    let read =
        batches.take(count.div_ceil(ROWS_AT_ONCE)).flat_map(|rows| rows.into_par_iter().map(read).collect::<Vec<_>>());

    let mut studies = Vec::<Study>::with_capacity(count);
    let mut patient_spellings = HashMap::new();
    let mut seen = HashMap::with_capacity(count);
    for (row, study) in table.rows().zip(read) {
        let patient_id = row.id("patient_id")?;
        let first_row = *patient_spellings.entry(patient_id.to_lowercase().into_boxed_str()).or_insert(row);
        let spelling = first_row.id("patient_id")?;
        if spelling != patient_id {
            return Err(row.error(format!(
                "patient `{patient_id}` and `{spelling}` of row {} differ only in letter case. \
                 Spell them alike if they are one person, and rename one if not.",
                first_row.position()
            )));
        }
        let study = study?;
        match seen.entry(row.id("study_id")?) {
            Entry::Vacant(entry) => {
                entry.insert(studies.len());
                studies.push(study);
            }
            Entry::Occupied(repeat) if studies[*repeat.get()] == study => {}
            Entry::Occupied(clash) => {
                let first = table.rows().find(|it| it.id("study_id").is_ok_and(|id| id == *clash.key())).unwrap_or(row);
                return Err(row.error(format!(
                    "study `{}` is already in row {} with other values. Give each row its own `study_id`.",
                    study.study_id,
                    first.position()
                )));
            }
        }
    }
    Ok(studies)
}

fn order(row: Row) -> Result<Option<i64>, Error> {
    let Some(cell) = row.optional("order") else { return Ok(None) };
    let number = row.number("order")?;
    // `1,000` and `1.000` are a thousand to some and one to others.
    let grouped = cell.rsplit_once([',', '.']).is_some_and(|(_, end)| end == "000");
    if number.fract() != 0.0 || grouped {
        return Err(row.error(format!("`{cell}` in `order` is not a plain whole number. Write digits alone.")));
    }
    Ok(Some(number as i64))
}

fn synthetic(row: Row) -> Result<bool, Error> {
    let cell = row.optional("synthetic").unwrap_or("false");
    match folded(cell).as_str() {
        "true" | "yes" | "y" | "1" => Ok(true),
        "false" | "no" | "n" | "0" => Ok(false),
        _ => Err(row.error(format!("`{cell}` in `synthetic` is neither true nor false. Write one of the two."))),
    }
}

/// Looks up the studies that pairs and boxes refer to.
struct StudyIndex<'a>(HashMap<String, Vec<&'a Study>>);

impl<'a> StudyIndex<'a> {
    fn new(studies: &'a [Study]) -> Self {
        let mut by_lower_case = HashMap::<_, Vec<_>>::new();
        for study in studies {
            by_lower_case.entry(study.study_id.to_lowercase()).or_default().push(study);
        }
        StudyIndex(by_lower_case)
    }

    fn named_in(&self, row: Row, column: &str) -> Result<&'a Study, Error> {
        let id = row.id(column)?;
        let alike = self.0.get(&id.to_lowercase()).map(Vec::as_slice).unwrap_or_default();
        let found = alike.iter().copied().find(|study| alike.len() == 1 || study.study_id == id);
        found.ok_or_else(|| {
            row.error(format!("study `{id}` is not in {STUDIES_FILE}. Add it there or remove this row."))
        })
    }
}

fn pair(row: Row, studies: &StudyIndex) -> Result<Pair, Error> {
    let (prior, current) = (studies.named_in(row, "prior_study_id")?, studies.named_in(row, "current_study_id")?);
    if prior.patient_id != current.patient_id {
        return Err(row.error(format!(
            "the studies belong to two patients, `{}` and `{}`. Pair studies of one patient.",
            prior.patient_id, current.patient_id
        )));
    }
    Ok(Pair {
        prior: prior.study_id.clone(),
        current: current.study_id.clone(),
        finding: row.word("finding")?,
        progression: row.word("progression")?,
        position: row.optional("position").map(|it| it.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()),
    })
}
