//! The DICOMweb client: QIDO-RS, WADO-RS and STOW-RS.

use std::collections::HashSet;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use dicom_core::Tag;
use dicom_dictionary_std::tags;
use imaging::MAX_FILE_BYTES;
use serde_json::Value;
use ureq::http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use ureq::http::{HeaderValue, Response};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, TcpConnector};
use ureq::{Agent, Body, RequestBuilder};

use super::https::Https;
use super::message::{DUPLICATE_INSTANCE, Elements, UTF_8};
use super::query::{Key, MAX_PARTS, asking_for, series_keys};
use super::{Arrival, Error, Listing, Matches, Pacs, Query, Result, Sink, Watch, checked_uid, multipart};
use crate::dicom::Instance;
use crate::tls;

const PAGE: usize = 100;
/// Azure's reason for refusing an object that it has.
const ALREADY_STORED: u16 = 45070;
const JSON: &str = "application/dicom+json";
/// As it is stored: left to itself, a server decompresses.
const ANY_DICOM: &str = r#"multipart/related; type="application/dicom"; transfer-syntax=*"#;

/// Has no `Debug` or `Display`, so that no message can hold it.
pub enum Credentials {
    Basic { user: String, password: String },
    Bearer(String),
}

pub struct Web {
    agent: Agent,
    root: String,
    authorization: Option<HeaderValue>,
}

impl Web {
    /// `tls` is for an https address. `timeout` is for each wait.
    pub fn new(
        root: &str,
        credentials: Option<Credentials>,
        tls: Option<tls::Client>,
        timeout: Duration,
    ) -> Result<Web> {
        if credentials.is_some() && !root.starts_with("https://") {
            return Err(Error::Invalid(
                "Credentials are never sent unencrypted. Use the server's https address.".into(),
            ));
        }
        let config = Agent::config_builder()
            // Patient data goes to the address that the user gave, and through or to no other.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout));
        let authorization = credentials.map(authorization).transpose()?;
        let agent = match tls {
            Some(tls) => {
                let connector = ().chain(TcpConnector::default()).chain(Https(tls));
                Agent::with_parts(config.build(), connector, DefaultResolver::default())
            }
            None => config.build().new_agent(),
        };
        Ok(Web { agent, root: root.to_owned(), authorization })
    }

    fn authorised<B>(&self, request: RequestBuilder<B>) -> RequestBuilder<B> {
        self.authorization.iter().fold(request, |request, value| request.header(AUTHORIZATION, value))
    }

    fn get(&self, path: &str, accept: &str) -> RequestBuilder<ureq::typestate::WithoutBody> {
        self.authorised(self.agent.get(format!("{}/{path}", self.root))).header(ACCEPT, accept)
    }

    fn page(&self, path: &str, keys: &[Key], offset: usize, limit: usize) -> Result<Vec<Value>> {
        let (asked, matched): (Vec<_>, Vec<_>) = keys.iter().partition(|(_, value)| value.is_empty());
        let (plain, escaped): (Vec<_>, Vec<_>) =
            matched.into_iter().partition(|(_, value)| !value.contains(needs_escape));
        // Written out, since the HTTP client would escape commas and wildcards too.
        let asked = asked.iter().map(|(tag, _)| name(*tag)).collect::<Vec<_>>().join(",");
        let plain: String = plain.iter().map(|(tag, value)| format!("&{}={value}", name(*tag))).collect();
        let is_fuzzy = |(tag, name): &Key| *tag == tags::PATIENT_NAME && !name.is_empty() && !name.contains('*');
        let fuzzy = if keys.iter().any(is_fuzzy) { "&fuzzymatching=true" } else { "" };
        let request =
            self.get(&format!("{path}?offset={offset}&limit={limit}&includefield={asked}{plain}{fuzzy}"), JSON);
        let response = request.query_pairs(escaped.iter().map(|(tag, value)| (name(*tag), value))).call()?;
        match successful(response)?.body_mut().read_to_vec()?.trim_ascii() {
            [] => Ok(Vec::new()),
            body => serde_json::from_slice(body).map_err(|_| Error::garbled("it is not DICOM JSON")),
        }
    }

