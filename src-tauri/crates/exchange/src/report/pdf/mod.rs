//! The printed report.

mod fonts;
mod pages;
mod shapes;
mod svg;

use chrono::Local;
use cosmic_text::Align;
use image::GrayImage;

use self::fonts::Style;
use self::pages::{BOTTOM, Cell, LEFT, Pages, WIDTH};
use super::{Act, Document, Error, NOTICE, Placement, TITLE, day};

const INK: [f32; 3] = [0.09, 0.11, 0.14];
const GREY: [f32; 3] = [0.38, 0.41, 0.45];
const RULE: [f32; 3] = [0.80, 0.82, 0.85];
const NAVY: [f32; 3] = [0.09, 0.25, 0.42];
const RED: [f32; 3] = [0.70, 0.13, 0.10];
const YELLOW: [f32; 3] = [1.0, 0.85, 0.20];

const VALUE: Style = Style { size: 9.5, bold: false, colour: INK, align: Some(Align::Left) };
const LABEL: Style = Style { size: 8.5, colour: GREY, ..VALUE };
const HEADING: Style = Style { size: 9.0, bold: true, colour: NAVY, ..VALUE };
const BODY: Style = Style { size: 10.5, align: None, ..VALUE };
const SMALL: Style = Style { size: 7.5, ..LABEL };

const LABEL_WIDTH: f32 = 62.0;
/// A key image shrinks this far to stay on the page with the text.
const PICTURE_SIDES: [f32; 2] = [180.0, 270.0];

/// An image of the study with what the reader drew on it.
pub struct KeyImage {
    pub picture: GrayImage,
    pub caption: String,
    pub marks: Vec<Mark>,
}

pub struct Mark {
    /// Lines through `[x, y]` points, in fractions of the picture from its top left corner.
    pub strokes: Vec<Vec<[f32; 2]>>,
    pub text: String,
    pub caution: Option<String>,
}

impl Document {
    pub fn pdf(&self, placement: &Placement, key_images: &[KeyImage]) -> Result<Vec<u8>, Error> {
        self.pages(placement, key_images)?.finish(&format!("{TITLE}, {}", self.stage()))
    }

    /// The pages of the PDF, in a form that a web view can print.
    pub fn svg_pages(&self, placement: &Placement, key_images: &[KeyImage]) -> Result<Vec<String>, Error> {
        Ok(self.pages(placement, key_images)?.svg())
    }

    fn pages(&self, placement: &Placement, key_images: &[KeyImage]) -> Result<Pages, Error> {
        let mut pages = Pages::new()?;
        self.letterhead(&mut pages, placement)?;
        self.particulars(&mut pages, placement)?;
        for (title, text) in self.sections(printed_act) {
            let colour = if title.starts_with("CRITICAL") || title.starts_with("ADDENDUM") { RED } else { NAVY };
            heading(&mut pages, &title, colour, 3.0 * BODY.size)?;
            pages.row(&[across(&text, Style { bold: title == "IMPRESSION", ..BODY })])?;
        }
        pages.need(60.0);
        rule(&mut pages, 14.0);
        let status = Style { bold: true, colour: if self.is_final() { INK } else { RED }, ..VALUE };
        pages.row(&labelled("Status", &self.status_with(printed_act), status, LEFT, WIDTH))?;
        pages.row(&labelled("Model", &self.assistance(), VALUE, LEFT, WIDTH))?;

        let mut numbers = 1..;
        for image in key_images {
            key_image(&mut pages, image, &mut numbers)?;
        }
        self.footers(&mut pages)?;
        Ok(pages)
    }

    fn letterhead(&self, pages: &mut Pages, placement: &Placement) -> Result<(), Error> {
        let stage = pages.first_line(self.stage(), Style { colour: [1.0; 3], ..HEADING }, WIDTH)?;
        let badge = [LEFT + WIDTH - stage.width - 20.0, pages.height - 23.0, stage.width + 20.0, 20.0];
        pages.fill(badge, if self.is_final() { NAVY } else { RED });
        pages.show(&stage, [badge[0] + 10.0, badge[1] + 6.7]);
        pages.row(&[across(TITLE, Style { size: 20.0, ..HEADING })])?;
        if let Some(institution) = &placement.context.institution {
            pages.row(&[across(institution, Style { colour: GREY, ..VALUE })])?;
        }
        pages.height -= 6.0;
        pages.fill([LEFT, pages.height, WIDTH, 1.5], NAVY);
        pages.height -= 10.0;
        Ok(())
    }

