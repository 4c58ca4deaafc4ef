use clinical::Finding;
use dataset::{DataSet, Review, Split};

use crate::{assert_says, folder_with};

const STUDIES: &str =
    "patient_id,study_id,image,labels,split\np,a,a.png,Effusion|Mass,train\np,b,b.png,Pneumothorax,train\n";
const BOXES: &str = "study_id,finding,x,y,width,height\na,Effusion,0,0,1,1\na,Mass,0.5,0.5,0.25,0.25\n";

fn outlined(regions: &str) -> Result<DataSet, String> {
    let folder = folder_with(&[("studies.csv", STUDIES), ("boxes.csv", BOXES), ("regions.csv", regions)]);
    DataSet::open(folder.path()).map_err(|error| error.to_string())
}

#[test]
fn an_outline_takes_the_place_of_its_box_however_it_was_saved_and_survives_being_written() {
    let mut set = outlined("study_id,finding,polygon\na,effusion,0.25 0.5 0.5 0.5 0.25 0.75\n").unwrap();
    let [effusion, mass] = &set.regions[..] else { panic!("{:?}", set.regions) };
    assert_eq!((effusion.x, effusion.height, effusion.outline.len(), mass.is_outline()), (0.25, 0.25, 3, false));
    let european = outlined("\u{feff}Study ID;Finding;Polygon\r\nA;effusion; 0,25  0,5 50% 0,5 0,25 0,75\r\n").unwrap();
    assert_eq!(european.regions, set.regions);

    let folder = tempfile::tempdir().unwrap();
    set.folder = folder.path().into();
    set.write_tables().unwrap();
    assert_eq!(DataSet::open(folder.path()).unwrap().regions, set.regions);
}

#[test]
fn a_faulty_polygon_is_refused_with_its_row_and_cause() {
    for (row, cause) in [
        ("a,Effusion,0.1 0.1 0.2 0.2", "has 4 numbers"),
        ("a,Effusion,0.1 0.1 0.2 0.2 0.3 0.3 0.4", "has 7 numbers"),
        ("a,Effusion,10 10 200 10 10 200", "not in pixels"),
        ("a,Effusion,0.1 0.1 0.2 left 0.3 0.3", "`left` in `polygon`"),
        ("c,Effusion,0.1 0.1 0.2 0.1 0.1 0.2", "study `c`"),
    ] {
        let message = outlined(&format!("study_id,finding,polygon\n{row}\n")).unwrap_err();
        ["regions.csv", "row 2", cause].iter().for_each(|part| assert_says(&message, part));
    }
}

#[test]
fn the_check_counts_outlines_and_names_one_that_the_labels_lack() {
    let regions = "study_id,finding,polygon\nb,Effusion,0.1 0.1 0.2 0.1 0.1 0.2\n";
    let folder = folder_with(&[("studies.csv", STUDIES), ("boxes.csv", BOXES), ("regions.csv", regions)]);
    let check = dataset::check(folder.path()).unwrap();
    assert_eq!((check.splits[&Split::Train].boxes, check.splits[&Split::Train].outlines), (3, 1));
    assert_says(check.warnings.concat(), "labels lack, by study: b.");
}

#[test]
fn a_review_corrects_the_studies_that_it_names() {
    let review = |table: &str| Review::open(&folder_with(&[("reviewed.csv", table)]).path().join("reviewed.csv"));
    let mut set = crate::open(STUDIES).unwrap();
    let table = "study_id,Pneumothorax,effusion,split\na,present,absent,train\nb,Unconfirmed,,train\nz,absent,,val\n";
    assert_eq!(review(table).unwrap().correct(&mut set), 2);
    let [a, b] = &set.studies[..] else { panic!() };
    assert_eq!([&a.confirmed, &a.ruled_out], [&[Finding::Pneumothorax], &[Finding::Effusion]]);
    assert!(b.unconfirmed == [Finding::Pneumothorax] && b.ruled_out.is_empty());
    for (table, cause) in [
        ("study_id,air\na,present\n", "no column is a finding"),
        ("study_id,effusion\na,maybe\n", "present, absent, unconfirmed"),
        ("study_id,effusion\na,present\nA,absent\n", "in an earlier row"),
    ] {
        assert_says(review(table).err().unwrap(), cause);
    }
}
