use dicom_core::Tag;
use dicom_dictionary_std::tags;

use crate::builder::Dicom;

fn plane(image: Dicom, group: u16, [rows, columns]: [u16; 2]) -> Dicom {
    image.words(Tag(group, 0x0010), &[rows]).words(Tag(group, 0x0011), &[columns])
}

fn black(width: u16, height: u16) -> Dicom {
    Dicom::image(&vec![0; usize::from(width * height)]).size(width, height).window("128", "256")
}

fn marks(image: &Dicom) -> Vec<usize> {
    let greys = image.open().with_overlays().render().into_raw();
    (0..greys.len()).filter(|&at| greys[at] == u8::MAX).collect()
}

#[test]
fn planes_are_drawn_at_their_origin_over_the_shutter_and_only_for_a_reader() {
    let image = plane(black(4, 3), 0x6000, [2, 2]).words(Tag(0x6000, 0x0050), &[2, 4]);
    let image = plane(image.value(Tag(0x6000, 0x3000), "OW", &[0b0111, 0]), 0x601E, [1, 2])
        .words(Tag(0x601E, 0x0050), &[1, 0])
        .value(Tag(0x601E, 0x3000), "OB", &[0b11, 0])
        .text(tags::SHUTTER_SHAPE, "CIRCULAR")
        .text(tags::CENTER_OF_CIRCULAR_SHUTTER, "2\\2")
        .text(tags::RADIUS_OF_CIRCULAR_SHUTTER, "1")
        .text(tags::PATIENT_ORIENTATION, "R\\F");
    assert_eq!(marks(&image), [0, 7, 11]);
    let hung = image.open().with_overlays().for_viewport().values;
    assert_eq!(Vec::from_iter((0..12).filter(|&at| hung[at] > 0)), [3, 4, 8]);
    assert!(image.open().picture().iter().all(|&grey| grey == 0) && image.open().for_viewport().values == [0; 12]);
    assert_eq!(marks(&image.words(tags::SHUTTER_OVERLAY_GROUP, &[0x6000])), [0]);
}

#[test]
fn a_region_is_outlined_and_a_plane_in_a_spare_bit_is_found() {
    let region = plane(black(3, 3), 0x6000, [3, 3]).value(Tag(0x6000, 0x3000), "OB", &[255, 255]);
    assert_eq!(marks(&region.text(Tag(0x6000, 0x0040), "R")), [0, 1, 2, 3, 5, 6, 7, 8]);
    let embedded = plane(Dicom::image(&[0, 1 << 12, 0]).bits(16, 12).window("128", "256"), 0x6000, [1, 3]);
    assert_eq!(marks(&embedded.words(Tag(0x6000, 0x0102), &[12])), [1]);
}
