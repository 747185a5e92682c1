//! A chart puts the checksum of a Secret on its pods, so that they restart when the Secret changes.
//! Once the Secret is made of settings, the checksum has to be computed from those settings.

use super::holes::{self, token};
use super::leaves;
use super::setting::SecretSetting;
use crate::format::yaml::emit;
use crate::kube::object;
use crate::model::{Node, Value};
use crate::sys::fs;

pub fn is_annotation(path: &[String]) -> bool {
    matches!(path, [.., parent, _] if parent == "annotations" || parent == "podAnnotations")
}

/// Replaces the annotations at `places`, each an object's index and a path, and any other annotation
/// that is named as a Secret's checksum.
pub fn replace(
    objects: &mut [Node],
    mut places: Vec<(usize, Vec<String>)>,
    settings: &[SecretSetting],
) {
    for (index, node) in objects.iter_mut().enumerate().filter(|_| !settings.is_empty()) {
        leaves::each_scalar(node, &mut Vec::new(), &mut |path, _| {
            let key = path.last().map(|it| it.to_ascii_lowercase()).unwrap_or_default();
            if is_annotation(path) && key.contains("checksum") && key.contains("secret") {
                places.push((index, path.to_vec()));
            }
        });
    }
    for (index, path) in places {
        let data = data_for(&objects[index], objects);
        let read = settings.iter().filter(|it| holes::reads(&data, &it.name));
        let names = String::from_iter(read.map(|it| format!(" ~ {}", it.name)));
        let fixed = fs::sha256(data.as_bytes());
        let checksum = token(&format!("(\"{}\"{names}) | sha256", &fixed[..16]));
        if let Some(node) = leaves::at_mut(&mut objects[index], &path) {
            node.value = Value::String(if names.is_empty() { fixed } else { checksum });
        }
    }
}

/// The data of the Secrets and ConfigMaps that a workload names. If it names no Secret, it may
/// read any through the API, so all of them count.
fn data_for(workload: &Node, objects: &[Node]) -> String {
    let is_named = |holder: &&Node| {
        let mut is_named = false;
        workload
            .get("spec")
            .unwrap_or(workload)
            .walk(&mut |it| is_named |= it.as_str() == Some(object::name(holder)));
        is_named
    };
    let all = objects.iter().filter(|it| matches!(object::kind(it), "Secret" | "ConfigMap"));
    let has_named = all.clone().any(|it| object::kind(it) == "Secret" && is_named(&it));
    let holders = all.filter(|it| !has_named || is_named(it));
    let fields = holders.flat_map(|it| object::SECRET_FIELDS.map(|field| it.get(field)));
    emit(&Vec::from_iter(fields.flatten().cloned()))
}
