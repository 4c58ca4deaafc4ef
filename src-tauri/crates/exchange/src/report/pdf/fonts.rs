//! Shapes text in the system's fonts, falling back from one to the next.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use cosmic_text::fontdb::{Database, ID, Query};
use cosmic_text::{
    Align, Attrs, AttrsList, BufferLine, Family, FontSystem, LayoutGlyph, LineEnding, Shaping, Weight, Wrap,
};
use krilla::error::KrillaError;
use krilla::text::{Font, GlyphId, KrillaGlyph};

use crate::report::Error;

/// The first that is installed is used.
const FAMILIES: [&str; 6] = ["Noto Sans", "Segoe UI", "Helvetica Neue", "Liberation Sans", "Arial", "DejaVu Sans"];
const LINE_ENDS: [char; 6] = ['\n', '\r', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}'];
const MISSING_LETTERS_NAMED: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Style {
    pub size: f32,
    pub bold: bool,
    pub colour: [f32; 3],
    /// `None` aligns each paragraph by its own direction of writing.
    pub align: Option<Align>,
}

#[derive(Clone)]
pub(super) struct Line {
    pub style: Style,
    /// The whole paragraph, into which the glyphs point.
    pub text: Rc<str>,
    /// From left to right.
    pub runs: Vec<Run>,
    pub width: f32,
}

/// Neighbouring glyphs of one font.
#[derive(Clone)]
pub(super) struct Run {
    pub font: Font,
    pub left: f32,
    pub glyphs: Vec<KrillaGlyph>,
}

pub(super) struct Fonts {
    system: FontSystem,
    used: HashMap<ID, Font>,
}

impl Fonts {
    pub fn load() -> Result<Fonts, Error> {
        let mut fonts = Database::new();
        fonts.load_system_fonts();
        let installed = fonts.faces().filter_map(|face| Some(face.families.first()?.0.as_str()));
        let is_upright = |family: &&str| {
            let found = fonts.query(&Query { families: &[Family::Name(family)], ..Query::default() });
            found.and_then(|font| fonts.face(font)).is_some_and(|face| Attrs::new().matches(face))
        };
        let family = FAMILIES.into_iter().chain(installed).find(is_upright).ok_or(Error::NoFonts)?.to_owned();
        fonts.set_sans_serif_family(family);
        // The locale only chooses among the regional forms of Chinese characters.
        let locale = sys_locale::get_locale().unwrap_or_default();
        Ok(Fonts { system: FontSystem::new_with_locale_and_db(locale, fonts), used: HashMap::new() })
    }

    pub fn family(&self) -> &str {
        self.system.db().family_name(&Family::SansSerif)
    }

    /// Fails rather than print an empty box for a letter that no font has.
    pub fn lines(&mut self, text: &str, style: Style, width: f32) -> Result<Vec<Line>, Error> {
        let attributes = Attrs::new().weight(if style.bold { Weight::BOLD } else { Weight::NORMAL });
        let (mut lines, mut missing) = (Vec::new(), BTreeSet::new());
        for paragraph in text.replace("\r\n", "\n").split(LINE_ENDS) {
            let text: Rc<str> = printable(paragraph).into();
            let mut shaped = BufferLine::new(&*text, LineEnding::None, AttrsList::new(&attributes), Shaping::Advanced);
            shaped.set_align(style.align);
            for line in shaped.layout(&mut self.system, style.size, Some(width), Wrap::WordOrGlyph, None, 1) {
                let unknown = line.glyphs.iter().filter(|glyph| glyph.glyph_id == 0);
                missing.extend(unknown.flat_map(|glyph| text.get(glyph.start..glyph.end).unwrap_or_default().chars()));
                let mut clusters: Vec<_> = line.glyphs.chunk_by(|one, next| one.start == next.start).collect();
                clusters.sort_by(|one, other| one[0].x.total_cmp(&other[0].x));
                let glyphs = clusters.concat();
                let runs =
                    glyphs.chunk_by(|one, next| one.font_id == next.font_id).map(|glyphs| self.run(glyphs, &text));
                lines.push(Line { style, text: text.clone(), runs: runs.collect::<Result<_, _>>()?, width: line.w });
            }
        }
        if missing.is_empty() {
            return Ok(lines);
        }
        let named = missing.iter().take(MISSING_LETTERS_NAMED).map(|&it| format!("{it} (U+{:04X})", u32::from(it)));
        Err(Error::MissingLetters(named.collect::<Vec<_>>().join(", ")))
    }

    /// `glyphs` is not empty.
    fn run(&mut self, glyphs: &[LayoutGlyph], text: &str) -> Result<Run, Error> {
        let ends = glyphs.iter().skip(1).map(|next| Some(next.x)).chain([None]);
        let placed = glyphs.iter().zip(ends).map(|(glyph, end)| KrillaGlyph {
            glyph_id: GlyphId::new(glyph.glyph_id.into()),
            text_range: letters_of(glyph, text),
            // krilla takes lengths in multiples of the type's size.
            x_advance: end.map_or(glyph.w, |end| end - glyph.x) / glyph.font_size,
            x_offset: glyph.x_offset,
            y_offset: glyph.y_offset - glyph.y / glyph.font_size,
            y_advance: 0.0,
            location: None,
        });
        Ok(Run { font: self.font(glyphs[0].font_id)?, left: glyphs[0].x, glyphs: placed.collect() })
    }

    fn font(&mut self, id: ID) -> Result<Font, Error> {
        if let Some(font) = self.used.get(&id) {
            return Ok(font.clone());
        }
        let read = self.system.db().with_face_data(id, |data, index| Font::new(data.to_vec().into(), index));
        let font = read.flatten().ok_or_else(|| self.unusable(id))?;
        self.used.insert(id, font.clone());
        Ok(font)
    }

    fn unusable(&self, id: ID) -> Error {
        Error::UnusableFont(self.system.db().face(id).map(|face| face.post_script_name.clone()).unwrap_or_default())
    }

    /// Names the font, if one is at fault.
    pub fn explain(&self, error: &KrillaError) -> Error {
        let mut used = self.used.iter();
        let at_fault = used.find(|(_, font)| matches!(error, KrillaError::Font(failed, _) if failed == *font));
        at_fault.map_or_else(|| Error::Pdf(error.to_string()), |(&id, _)| self.unusable(id))
    }
}

/// Where a script runs against the direction of its span, the shaper gives ranges that end before they start.
fn letters_of(glyph: &LayoutGlyph, text: &str) -> Range<usize> {
    let start = text.floor_char_boundary(glyph.start);
    start..text.ceil_char_boundary(glyph.end.max(start + 1).min(text.len()))
}

/// Without what no font is meant to draw.
fn printable(paragraph: &str) -> String {
    let mut text = String::new();
    for letter in paragraph.chars() {
        match letter {
            // An override would print "21 mm" as "mm 12". Each script still runs in its own direction.
            '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => {}
            // A private character, such as Word's bullet, means what the font that it was typed in made of it.
            '\u{E000}'..='\u{F8FF}' | '\u{FFFE}' | '\u{FFFF}' | '\u{F0000}'.. => {
                text += &format!("[U+{:04X}]", u32::from(letter));
            }
            _ => text.push(if letter.is_control() { ' ' } else { letter }),
        }
    }
    text
}
