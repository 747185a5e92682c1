//! An API server with no controllers, and `apply` as a master runs it.

use crate::common::node::INIT;
use crate::common::*;
use crate::host::*;

pub const INPUTS: &str = "-e cluster/kube-env -e versions -e cluster/kube-master-certs";

pub const WIDGETS: &str = "
--- {apiVersion: example.test/v1, kind: Widget, metadata: {name: a, namespace: widgets}}
--- {apiVersion: v1, kind: Namespace, metadata: {name: widgets}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.test}
spec:
  group: example.test
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
";

pub fn with_api_server(test: impl FnOnce(&Host)) {
    in_box(NEWEST, |host| {
        host.shell(&format!("kubekiln {INIT}; kubekiln boot -d flatcar {INPUTS}")).ok();
        ["etcd", "kube-apiserver"].into_iter().for_each(|name| host.start_pod(name));
        host.sandbox.write("mine/catalog.yaml", "format: 1");
        test(host);
    });
}

pub fn config_map(name: &str, value: &str) -> String {
    format!(
        "--- {{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{a: '{value}'}}}}\n"
    )
}

impl Host {
    /// With the catalog `mine`.
    pub fn apply(&self, arguments: &str) -> Outcome {
        self.shell(&format!("kubekiln apply {INPUTS} -c mine {arguments}"))
    }

    /// Writes an addon into `mine` and applies it. Only the API server checks it.
    pub fn addon(&self, name: &str, objects: &[&str]) -> Outcome {
        self.sandbox.write(&format!("mine/addons/{name}/all.yaml"), objects.concat());
        self.apply(&format!("{name} --no-check --timeout 30s"))
    }

    pub fn field(&self, object: &str, path: &str) -> String {
        self.shell(&format!("kubectl get {object} -o jsonpath='{{{path}}}'")).ok()
    }

    pub fn has(&self, object: &str) -> bool {
        !self.shell(&format!("kubectl get {object} --ignore-not-found -o name")).ok().is_empty()
    }
}
