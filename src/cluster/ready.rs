//! Tells whether workloads have rolled out, and which pod holds one back.

use std::time::Instant;

use serde_json::Value as Json;

use super::kinds::{condition, items, text};
use super::request::{ApiRequest, escaped};
use super::view::ClusterView;
use super::wanted::WantedObject;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

#[derive(Debug, PartialEq)]
pub enum Readiness {
    Ready,
    Pending(String),
    Failed(String),
}

/// Reads the workloads among `wanted`, and returns those that are not ready.
pub fn unready<'w>(
    view: &mut ClusterView,
    wanted: &[&'w WantedObject<'w>],
) -> Vec<(&'w WantedObject<'w>, Readiness)> {
    let workloads = Vec::from_iter(wanted.iter().copied().filter(|it| it.is_workload()));
    view.read(&Vec::from_iter(workloads.iter().map(|it| it.address())));
    let state = |it: &WantedObject| match (view.unread.get(&it.id), view.live.get(&it.id)) {
        (Some(failure), _) => Readiness::Pending(failure.message.clone()),
        // A Job can be set to disappear when it finishes.
        (_, None) if it.object["spec"]["ttlSecondsAfterFinished"].is_u64() => Readiness::Ready,
        (_, None) => Readiness::Failed("it was deleted".into()),
        (_, Some(live)) => readiness(live),
    };
    workloads
        .into_iter()
        .map(|it| (it, state(it)))
        .filter(|(_, it)| *it != Readiness::Ready)
        .collect()
}

/// The workloads that are not ready yet, each with the error to report if it stays so. Fails if one
/// has failed for good.
pub fn waits<'w>(
    view: &mut ClusterView,
    wanted: &[&'w WantedObject<'w>],
) -> Result<Vec<(String, Diagnostic)>> {
    let (mut waits, mut errors) = (Vec::new(), Diagnostics::default());
    for (WantedObject { id, .. }, state) in unready(view, wanted) {
        let error =
            |message: String| Diagnostic::error(message).notes(pod_problems(view, view.object(id)));
        match state {
            Readiness::Failed(cause) => {
                errors.push(
                    error(format!("{id} has failed: {cause}"))
                        .hint("fix the cause, delete it, and run this again"),
                );
            }
            Readiness::Pending(cause) => {
                let error = error(format!("{id} did not become ready in time: {cause}"));
                waits.push((
                    format!("{id} to become ready"),
                    error.hint(
                        "it has been applied; fix the cause, or wait longer with `--timeout`",
                    ),
                ));
            }
            Readiness::Ready => {}
        }
    }
    errors.checked().map(|_| waits)
}

pub fn await_rollouts<'w>(view: &mut ClusterView, wanted: &[&'w WantedObject<'w>]) -> Result<()> {
    let since = Instant::now();
    loop {
        let waits = waits(view, wanted)?;
        let Some((first, _)) = waits.first() else { return Ok(()) };
        view.client.announce(first);
        if !view.client.pause(since) {
            return Err(waits.into_iter().map(|(_, error)| error).collect());
        }
    }
}

fn readiness(live: &Json) -> Readiness {
    let (spec, status) = (&live["spec"], &live["status"]);
    let count = |field: &str| status[field].as_u64().unwrap_or(0);
    let replicas = spec["replicas"].as_u64().unwrap_or(1);
    let (wanted, ready, updated) = match text(&live["kind"]) {
        "Job" if spec["suspend"] == true => return Readiness::Ready,
        "Pod" if condition(live, "Ready")["status"] == "True" => return Readiness::Ready,
        "Job" | "Pod" => return completion(live),
        "Deployment" if spec["paused"] == true => return Readiness::Ready,
        "Deployment" => (replicas, count("availableReplicas"), count("updatedReplicas")),
        "DaemonSet" => (
            count("desiredNumberScheduled"),
            count("numberAvailable"),
            count("updatedNumberScheduled"),
        ),
        "StatefulSet" => {
            let held_back =
                spec["updateStrategy"]["rollingUpdate"]["partition"].as_u64().unwrap_or(0);
            (replicas, count("readyReplicas"), count("updatedReplicas") + held_back)
        }
        _ => (replicas, count("readyReplicas"), replicas),
    };
    if ready < wanted {
        Readiness::Pending(format!("{ready} of {wanted} pods are ready"))
    } else if status["observedGeneration"].as_u64() < live["metadata"]["generation"].as_u64() {
        Readiness::Pending("its rollout has not begun".into())
    } else if updated < wanted && spec["updateStrategy"]["type"] != "OnDelete" {
        Readiness::Pending(format!("{updated} of {wanted} pods are updated"))
    } else if live["kind"] == "Deployment" && count("replicas") > updated {
        Readiness::Pending("old pods are still running".into())
    } else {
        Readiness::Ready
    }
}

