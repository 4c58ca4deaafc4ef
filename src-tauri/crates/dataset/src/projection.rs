//! The direction of a film, from a view as people and devices spell it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    Pa,
    Ap,
    Lateral,
}

impl Projection {
    /// "AP Supine", "p.a." and "Left lateral" each name one. "PA and lateral" names the order and not an image, and a lateral
    /// decubitus film is a frontal one.
    pub fn of(view: &str) -> Option<Projection> {
        let text = view.to_uppercase().replace('.', "");
        let words: Vec<_> =
            text.split(|letter: char| !letter.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        let pairs: Vec<_> = words.windows(2).map(<[&str]>::concat).collect();
        let has = |wanted: &[&str]| {
            words.iter().copied().chain(pairs.iter().map(String::as_str)).any(|it| wanted.contains(&it))
        };
        let is_lateral =
            has(&["LAT", "LATERAL"]) && !has(&["DECUB", "DECUBITUS"]) || matches!(words[..], ["L" | "LL" | "RL"]);
        match [
            has(&["PA", "POSTEROANTERIOR", "POSTERIORANTERIOR"]),
            has(&["AP", "ANTEROPOSTERIOR", "ANTERIORPOSTERIOR"]),
            is_lateral,
        ] {
            [true, false, false] => Some(Projection::Pa),
            [false, true, false] => Some(Projection::Ap),
            [false, false, true] => Some(Projection::Lateral),
            _ => None,
        }
    }

    /// "PA" and "AP" in the order given, if one film is each. That alone changes the heart and the bases.
    pub fn opposed(views: [Option<&str>; 2]) -> Option<[&'static str; 2]> {
        match views.map(|view| Projection::of(view?)) {
            [Some(Projection::Pa), Some(Projection::Ap)] => Some(["PA", "AP"]),
            [Some(Projection::Ap), Some(Projection::Pa)] => Some(["AP", "PA"]),
            _ => None,
        }
    }
}
