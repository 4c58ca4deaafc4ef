//! What anonymisers, devices and spreadsheets write where they have no ID or name.

/// In capitals, without spaces or punctuation.
const MISSING: &str = "NA NAN NULL NIL NONE NOID NONAME NOPATIENTID NOMRN UNK UNKNOWN UNKNOWNID UNKNOWNPATIENT UNIDENTIFIED UNDEFINED \
    UNASSIGNED UNSPECIFIED MISSING EMPTY BLANK NOTAVAILABLE NOTAPPLICABLE NOTKNOWN NOTSET NOTSPECIFIED NOTPROVIDED NOTGIVEN \
    NOVALUE REMOVED REDACTED MASKED HIDDEN WITHHELD DEID DEIDENTIFIED PSEUDONYMIZED PSEUDONYMISED ANON ANONPATIENT ANONID \
    UNBEKANNT INCONNU DESCONOCIDO DESCONHECIDO SCONOSCIUTO ONBEKEND 匿名 不明 未知";
/// Defaults of devices, which in a table can be the keys that somebody chose.
const DEFAULTS: &str = "ID PID MRN PATIENT PATIENTID PATIENTNAME PATID NEWPATIENT SUBJECT SUBJECTID TEST TESTPATIENT TEMP TEMPID TEMPORARY TMP DUMMY \
     DEFAULT TRAUMA EMERGENCY STAT TBD PENDING UNREGISTERED OUTSIDE EXTERNAL IMPORT NOTFALL";

/// Whether a header's Patient ID or name stands for anybody. A number after the word makes it a pseudonym.
pub fn is_placeholder(text: &str) -> bool {
    let letters = letters(text);
    let repeats = |letter: char, least: usize| letters.len() >= least && letters.chars().all(|it| it == letter);
    let is_filler = repeats('0', 1) || repeats('9', 5) || repeats('X', 1) || text.trim() == "-1";
    marks_missing(text) || is_among(DEFAULTS, &letters) || is_filler
}

/// The same of an ID that a table or a reader has given, where 0 is a key like any other.
pub(crate) fn marks_missing(text: &str) -> bool {
    let letters = letters(text);
    let is_anonymous = ["ANONYM", "ANONIM"].iter().any(|stem| letters.starts_with(stem));
    letters.is_empty() || is_among(MISSING, &letters) || is_anonymous && letters.chars().all(char::is_alphabetic)
}

fn letters(text: &str) -> String {
    crate::worklist::search_text(text).to_uppercase().chars().filter(|it| it.is_alphanumeric()).collect()
}

fn is_among(words: &str, letters: &str) -> bool {
    words.split(' ').any(|word| word == letters)
}
