use chrono::NaiveTime;
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use imaging::{Spacing, SpacingSource, attributes};

use crate::builder::Dicom;
use crate::support::{case, case_bytes};

fn with(tag: Tag, text: impl AsRef<[u8]>) -> Dicom {
    Dicom::image(&[0]).text(tag, text)
}

#[test]
fn names_are_decoded_in_each_character_set() {
    let names: [(&str, &[u8], &str); 12] = [
        ("ISO_IR 101", b"\xA3\xF3d\xBC", "Łódź"),
        ("ISO_IR 166", b"\xB7\xB4\xCA\xCD\xBA", "ทดสอบ"),
        ("ISO_IR 203", b"\xBCuf", "Œuf"),
        ("ISO_IR 13", b"\xC3\xBD\xC4", "ﾃｽﾄ"),
        ("GBK", b"\xB2\xE2\xCA\xD4", "测试"),
        ("iso-ir 144", b"\xC2\xD5\xE1\xE2", "Тест"),
        ("\\ISO 2022 IR 58", b"Ce=\x1B$)A\xB2\xE2^\x1B$)A\xCA\xD4", "Ce=测^试"),
        ("\\ISO 2022 IR 149", b"\xB0\xDF^\xBA\xBB", "견^본"),
        ("\\ISO 2022 IR 87\\ISO 2022 IR 159", b"\x1B$B?9\x1B$(Dl?\x1B$B30\x1B(B", "森鷗外"),
        ("ISO 2022 IR 100\\ISO 2022 IR 126", b"\xC4\x1B-F\xC4^\xC4", "ÄΔ^Ä"),
        ("", b"Pr\xFCf", "Prüf"),
        ("", b"Sample^Alma^^=^^ \0", "Sample^Alma"),
    ];
    for (charset, bytes, name) in names {
        let header = with(tags::PATIENT_NAME, bytes).text(tags::SPECIFIC_CHARACTER_SET, charset).header();
        assert_eq!(header.patient.name.as_deref(), Some(name));
    }
}

#[test]
fn a_sequence_inherits_the_character_set_unless_it_names_its_own() {
    let order = Dicom::default().text(tags::REASON_FOR_THE_REQUESTED_PROCEDURE, "Fièvre");
    let indication = |outer, order| {
        let image = with(tags::SPECIFIC_CHARACTER_SET, outer).sequence(tags::REQUEST_ATTRIBUTES_SEQUENCE, &[order]);
        image.header().study.indication.unwrap()
    };
    assert_eq!(indication("ISO_IR 192", order.clone()), "Fièvre");
    assert_eq!(indication("ISO_IR 100", order.text(tags::SPECIFIC_CHARACTER_SET, "ISO_IR 192")), "Fièvre");
}

#[test]
fn a_date_that_is_impossible_partial_or_ambiguous_stays_unknown() {
    for date in [
        "20230229",
        "2023",
        "202303",
        "230301",
        "01.03.2023",
        "03/01/23",
        "01032023",
        "00010101",
        "99991231",
        "2023+3+1",
    ] {
        let image = with(tags::STUDY_DATE, date).text(tags::CONTENT_DATE, "20230301");
        assert_eq!(image.header().study.date, None, "{date}");
    }
}

#[test]
fn times_may_be_partial_fractional_or_old_style() {
    let time = |text| with(tags::STUDY_TIME, text).header().study.time;
    for (text, [hour, minute, second]) in [
        ("07", [7, 0, 0]),
        ("0705", [7, 5, 0]),
        ("070509.25 ", [7, 5, 9]),
        ("07:05:09", [7, 5, 9]),
        ("235960", [23, 59, 59]),
    ] {
        assert_eq!(time(text), NaiveTime::from_hms_opt(hour, minute, second));
    }
    for text in ["", "7", "250000", "076100", "noon"] {
        assert_eq!(time(text), None, "{text}");
    }
}

#[test]
fn issuers_tell_equal_ids_apart() {
    let [prior, current, south] = ["issuer_north_prior.dcm", "issuer_north_current.dcm", "issuer_south.dcm"]
        .map(|name| case(name).header().patient.clone());
    assert_eq!(prior, current);
    assert_eq!((south.id, south.issuer.as_deref()), (prior.id, Some("SOUTHSITE")));
    let qualifiers = Dicom::default().text(tags::UNIVERSAL_ENTITY_ID, "2.25.7");
    let image = Dicom::image(&[0]).sequence(tags::ISSUER_OF_PATIENT_ID_QUALIFIERS_SEQUENCE, &[qualifiers]);
    assert_eq!(image.header().patient.issuer.as_deref(), Some("2.25.7"));
}

