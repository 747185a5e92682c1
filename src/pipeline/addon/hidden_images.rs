//! Reports the images that leave the catalog with a secret value. A bundle is usually built without
//! the secrets, so its search cannot see them.

use super::objects::stable_name;
use super::setting::SecretSetting;
use crate::diagnostic::{Diagnostic, rule};
use crate::kube::{image, image_search, object};
use crate::model::Node;
use crate::pipeline::images::secret_image_hint;
use crate::sys::bytes;

pub struct HiddenImage {
    /// Must not be shown or stored, since it is a part of a secret.
    pub name: String,
    owner: String,
    settings: Vec<String>,
}

/// The clear images in each of the source's objects.
pub fn clear_images(objects: &[Node]) -> Vec<Vec<String>> {
    let of_object = |object| {
        let mentions = image_search::search(object).into_iter();
        mentions.filter(|it| it.doubt.is_none()).map(|it| it.text).collect()
    };
    objects.iter().map(of_object).collect()
}

/// The images of `before` that `objects` no longer show, now that their secrets are `settings`.
pub fn find(
    before: Vec<Vec<String>>,
    objects: &[Node],
    settings: &[SecretSetting],
) -> Vec<HiddenImage> {
    let mut hidden = Vec::new();
    for ((before, after), object) in before.into_iter().zip(clear_images(objects)).zip(objects) {
        for name in before.into_iter().filter(|it| !after.contains(it)) {
            let last_part = bytes::last_part(image::repository_of(&name), b'/');
            let holds =
                |it: &&SecretSetting| it.value.as_ref().is_some_and(|it| it.contains(last_part));
            let settings = settings.iter().filter(holds).map(|it| it.name.clone()).collect();
            let owner = format!("{} {}", object::kind(object), stable_name(object));
            hidden.push(HiddenImage { name, owner, settings });
        }
    }
    hidden
}

impl HiddenImage {
    pub fn warning(&self, addon: &str) -> Diagnostic {
        let message = format!(
            "a secret value of the {} names an image, which a bundle will leave out",
            self.owner
        );
        Diagnostic::warning(message)
            .rule(rule::DOUBTFUL_IMAGE)
            .notes(self.settings.iter().map(|it| format!("see the value of the setting {it}")))
            .hint(secret_image_hint(addon))
    }
}
