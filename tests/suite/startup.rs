//! `check` gives the verdict of the real programs on the examples in `tests/fixtures/startup/`.
//! The real suite confirms those verdicts.

use std::collections::HashSet;

use crate::common::startup::*;
use crate::common::*;

fn agrees_with_the_examples(program: &str) {
    let (sandbox, mut seen, mut wrong) = (Sandbox::new(), HashSet::new(), Vec::new());
    // An example that holds for both releases is tried on the newer one only.
    for release in RELEASES.into_iter().rev() {
        prepare(&sandbox, release);
        for case in examples(program, release).iter().filter(|it| seen.insert(it.line())) {
            let errors = errors_of_check(&sandbox, program, &case.write(&sandbox, program, "case"));
            if errors.is_empty() != case.runs {
                wrong.push(format!("{} # {}: {}", case.line(), release.0, errors.join("; ")));
            }
            std::fs::remove_dir_all(sandbox.path("case")).unwrap();
        }
    }
    assert!(!seen.is_empty());
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), seen.len(), wrong.join("\n"));
}

#[test]
fn etcd() {
    agrees_with_the_examples("etcd");
}

#[test]
fn kube_apiserver() {
    agrees_with_the_examples("kube-apiserver");
}

#[test]
fn kube_controller_manager() {
    agrees_with_the_examples("kube-controller-manager");
}

#[test]
fn kube_scheduler() {
    agrees_with_the_examples("kube-scheduler");
}

#[test]
fn kube_proxy() {
    agrees_with_the_examples("kube-proxy");
}

#[test]
fn kubelet() {
    agrees_with_the_examples("kubelet");
}