    /// The patient on the left, the study on the right.
    fn particulars(&self, pages: &mut Pages, placement: &Placement) -> Result<(), Error> {
        let Document { patient, study, .. } = self;
        let name = patient.name.as_deref().and_then(printed_name).unwrap_or_else(|| "Name unknown".to_owned());
        pages.row(&[across(&name, Style { size: 13.0, bold: true, ..VALUE })])?;
        pages.height -= 2.0;
        let sex = patient.sex.as_deref().map(|sex| match sex {
            "M" => "Male",
            "F" => "Female",
            _ => "Other",
        });
        let time = study.time.map(|time| time.format(" %H:%M").to_string()).unwrap_or_default();
        let left = [
            ("Patient ID", Some(patient.id.clone().unwrap_or_else(|| "Unknown".to_owned()))),
            ("Issuer", patient.issuer.clone()),
            ("Born", patient.birth_date.map(day)),
            ("Sex", sex.map(str::to_owned)),
            ("Synthetic", self.synthetic.then(|| "A phantom, not a person".to_owned())),
        ];
        let right = [
            ("Study date", Some(study.date.map_or("Unknown".to_owned(), |date| day(date) + &time))),
            ("Examination", study.description.clone()),
            ("Accession", study.accession.clone()),
            ("Referred by", placement.context.referrer.as_deref().and_then(printed_name)),
        ];
        let [left, right] = [&left[..], &right[..]].map(|facts| {
            facts.iter().filter_map(|(label, value)| Some((*label, value.as_deref()?))).collect::<Vec<_>>()
        });
        for row in 0..left.len().max(right.len()) {
            let halves = [(left.get(row), LEFT), (right.get(row), LEFT + WIDTH / 2.0)].into_iter();
            let cells =
                halves.filter_map(|(fact, at)| fact.map(|it| labelled(it.0, it.1, VALUE, at, WIDTH / 2.0 - 10.0)));
            pages.row(&cells.flatten().collect::<Vec<_>>())?;
        }
        pages.row(&labelled("Study", study.uid.as_deref().unwrap_or_default(), VALUE, LEFT, WIDTH))?;
        rule(pages, 8.0);
        pages.height += 8.0;
        Ok(())
    }

    /// A page that strays from the others still says whose it is and what it is worth.
    fn footers(&self, pages: &mut Pages) -> Result<(), Error> {
        let who = [
            self.patient.id.as_ref().map(|id| format!("ID {id}")),
            self.patient.name.as_deref().and_then(printed_name),
        ]
        .into_iter()
        .flatten();
        let who = [self.stage().to_owned()].into_iter().chain(who).collect::<Vec<_>>().join("  ·  ");
        let (who, notice) = (pages.first_line(&who, SMALL, WIDTH - 70.0)?, pages.first_line(NOTICE, SMALL, WIDTH)?);
        for page in 0..pages.count() {
            pages.current = page;
            let number = pages.first_line(&format!("Page {} of {}", page + 1, pages.count()), SMALL, WIDTH)?;
            pages.fill([LEFT, BOTTOM - 14.0, WIDTH, 0.5], RULE);
            pages.show(&who, [LEFT, BOTTOM - 27.0]);
            pages.show(&number, [LEFT + WIDTH - number.width, BOTTOM - 27.0]);
            pages.show(&notice, [LEFT, BOTTOM - 38.0]);
        }
        Ok(())
    }
}

/// As in the window: `Doe^Jane^A` reads "DOE, Jane A", and a name in several scripts shows each.
fn printed_name(name: &str) -> Option<String> {
    let in_one_script = |script: &str| {
        let (family, others) = script.split_once('^').unwrap_or((script, ""));
        match others.split('^').filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ") {
            given if given.is_empty() => family.to_owned(),
            given if family.is_empty() => given,
            given => format!("{}, {given}", family.to_uppercase()),
        }
    };
    let scripts: Vec<_> = name.split('=').map(in_one_script).filter(|script| !script.is_empty()).collect();
    (!scripts.is_empty()).then(|| scripts.join(" · "))
}

