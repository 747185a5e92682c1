//! Lists the images that a rendering needs. Nothing here runs during a render: the commands that
//! need the images ask for them.

use super::{RenderOutput, RenderedFile};
use crate::catalog::Addon;
use crate::kube::image_search::{self, ImageDoubt, ImageMention};
use crate::kube::{image, object};
use crate::model::{Node, Origin, Reads};
use crate::secret;
use crate::sys::bytes;

/// A reference to a container image, with the place where it is written.
#[derive(Clone, Debug)]
pub struct ImageUse {
    pub name: String,
    pub origin: Origin,
    /// True if the kubelet would pull the image even when the runtime already has it.
    pub is_always_pulled: bool,
    pub addon: Option<String>,
    /// The kind and the name of the object that refers to the image.
    pub object: Option<String>,
    /// Where the reference is in the object.
    pub field: String,
    pub evidence: ImageEvidence,
}

/// How an image is known to be needed.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageEvidence {
    /// A container or an image volume names it.
    Container,
    /// It is under `images:`. `written` is its name before `KUBE_ADDON_REGISTRY` was applied.
    Declared { written: String },
    /// The search found a text that is clearly an image.
    Found,
    /// The search found a text that may be an image. It is reported, and not packed.
    Doubtful(ImageDoubt),
}

const IN_SECRET: ImageDoubt = "kubekiln takes no names from secrets";

impl RenderOutput {
    /// The images that containers and image volumes name, and those under `images:`.
    pub fn images(&self) -> Vec<ImageUse> {
        let mut images = self.declared_images.clone();
        for file in &self.files {
            images.extend(file.objects.iter().flat_map(|object| of_containers(object, file)));
        }
        images
    }

    /// The other images that the addons' objects mention, without those that `not_images:` rules
    /// out and the doubts that `images:` settles.
    pub fn found_images(&self, addons: &[Addon]) -> Vec<ImageUse> {
        let mut found = Vec::new();
        for addon in addons.iter().filter(|addon| self.addons.contains(&addon.name)) {
            let name = Some(addon.name.as_str());
            let files = self.files.iter().filter(|file| file.template.group.addon() == name);
            let declared = self.declared_images.iter().filter(|it| it.addon.as_deref() == name);
            let mut own: Vec<_> = declared.cloned().collect();
            for file in files {
                for object in file.objects.iter() {
                    let containers = of_containers(object, file);
                    let is_new = |it: &ImageMention| {
                        !containers.iter().any(|known| is_same_text(known, it))
                            && !addon.not_images.iter().any(|pattern| matches(&it.text, pattern))
                    };
                    let mentions = image_search::search(object).into_iter().filter(is_new);
                    own.extend(mentions.filter_map(|it| of_mention(it, object, file)));
                    own.extend(containers);
                }
            }
            found.extend(own.iter().flat_map(|image| settled(image, &own)));
        }
        found
    }

    /// Whether an image of this name is packed with the addon, or is ruled out by `not_images:`.
    pub fn settles(&self, addon: &Addon, name: &str) -> bool {
        let is_it = |other: &str| image::fully_qualified(other) == image::fully_qualified(name);
        let is_packed = |it: ImageUse| match &it.evidence {
            _ if it.addon.as_ref() != Some(&addon.name) => false,
            ImageEvidence::Doubtful(_) => false,
            ImageEvidence::Declared { written } => is_it(written),
            _ => is_it(&it.name),
        };
        let found = self.found_images(std::slice::from_ref(addon));
        addon.not_images.iter().any(|pattern| matches(name, pattern))
            || self.images().into_iter().chain(found).any(is_packed)
    }
}

/// The nodes that one setting fills in share their place, so the texts must overlap too.
fn is_same_text(known: &ImageUse, mention: &ImageMention) -> bool {
    known.origin.place == mention.origin.place
        && (known.name.contains(&mention.text) || mention.text.contains(&known.name))
}

/// Whether a pattern of `not_images:` matches a text, as it is written or as it is listed.
fn matches(text: &str, pattern: &str) -> bool {
    let repository = image::repository_of(text);
    [text, repository, &image::fully_qualified(text)]
        .iter()
        .any(|it| bytes::has_pattern(it, pattern))
}

fn of_containers(object: &Node, file: &RenderedFile) -> Vec<ImageUse> {
    let mut images = Vec::new();
    let mut add = |node: Option<&Node>, policy: Option<&str>, field: &str| {
        let Some((node, name)) = node.zip(node.and_then(Node::as_str)) else { return };
        images.push(ImageUse {
            name: name.to_owned(),
            origin: node.origin.clone(),
            is_always_pulled: image::is_always_pulled(name, policy),
            addon: file.template.group.addon().map(str::to_owned),
            object: Some(title(object)),
            field: field.to_owned(),
            evidence: ImageEvidence::Container,
        });
    };
    object.walk(&mut |node| {
        for container in object::containers(node) {
            add(container.get("image"), container.text_at(&["imagePullPolicy"]), "image");
        }
        for volume in node.items_at("volumes") {
            let policy = volume.text_at(&["image", "pullPolicy"]);
            add(volume.at(&["image", "reference"]), policy, "image.reference");
        }
    });
    images
}