    /// The matches, each `unique` once, and whether there are more. A server may shorten a page without a word, so
    /// only a page with nothing new ends the list.
    fn search(&self, path: &str, keys: &[Key], unique: Tag, limit: usize) -> Result<(Vec<Value>, bool)> {
        let (mut found, mut seen, mut offset) = (Vec::new(), HashSet::new(), 0);
        while found.len() <= limit {
            let page = self.page(path, keys, offset, PAGE)?;
            let (known, length) = (found.len(), page.len());
            found.extend(page.into_iter().filter(|item| seen.insert(text(item, unique))));
            if found.len() == known {
                // A full page over again: the server ignores the offset, and may hold more.
                return Ok((found, length >= PAGE));
            }
            offset += length;
        }
        found.truncate(limit);
        Ok((found, true))
    }

    fn instance(&self, study_uid: &str, listed: &Value) -> Result<Vec<u8>> {
        let [series, instance] = [tags::SERIES_INSTANCE_UID, tags::SOP_INSTANCE_UID].map(|tag| text(listed, tag));
        let path =
            format!("studies/{study_uid}/series/{}/instances/{}", checked_uid(&series)?, checked_uid(&instance)?);
        let (head, body) = successful(self.get(&path, ANY_DICOM).call()?)?.into_parts();
        let content_type = head.headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !content_type.to_ascii_lowercase().starts_with("multipart/") {
            return Err(Error::garbled("it is not multipart"));
        }
        let body = body.into_with_config().limit(MAX_FILE_BYTES).read_to_vec()?;
        Ok(multipart::unwrap(content_type, &body).ok_or(Error::Lost)?.to_vec())
    }
}

impl Pacs for Web {
    fn test(&self) -> Result<()> {
        // Names a study that nobody has, so that a test reads no patient's data.
        let keys = [(tags::STUDY_INSTANCE_UID, "2.25.0".to_owned()), (tags::STUDY_DATE, String::new())];
        self.page("studies", &keys, 0, 1).map(drop)
    }

    fn find_studies(&self, query: &Query) -> Result<Matches> {
        let keys = query.keys();
        let mut refusal = None;
        for (asked, attempt) in
            [Some(keys.clone()), without_escapes(&keys), without_wildcards(&keys)].iter().flatten().zip(0..)
        {
            match self.search("studies", asked, tags::STUDY_INSTANCE_UID, query.limit) {
                // A server may refuse wildcards or fuzzy matching. It is an error only if it refuses every way of asking.
                Err(error @ Error::Http(400 | 501)) if attempt == 0 => refusal = Some(error),
                Err(Error::Http(400 | 501)) => {}
                Err(error) => return Err(error),
                Ok((found, _)) if found.is_empty() => refusal = None,
                Ok((found, more)) => {
                    let mut listings = listings(&found, &keys)?;
                    listings.retain(|listing| attempt == 0 || query.fits_name(listing));
                    return Ok(query.narrow(Matches { listings, more }));
                }
            }
        }
        refusal.map_or(Ok(Matches::default()), Err)
    }

    fn find_series(&self, study_uid: &str) -> Result<Vec<Listing>> {
        let (path, keys) = (format!("studies/{}/series", checked_uid(study_uid)?), series_keys());
        listings(&self.search(&path, &keys, tags::SERIES_INSTANCE_UID, MAX_PARTS)?.0, &keys)
    }

    /// Object by object, which bounds memory and tells how many are missing.
    fn retrieve(&self, study_uid: &str, sink: &mut Sink, watch: &dyn Watch) -> Result<Option<u32>> {
        let path = format!("studies/{}/instances", checked_uid(study_uid)?);
        let keys = asking_for(&[tags::SERIES_INSTANCE_UID, tags::SOP_INSTANCE_UID]);
        let (instances, more) = self.search(&path, &keys, tags::SOP_INSTANCE_UID, MAX_PARTS)?;
        if more {
            return Err(Error::Invalid("The study has too many objects for a radiograph's. Choose another.".into()));
        }
        let mut missing = 0;
        for listed in &instances {
            if watch.is_cancelled() {
                return Err(Error::Cancelled);
            }
            match self.instance(study_uid, listed) {
                Ok(file) => missing += usize::from(sink(Arrival { file, requested: true }).is_err()),
                Err(Error::Http(_) | Error::Invalid(_)) => missing += 1,
                Err(error) => return Err(error),
            }
        }
        if missing == 0 { Ok(Some(instances.len() as u32)) } else { Err(Error::Incomplete(missing)) }
    }

