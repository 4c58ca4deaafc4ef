//! Asks the hub for a file, from behind whatever stands between a hospital and it.
//!
//! The `hf-hub` crate does not serve: version 1.0 neither resumes a download nor reads `HF_HUB_OFFLINE`, and it would add a
//! second HTTP client.

use std::fs::File;
use std::io::{self, Read, Write};
use std::time::Duration;

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Response, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, Proxy, RequestBuilder};

use crate::Progress;

const PATIENCE_SECONDS: u64 = 30;
const TRIES: u32 = 4;
/// The models' one worker waits meanwhile.
const LONGEST_WAIT_SECONDS: u64 = 60;

/// Each names a cause and a remedy, and ends so that another remedy can follow.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("HF_HUB_OFFLINE forbids it. Unset that variable")]
    Offline,
    #[error(
        "access was refused ({0}). If the model is gated or private, accept its terms and set HF_TOKEN to a valid token"
    )]
    Refused(StatusCode),
    #[error("the hub has no such file. Check the model's name and revision")]
    Missing,
    #[error("the hub is busy ({0}). Try again in {1} seconds")]
    Busy(StatusCode, u64),
    #[error("a web page came in its place, as from a proxy that blocks it. Ask for the address to be allowed")]
    WebPage,
    #[error("the proxy refused it ({0}). Set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT")]
    Proxy(String),
    #[error("the server fell silent. Try again, with more seconds in HF_HUB_DOWNLOAD_TIMEOUT if the line is slow")]
    Silent,
    #[error("what arrived has the SHA-256 {found}, not the hub's {stated}, and was discarded. Try again")]
    Garbled { found: String, stated: String },
    #[error("{0}. Make room on that disk")]
    Disk(io::Error),
    #[error("{0}. Check the connection and the proxy")]
    Connection(ureq::Error),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Failure {
        match error {
            ureq::Error::ConnectProxyFailed(cause) => Failure::Proxy(cause),
            ureq::Error::Timeout(phase) if phase != ureq::Timeout::Connect => Failure::Silent,
            error => Failure::Connection(error),
        }
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub(super) fn endpoint() -> String {
    variable("HF_ENDPOINT").map_or("https://huggingface.co".into(), |url| url.trim_end_matches('/').to_owned())
}

pub(super) struct Download<'a> {
    url: &'a str,
    agent: Agent,
}

impl Download<'_> {
    pub fn of(url: &str) -> Result<Download<'_>, Failure> {
        if variable("HF_HUB_OFFLINE").is_some_and(|it| ["1", "on", "true", "yes"].contains(&&*it.to_lowercase())) {
            return Err(Failure::Offline);
        }
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|it| it.parse::<u32>().ok()).filter(|&it| it > 0);
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
            .proxy(Proxy::try_from_env().or_else(|| system_proxy(url)))
            // The hub redirects to itself for a small file, and for a large one to a store that must not see the token.
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(PATIENCE_SECONDS)))
            .timeout_per_read(Some(Duration::from_secs(seconds.map_or(PATIENCE_SECONDS, u64::from))));
        Ok(Download { url, agent: config.build().new_agent() })
    }

    /// The hub tags a large file with its SHA-256, and a small one with a shorter Git id. The server that it redirects
    /// to has tags of its own.
    pub fn stated_checksum(&self) -> Result<Option<String>, Failure> {
        let response = ask(|| self.agent.head(self.url).config().max_redirects(0).build())?;
        let tag = ["x-linked-etag", "etag"].into_iter().find_map(|name| text_of(&response, name));
        let is_sha256 = |tag: &&str| hex::decode(tag).is_ok_and(|bytes| bytes.len() == Sha256::output_size());
        Ok(tag.map(|tag| tag.trim_start_matches("W/").trim_matches('"')).filter(is_sha256).map(str::to_owned))
    }

    /// Writes at the end of `file` what it lacks.
    pub fn complete(&self, file: &mut File, progress: Progress) -> Result<(), Failure> {
        let mut done = file.metadata().map_err(Failure::Disk)?.len();
        let response = ask(|| self.agent.get(self.url).header(header::RANGE, format!("bytes={done}-")))?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            return Ok(());
        }
        // A small file has no checksum, so such a page would stay in the cache for good.
        if response.body().mime_type() == Some("text/html") {
            return Err(Failure::WebPage);
        }
        if response.status() != StatusCode::PARTIAL_CONTENT {
            done = 0;
            files::shorten(file, done).map_err(Failure::Disk)?;
        }
        let total = done + response.body().content_length().unwrap_or(0);
        let (mut body, mut buffer) = (response.into_body().into_reader(), vec![0; 1 << 18]);
        loop {
            progress(done, total);
            let count = body.read(&mut buffer).map_err(ureq::Error::from)?;
            if count == 0 {
                return file.sync_all().map_err(Failure::Disk);
            }
            file.write_all(&buffer[..count]).map_err(Failure::Disk)?;
            done += count as u64;
        }
    }
}

/// Sends a request with the user's token, and again for as long as a busy server asks for a short wait.
fn ask(request: impl Fn() -> RequestBuilder<WithoutBody>) -> Result<Response<Body>, Failure> {
    let mut tries = 0;
    loop {
        tries += 1;
        let response = match variable("HF_TOKEN") {
            Some(token) => request().header(header::AUTHORIZATION, format!("Bearer {token}")).call()?,
            None => request().call()?,
        };
        let status = response.status();
        match status.as_u16() {
            ..=399 | 416 => return Ok(response),
            401 | 403 => return Err(Failure::Refused(status)),
            404 => return Err(Failure::Missing),
            429 | 502..=504 => match asked_wait(&response).unwrap_or(1 << tries) {
                seconds if tries == TRIES || seconds > LONGEST_WAIT_SECONDS => {
                    return Err(Failure::Busy(status, seconds));
                }
                seconds => std::thread::sleep(Duration::from_secs(seconds)),
            },
            other => return Err(ureq::Error::StatusCode(other).into()),
        }
    }
}

/// `Retry-After` holds seconds or a date.
fn asked_wait(response: &Response<Body>) -> Option<u64> {
    let asked = text_of(response, "retry-after")?;
    let until = || Some((DateTime::parse_from_rfc2822(asked).ok()?.to_utc() - Utc::now()).num_seconds());
    asked.parse().ok().or_else(|| Some(until()?.try_into().unwrap_or(0)))
}

fn text_of<'a>(response: &'a Response<Body>, header: &str) -> Option<&'a str> {
    response.headers().get(header)?.to_str().ok()
}

/// The proxy of the system's settings. Windows' `https=HOST:PORT` names a plain proxy for secure addresses, which the
/// library reports as a secure one.
#[cfg(any(windows, target_os = "macos"))]
fn system_proxy(url: &str) -> Option<Proxy> {
    let found = hyper_util::client::proxy::matcher::Matcher::from_system().intercept(&url.parse().ok()?)?;
    Proxy::new(&found.uri().to_string().replacen("https://", "http://", 1)).ok()
}

/// Here the environment is the system's setting.
#[cfg(not(any(windows, target_os = "macos")))]
fn system_proxy(_url: &str) -> Option<Proxy> {
    None
}
