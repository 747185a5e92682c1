//! Parses an expanded template into Kubernetes objects for `FileRenderer`. It also checks that a
//! static pod file holds one Pod, and redirects addon images to the user's registry.

use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::yaml::Raw;
use crate::kube::{Schema, Shape, object};
use crate::model::{Node, Reads, Value};
use crate::settings::{NodeContext, known};
use crate::template::{Expansion, Tokenized, Typing};

pub fn read(
    expansion: &Expansion,
    schema: &Schema,
    group: &Group,
    verbatim: bool,
    warnings: &mut Diagnostics,
) -> Result<Vec<Node>> {
    let Some(text) = Tokenized::new(expansion)? else { return Ok(Vec::new()) };
    let typing = Typing { text: &text, schema, verbatim, warnings: Default::default() };
    let documents = text.documents()?;
    documents.iter().for_each(|document| text.warn_about_shell_syntax(document, warnings));
    if *group == Group::File {
        let read = documents.iter().map(|raw| typing.document(raw, typing.shape_of(raw))).collect();
        warnings.append(typing.warnings.take());
        return read;
    }
    let mut objects = Vec::new();
    for raw in documents.iter().flat_map(|document| list_items_or_self(document, &typing)) {
        let object = typing.document(raw, typing.shape_of(raw))?;
        if object.value == Value::Null {
            continue;
        }
        let lacks_type =
            object::api_version(&object).is_empty() || object::kind(&object).is_empty();
        if lacks_type && *group != Group::Loose {
            return Diagnostic::error("this is not a Kubernetes object")
                .at(object.origin.place)
                .hint("give it an `apiVersion` and a `kind`; a patch must be named NAME.patch.yaml, and an addon's description addon.yaml")
                .into();
        }
        objects.push(object);
    }
    warnings.append(typing.warnings.take());
    Ok(objects)
}

/// The items of a `List`, or else the document itself.
pub fn list_items_or_self<'r>(document: &'r Raw, typing: &Typing) -> &'r [Raw<'r>] {
    let field = |name| typing.text.text_at(document, &[name]).unwrap_or_default();
    // A custom resource may be called `AllowList`, and have `items` of its own.
    let is_built_in = |item: &str| {
        item.is_empty() || typing.schema.kind(&field("apiVersion"), item) != Shape::Any
    };
    let is_list = field("kind").strip_suffix("List").is_some_and(is_built_in);
    document.get("items").filter(|_| is_list).map_or(std::slice::from_ref(document), Raw::items)
}

/// Fails unless the objects are exactly one Pod. The kubelet would silently run only the first
/// document of a file.
pub fn require_one_pod(objects: &[Node]) -> Result<()> {
    let Some((stray, what)) = object::not_one_pod(objects) else { return Ok(()) };
    Diagnostic::error(format!("a file in manifests/ must be one Pod, but this is {what}"))
        .rule(rule::ONE_POD_PER_FILE)
        .at(stray.origin.place.clone())
        .hint("give each pod a file; other objects go in addons/NAME/, node files in manifests/files/")
        .into()
}

pub fn redirect_images(object: &mut Node, context: &NodeContext) -> Result<()> {
    let mut outcome = Ok(());
    object::visit_containers(object, &mut |container| {
        let Some(image) = container.get_mut("image") else { return };
        match redirected(image.as_str().unwrap_or_default(), context) {
            Ok(None) => {}
            Ok(Some(name)) => {
                let registry = Reads::of_settings([known::KUBE_ADDON_REGISTRY]);
                image.value = Value::String(name);
                image.origin.reads = image.origin.reads.union(&registry);
            }
            Err(failure) => outcome = Err(failure),
        }
    });
    outcome
}

/// The image's name in `KUBE_ADDON_REGISTRY`. Returns `None` if that setting is unset, or if the
/// image is not from the default registry.
pub fn redirected(image: &str, context: &NodeContext) -> Result<Option<String>> {
    let path = image.strip_prefix(known::DEFAULT_REGISTRY).filter(|path| path.starts_with('/'));
    let Some(path) = path else { return Ok(None) };
    Ok(context.setting(known::KUBE_ADDON_REGISTRY).text()?.map(|registry| registry + path))
}
