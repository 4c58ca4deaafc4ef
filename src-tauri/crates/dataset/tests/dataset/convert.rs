//! Every file here is made up, in the layout that its publisher documents.

use std::io::Write;
use std::path::Path;

use dataset::convert::{Converted, Source, convert};
use dataset::{DataSet, Split};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_says, folder_with, put};

const METADATA: &str = "\
dicom_id,subject_id,study_id,PerformedProcedureStepDescription,ViewPosition,Rows,Columns,StudyDate,StudyTime
a-ap,19000001,503,CHEST,AP,9,9,21500102,213014.531
a-lateral,19000001,503,CHEST,LATERAL,9,9,21500102,213014.531
a-pa,19000001,503,CHEST,PA,9,9,21500102,213014.531
b,19000001,502,CHEST,AP,9,9,21500102,80556.875
c,19000001,501,CHEST,AP,9,9,21510101,100.0
d,19000001,504,CHEST,,9,9,21520101,100.0
e,18000002,505,CHEST,PA,9,9,21600101,100.0
f,18000002,506,CHEST,PA,9,9,21600201,100.0
";
const CHEXPERT: &str = "\
subject_id,study_id,Atelectasis,Cardiomegaly,Consolidation,Edema,Enlarged Cardiomediastinum,Fracture,Lung Lesion,\
Lung Opacity,No Finding,Pleural Effusion,Pleural Other,Pneumonia,Pneumothorax,Support Devices
19000001,503.0,,,,-1.0,,,,,,1.0,,,0.0,
";
const MS_CXR_T: &str = "\
dicom_id,previous_dicom_id,study_id,subject_id,consolidation_progression,edema_progression,\
pleural_effusion_progression,pleural_effusion_label_quality,pneumonia_progression,pneumothorax_progression
p18/p18000002/s506/f,p18/p18000002/s505/e,506,18000002.0,,improving,worsening,one_expert,,
";
const REPORT: &str = "\
 WET READ: ___ 9:00 PM
  Findings: to follow.
                                 FINAL REPORT
 EXAMINATION:  CHEST (PA AND LAT)

 INDICATION:  ___ with cough

 FINDINGS: 

 A small left effusion
 is new.  No edema.

 IMPRESSION: 

 Effusion.

 NOTIFICATION:  Told by phone.
";

fn mimic() -> TempDir {
    let mut metadata = GzEncoder::new(Vec::new(), Compression::fast());
    metadata.write_all(METADATA.as_bytes()).unwrap();
    let folder = folder_with(&[
        (
            "mimic-cxr-2.0.0-split.csv",
            "dicom_id,study_id,subject_id,split\nb,502,19000001,validate\ne,505,18000002,train",
        ),
        ("mimic-cxr-2.0.0-chexpert.csv", CHEXPERT),
        ("files/p19/p19000001/s503.txt", REPORT),
        ("files/p19/p19000001/s502.txt", " FINAL REPORT\n TWO VIEWS OF THE CHEST:  Clear lungs.\n"),
        ("files/p19/p19000001/s501.txt", " FINAL REPORT\n FINDINGS AND IMPRESSION:  Smaller effusion.\n"),
        ("files/p18/p18000002/s505.txt", REPORT),
        ("ms-cxr-t.csv", MS_CXR_T),
    ]);
    put(folder.path(), "mimic-cxr-2.0.0-metadata.csv.gz", metadata.finish().unwrap());
    folder
}

/// Converts `source`, and proves that what was written reads back as what was returned.
fn converted(source: &Source) -> Converted {
    let out = tempfile::tempdir().unwrap();
    let converted = convert(source, out.path(), &|_, _| ()).unwrap();
    assert_eq!(DataSet::open(out.path()).unwrap(), converted.set);
    converted
}

fn refusal(source: &Source, out: &Path) -> String {
    convert(source, out, &|_, _| ()).unwrap_err().to_string()
}

fn study_ids(set: &DataSet) -> Vec<&str> {
    set.timelines(None).concat().iter().map(|study| study.study_id.as_str()).collect()
}

fn pairs(set: &DataSet) -> Vec<String> {
    let position = |pair: &dataset::Pair| pair.position.clone().unwrap_or("chest".into());
    set.pairs
        .iter()
        .map(|it| format!("{}>{} {} {} {}", it.prior, it.current, it.finding, position(it), it.progression))
        .collect()
}

