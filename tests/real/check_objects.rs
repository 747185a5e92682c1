//! `check` against the API server's strict dry run, over seeded mutations of valid objects.

use std::fmt::Write;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::common::*;
use crate::host::*;
use crate::score::*;

const MUTATIONS: usize = 3000;
/// What no API server looks at.
const OTHER_RULES: &str = "duplicate-object,unknown-flag,bad-flag-value,unknown-plugin,unmounted-file,resolver-loop,\
                           dns-address,overlapping-ranges,conflicting-options,address-families";

pub fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => {
            map.iter().map(|(key, child)| (key.replace('/', "~1"), child)).collect()
        }
        _ => items(value)
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
    };
    // The flags have a test of their own, and the request's URL repeats the kind.
    let is_wanted = |step: &str| {
        !(at.ends_with("/command") || (at.is_empty() && ["apiVersion", "kind"].contains(&step)))
    };
    for (step, child) in children.into_iter().filter(|(step, _)| is_wanted(step)) {
        all.push(format!("{at}/{step}"));
        pointers(child, format!("{at}/{step}"), all);
    }
}

/// Makes one slip, blind to what the field means, and says which.
fn mutate(object: &mut Value, random: &mut Rng) -> String {
    let mut all = Vec::new();
    pointers(object, String::new(), &mut all);
    let pointer = random.choice(all).unwrap();
    let (parent, step) = pointer.rsplit_once('/').unwrap();
    let (step, old) = (step.replace("~1", "/"), object.pointer(&pointer).unwrap().clone());
    let new = match (random.u8(0..8), object.pointer_mut(parent).unwrap(), &old) {
        (kind @ (0 | 1), Value::Object(map), _) => {
            map.remove(&step);
            map.extend((kind == 1).then(|| (format!("{step}x"), old)));
            return format!("{pointer} {}", ["removed", "misspelt"][usize::from(kind)]);
        }
        (kind @ (0 | 1), Value::Array(list), _) => {
            if kind == 0 {
                drop(list.remove(step.parse().unwrap()))
            } else {
                list.push(old)
            }
            return format!("{pointer} {}", ["removed", "repeated"][usize::from(kind)]);
        }
        (3.., _, Value::String(text)) => {
            let slips = [
                String::new(),
                text.to_uppercase(),
                format!("{text}x"),
                format!("{text}_ !"),
                format!("-{text}"),
                "x".repeat(70),
            ];
            json!(random.choice(slips))
        }
        (3.., _, Value::Number(number)) => {
            json!(random.choice([0, -1, 70000, number.as_i64().unwrap_or(0) + 1]))
        }
        (3.., _, Value::Bool(truth)) => json!(!truth),
        _ => random
            .choice([
                json!("x"),
                json!(7),
                json!(true),
                json!(1.5),
                json!([]),
                json!({}),
                json!([old]),
                json!(null),
            ])
            .unwrap(),
    };
    *object.pointer_mut(&pointer).unwrap() = new.clone();
    format!("{pointer} = {new:.40}")
}

/// The namespaces that a slip can produce, and that therefore have to exist.
const NAMESPACES: [&str; 3] = ["defaultx", "kube-systemx", "x"];

/// The URL for the kind of `object`, in the namespace of `mutated` if that exists.
fn url(object: &Value, mutated: &Value) -> String {
    let (version, kind) =
        (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap().to_lowercase());
    let plural = format!("{kind}s").replace("sss", "sses").replace("cys", "cies");
    let moved = mutated["metadata"]["namespace"].as_str().filter(|it| NAMESPACES.contains(it));
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .map(|it| moved.unwrap_or(it))
        .map(|it| format!("namespaces/{it}/"))
        .unwrap_or_default();
    let root = if version == "v1" { "api" } else { "apis" };
    format!(
        "https://192.0.2.10:6443/{root}/{version}/{namespace}{plural}?dryRun=All&fieldValidation=Strict"
    )
}

fn check_agrees_with_the_api_server(version: &str) {
    in_box(version, |host| {
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.kubekiln("render", "-o /").ok();
        host.start_control_plane();
        let mut valid = documents(include_str!("objects.yaml"));
        // Its custom resource needs it, so it is not mutated.
        let definition = valid.remove(0);
        host.sandbox.write("addons/definition.json", definition.to_string());
        host.shell("kubectl create -f addons/definition.json; kubectl wait --for condition=established -f addons/definition.json").ok();
        NAMESPACES
            .iter()
            .for_each(|it| _ = host.shell(&format!("kubectl create namespace {it}")).ok());
        host.until("kubectl get serviceaccount default; kubectl -n x get serviceaccount default");
        valid.extend(host.kubekiln("render", "--set KUBE_PROXY_DAEMONSET=true").objects());

        let (mut random, mut requests, mut cases) = (Rng::with_seed(7), String::new(), Vec::new());
        for number in 0..valid.len() + MUTATIONS {
            let original = &valid[number % valid.len()];
            let mut object = original.clone();
            let slip = if number < valid.len() {
                "valid".into()
            } else {
                mutate(&mut object, &mut random)
            };
            cases.push(format!("{} {slip}", object["kind"]));
            host.sandbox.write(&format!("addons/{number}.json"), object.to_string());
            _ = writeln!(
                requests,
                "next\nurl = \"{}\"\njson = @addons/{number}.json\noutput = {number}.out\nwrite-out = \"%{{http_code}}\\n\"\n\
                 cacert = /etc/kubernetes/pki/ca.crt\ncert = admin.pem\nnoproxy = *",
                url(original, &object)
            );
        }
        host.sandbox.write("requests", &requests["next\n".len()..]);
        let login = "awk '/client-.*-data/ { print $2 }' $KUBECONFIG | while read -r it; do base64 -d <<<$it; done >admin.pem";
        let codes = host.shell(&format!("{login}; curl -sS -K requests")).ok();
        assert_eq!(codes.lines().count(), cases.len());
        let line = format!("check -f addons -e versions --format json --allow {OTHER_RULES}");
        let refused = refused_files(&host.sandbox.run(&line));

        let mut score = Score::default();
        for (number, (case, code)) in cases.into_iter().zip(codes.lines()).enumerate() {
            let passes = !refused.contains(&format!("addons/{number}.json"));
            let answer: Value =
                serde_json::from_str(&host.sandbox.read(&format!("{number}.out"))).unwrap();
            let case = format!("{case}: {:.200}", answer["message"].as_str().unwrap_or_default());
            if number < valid.len() {
                assert!(code == "201" && passes, "{case}");
            } else {
                score.add(code == "201", passes, case);
            }
        }
        score.assert_good(&format!("objects, {version}"), 100, 98);
    });
}

#[test]
fn check_agrees_with_the_oldest_api_server() {
    check_agrees_with_the_api_server(OLDEST);
}

#[test]
fn check_agrees_with_the_newest_api_server() {
    check_agrees_with_the_api_server(NEWEST);
}
