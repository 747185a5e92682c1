//! The objects of one template: reading them, patching them, and what they must be.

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
    documents.iter().for_each(|document| text.warn_of_shell_syntax(document, warnings));
    if *group == Group::File {
        return documents.iter().map(|raw| typing.document(raw, typing.shape_of(raw))).collect();
    }
    let mut objects = Vec::new();
    for raw in documents.iter().flat_map(|document| unlisted(document, &typing)) {
        let object = typing.document(raw, typing.shape_of(raw))?;
        if object.value == Value::Null {
            continue;
        }
        let is_nameless =
            object::api_version(&object).is_empty() || object::kind(&object).is_empty();
        if is_nameless && *group != Group::Loose {
            return Diagnostic::error("this is not a Kubernetes object")
                .at(object.origin.place)
                .hint("give it an `apiVersion` and a `kind`; a patch is named NAME.patch.yaml, and a description addon.yaml")
                .into();
        }
        objects.push(object);
    }
    warnings.append(typing.warnings.take());
    Ok(objects)
}

/// The items of a `List`, or else the document itself.
fn unlisted<'r>(document: &'r Raw, typing: &Typing) -> &'r [Raw<'r>] {
    let field = |name| typing.text.text_at(document, &[name]).unwrap_or_default();
    // A custom resource may be called `AllowList`, and have `items` of its own.
    let is_built_in = |item: &str| {
        item.is_empty() || typing.schema.kind(&field("apiVersion"), item) != Shape::Any
    };
    let is_list = field("kind").strip_suffix("List").is_some_and(is_built_in);
    document.get("items").filter(|_| is_list).map_or(std::slice::from_ref(document), Raw::items)
}

/// The kubelet would silently run only the first document of a file.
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

/// The image's name at the user's registry, if it is one to redirect.
pub fn redirected(image: &str, context: &NodeContext) -> Result<Option<String>> {
    let path = image.strip_prefix(known::DEFAULT_REGISTRY).filter(|path| path.starts_with('/'));
    let Some(path) = path else { return Ok(None) };
    Ok(context.setting(known::KUBE_ADDON_REGISTRY).text()?.map(|registry| registry + path))
}
