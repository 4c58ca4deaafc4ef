//! The client of DICOM's own protocol. Each request has an association to itself.

use std::time::{Duration, Instant};

use dicom_dictionary_std::{tags, uids};
use dicom_object::OpenFileOptions;
use dicom_transfer_syntax_registry::entries::{EXPLICIT_VR_LITTLE_ENDIAN, IMPLICIT_VR_LITTLE_ENDIAN};
use dicom_ul::ClientAssociationOptions;
use dicom_ul::association::Error as LinkError;

use super::link::{Link, MAX_PDU_BYTES};
use super::message::*;
use super::query::{Key, MAX_PARTS, series_keys};
use super::storage::{COMPRESSED, UNCOMPRESSED, take};
use super::{AeTitle, Error, Listing, Matches, Pacs, Query, Result, Sink, Watch, checked_uid};
use crate::dicom::Instance;
use crate::tls;

/// C-GET delivers only the classes that we name. These may come in any transfer syntax that we decode.
const RADIOGRAPHS: [&str; 4] = [
    uids::COMPUTED_RADIOGRAPHY_IMAGE_STORAGE,
    uids::DIGITAL_X_RAY_IMAGE_STORAGE_FOR_PRESENTATION,
    uids::DIGITAL_X_RAY_IMAGE_STORAGE_FOR_PROCESSING,
    uids::SECONDARY_CAPTURE_IMAGE_STORAGE,
];
/// What else a radiograph's study holds. Left out, each would count as a failure.
const COMPANIONS: [&str; 7] = [
    uids::BASIC_TEXT_SR_STORAGE,
    uids::ENHANCED_SR_STORAGE,
    uids::COMPREHENSIVE_SR_STORAGE,
    uids::X_RAY_RADIATION_DOSE_SR_STORAGE,
    uids::KEY_OBJECT_SELECTION_DOCUMENT_STORAGE,
    uids::GRAYSCALE_SOFTCOPY_PRESENTATION_STATE_STORAGE,
    uids::ENCAPSULATED_PDF_STORAGE,
];

/// Pending responses are optional (PS3.4 C.4.2.3.1), so a server may say nothing while it moves a study or recalls it
/// from tape. It is given this many time-outs for each object.
const MOVE_TIMEOUTS: u32 = 20;
/// How often a retrieval looks up from its wait.
const POLL: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retrieval {
    Get,
    /// The objects go to whoever [receives](super::receive) under our AE title, not to the retrieval's sink.
    Move,
}

pub struct Dimse {
    pub host_and_port: String,
    pub title: AeTitle,
    pub own_title: AeTitle,
    pub retrieval: Retrieval,
    pub tls: Option<tls::Client>,
    /// For each wait, not for a whole request.
    pub timeout: Duration,
}

/// Whether objects of this storage class are films as a detector took them.
pub fn is_film(class: &str) -> bool {
    RADIOGRAPHS.contains(&class) && class != uids::SECONDARY_CAPTURE_IMAGE_STORAGE
}

impl Dimse {
    /// Every node knows implicit VR little endian.
    fn proposing<'a>(&'a self, class: &'a str) -> ClientAssociationOptions<'a> {
        self.options().with_presentation_context(class, vec![uids::IMPLICIT_VR_LITTLE_ENDIAN])
    }

