//! What models are for. A new role is a variant of [`ModelRole`] and its lines here.

use nn::{Architecture, ModelFolder};

use crate::{ModelRole, Settings};

pub(crate) struct Role {
    /// In [`Settings::models`].
    key: &'static str,
    task: &'static str,
    /// Of the models that are trained here.
    pub architecture: Architecture,
    /// As `app train` names it.
    pub method: &'static str,
    /// Whether the window can fine-tune it on the archive.
    pub learns_in_window: bool,
    starter: Option<Starter>,
}

/// A model that is built into the binary.
#[derive(Clone, Copy)]
pub(super) struct Starter {
    pub name: &'static str,
    pub open: fn() -> nn::Result<ModelFolder>,
}

impl ModelRole {
    pub(crate) const ALL: [ModelRole; 4] = [ModelRole::Report, ModelRole::Change, ModelRole::Caption, ModelRole::Sight];

    pub(crate) fn details(self) -> Role {
        match self {
            ModelRole::Report => Role {
                key: "report",
                task: "drafts reports",
                architecture: Architecture::Hergen,
                method: "hergen",
                learns_in_window: true,
                starter: Some(Starter { name: "hergen-starter", open: hergen::starter }),
            },
            ModelRole::Change => Role {
                key: "change",
                task: "judges change",
                architecture: Architecture::Protrans,
                method: "protrans",
                learns_in_window: true,
                starter: Some(Starter { name: "protrans-starter", open: protrans::starter }),
            },
            ModelRole::Caption => Role {
                key: "caption",
                task: "captions change",
                architecture: Architecture::Captioner,
                method: "captioner",
                learns_in_window: false,
                starter: None,
            },
            ModelRole::Sight => Role {
                key: "sight",
                task: "sees findings",
                architecture: Architecture::Sight,
                method: "sight",
                learns_in_window: true,
                starter: Some(Starter { name: "sight-starter", open: sight::starter }),
            },
        }
    }

    pub(crate) fn of(model: &ModelFolder) -> ModelRole {
        match model.identity().role {
            nn::Role::Report => ModelRole::Report,
            nn::Role::Change => ModelRole::Change,
            nn::Role::Caption => ModelRole::Caption,
            nn::Role::Sight => ModelRole::Sight,
        }
    }

    pub fn task(self) -> &'static str {
        self.details().task
    }

    /// The name of the model in use. `None` for a role that has no starter, until a model is chosen for it.
    pub(crate) fn chosen(self, settings: &Settings) -> Option<&str> {
        settings.models.get(self.details().key).map(String::as_str).or(self.starter_name())
    }

    pub(super) fn choose(self, name: &str, settings: &mut Settings) {
        let key = self.details().key;
        if is_starter(name) {
            settings.models.remove(key);
        } else {
            settings.models.insert(key.to_owned(), name.to_owned());
        }
    }

    pub(super) fn starter_name(self) -> Option<&'static str> {
        self.details().starter.map(|starter| starter.name)
    }
}

pub(super) fn starters() -> impl Iterator<Item = Starter> {
    ModelRole::ALL.into_iter().filter_map(|role| role.details().starter)
}

pub(super) fn starter(name: &str) -> Option<Starter> {
    starters().find(|starter| starter.name == name)
}

pub(crate) fn is_starter(name: &str) -> bool {
    starter(name).is_some()
}