/// A clear image in a secret value becomes a doubt. A doubtful one is dropped, since a password
/// can have the same form.
fn of_mention(mention: ImageMention, object: &Node, file: &RenderedFile) -> Option<ImageUse> {
    let is_beside_secret =
        mention.origin.secret && !file.origin.secret && is_written_openly(&mention, object);
    let ImageMention { text, doubt, mut field, mut origin, is_always_pulled, .. } = mention;
    origin.secret |= file.origin.secret;
    if origin.secret {
        // The keys and the rest of the line may hold the secret.
        (field, origin.place) = (String::new(), origin.place.without_quoting());
    }
    if is_beside_secret {
        (origin.secret, origin.reads) = (false, Reads::default());
    }
    let evidence = match (doubt, origin.secret) {
        (Some(_), true) => return None,
        (None, true) => ImageEvidence::Doubtful(IN_SECRET),
        (Some(doubt), false) => ImageEvidence::Doubtful(doubt),
        (None, false) => ImageEvidence::Found,
    };
    if !origin.secret {
        let repository = image::repository_of(&text);
        let pieces = [&text, repository, bytes::last_part(repository, b'/')];
        let narrowed = pieces.iter().find_map(|piece| origin.place.narrowed_to(piece));
        origin.place = narrowed.unwrap_or(origin.place);
    }
    let addon = file.template.group.addon().map(str::to_owned);
    let object = Some(title(object));
    Some(ImageUse { name: text, origin, is_always_pulled, addon, object, field, evidence })
}

/// Whether the template itself spells out a mention, outside any Secret and not as a password. Such
/// a text is public, even if another part of its string is secret.
fn is_written_openly(mention: &ImageMention, object: &Node) -> bool {
    let ImageMention { text, origin: Origin { place, .. }, .. } = mention;
    let Some(written) = place.catalog_text() else { return false };
    let mut is_in_secret = false;
    object.walk(&mut |node| {
        if object::kind(node) == "Secret" {
            node.walk(&mut |inner| is_in_secret |= inner.origin.place == *place);
        }
    });
    // `password_values` gives a value only up to its first colon.
    let overlaps =
        |it: &str| it.contains(text.as_str()) || (!it.is_empty() && text.starts_with(it));
    let is_password = mention.has_secret_key || secret::password_values(written).any(overlaps);
    !is_in_secret && !is_password && place.narrowed_to(text).is_some()
}

fn title(object: &Node) -> String {
    let is_secret = object.at(&["metadata", "name"]).is_some_and(|name| name.origin.secret);
    let name = if is_secret { "" } else { object::name(object) };
    format!("{} {name}", object::kind(object)).trim_end().to_owned()
}

/// What the search adds for `image`, given all the images of its addon.
fn settled(image: &ImageUse, all: &[ImageUse]) -> Vec<ImageUse> {
    match image.evidence {
        ImageEvidence::Container | ImageEvidence::Declared { .. } => return Vec::new(),
        ImageEvidence::Found => return vec![image.clone()],
        ImageEvidence::Doubtful(_) => {}
    }
    let (mut is_settled, mut unredirected) = (false, Vec::new());
    for other in all {
        match &other.evidence {
            ImageEvidence::Doubtful(_) => {}
            ImageEvidence::Declared { written } if completes(written, &image.name) => {
                is_settled = true;
                // `KUBE_ADDON_REGISTRY` does not change the text, so the cluster uses this name.
                let (name, evidence) = (written.clone(), ImageEvidence::Found);
                let as_written = ImageUse { name, evidence, ..other.clone() };
                unredirected.extend((*written != other.name).then_some(as_written));
            }
            _ => {
                is_settled |=
                    image::fully_qualified(&other.name) == image::fully_qualified(&image.name)
            }
        }
    }
    if is_settled { unredirected } else { vec![image.clone()] }
}

/// Whether `text` is the image `declared`, or that image without its tag, its start or its end.
fn completes(declared: &str, text: &str) -> bool {
    let full = format!("/{}", image::fully_qualified(declared));
    full.match_indices(&format!("/{text}")).any(|(at, found)| {
        let rest = &full[at + found.len()..];
        rest.is_empty() || rest.starts_with([':', '@', '/'])
    })
}
