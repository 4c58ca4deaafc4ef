//! What `app doctor` says of the models.

use serde::Serialize;

use super::check_loads;
use crate::{ModelRole, Models, Result};

#[derive(Serialize)]
pub struct ModelHealth {
    pub name: String,
    pub in_use: bool,
    /// Why it cannot be used.
    pub fault: Option<String>,
}

impl Models {
    /// Every installed model and every model in use, also those that [`Self::list`] leaves out as broken.
    pub async fn check(&self) -> Result<Vec<ModelHealth>> {
        let settings = self.archive.settings().await?;
        let in_use: Vec<_> =
            ModelRole::ALL.into_iter().filter_map(|role| role.chosen(&settings)).map(str::to_owned).collect();
        let spare = self.installed_names()?.into_iter().filter(|name| !in_use.contains(name));
        let mut models = Vec::new();
        for name in in_use.iter().cloned().chain(spare) {
            let checked = self.open(&name).await.and_then(|model| Ok(check_loads(&model)?));
            models.push(ModelHealth {
                in_use: in_use.contains(&name),
                fault: checked.err().map(|it| it.to_string()),
                name,
            });
        }
        Ok(models)
    }
}