    fn options(&self) -> ClientAssociationOptions<'_> {
        ClientAssociationOptions::new()
            .calling_ae_title(self.own_title.as_str())
            .called_ae_title(self.title.as_str())
            .max_pdu_length(MAX_PDU_BYTES)
            .connection_timeout(self.timeout)
            .read_timeout(self.timeout)
            .write_timeout(self.timeout)
    }

    /// The link, and its presentation context for `class`.
    fn open(&self, options: ClientAssociationOptions, class: &str, service: &'static str) -> Result<(Link, u8)> {
        let (address, begun) = (self.host_and_port.as_str(), Instant::now());
        let link = match &self.tls {
            None => options.establish(address).map(Link::new),
            Some(tls) => {
                let host = address.rsplit_once(':').map_or(address, |(host, _)| host).trim_matches(['[', ']']);
                options.tls_config(tls.0.clone()).server_name(host).establish_tls(address).map(Link::new)
            }
        };
        let link = link.map_err(|error| match error {
            LinkError::NoAcceptedPresentationContexts { .. } => Error::NotOffered(service),
            // dicom-ul 0.10.1 says this of any server that says nothing, and drops the cause.
            LinkError::TlsNotSupported if begun.elapsed() >= self.timeout.mul_f32(0.9) => Error::TimedOut,
            LinkError::TlsNotSupported => Error::HungUp,
            error => match Error::from(error) {
                Error::Lost => Error::HungUp,
                error => error,
            },
        })??;
        let context = link.accepted().find(|context| context.abstract_syntax == class).map(|context| context.id);
        Ok((link, context.ok_or(Error::NotOffered(service))?))
    }

    fn find(&self, identifier: Elements, limit: usize) -> Result<Matches> {
        let class = uids::STUDY_ROOT_QUERY_RETRIEVE_INFORMATION_MODEL_FIND;
        let (mut link, context) = self.open(self.proposing(class), class, "C-FIND")?;
        link.send(Message::request(context, C_FIND, class, Some(identifier.encode())))?;
        let mut matches = Matches::default();
        loop {
            let response = link.expect()?;
            match response.status(C_FIND)? {
                status if is_pending(status) && matches.listings.len() < limit => {
                    matches.listings.push(Listing::read(&response.data.unwrap_or_default()).map_err(Error::garbled)?);
                }
                // Many servers send every match regardless of a C-CANCEL, so this ends the search.
                status if is_pending(status) => {
                    link.abort();
                    return Ok(Matches { more: true, ..matches });
                }
                status @ (SUCCESS | CANCELLED) => {
                    link.release();
                    return Ok(Matches { more: status == CANCELLED, ..matches });
                }
                status => return Err(Error::Status(status)),
            }
        }
    }

    fn request_study(&self, identifier: Vec<u8>) -> Result<(Link, u8, u16)> {
        if self.retrieval == Retrieval::Move {
            let class = uids::STUDY_ROOT_QUERY_RETRIEVE_INFORMATION_MODEL_MOVE;
            let (mut link, context) = self.open(self.proposing(class), class, "C-MOVE")?;
            let request = Message::request(context, C_MOVE, class, Some(identifier));
            let command = request.command.with_text(tags::MOVE_DESTINATION, self.own_title.as_str());
            link.send(Message { command, ..request })?;
            return Ok((link, context, C_MOVE));
        }
        let class = uids::STUDY_ROOT_QUERY_RETRIEVE_INFORMATION_MODEL_GET;
        let mut options = self.proposing(class);
        for stored in RADIOGRAPHS.into_iter().chain(COMPANIONS) {
            options = options.with_role_selection(stored, false, true);
            // A context for each transfer syntax, so that the server need convert nothing.
            for syntax in
                UNCOMPRESSED.into_iter().chain(COMPRESSED.into_iter().filter(|_| RADIOGRAPHS.contains(&stored)))
            {
                options = options.with_presentation_context(stored, vec![syntax]);
            }
        }
        let (mut link, context) = self.open(options, class, "C-GET")?;
        link.send(Message::request(context, C_GET, class, Some(identifier)))?;
        Ok((link, context, C_GET))
    }
}

impl Pacs for Dimse {
    fn test(&self) -> Result<()> {
        let (mut link, context) = self.open(self.proposing(uids::VERIFICATION), uids::VERIFICATION, "C-ECHO")?;
        link.send(Message::request(context, C_ECHO, uids::VERIFICATION, None))?;
        let status = link.expect()?.status(C_ECHO)?;
        link.release();
        if status == SUCCESS { Ok(()) } else { Err(Error::Status(status)) }
    }

    fn find_studies(&self, query: &Query) -> Result<Matches> {
        let study_uid = query.study_uid.as_deref().unwrap_or_default();
        let identifier = identifier("STUDY", &query.keys()).with_uid(tags::STUDY_INSTANCE_UID, study_uid);
        Ok(query.narrow(self.find(identifier, query.limit)?))
    }

    fn find_series(&self, study_uid: &str) -> Result<Vec<Listing>> {
        let identifier = identifier("SERIES", &series_keys());
        Ok(self.find(identifier.with_uid(tags::STUDY_INSTANCE_UID, checked_uid(study_uid)?), MAX_PARTS)?.listings)
    }

