//! What Body Part Examined says of the chest. Sites write it in any language and any character set, or leave a default.

/// Parts of words. "RAX" is what is left of "TÓRAX" in the wrong character set.
const CHEST: [&str; 11] =
    ["CHEST", "RAX", "TORAC", "THORACO", "LUNG", "PULM", "HEART", "CXR", "RIB", "MEDIASTIN", "PECHO"];

/// Beginnings of words: DICOM's terms (PS3.16 L), and the commonest in Spanish, French and German.
const OTHER_STEMS: &str = "ABD PELV SKULL HEAD BRAIN NECK FACE FACIAL ORBIT SINUS NASAL MANDIB MAXILL MASTOID SPINE CSPINE \
    TSPINE LSPINE SSPINE LSSPINE TLSPINE CTSPINE CERVICAL LUMB SACR COCCYX SHOULDER CLAVIC SCAPUL HUMER ELBOW FOREARM RADIUS \
    ULNA WRIST HAND FINGER THUMB FEMUR THIGH KNEE PATELLA TIB FIBULA CALF ANKLE CALCANE HEEL FOOT FEET EXTREMIT BREAST BLADDER \
    KIDNEY COLON CRANE CRÁNEO CUELLO COLUMNA HOMBRO CODO CADERA RODILLA TOBILLO RACHIS EPAULE ÉPAULE COUDE POIGNET BASSIN HANCHE \
    GENOU CHEVILLE SCHAEDEL SCHÄDEL SCHULTER BECKEN HUEFTE HÜFTE KNIE FUSS";
/// Whole words, since many others begin so.
const OTHER_WORDS: &str = "ARM ARMS UPRARM LEG LEGS HIP HIPS TOE TOES JAW TMJ KUB MANO PIE PIED HWS BWS LWS";

/// Only a value that names another part of the body, and not the chest too, speaks against a chest film.
pub fn is_other_body_part(examined: &str) -> bool {
    let examined = examined.to_uppercase();
    let is_other = |word: &str| {
        OTHER_STEMS.split(' ').any(|stem| word.starts_with(stem)) || OTHER_WORDS.split(' ').any(|other| other == word)
    };
    !CHEST.iter().any(|part| examined.contains(part)) && examined.split(|it: char| !it.is_alphabetic()).any(is_other)
}