#[test]
fn mimic_keeps_one_frontal_image_of_each_study_with_findings() {
    let folder = mimic();
    let source =
        |longitudinal| Source::Mimic { mimic: folder.path().into(), reports: folder.path().into(), longitudinal };
    let Converted { set, left_out } = converted(&source(false));
    assert_eq!(study_ids(&set), ["505", "502", "503"]);
    assert_eq!(left_out.into_values().collect::<Vec<_>>(), [1, 1, 1], "no Findings, no frontal image, no report");

    let [_, earlier, later] = &set.studies[..] else { panic!("{set:?}") };
    assert_eq!(earlier.findings, "Clear lungs.");
    assert_eq!(later.image, folder.path().join("files/p19/p19000001/s503/a-pa.jpg"));
    assert_eq!((&*later.findings, &*later.impression), ("A small left effusion is new. No edema.", "Effusion."));
    assert_eq!((later.split, later.date.unwrap().to_string()), (Split::Val, "2150-01-02".into()));
    assert_eq!(later.labels, ["Pleural Effusion"]);

    assert_eq!(study_ids(&converted(&source(true)).set), ["502", "503"]);
}

#[test]
fn mimic_keeps_addenda_and_what_stands_under_further_headings() {
    let folder = mimic();
    let report = " FINAL ADDENDUM\n ADDENDUM:  Seen again.\n IMPRESSION:  A nodule.\n ______________________________\n\
                  \x20FINAL REPORT\n TWO VIEWS OF THE CHEST:  Upright.\n FINDINGS:\n LUNGS:  Clear.\n HEART:  Large.\n\
                  \x20IMPRESSION:  Cardiomegaly.\n RECOMMENDATION(S):  Echo.\n NOTIFICATION:  Told.\n ADDENDUM  It is old.\n";
    put(folder.path(), "files/p18/p18000002/s505.txt", report);
    let source = Source::Mimic { mimic: folder.path().into(), reports: folder.path().into(), longitudinal: false };
    let study = converted(&source).set.studies.remove(0);
    assert_eq!(study.findings, "LUNGS: Clear. HEART: Large.");
    assert_eq!(
        study.impression,
        "Cardiomegaly. RECOMMENDATION(S): Echo. Addendum: Seen again. IMPRESSION: A nodule. Addendum: It is old."
    );
}

#[test]
fn a_wrong_folder_is_explained_and_a_data_set_is_never_overwritten() {
    let (folder, out) = (mimic(), tempfile::tempdir().unwrap());
    let source = |mimic: &Path, reports: &Path| Source::Mimic {
        mimic: mimic.into(),
        reports: reports.into(),
        longitudinal: false,
    };
    assert_says(refusal(&source(out.path(), folder.path()), out.path()), "mimic-cxr-2.0.0-metadata.csv.gz");
    assert_says(refusal(&source(folder.path(), out.path()), out.path()), "5 studies with no report file");
    put(out.path(), "studies.csv", "mine");
    assert_says(refusal(&source(folder.path(), folder.path()), out.path()), "already holds a data set");
}

fn comparison(prior: &str, current: &str, region: &str, change: &str, attributes: &[&str]) -> Value {
    json!({
        "subject_id": format!("{current}_{region}"),
        "object_id": format!("{prior}_{region}"),
        "bbox_name": region,
        "relationship_names": [format!("comparison|yes|{change}")],
        "attributes": attributes,
    })
}

