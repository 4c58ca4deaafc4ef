//! The table. A new finding needs a row here, and its words in `language`'s `terms.toml`.

use crate::Gravity::{Critical, Incidental, Major, Minor, Notable, Significant};
use crate::Kind::{Acute, Device, Lasting, Surgery};
use crate::Observation as CheXpert;
use crate::Site::{Bone, Chest, Heart, Lung, Lungs, Midline, Pleura};
use crate::{Row, words};

macro_rules! table {
    ($($variant:ident = $key:literal $(| $label:literal)* => $row:expr,)+) => {
        words! {
            /// A finding or a device. A model's folder lists the keys of those that it knows.
            Finding, "known finding", { $($variant = $key $(| $label)*,)+ }
        }

        impl Finding {
            pub fn row(self) -> &'static Row {
                static ROWS: [Row; Finding::ALL.len()] = [$($row),+];
                &ROWS[self as usize]
            }
        }
    };
}

// Each row has its key, the other labels that public data sets give it, and then what is known of it.
table! {
    Atelectasis = "atelectasis" | "pulmonary atelectasis" => Row::new("atelectasis", Acute, Lung, Minor).headline(CheXpert::Atelectasis),
    Cardiomegaly = "cardiomegaly" => Row::new("cardiomegaly", Acute, Heart, Minor).headline(CheXpert::Cardiomegaly),
    Consolidation = "consolidation" => Row::new("consolidation", Acute, Lung, Major).of(Finding::Opacity).headline(CheXpert::Consolidation).ms_cxr_t("consolidation"),
    Edema = "edema" | "oedema" | "pulmonary edema" | "pulmonary oedema" => Row::new("pulmonary edema", Acute, Lungs, Major).headline(CheXpert::Edema).ms_cxr_t("edema"),
    Effusion = "effusion" | "pleural effusion" => Row::new("pleural effusion", Acute, Pleura, Notable).counted("pleural effusions").headline(CheXpert::PleuralEffusion).ms_cxr_t("pleural_effusion"),
    Pneumonia = "pneumonia" => Row::new("pneumonia", Acute, Lung, Major).of(Finding::Opacity).headline(CheXpert::Pneumonia).ms_cxr_t("pneumonia"),
    Pneumothorax = "pneumothorax" => Row::new("pneumothorax", Acute, Pleura, Critical).counted("pneumothorax").headline(CheXpert::Pneumothorax).ms_cxr_t("pneumothorax"),
    Opacity = "opacity" | "lung opacity" | "infiltration" | "infiltrate" => Row::new("opacity", Acute, Lung, Major).graded(["faint", "moderate", "dense"]).chexpert(CheXpert::LungOpacity),
    Congestion = "congestion" => Row::new("vascular congestion", Acute, Lungs, Minor),
    Nodule = "nodule" | "lung lesion" | "diffuse nodule" => Row::new("nodule", Lasting, Lung, Major).counted("nodules").chexpert(CheXpert::LungLesion),
    Mass = "mass" => Row::new("mass", Lasting, Lung, Major).counted("masses").of(Finding::Nodule).chexpert(CheXpert::LungLesion),
    Cancer = "cancer" => Row::new("suspected cancer", Lasting, Lung, Significant).of(Finding::Nodule).chexpert(CheXpert::LungLesion),
    Cavity = "cavity" => Row::new("cavity", Lasting, Lung, Major).counted("cavities"),
    Tuberculosis = "tuberculosis" => Row::new("tuberculosis", Lasting, Lung, Significant),
    Granuloma = "granuloma" => Row::new("granuloma", Lasting, Lung, Incidental).counted("granulomas"),
    Fibrosis = "fibrosis" => Row::new("fibrosis", Lasting, Lung, Incidental),
    Emphysema = "emphysema" => Row::new("emphysema", Lasting, Lungs, Incidental),
    Hyperinflation = "hyperinflation" => Row::new("hyperinflation", Lasting, Lungs, Incidental),
    PleuralThickening = "pleural_thickening" => Row::new("pleural thickening", Lasting, Pleura, Incidental).chexpert(CheXpert::PleuralOther),
    Adenopathy = "adenopathy" => Row::new("lymphadenopathy", Lasting, Chest, Notable),
    Aneurysm = "aneurysm" => Row::new("aneurysm", Lasting, Midline, Notable).counted("aneurysms"),
    WideMediastinum = "wide_mediastinum" => Row::new("mediastinal widening", Acute, Midline, Incidental).chexpert(CheXpert::EnlargedCardiomediastinum),
    Hernia = "hernia" => Row::new("hiatal hernia", Lasting, Midline, Incidental).counted("hiatal hernias"),
    Fracture = "fracture" => Row::new("fracture", Lasting, Bone, Notable).counted("fractures").chexpert(CheXpert::Fracture),
    ForeignBody = "foreign_body" => Row::new("foreign body", Lasting, Chest, Notable).counted("foreign bodies"),
    SubcutaneousAir = "subcutaneous_air" => Row::new("subcutaneous emphysema", Acute, Chest, Minor),
    Pneumomediastinum = "pneumomediastinum" => Row::new("pneumomediastinum", Acute, Midline, Critical),
    FreeAir = "free_air" | "pneumoperitoneum" => Row::new("free air", Acute, Midline, Critical),
    AorticEmergency = "aortic_emergency" => Row::new("aortic emergency", Acute, Midline, Critical),
    DiaphragmRupture = "diaphragm_rupture" => Row::new("diaphragmatic rupture", Acute, Chest, Critical),
    RetainedObject = "retained_object" => Row::new("retained object", Acute, Midline, Critical),
    Malposition = "malposition" => Row::new("misplaced tube", Acute, Midline, Critical),

    SupportDevice = "device" => Row::new("device", Device, Midline, Notable).chexpert(CheXpert::SupportDevices),
    Tube = "tube" => Row::device("tube", Chest, Finding::SupportDevice),
    EndotrachealTube = "endotracheal_tube" => Row::device("endotracheal tube", Midline, Finding::Tube),
    Tracheostomy = "tracheostomy" => Row::device("tracheostomy", Midline, Finding::Tube),
    EntericTube = "enteric_tube" => Row::device("enteric tube", Midline, Finding::Tube),
    ChestDrain = "chest_drain" => Row::device("chest drain", Chest, Finding::Tube),
    MediastinalDrain = "mediastinal_drain" => Row::device("mediastinal drain", Midline, Finding::Tube),
    Catheter = "catheter" => Row::device("catheter", Chest, Finding::SupportDevice),
    CentralLine = "central_line" => Row::device("central line", Chest, Finding::Catheter),
    Picc = "picc" => Row::device("PICC", Chest, Finding::Catheter),
    Port = "port" => Row::device("port", Chest, Finding::Catheter),
    PulmonaryArteryCatheter = "pulmonary_artery_catheter" => Row::device("pulmonary artery catheter", Chest, Finding::Catheter),
    BalloonPump = "balloon_pump" => Row::device("balloon pump", Midline, Finding::SupportDevice),
    AssistDevice = "assist_device" => Row::device("assist device", Midline, Finding::SupportDevice),
    Pacemaker = "pacemaker" => Row::device("pacemaker", Chest, Finding::SupportDevice),
    Stimulator = "stimulator" => Row::device("stimulator", Chest, Finding::SupportDevice),
    Valve = "valve_prosthesis" => Row::new("valve prosthesis", Surgery, Heart, Minor).chexpert(CheXpert::SupportDevices),
    Stent = "stent" => Row::new("stent", Surgery, Chest, Minor).chexpert(CheXpert::SupportDevices),
    Sternotomy = "sternotomy" => Row::new("sternotomy", Surgery, Midline, Incidental),
    Clips = "clips" => Row::new("surgical clips", Surgery, Chest, Incidental),
    Hardware = "hardware" => Row::new("hardware", Surgery, Bone, Incidental),
    Resection = "resection" => Row::new("resection", Surgery, Chest, Incidental),
}
