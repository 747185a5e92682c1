//! Compares the runs of a source, and lists the strings that cannot go into the catalog as they
//! are: those that differ between runs, and those that `bundle build` refuses as secrets.

use super::objects;
use super::upstream::Renders;
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::object;
use crate::kube::secrets::{self, Reason};
use crate::model::{Node, Value};
use crate::settings::decode_base64;

/// One string of an object.
pub struct Leaf {
    /// The object's index.
    pub object: usize,
    /// The keys and list positions that lead to the string.
    pub path: Vec<String>,
    /// The text in the first, the second and the real run. A missing run repeats the first.
    pub texts: [String; 3],
    pub form: LeafForm,
    pub is_secret: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LeafForm {
    Plain,
    /// The object holds the text in base64, and `texts` are decoded.
    Encoded,
    /// A Secret's data that is not text. `texts` are in base64.
    Binary,
}

impl Leaf {
    pub fn varies(&self) -> bool {
        self.texts[0] != self.texts[1]
    }
}

/// Fails if the runs differ in more than their strings.
pub fn find(renders: &Renders, not_secrets: &[String]) -> Result<Vec<Leaf>> {
    let Renders { first, second, real, .. } = renders;
    let others = [second, real].map(|run| run.as_ref().unwrap_or(first));
    let unstable = |what: String| {
        Diagnostic::error(format!("the chart gives a different result each time, in {what}"))
            .hint("fix that part through the chart's values; only text can become a setting")
            .into()
    };
    if others.iter().any(|run| run.len() != first.len()) {
        return Err(unstable("its number of objects".into()));
    }
    let mut leaves = Vec::new();
    for (index, node) in first.iter().enumerate() {
        let (mut marked, mut found) = (node.clone(), Vec::new());
        let is_excepted = not_secrets.iter().any(|entry| objects::is_named(entry, node));
        secrets::visit(&mut marked, &mut |node, reason| {
            node.origin.secret |=
                matches!(reason, Reason::Holds(_)) || (reason != Reason::Likely && !is_excepted);
        });
        let (kind, mut path) = (object::kind(node), Vec::new());
        if !compare([&marked, &others[0][index], &others[1][index]], &mut path, &mut found) {
            return Err(unstable(format!(
                "`{}` of the {kind} {}",
                path.join("."),
                object::name(node)
            )));
        }
        for (path, texts, is_secret) in found {
            let is_data = kind == "Secret" && path.len() == 2 && path[0] == "data";
            let decoded = texts.each_ref().map(|it| String::from_utf8(decode_base64(it)?).ok());
            let (texts, form) = match decoded {
                [Some(a), Some(b), Some(c)] if is_data || a.starts_with("-----BEGIN") => {
                    ([a, b, c], LeafForm::Encoded)
                }
                _ => (texts, if is_data { LeafForm::Binary } else { LeafForm::Plain }),
            };
            leaves.push(Leaf { object: index, path, texts, form, is_secret });
        }
    }
    Ok(leaves)
}

/// Collects the strings that are secret or vary. Returns false, with `path` at the place, if the
/// nodes differ in another way.
fn compare(
    nodes: [&Node; 3],
    path: &mut Vec<String>,
    found: &mut Vec<(Vec<String>, [String; 3], bool)>,
) -> bool {
    let [first, second, real] = nodes;
    if let [Some(a), Some(b), Some(c)] = nodes.map(Node::as_str) {
        if a != b || first.origin.secret {
            found.push((path.clone(), [a, b, c].map(str::to_owned), first.origin.secret));
        }
        // Otherwise a stand-in has changed what the chart does.
        return a != b || a == c;
    }
    let size = |node: &Node| node.entries().len() + node.items().len();
    if size(first) == 0 || nodes.iter().any(|it| size(it) != size(first)) {
        return first == second && first == real;
    }
    let keys = first.entries().iter().map(|(key, _)| key.clone());
    keys.chain((0..first.items().len()).map(|at| at.to_string())).all(|step| {
        let [Some(a), Some(b), Some(c)] = nodes.map(|it| child(it, &step)) else { return false };
        path.push(step);
        compare([a, b, c], path, found) && path.pop().is_some()
    })
}

fn child<'a>(node: &'a Node, step: &str) -> Option<&'a Node> {
    node.get(step).or_else(|| node.items().get(step.parse::<usize>().ok()?))
}

pub fn at<'a>(node: &'a Node, path: &[String]) -> Option<&'a Node> {
    path.iter().try_fold(node, |node, step| child(node, step))
}

pub fn at_mut<'a>(node: &'a mut Node, path: &[String]) -> Option<&'a mut Node> {
    path.iter().try_fold(node, |node, step| match node.value {
        Value::List(_) => node.items_mut()?.get_mut(step.parse::<usize>().ok()?),
        _ => node.get_mut(step),
    })
}

/// Calls `visit` on each scalar, with the keys and list positions that lead to it.
pub fn each_scalar(
    node: &mut Node,
    path: &mut Vec<String>,
    visit: &mut impl FnMut(&[String], &mut Node),
) {
    let children: Vec<_> = match &mut node.value {
        Value::Map(entries) => entries.iter_mut().map(|(key, it)| (key.clone(), it)).collect(),
        Value::List(items) => {
            items.iter_mut().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        _ => return visit(path, node),
    };
    for (step, child) in children {
        path.push(step);
        each_scalar(child, path, visit);
        path.pop();
    }
}