    fn store(&self, instance: &Instance) -> Result<()> {
        let (content_type, body) = multipart::wrap(&instance.bytes);
        let request = self.authorised(self.agent.post(format!("{}/studies", self.root)));
        let mut response = request.header(ACCEPT, JSON).content_type(content_type).send(&body)?;
        let receipt: Value = serde_json::from_slice(&response.body_mut().read_to_vec()?).unwrap_or_default();
        let first = |item: &Value, tag| item[name(tag)]["Value"][0].clone();
        match first(&first(&receipt, tags::FAILED_SOP_SEQUENCE), tags::FAILURE_REASON).as_u64() {
            Some(reason) if [DUPLICATE_INSTANCE, ALREADY_STORED].map(u64::from).contains(&reason) => Ok(()),
            Some(reason) => Err(Error::Status(reason as u16)),
            None => {
                successful(response)?;
                // A login page answers 200 too.
                let stored = first(&receipt, tags::REFERENCED_SOP_SEQUENCE);
                let confirmed = text(&stored, tags::REFERENCED_SOP_INSTANCE_UID) == instance.uid;
                confirmed.then_some(()).ok_or_else(|| Error::garbled("it does not confirm the report"))
            }
        }
    }
}

/// Debian's Orthanc 1.10 matches an escape as it stands, and so would deny that "AB 7" has priors.
fn without_escapes(keys: &[Key]) -> Option<Vec<Key>> {
    let loose: Vec<Key> = keys.iter().map(|(tag, value)| (*tag, value.replace(needs_escape, "*"))).collect();
    let matches_everyone = |(_, value): &Key| value.contains('*') && !value.contains(char::is_alphanumeric);
    (loose != keys && !loose.iter().any(matches_everyone)).then_some(loose)
}

/// Azure and Google know no wildcards. Their fuzzy matching finds names by the starts of their words.
fn without_wildcards(keys: &[Key]) -> Option<Vec<Key>> {
    let mut keys = keys.to_vec();
    let (_, name) = keys.iter_mut().find(|(tag, _)| *tag == tags::PATIENT_NAME)?;
    *name = name.split(['*', '?', '^']).filter(|start| !start.is_empty()).collect::<Vec<_>>().join(" ");
    (!name.is_empty()).then_some(keys)
}

fn needs_escape(letter: char) -> bool {
    !letter.is_ascii_alphanumeric() && !"-._*?".contains(letter)
}

fn successful(response: Response<Body>) -> Result<Response<Body>> {
    match response.status().as_u16() {
        200..=299 => Ok(response),
        status @ (401 | 403) => Err(Error::Unauthorised(status)),
        status => Err(Error::Http(status)),
    }
}

fn authorization(credentials: Credentials) -> Result<HeaderValue> {
    let value = match credentials {
        Credentials::Basic { user, password } => {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        }
        Credentials::Bearer(token) => format!("Bearer {}", token.trim()),
    };
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| Error::Invalid("The token has a line break or a control character. Copy it again.".into()))?;
    value.set_sensitive(true);
    Ok(value)
}

/// A tag as DICOM JSON and QIDO spell it.
fn name(Tag(group, element): Tag) -> String {
    format!("{group:04X}{element:04X}")
}

/// An attribute of DICOM JSON (PS3.18 F.2) as a data set would hold it.
fn text(item: &Value, tag: Tag) -> String {
    let values = item[name(tag)]["Value"].as_array().into_iter().flatten().map(|value| match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        name => {
            ["Alphabetic", "Ideographic", "Phonetic"].map(|group| name[group].as_str().unwrap_or_default()).join("=")
        }
    });
    values.collect::<Vec<_>>().join("\\").trim_end_matches('=').to_owned()
}

/// By way of a C-FIND identifier, so that names and dates read alike over both protocols.
fn listings(items: &[Value], keys: &[Key]) -> Result<Vec<Listing>> {
    let listing = |item| {
        let identifier = Elements::default().with_text(tags::SPECIFIC_CHARACTER_SET, UTF_8);
        let identifier =
            keys.iter().fold(identifier, |identifier, &(tag, _)| identifier.with_text(tag, &text(item, tag)));
        Listing::read(&identifier.encode()).map_err(Error::garbled)
    };
    items.iter().map(listing).collect()
}
