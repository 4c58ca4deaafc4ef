use crate::{Error, Result};

/// Runs file and pixel work off tokio's workers. A decoder's panic costs one request, not the process.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::damaged)?
}
