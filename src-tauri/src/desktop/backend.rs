//! What the page can ask of Rust, whichever web view shows it. Every command only delegates to a use case of `reading`.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use chrono::NaiveDate;
use reading::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::OnceCell;
use tokio::sync::broadcast::error::RecvError;

pub type Answer<T> = std::result::Result<T, Failure>;

pub enum Reply {
    Json(String),
    Bytes(Vec<u8>),
}

impl Reply {
    fn json(value: &impl Serialize) -> Reply {
        Reply::Json(serde_json::to_string(value).expect("wire types are made for JSON"))
    }
}

/// When the archive cannot be opened the window still opens, and every command answers with the reason until it is rebuilt.
pub struct Backend {
    at_start: Answer<Workstation>,
    rebuilt: OnceCell<Workstation>,
    options: Options,
    tell_page: Arc<dyn Fn(Event) + Send + Sync>,
}

/// Boxed, so that no stack frame holds every command's future.
type Running<'a> = Pin<Box<dyn Future<Output = Answer<Reply>> + Send + 'a>>;

macro_rules! commands {
    ($station:ident; $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $call:expr $(=> $topic:ident)?;)*) => {
        fn command(name: &str) -> Option<fn(&Backend, Value) -> Running<'_>> {
            match name {
                $(stringify!($name) => Some(|backend, arguments| Box::pin(async move {
                    #[derive(Deserialize)]
                    struct Arguments { $($argument: $type),* }
                    let Arguments { $($argument),* } = parse(arguments)?;
                    let $station = backend.station()?;
                    let result: reading::Result<$result> = $call;
                    $(backend.announce(&[Topic::$topic]);)?
                    Ok(Reply::json(&result?))
                })),)*
                _ => None,
            }
        }
    };
}

include!("commands.rs");

fn invalid(message: String) -> Failure {
    Failure { code: ErrorCode::Invalid, message }
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Answer<T> {
    serde_json::from_value(arguments).map_err(|cause| invalid(format!("A value cannot be used: {cause}. Check it.")))
}

impl Backend {
    /// Begins to watch the archive and to serve the PACS. Call it inside the runtime.
    pub fn start(
        workstation: reading::Result<Workstation>,
        options: Options,
        tell_page: impl Fn(Event) + Send + Sync + 'static,
    ) -> Backend {
        let at_start = workstation.map_err(Failure::from);
        let backend = Backend { at_start, rebuilt: OnceCell::new(), options, tell_page: Arc::new(tell_page) };
        if let Ok(station) = &backend.at_start {
            backend.forward_events(&station.activity);
            serve(station.clone());
        }
        backend
    }

    pub async fn call(&self, name: &str, arguments: Value) -> Answer<Reply> {
        match name {
            "pixels" => self.pixels(arguments).await,
            "rebuild" => Ok(Reply::json(&Box::pin(self.rebuild()).await?)),
            _ => command(name).ok_or_else(|| invalid(format!("There is no command {name:?}.")))?(self, arguments).await,
        }
    }

    /// The PNG at `IMAGE`, or a series' film at `IMAGE-onto-IMAGE`. As addresses, only those that scroll into view are loaded.
    pub async fn thumbnail(&self, path: &str) -> Option<Vec<u8>> {
        let (viewer, id) = (&self.station().ok()?.viewer, |text: &str| text.parse().ok().map(ImageId));
        match path.split_once("-onto-") {
            Some((image, onto)) => viewer.aligned_film(id(image)?, id(onto)?).await.ok(),
            None => viewer.thumbnail(id(path)?).await.ok(),
        }
    }

    fn station(&self) -> Answer<&Workstation> {
        self.rebuilt.get().map_or_else(|| self.at_start.as_ref().map_err(Failure::clone), Ok)
    }

    /// Raw bytes, since JSON would take seconds: the 16-bit values, then `Display` as JSON, then that JSON's length.
    async fn pixels(&self, arguments: Value) -> Answer<Reply> {
        #[derive(Deserialize)]
        struct Arguments {
            image: ImageId,
            curve: u32,
            preview: bool,
        }
        let (Arguments { image, curve, preview }, viewer) = (parse(arguments)?, &self.station()?.viewer);
        let Pixels { display, values } =
            if preview { viewer.preview(image, curve).await? } else { viewer.pixels(image, curve).await? };
        let display = serde_json::to_vec(&display).expect("a display has only numbers and strings");
        let length = (display.len() as u32).to_le_bytes();
        Ok(Reply::Bytes([bytemuck::cast_slice(&values), display.as_slice(), &length].concat()))
    }

    /// Apart from the other commands, which need an open archive.
    async fn rebuild(&self) -> Answer<ImportSummary> {
        let mut summary = ImportSummary::default();
        if self.at_start.is_err() {
            let rebuilding = async || {
                let follow = |activity: &Activity| self.forward_events(activity);
                let station;
                (station, summary) = Workstation::rebuild(self.options.clone(), follow).await?;
                serve(station.clone());
                Answer::Ok(station)
            };
            self.rebuilt.get_or_try_init(rebuilding).await?;
            self.announce(&[Topic::Studies, Topic::Settings]);
        }
        Ok(summary)
    }

    /// Goes ahead of a command's answer, and also of its failure, which may have come half way.
    fn announce(&self, topics: &[Topic]) {
        (self.tell_page)(Event::Changed { topics: topics.to_vec() });
    }

    fn forward_events(&self, activity: &Activity) {
        let (mut events, tell_page) = (activity.subscribe(), self.tell_page.clone());
        tokio::spawn(async move {
            loop {
                tell_page(match events.recv().await {
                    Ok(event) => event,
                    // Of the missed events, only these are not repeated by later ones.
                    Err(RecvError::Lagged(_)) => {
                        Event::Changed { topics: vec![Topic::Studies, Topic::Settings, Topic::Pacs] }
                    }
                    Err(RecvError::Closed) => return,
                });
            }
        });
    }
}

fn serve(station: Workstation) {
    tokio::spawn(async move { tokio::join!(station.activity.watch_archive(), station.pacs.serve()) });
}