    fn retrieve(&self, study_uid: &str, sink: &mut Sink, watch: &dyn Watch) -> Result<Option<u32>> {
        let identifier = identifier("STUDY", &[]).with_uid(tags::STUDY_INSTANCE_UID, checked_uid(study_uid)?);
        let (mut link, context, field) = self.request_study(identifier.encode())?;
        let allowed = self.timeout * if field == C_MOVE { MOVE_TIMEOUTS } else { 1 };
        let mut arrivals = watch.arrivals();
        link.poll_every(POLL)?;
        let (status, last) = loop {
            let mut last_sign = Instant::now();
            let next = link.next_with(&mut |heard| {
                if watch.is_cancelled() {
                    return Err(Error::Cancelled);
                }
                if heard || std::mem::replace(&mut arrivals, watch.arrivals()) != arrivals {
                    last_sign = Instant::now();
                }
                if last_sign.elapsed() < allowed { Ok(()) } else { Err(Error::TimedOut) }
            });
            let message = match next {
                Err(error @ (Error::Cancelled | Error::TimedOut)) => {
                    // Some servers heed only the one, and some only the other.
                    let _ = link.send(Message::cancellation(context));
                    link.abort();
                    return Err(error);
                }
                next => next?.ok_or(Error::Lost)?,
            };
            if message.field() == C_STORE {
                take(&mut link, message, true, sink)?;
            } else if let status = message.status(field)?
                && !is_pending(status)
            {
                break (status, message.command);
            }
        };
        link.poll_every(self.timeout)?;
        link.release();
        let warned = last.number(tags::NUMBER_OF_WARNING_SUBOPERATIONS).map_or(0, u32::from);
        let sent = last.number(tags::NUMBER_OF_COMPLETED_SUBOPERATIONS).map(|completed| u32::from(completed) + warned);
        match last.number(tags::NUMBER_OF_FAILED_SUBOPERATIONS) {
            Some(failed @ 1..) => Err(Error::Incomplete(failed.into())),
            _ if status == SUCCESS || is_warning(status) => Ok(sent),
            _ => Err(Error::Status(status)),
        }
    }

    fn store(&self, instance: &Instance) -> Result<()> {
        let class = instance.class.as_str();
        let options = self.options().with_presentation_context(class, UNCOMPRESSED.into());
        let (mut link, context) = self.open(options, class, "storage of reports or their pictures")?;
        let data = data_set(instance, link.transfer_syntax(context)?)
            .map_err(|cause| Error::Invalid(format!("The report cannot be encoded ({cause}).")))?;
        let request = Message::request(context, C_STORE, class, Some(data));
        let command = request.command.with_uid(tags::AFFECTED_SOP_INSTANCE_UID, &instance.uid);
        link.send(Message { command, ..request })?;
        let status = link.expect()?.status(C_STORE)?;
        link.release();
        match status {
            SUCCESS | DUPLICATE_INSTANCE => Ok(()),
            _ if is_warning(status) => Ok(()),
            _ => Err(Error::Status(status)),
        }
    }
}

fn identifier(level: &str, keys: &[Key]) -> Elements {
    let mut identifier = Elements::default().with_text(tags::QUERY_RETRIEVE_LEVEL, level);
    if keys.iter().any(|(_, value)| !value.is_ascii()) {
        identifier = identifier.with_text(tags::SPECIFIC_CHARACTER_SET, UTF_8);
    }
    keys.iter().fold(identifier, |identifier, (tag, value)| identifier.with_text(*tag, value))
}

fn data_set(instance: &Instance, transfer_syntax: &str) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let syntax = match transfer_syntax {
        uids::EXPLICIT_VR_LITTLE_ENDIAN => EXPLICIT_VR_LITTLE_ENDIAN.erased(),
        _ => IMPLICIT_VR_LITTLE_ENDIAN.erased(),
    };
    let mut bytes = Vec::new();
    OpenFileOptions::new().from_reader(instance.bytes.as_slice())?.write_dataset_with_ts(&mut bytes, &syntax)?;
    Ok(bytes)
}
