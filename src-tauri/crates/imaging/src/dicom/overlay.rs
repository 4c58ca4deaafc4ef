//! Overlay planes (PS3.3 C.9.2), in which some devices keep the side marker.

use dicom_core::{Tag, VR};
use dicom_dictionary_std::tags;

use super::data_set::{DataSet, words};
use super::pixels::Layout;

// The elements of each of the groups 6000, 6002 and so on to 601E.
const ROWS: u16 = 0x0010;
const COLUMNS: u16 = 0x0011;
const TYPE: u16 = 0x0040;
const ORIGIN: u16 = 0x0050;
const BIT_POSITION: u16 = 0x0102;
const DATA: u16 = 0x3000;

/// Which pixels of the stored grid any plane marks, row by row. Empty where there is no plane.
pub(super) fn marks(data_set: &DataSet, layout: &Layout) -> Vec<bool> {
    let (mut marks, [width, height]) = (Vec::new(), [layout.width, layout.height].map(i64::from));
    // A bitmap shutter is stored as a plane, and is no mark.
    let shutter = data_set.word(tags::SHUTTER_OVERLAY_GROUP);
    for group in (0x6000..=0x601E).step_by(2).filter(|&group| Some(group) != shutter) {
        let Some((bits, columns)) = plane(data_set, group, layout) else { continue };
        let [top, left] = match data_set.words(Tag(group, ORIGIN))[..] {
            [row, column] => [row, column].map(|from_one| i64::from(from_one.cast_signed()) - 1),
            _ => [0, 0],
        };
        // Filled in, a region of interest would hide what is of interest.
        let is_region = data_set.code(Tag(group, TYPE)).as_deref() == Some("R");
        let is_inside = |at: usize| {
            let around = [at.wrapping_sub(1), at + 1, at.wrapping_sub(columns), at + columns];
            let is_at_side = at.is_multiple_of(columns) || (at + 1).is_multiple_of(columns);
            is_region && !is_at_side && around.into_iter().all(|neighbour| bits.get(neighbour) == Some(&true))
        };
        marks.resize(layout.pixels(), false);
        for at in (0..bits.len()).filter(|&at| bits[at] && !is_inside(at)) {
            let (row, column) = (top + (at / columns) as i64, left + (at % columns) as i64);
            if (0..height).contains(&row) && (0..width).contains(&column) {
                marks[(row * width + column) as usize] = true;
            }
        }
    }
    marks
}

/// Its bits row by row, and how many make a row.
fn plane(data_set: &DataSet, group: u16, layout: &Layout) -> Option<(Vec<bool>, usize)> {
    let [rows, columns] = [data_set.word(Tag(group, ROWS))?, data_set.word(Tag(group, COLUMNS))?];
    crate::limits::check_pixels(columns.into(), rows.into()).ok()?;
    let count = usize::from(rows) * usize::from(columns);
    let bits: Vec<_> = match data_set.element(Tag(group, DATA)) {
        Some(element) => {
            let swapped = usize::from(data_set.big_endian && element.vr == VR::OW);
            let bytes = data_set.bytes(element.tag);
            (0..count).map_while(|at| Some(bytes.get((at / 8) ^ swapped)? >> (at % 8) & 1 == 1)).collect()
        }
        // Old devices keep it in a bit that their pixels leave unused.
        None => {
            let bit = data_set.word(Tag(group, BIT_POSITION))?;
            let is_spare = layout.bits_allocated == 16 && (layout.bits_stored..16).contains(&bit);
            let pixels = data_set.bytes(tags::PIXEL_DATA).get(..2 * count).filter(|_| is_spare)?;
            words(pixels, data_set.big_endian).into_iter().map(|word| word >> bit & 1 == 1).collect()
        }
    };
    Some((bits, columns.into()))
}