/// Whether a Job or a Pod has run to its end.
pub fn completion(live: &Json) -> Readiness {
    let (failed, phase) = (condition(live, "Failed"), &live["status"]["phase"]);
    if live.is_null() {
        Readiness::Failed("it was deleted".into())
    } else if condition(live, "Complete")["status"] == "True" || phase == "Succeeded" {
        Readiness::Ready
    } else if failed["status"] == "True" {
        Readiness::Failed(explained(failed))
    } else if phase == "Failed" {
        Readiness::Failed("it ended with an error".into())
    } else {
        Readiness::Pending("it has not finished".into())
    }
}

/// Names the first few pods of a workload that are not ready, each with its reason.
pub fn pod_problems(view: &ClusterView, live: &Json) -> Vec<String> {
    if live["kind"] == "Pod" || live.is_null() {
        return pod_problem(live).into_iter().collect();
    }
    let path = format!("/api/v1/namespaces/{}/pods", escaped(text(&live["metadata"]["namespace"])));
    let request =
        ApiRequest::get(&path).with("labelSelector", &label_selector(&live["spec"]["selector"]));
    let Ok(pods) = view.client.send_once(&request.with("limit", "500")) else { return Vec::new() };
    let mut problems = Vec::from_iter(items(&pods["items"]).iter().filter_map(pod_problem).take(3));
    let failure = condition(live, "ReplicaFailure");
    if failure["status"] == "True" {
        problems.push(explained(failure));
    } else if items(&pods["items"]).is_empty() {
        problems.push("it has no pods; its events may say why".into());
    }
    problems
}

fn label_selector(selector: &Json) -> String {
    // A ReplicationController's selector is the labels themselves.
    let labels = selector.get("matchLabels").unwrap_or(selector).as_object().into_iter().flatten();
    let labels = labels.filter_map(|(key, it)| Some(format!("{key}={}", it.as_str()?)));
    let expressions = items(&selector["matchExpressions"]).iter().map(|it| {
        let (key, values) =
            (text(&it["key"]), Vec::from_iter(items(&it["values"]).iter().map(text)).join(","));
        match text(&it["operator"]) {
            "Exists" => key.to_owned(),
            "DoesNotExist" => format!("!{key}"),
            operator => format!("{key} {} ({values})", operator.to_lowercase()),
        }
    });
    Vec::from_iter(labels.chain(expressions)).join(",")
}

fn pod_problem(pod: &Json) -> Option<String> {
    let (name, status) = (pod["metadata"]["name"].as_str()?, &pod["status"]);
    if condition(pod, "Ready")["status"] == "True" || status["phase"] == "Succeeded" {
        return None;
    }
    let mut containers =
        items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    let stuck =
        containers.find(|it| it["ready"] != true && it["state"]["terminated"]["exitCode"] != 0);
    let reason = match (stuck, condition(pod, "PodScheduled")) {
        (_, scheduled) if scheduled["status"] == "False" => explained(scheduled),
        (Some(container), _) => {
            let (name, state) = (text(&container["name"]), &container["state"]);
            match (state.get("waiting"), state.get("terminated")) {
                (Some(waiting), _) => format!("container {name}: {}", explained(waiting)),
                // A container's last message is its own output, which may hold secrets.
                (_, Some(end)) => format!(
                    "container {name}: {}, exit code {}",
                    text(&end["reason"]),
                    end["exitCode"]
                ),
                _ => format!("container {name} is running, but not ready"),
            }
        }
        _ => text(&status["phase"]).to_owned(),
    };
    Some(format!("pod {name}: {reason}"))
}

fn explained(state: &Json) -> String {
    let parts = ["reason", "message"].into_iter().filter_map(|key| state[key].as_str());
    Vec::from_iter(parts).join(": ")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_workload_is_ready_only_once_its_new_pods_are() {
        let done = json!({"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "availableReplicas": 2,
            "readyReplicas": 2, "desiredNumberScheduled": 2, "numberAvailable": 2, "updatedNumberScheduled": 2});
        for (kind, fields) in [
            ("Deployment", ["observedGeneration", "updatedReplicas", "availableReplicas"]),
            ("StatefulSet", ["observedGeneration", "updatedReplicas", "readyReplicas"]),
            ("DaemonSet", ["observedGeneration", "updatedNumberScheduled", "numberAvailable"]),
        ] {
            let live = json!({"kind": kind, "metadata": {"generation": 2}, "spec": {"replicas": 2}, "status": done});
            assert_eq!(readiness(&live), Readiness::Ready);
            for field in fields {
                let mut behind = live.clone();
                behind["status"][field] = 1.into();
                assert!(matches!(readiness(&behind), Readiness::Pending(_)), "{kind} {field}");
            }
        }
    }
}