/// As in the window, on this computer's clock. The formats that programs read also name the time zone.
fn printed_act(Act { person, at }: &Act) -> String {
    format!("{person}, {}", at.with_timezone(&Local).format("%-d %b %Y %H:%M"))
}

/// The picture on the left, and its measurements beside it under the numbers that they have on it.
fn key_image(pages: &mut Pages, image: &KeyImage, numbers: &mut impl Iterator<Item = u32>) -> Result<(), Error> {
    let [columns, rows] = [image.picture.width(), image.picture.height()].map(|side| side as f32);
    let [least, most] = PICTURE_SIDES;
    heading(pages, "KEY IMAGE", NAVY, least)?;
    pages.height -= 3.0;
    let longest = most.min(pages.height - BOTTOM);
    let [width, height] = [columns, rows].map(|side| side * longest / columns.max(rows));
    let (page, bottom) = (pages.current, pages.height - height);
    let frame = [LEFT, bottom, width, height];
    pages.picture(&image.picture, frame)?;

    let on_page = |&[x, y]: &[f32; 2]| [LEFT + x * width, bottom + (1.0 - y) * height];
    let marks: Vec<_> = image.marks.iter().zip(numbers.map(|number| number.to_string())).collect();
    for (mark, number) in &marks {
        let strokes: Vec<Vec<_>> = mark.strokes.iter().map(|stroke| stroke.iter().map(on_page).collect()).collect();
        pages.stroke(&strokes, frame, YELLOW);
        let Some(&[x, y]) = strokes.last().and_then(|stroke| stroke.last()) else { continue };
        let label = pages.first_line(number, Style { size: 7.0, colour: INK, ..HEADING }, WIDTH)?;
        let [x, y] = [(x + 2.0).min(LEFT + width - 9.0).max(LEFT), (y + 2.0).min(bottom + height - 9.0).max(bottom)];
        pages.fill([x, y, label.width + 5.0, 9.0], YELLOW);
        pages.show(&label, [x + 2.5, y + 2.0]);
    }

    let (left, width) = (LEFT + width + 16.0, WIDTH - width - 16.0);
    let beside = |text, style, indent| Cell { text, style, left: left + indent, width: width - indent };
    pages.row(&[beside(&image.caption, Style { bold: true, ..VALUE }, 0.0)])?;
    pages.row(&[beside("Reduced in size. Not for diagnosis.", LABEL, 0.0)])?;
    for (mark, number) in &marks {
        pages.height -= 6.0;
        pages.row(&[beside(number, HEADING, 0.0), beside(&mark.text, VALUE, 16.0)])?;
        if let Some(caution) = &mark.caution {
            pages.row(&[beside(caution, LABEL, 16.0)])?;
        }
    }
    if !marks.is_empty() {
        pages.height -= 8.0;
        pages.row(&[beside(
            "Measurements are as they stood at export. Those of a final report can no longer change.",
            LABEL,
            0.0,
        )])?;
    }
    if pages.current == page {
        pages.height = pages.height.min(bottom);
    }
    Ok(())
}

/// Never the last thing on a page: `room` is what must fit below it.
fn heading(pages: &mut Pages, title: &str, colour: [f32; 3], room: f32) -> Result<(), Error> {
    pages.height -= 11.0;
    pages.need(room + 2.0 * HEADING.size);
    pages.row(&[across(title, Style { colour, ..HEADING })])
}

fn rule(pages: &mut Pages, gap: f32) {
    pages.fill([LEFT, pages.height - gap, WIDTH, 0.5], RULE);
    pages.height -= gap + 8.0;
}

fn across(text: &str, style: Style) -> Cell<'_> {
    Cell { text, style, left: LEFT, width: WIDTH }
}

fn labelled<'a>(label: &'a str, text: &'a str, style: Style, left: f32, width: f32) -> [Cell<'a>; 2] {
    [
        Cell { text: label, style: LABEL, left, width: LABEL_WIDTH },
        Cell { text, style, left: left + LABEL_WIDTH, width: width - LABEL_WIDTH },
    ]
}
