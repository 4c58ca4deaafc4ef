use clinical::{Entry, Finding, Side};
use dataset::DataSet;

use crate::folder_with;

#[test]
fn a_box_on_the_images_left_is_on_the_patients_right() {
    let folder = folder_with(&[
        (
            "studies.csv",
            "patient_id,study_id,image,labels\np,s,i,Pleural_Effusion|PNEUMONIA|edema|Pericardial Effusion",
        ),
        (
            "boxes.csv",
            "study_id,finding,x,y,width,height\ns,Effusion,.1,.6,.2,.2\ns,Pneumonia,.1,.3,.2,.2\ns,Pneumonia,.6,.3,.2,.2",
        ),
    ]);
    let set = DataSet::open(folder.path()).unwrap();
    let expected =
        [(Finding::Edema, None), (Finding::Effusion, Some(Side::Right)), (Finding::Pneumonia, Some(Side::Both))];
    assert_eq!(
        set.studies[0].observed(&set.regions),
        expected.map(|(finding, side)| Entry { side, ..Entry::of(finding) })
    );
}
