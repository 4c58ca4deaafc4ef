//! The minimal lower layer protocol: each message in a frame, and its answer in another.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use hl7_mllp::{CR, FS, MllpFrame, VT};

use super::{Condition, Header, Message, Party, Refusal, acknowledgement};
use crate::tls;

const MAX_BYTES: usize = 1 << 20;
const HANDSHAKE: Duration = Duration::from_secs(30);
const TOO_LONG: &str = "The message is longer than the limit of 1 MiB.";
const UNFRAMED: &str = "The message is not in an MLLP frame, which begins with the byte 0x0B.";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Write the address as a host and a port: ris.example.org:2575.")]
    Address,
    #[error("{address} cannot be reached: {cause}. Check the address, and that its listener runs.")]
    Unreachable { address: String, cause: io::Error },
    #[error("{0}")]
    Tls(String),
    #[error("No answer came in time. Check the receiving system, or allow it longer.")]
    Silent,
    #[error(
        "The connection ended before an acknowledgement came ({0}). Check the receiving system's log, and whether it expects TLS."
    )]
    Broken(io::Error),
    #[error("The answer does not acknowledge the result. {0} Tell the receiving system's administrator.")]
    NoAcknowledgement(String),
    #[error("The result was refused with {code} ({cause}). Tell the receiving system's administrator.")]
    Refused { code: String, cause: String },
}

impl Error {
    /// Another message would fare no better.
    pub fn is_about_the_receiver(&self) -> bool {
        matches!(self, Error::Unreachable { .. } | Error::Tls(_) | Error::Silent)
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Error {
        match (tls::explain(&cause), cause.kind()) {
            (Some(explanation), _) => Error::Tls(explanation),
            (None, io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) => Error::Silent,
            _ => Error::Broken(cause),
        }
    }
}

trait Stream: Read + Write + Send {}

impl<S: Read + Write + Send> Stream for S {}

enum Frame {
    Whole(Vec<u8>),
    /// Its start. The rest is still to be read.
    TooLong(Vec<u8>),
    /// What has come so far.
    Missing(Vec<u8>),
}

/// `None` when the other end has closed between two frames.
fn read_frame(stream: &mut impl BufRead) -> io::Result<Option<Frame>> {
    loop {
        let waiting = match stream.fill_buf() {
            // Few senders close TLS politely.
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => &[],
            filled => filled?,
        };
        match waiting {
            [] => return Ok(None),
            [VT, ..] => break,
            // The last frame's carriage return, which some senders leave out and others add to.
            [CR | b'\n' | b' ' | 0, ..] => stream.consume(1),
            other => return Ok(Some(Frame::Missing(other.to_vec()))),
        }
    }
    let mut frame = Vec::new();
    stream.take(MAX_BYTES as u64 + 2).read_until(FS, &mut frame)?;
    match frame.last() {
        Some(&FS) => frame.push(CR),
        _ if frame.len() > MAX_BYTES => return Ok(Some(Frame::TooLong(frame.split_off(1)))),
        _ => return Err(io::ErrorKind::UnexpectedEof.into()),
    }
    // A sender that was interrupted begins its frame again.
    let start = memchr::memmem::rfind(&frame, b"\x0BMSH").unwrap_or(0);
    Ok(Some(Frame::Whole(MllpFrame::decode(&frame[start..]).unwrap_or_default().to_vec())))
}

fn write_frame(stream: &mut impl Write, message: &str) -> io::Result<()> {
    stream.write_all(&MllpFrame::encode(message.as_bytes()))?;
    stream.flush()
}

/// Answers each message as `take` has decided, until the sender closes or turns out not to be listed.
/// `take` also hears of what could not be read.
pub fn receive(
    socket: TcpStream,
    tls: Option<&tls::Server>,
    us: &Party,
    mut take: impl FnMut(&Header, Result<&Message, Refusal>) -> Result<(), Refusal>,
) -> Result<(), Error> {
    let mut stream = BufReader::<Box<dyn Stream>>::new(match tls {
        Some(server) => {
            socket.set_read_timeout(Some(HANDSHAKE))?;
            let stream = server.accept(socket)?;
            stream.sock.set_read_timeout(None)?;
            Box::new(stream)
        }
        None => Box::new(socket),
    });
    while let Some(frame) = read_frame(&mut stream)? {
        let (bytes, message) = match &frame {
            Frame::Whole(bytes) => (bytes, Message::read(bytes)),
            Frame::TooLong(bytes) => (bytes, Err(Refusal::new(Condition::Malformed, TOO_LONG))),
            Frame::Missing(bytes) => (bytes, Err(Refusal::new(Condition::Malformed, UNFRAMED))),
        };
        let header = message.as_ref().map_or_else(|_| Header::of(bytes), |message| message.header.clone());
        let refusal = take(&header, message.as_ref().map_err(Refusal::clone)).err();
        if let Some(answer) = header.acknowledgement(us, refusal.as_ref()) {
            write_frame(stream.get_mut(), &answer)?;
        }
        // A sender reads its answer only when it has written all.
        if matches!(frame, Frame::TooLong(_)) {
            stream.skip_until(FS)?;
        }
        if matches!(frame, Frame::Missing(_)) || refusal.is_some_and(|it| it.condition == Condition::UnlistedSender) {
            break;
        }
    }
    Ok(())
}

pub fn check_address(address: &str) -> Result<(), Error> {
    let (host, port) = address.rsplit_once(':').ok_or(Error::Address)?;
    let is_name = host.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_".contains(letter));
    let is_host = is_name && !host.is_empty() || address.parse::<std::net::SocketAddr>().is_ok();
    (is_host && port.parse::<u16>().is_ok_and(|port| port > 0)).then_some(()).ok_or(Error::Address)
}

/// To a receiver of results, for one message.
pub struct Connection(Box<dyn Stream>);

impl Connection {
    pub fn open(address: &str, tls: Option<&tls::Client>, timeout: Duration) -> Result<Connection, Error> {
        let connect = || {
            let mut last = io::ErrorKind::AddrNotAvailable.into();
            for candidate in address.to_socket_addrs()? {
                match TcpStream::connect_timeout(&candidate, timeout) {
                    Ok(stream) => return Ok(stream),
                    Err(cause) => last = cause,
                }
            }
            Err(last)
        };
        let stream = connect().map_err(|cause| Error::Unreachable { address: address.to_owned(), cause })?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        let host = address.rsplit_once(':').map_or(address, |(host, _)| host);
        Ok(Connection(match tls {
            Some(client) => Box::new(client.connect(host, stream)?),
            None => Box::new(stream),
        }))
    }

    /// Succeeds only on a positive acknowledgement of `control_id`.
    pub fn send(mut self, message: &str, control_id: &str) -> Result<(), Error> {
        write_frame(&mut self.0, message)?;
        match read_frame(&mut BufReader::new(self.0))? {
            Some(Frame::Whole(answer)) => acknowledgement::check(&answer, control_id),
            Some(Frame::TooLong(_)) => Err(Error::NoAcknowledgement(TOO_LONG.into())),
            Some(Frame::Missing(_)) => Err(Error::NoAcknowledgement(UNFRAMED.into())),
            None => Err(Error::Broken(io::ErrorKind::UnexpectedEof.into())),
        }
    }
}