#[test]
fn imagenome_gives_pairs_by_region_without_the_patients_of_ms_cxr_t() {
    let folder = mimic();
    let (effusion, edema) =
        ("anatomicalfinding|yes|pleural effusion", "anatomicalfinding|yes|pulmonary edema/hazy opacity");
    let graphs = [
        (
            "a-ap",
            vec![comparison("b", "a-ap", "left lung", "no change", &[edema, "anatomicalfinding|no|pneumothorax"])],
        ),
        (
            "c",
            vec![
                comparison("a-pa", "c", "left lung", "improved", &[effusion, "anatomicalfinding|yes|lung opacity"]),
                comparison("a-pa", "c", "right lung", "worsened", &[effusion]),
            ],
        ),
        ("f", vec![comparison("e", "f", "left lung", "worsened", &[effusion])]),
    ];
    for (image, relationships) in graphs {
        let graph = json!({ "image_id": image, "objects": [], "relationships": relationships });
        put(folder.path(), &format!("silver_dataset/scene_graph/{image}_SceneGraph.json"), graph.to_string());
    }
    let Converted { set, left_out } = converted(&Source::Imagenome {
        scene_graphs: folder.path().into(),
        mimic: folder.path().into(),
        reports: folder.path().into(),
        ms_cxr_t: folder.path().join("ms-cxr-t.csv"),
    });
    assert_eq!(study_ids(&set), ["502", "503", "501"]);
    let expected = [
        "502>503 edema chest stable",
        "502>503 edema left lung stable",
        "503>501 effusion left lung improved",
        "503>501 effusion right lung worsened",
        "503>501 opacity chest improved",
        "503>501 opacity left lung improved",
    ];
    assert_eq!(pairs(&set), expected);
    assert_eq!(left_out["comparisons of MS-CXR-T's patients"], 1);
    assert_eq!(left_out["pairs with more than one direction of change"], 1);
}

#[test]
fn ms_cxr_t_gives_a_pair_for_each_labelled_finding() {
    let folder = mimic();
    let source = Source::MsCxrT { table: folder.path().join("ms-cxr-t.csv"), mimic: folder.path().into() };
    let set = converted(&source).set;
    assert_eq!(pairs(&set), ["e>f edema chest improved", "e>f effusion chest worsened"]);
    assert_eq!(set.studies[1].image, folder.path().join("files/p18/p18000002/s506/f.jpg"));

    put(folder.path(), "ms-cxr-t.csv", MS_CXR_T.replace("s505/e", "s505/z"));
    assert_says(refusal(&source, &folder.path().join("out")), "row 2: image `z` is not in MIMIC-CXR-JPG's metadata");
}

#[test]
fn icg_puts_each_description_on_the_later_image_of_its_pair() {
    let folder = folder_with(&[("notes.json", "[]"), ("mimic_cxr/pa/1/p19/p191/i05s5-i06s6/i05s5-i06s6.json", "{}")]);
    for (pair, changes) in [("i01s1-i04s4", "More edema."), ("i02s2-i03s3", "Less edema.")] {
        let stem = format!("mimic_cxr/pa/1/p19/p191/{pair}/{pair}");
        put(folder.path(), &format!("{stem}.json"), json!({ "changes-of-findings": changes }).to_string());
        put(folder.path(), &format!("{stem}-ref-reg.png"), "");
        put(folder.path(), &format!("{stem}-flu-reg.png"), "");
    }
    let Converted { set, left_out } = converted(&Source::Icg { folder: folder.path().into() });
    let timeline = &set.timelines(None)[0];
    assert_eq!(
        timeline.iter().map(|study| &*study.caption).collect::<Vec<_>>(),
        ["", "More edema.", "", "Less edema."]
    );
    assert!(timeline[2].image.ends_with("i02s2-i03s3-ref-reg.png") && timeline[2].patient_id == "p191");
    assert_eq!(left_out["pairs without their two registered images"], 1);
}

#[test]
fn r2gen_keeps_its_splits_and_each_entrys_first_image() {
    let entry =
        |id: &str| json!({ "id": id, "report": "Clear\n lungs. ", "image_path": [format!("{id}/0.png"), "1.png"] });
    let annotation = json!({ "train": [entry("a")], "val": [entry("b")], "test": [entry("c")] });
    let folder = folder_with(&[("annotation.json", format!("\u{feff}{annotation}"))]);
    let source =
        Source::R2gen { annotation: folder.path().join("annotation.json"), images: folder.path().join("images") };
    let set = converted(&source).set;
    assert_eq!(set.studies.iter().map(|study| study.split).collect::<Vec<_>>(), Split::ALL);
    assert_eq!(
        (&*set.studies[1].findings, &set.studies[1].image),
        ("Clear lungs.", &folder.path().join("images/b/0.png"))
    );

    put(folder.path(), "annotation.json", r#"{"train": [{"id": "a"}]}"#);
    assert_says(refusal(&source, &folder.path().join("out")), "not an R2Gen annotation file: missing field `report`");
}