#[test]
fn spacing_says_where_it_holds() {
    let spacing = |between_rows, between_columns, source| Some(Spacing { between_rows, between_columns, source });
    assert_eq!(case("spacing_calibrated.dcm").header().spacing, spacing(3.6, 3.6, SpacingSource::Calibrated));
    assert_eq!(case("spacing_imager_only.dcm").header().spacing, spacing(3.5, 4.0, SpacingSource::Detector));
    assert_eq!(case("spacing_zero.dcm").header().spacing, None);
    for (tag, text, source) in [
        (tags::MODALITY, "CR", SpacingSource::Detector),
        (tags::MODALITY, "CT", SpacingSource::Calibrated),
        (tags::IMAGER_PIXEL_SPACING, "0.200\\0.200", SpacingSource::Detector),
        (tags::IMAGER_PIXEL_SPACING, "0.22\\0.22", SpacingSource::Calibrated),
    ] {
        assert_eq!(with(tags::PIXEL_SPACING, "0.2\\0.2").text(tag, text).header().spacing, spacing(0.2, 0.2, source));
    }
}

#[test]
fn the_view_comes_from_its_position_or_its_code() {
    let coded = |value| {
        let code = Dicom::default().text(tags::CODE_VALUE, value).text(tags::CODE_MEANING, "left anterior oblique");
        Dicom::image(&[0]).sequence(tags::VIEW_CODE_SEQUENCE, &[code])
    };
    assert_eq!(coded("R-10214").header().view.unwrap(), "PA");
    assert_eq!(coded("R-10214").text(tags::VIEW_POSITION, "ap").header().view.unwrap(), "AP");
    assert_eq!(coded("R-10220").header().view.unwrap(), "LEFT ANTERIOR OBLIQUE");
}

#[test]
fn a_stat_order_is_urgent() {
    let stat = Dicom::default().text(tags::REQUESTED_PROCEDURE_PRIORITY, "STAT");
    assert!(Dicom::image(&[0]).sequence(tags::REQUEST_ATTRIBUTES_SEQUENCE, &[stat]).header().study.urgent);
    assert!(with(tags::REQUESTED_PROCEDURE_PRIORITY, "high").header().study.urgent);
    assert!(!with(tags::REQUESTED_PROCEDURE_PRIORITY, "ROUTINE").header().study.urgent);
}

#[test]
fn the_attribute_list_is_named_nested_and_decoded() {
    let image = with(Tag(0x0009, 0x1001), "<b>").sequence(tags::VOILUT_SEQUENCE, &[Dicom::lut(5, 8, &[1, 2])]);
    let list = attributes(&image.bytes()).unwrap();
    let lines: Vec<_> =
        list.iter().map(|row| format!("{} {} {} {} {}", row.depth, row.tag, row.name, row.vr, row.value)).collect();
    assert_eq!(lines[0], "0 (0002,0010) TransferSyntaxUID UI 1.2.840.10008.1.2.1");
    assert_eq!(lines[2], "0 (0009,1001) Private LO <b>");
    assert_eq!(
        lines[lines.len() - 5..],
        [
            "0 (0028,3010) VOILUTSequence SQ ",
            "1 (FFFE,E000) Item 1  ",
            "2 (0028,3002) LUTDescriptor US 2\\5\\8",
            "2 (0028,3006) LUTData OW 4 bytes",
            "0 (7FE0,0010) PixelData OW 2 bytes",
        ]
    );
    let value =
        |file, name| attributes(&case_bytes(file)).unwrap().into_iter().find(|row| row.name == name).unwrap().value;
    assert_eq!(value("charset_gb18030.dcm", "PatientName"), "Mo^Shicheng=模^試誠");
    assert_eq!(value("ts_big_endian.dcm", "Rows"), "96");
    assert_eq!(attributes(&case_bytes("plain_dx.expected.png")).unwrap(), []);
}

#[test]
fn only_a_body_part_that_is_known_to_be_another_speaks_against_the_chest() {
    for chest in
        ["CHEST", "TÓRAX", "T?RAX", "PECHO", "UNKNOWN", "CHESTABDOMEN", "Грудная клетка", "胸部", "PORT", "PIECE"]
    {
        assert!(!imaging::is_other_body_part(chest), "{chest}");
    }
    for other in ["KNEE", "ABDOMENPELVIS", "TSPINE", "THORACIC SPINE", "L_HIP", "rodilla", "BREAST"] {
        assert!(imaging::is_other_body_part(other), "{other}");
    }
}
