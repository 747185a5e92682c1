//! The state that a node keeps between boots, for old values that a transition cannot read from the
//! node's files. That happens when a component is turned off, when the machine resets /etc, and
//! when a value exists only as a setting.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::value::InvariantValue;
use crate::diagnostic::{Result, Source};
use crate::host::StoredJson;
use crate::pipeline::boot::ProgramVersions;
use crate::pipeline::inputs::Inputs;
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, Disk};

const HINT: &str =
    "delete the file; the next boot can then check changes only against the node's pods and units";
const STATE: StoredJson = StoredJson { path: "var/lib/kubekiln/state.json", format: 1, hint: HINT };
const INVARIANTS: StoredJson =
    StoredJson { path: "var/lib/kubekiln/invariants.json", format: 1, hint: HINT };

/// The legacy fields of `state.json` that hold an invariant's value, as field, invariant and
/// component. A boot migrates them to `invariants.json`.
const MOVED_FIELDS: [(&str, &str, &str); 7] = [
    ("kubernetes", "skipped-minor", ""),
    ("runtime", "runtime-switch", ""),
    ("service_range", "service-range", ""),
    ("etcd", "etcd-minor", "etcd"),
    ("etcd_member", "member-name", "etcd"),
    ("etcd_peer", "member-address", "etcd"),
    ("etcd_data", "etcd-data", "etcd"),
];

pub struct History {
    pub state: StoredState,
    pub(super) remembered: Remembered,
}

/// The contents of `state.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredState {
    /// The kubelet's version, if it is known.
    pub kubelet: Option<String>,
    pub programs: ProgramVersions,
    #[serde(flatten, skip_serializing)]
    other_fields: BTreeMap<String, serde_json::Value>,
}

/// The contents of `invariants.json`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Remembered {
    /// The last values, by invariant and then by component. A node-wide value has an empty
    /// component name.
    pub values: BTreeMap<String, BTreeMap<String, InvariantValue>>,
    /// The name and contents of each invariant file that the last boot had besides the built-in
    /// ones.
    pub declarations: Vec<(String, String)>,
}

impl History {
    pub fn read(disk: &dyn Disk) -> Result<Self> {
        let state: StoredState = STATE.read(disk)?.unwrap_or_default();
        let mut remembered: Remembered = INVARIANTS.read(disk)?.unwrap_or_default();
        for (field, invariant, component) in MOVED_FIELDS {
            if let Some(text) = state.other_fields.get(field).and_then(|it| it.as_str()) {
                let items = text.split(',').map(Into::into).collect();
                let value =
                    InvariantValue { items, secret: false, is_as_given: field == "etcd_data" };
                remembered
                    .values
                    .entry(invariant.into())
                    .or_default()
                    .insert(component.into(), value);
            }
        }
        Ok(Self { state, remembered })
    }

    /// The items of an invariant's last value, for each component. Secret values are left out.
    pub fn values(&self, invariant: &str) -> impl Iterator<Item = &[String]> + use<'_> {
        let values = self.remembered.values.get(invariant).into_iter().flat_map(BTreeMap::values);
        values.filter(|it| !it.secret && !it.is_as_given).map(|it| it.items.as_slice())
    }

    pub fn declarations(&self) -> Vec<Arc<Source>> {
        let source = |(name, text): &(String, String)| Source::new(name, text.clone()).into();
        self.remembered.declarations.iter().map(source).collect()
    }

    /// Records the versions of the programs. If the kubelet reported none, its version is taken
    /// from `KUBELET_VERSION`, or else from the bundle that provides the kubelet.
    pub(super) fn record_versions(
        &mut self,
        answers: ProgramVersions,
        inputs: &Inputs,
        context: &NodeContext,
    ) {
        let given = Some(context.setting(known::KUBELET_VERSION)).filter(|it| !it.binding.secret);
        let bundled = || {
            let is_kubelet = |name: &str| name.split_once('/').is_some_and(|it| it.1 == "kubelet");
            let mut indexes = inputs.bundles.iter().map(|bundle| &bundle.index);
            let index = indexes.rfind(|it| it.programs().any(|(name, _)| is_kubelet(name)))?;
            index.kubernetes_version.clone()
        };
        let kubelet = answers.get("kubelet").map(|answer| answer.version.clone());
        let kubelet = kubelet.or_else(|| given?.text().ok()?).or_else(bundled);
        self.state.kubelet = kubelet.or(self.state.kubelet.take());
        self.state.programs = answers;
    }

    /// Returns the path, contents and mode of each history file. `state.json` is written last,
    /// because its legacy fields must survive until `invariants.json` has been written.
    pub fn files(&self) -> [(&'static str, String, u32); 2] {
        [
            (INVARIANTS.path, INVARIANTS.text(&self.remembered), fs::PRIVATE),
            (STATE.path, STATE.text(&self.state), fs::PUBLIC),
        ]
    }
}
