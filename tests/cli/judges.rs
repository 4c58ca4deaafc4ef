//! Other people's programs, which judge what we write and write what we must read. `scripts/test` installs them.

#[cfg(unix)]
use super::*;

#[cfg(unix)]
impl App {
    pub fn tool(&self, program: &str, arguments: &[&str]) -> String {
        let output = expect(0, self.program(program).args(arguments));
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
    }

    /// What dicom3tools' validator calls an error in a file.
    pub fn dicom_errors(&self, file: impl AsRef<Path>) -> Vec<String> {
        let output = self.program("dciodvfy").arg(file.as_ref()).output().expect("dicom3tools is installed");
        let remarks = String::from_utf8_lossy(&output.stderr);
        let errors = remarks.lines().filter(|line| line.contains("Error") || line.contains("Abort"));
        errors.map(str::to_owned).chain((!output.status.success()).then(|| output.status.to_string())).collect()
    }

    #[track_caller]
    pub fn assert_valid_dicom(&self, file: impl AsRef<Path>) {
        assert_eq!(self.dicom_errors(&file), [""; 0], "{:?}", file.as_ref());
    }

    /// As DCMTK reads it. Empty if it is empty or absent.
    pub fn attribute(&self, file: &str, name: &str) -> String {
        let line = self.tool("dcmdump", &["-q", "-Un", "+L", "-s", "+P", name, file]);
        line.split_once('[').and_then(|(_, rest)| rest.rsplit_once(']')).map_or("", |(value, _)| value).to_owned()
    }

    /// Writes a radiograph in a study of its own, with these attributes set by DCMTK, and returns the study's UID.
    pub fn write_film(&self, file: &str, attributes: &[&str]) -> String {
        fs::write(self.path(file), fs::read(case("plain_dx.dcm")).unwrap()).unwrap();
        let set = ["SpecificCharacterSet=ISO_IR 192"].iter().chain(attributes).flat_map(|attribute| ["-i", attribute]);
        self.tool(
            "dcmodify",
            &["-nb", "-gst", "-gse", "-gin"].into_iter().chain(set).chain([file]).collect::<Vec<_>>(),
        );
        self.attribute(file, "StudyInstanceUID")
    }

    /// By poppler, in one line, without the marks that it puts around right-to-left text.
    pub fn pdf_text(&self, file: &str) -> String {
        let text = self.tool("pdftotext", &["-layout", file, "-"]).replace(['\u{202A}', '\u{202B}', '\u{202C}'], "");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// What FHIR.js finds wrong, by the R4 specification's structures and value sets.
    pub fn fhir_errors(&self, resource: &Value) -> Vec<Value> {
        let validator = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../fhir-validator/node_modules/fhir");
        let script = "const [, validator, resource] = process.argv;
            const { messages } = new (require(validator).Fhir)().validate(JSON.parse(resource), { errorOnUnexpected: true });
            console.log(JSON.stringify(messages.filter(({ severity }) => ['error', 'fatal'].includes(severity))));";
        serde_json::from_str(&self.tool("node", &["-e", script, validator.to_str().unwrap(), &resource.to_string()]))
            .unwrap()
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
}
