use dicom_dictionary_std::tags;
use imaging::Turn;

use crate::builder::Dicom;

/// One film, as it hangs and as each orientation stores it.
const HUNG: [u16; 6] = [10, 20, 30, 40, 50, 60];
const STORED: [(&str, u16, [u16; 6]); 9] = [
    ("L\\F", 3, HUNG),
    ("LP\\FR", 3, HUNG),
    ("R\\F", 3, [30, 20, 10, 60, 50, 40]),
    ("L\\H", 3, [40, 50, 60, 10, 20, 30]),
    ("r\\h ", 3, [60, 50, 40, 30, 20, 10]),
    ("F\\L", 2, [10, 40, 20, 50, 30, 60]),
    ("F\\R", 2, [30, 60, 20, 50, 10, 40]),
    ("H\\L", 2, [40, 10, 50, 20, 60, 30]),
    ("H\\R", 2, [60, 30, 50, 20, 40, 10]),
];

fn film(orientation: &str, width: u16, stored: [u16; 6]) -> Dicom {
    Dicom::image(&stored).size(width, 6 / width).text(tags::PATIENT_ORIENTATION, orientation)
}

#[test]
fn a_film_hangs_the_same_however_it_is_stored_and_renders_as_it_is_stored() {
    let upright = film("", 3, HUNG).open();
    assert_eq!(upright.header().orientation.edges, None);
    for (orientation, width, stored) in STORED {
        let film = film(orientation, width, stored).open();
        assert_eq!((film.picture(), film.for_viewport()), (upright.picture(), upright.for_viewport()), "{orientation}");
        assert_eq!(film.render(), self::film("", width, stored).open().render(), "{orientation}");
        assert_eq!(film.header().orientation.edges, Some(['R', 'L']));
    }
}

#[test]
fn a_point_stays_on_its_pixel_and_the_inverse_takes_both_back() {
    for (orientation, width, stored) in STORED {
        let turn = film(orientation, width, stored).header().orientation.turn;
        assert_eq!(Turn::from(u8::from(turn)), turn);
        assert_eq!(turn.inverse().grid(HUNG.to_vec(), 3), stored, "{orientation}");
        for (at, value) in (0..6).zip(stored) {
            let point = [at % width, at / width].map(|index| f64::from(index) + 0.5);
            let hung @ [x, y] = turn.point(point, [width, 6 / width].map(f64::from));
            assert_eq!((HUNG[y as usize * 3 + x as usize], turn.inverse().point(hung, [3.0, 2.0])), (value, point));
        }
    }
}

#[test]
fn shutters_and_pixel_aspect_turn_with_the_film() {
    let film = film("H\\L", 2, [40, 10, 50, 20, 60, 30])
        .text(tags::PIXEL_ASPECT_RATIO, "2\\1")
        .text(tags::SHUTTER_SHAPE, "RECTANGULAR")
        .text(tags::SHUTTER_LEFT_VERTICAL_EDGE, "1")
        .text(tags::SHUTTER_RIGHT_VERTICAL_EDGE, "2")
        .text(tags::SHUTTER_UPPER_HORIZONTAL_EDGE, "1")
        .text(tags::SHUTTER_LOWER_HORIZONTAL_EDGE, "2");
    let viewport = film.open().for_viewport();
    assert_eq!((viewport.pixel_aspect, viewport.values[2], viewport.values[5]), (0.5, 0, 0));
    assert_eq!(film.open().picture().dimensions(), (3, 1));
}

#[test]
fn a_lateral_view_is_stood_upright_and_never_mirrored() {
    for (orientation, width, stored, edges) in [
        ("A\\F", 3, HUNG, ['P', 'A']),
        ("P\\F", 3, HUNG, ['A', 'P']),
        ("A\\H", 3, [60, 50, 40, 30, 20, 10], ['A', 'P']),
        ("F\\A", 2, [30, 60, 20, 50, 10, 40], ['A', 'P']),
        ("H\\A", 2, [40, 10, 50, 20, 60, 30], ['P', 'A']),
    ] {
        let lateral = film(orientation, width, stored).open();
        assert_eq!(lateral.picture(), film("", 3, HUNG).open().picture(), "{orientation}");
        assert_eq!(lateral.header().orientation.edges, Some(edges), "{orientation}");
    }
    for nonsense in ["L\\R", "F\\H", "L", "X\\F", "R\\F\\L"] {
        assert_eq!(film(nonsense, 3, HUNG).header().orientation, Default::default(), "{nonsense}");
    }
}
