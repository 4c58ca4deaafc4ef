use super::{Act, Document, NOTICE, day};

impl Document {
    pub fn plain_text(&self) -> String {
        let facts: String = self.facts().map(|(label, value)| format!("{label}: {value}\n")).collect();
        let sections: String =
            self.sections(Act::to_string).map(|(heading, text)| format!("\n{heading}\n{text}\n")).collect();
        format!("{facts}{sections}\n{NOTICE}\n")
    }

    /// Whom it is about and who wrote it, as far as that is known.
    pub(super) fn facts(&self) -> impl Iterator<Item = (&'static str, String)> {
        let facts = [
            ("Patient", self.patient_name()),
            ("Patient ID", self.patient.id.clone()),
            ("Issuer", self.patient.issuer.clone()),
            ("Born", self.patient.birth_date.map(day)),
            ("Synthetic", self.synthetic.then(|| "a phantom, not a person".to_owned())),
            ("Study", self.study.uid.clone()),
            ("Date", Some(self.study.date.map_or("unknown".to_owned(), day))),
            ("Accession", self.study.accession.clone()),
            ("Status", Some(self.status())),
            ("Model", Some(self.assistance())),
        ];
        facts.into_iter().filter_map(|(label, value)| Some((label, value?)))
    }
}
