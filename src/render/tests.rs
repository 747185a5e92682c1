//! Tests the parts of a render that the command line does not show: node origins and the cache.

use super::*;
use crate::catalog::{Layer, LayerKind};
use crate::model::{Input, Node};
use crate::pipeline::inputs::{EnvSource, Sources};

fn controller_manager(patch: &'static str, extra_flags: &str) -> Node {
    let text = format!(
        "{}SIDECAR_TOKEN: t\nCONTROLLER_MANAGER_TEST_ARGS: {extra_flags}\n",
        include_str!("../../examples/kube-env")
    );
    let env = vec![EnvSource::Bytes { name: "kube-env".into(), bytes: text.into() }];
    let mut inputs =
        Sources { env, distro: Some("cos".into()), ..Sources::default() }.load().unwrap();
    let files =
        vec![("manifests/kube-controller-manager.patch.yaml.tera".into(), patch.as_bytes().into())];
    inputs.catalog.push(Layer::new(LayerKind::Folder, String::new(), files)).unwrap();
    let request = Request { names: &["kube-controller-manager".into()], ..Request::default() };
    attempt(&inputs.context(), &request).unwrap().files.remove(0).objects.remove(0)
}

fn container_list<'a>(pod: &'a Node, list: &str) -> &'a [Node] {
    pod.get("spec").unwrap().get("containers").unwrap().items()[0].get(list).unwrap().items()
}

fn flag<'a>(pod: &'a Node, prefix: &str) -> &'a Node {
    container_list(pod, "command")
        .iter()
        .find(|word| word.as_str().unwrap().starts_with(prefix))
        .unwrap()
}

#[test]
fn a_node_knows_its_line_and_the_settings_and_facts_behind_it() {
    let pod = controller_manager("", "");
    let origin = &flag(&pod, "--flex-volume-plugin-dir").origin;
    let template = include_str!("../../manifests/kube-controller-manager.yaml.tera");
    assert!(
        template.lines().nth(origin.place.line() - 1).unwrap().contains("--flex-volume-plugin-dir")
    );
    let expected = [
        Input::Setting("HOST_READ_ONLY_USR".into()),
        Input::Setting("VOLUME_PLUGIN_DIR".into()),
        Input::Fact("volume_plugin_dir".into()),
    ];
    assert!(origin.reads.iter().eq(&expected));

    // This mount exists only because a loop in a partial ran.
    let mount =
        &container_list(&pod, "volumeMounts").last().unwrap().get("readOnly").unwrap().origin;
    assert!(mount.place.file().ends_with("partials/ca-mounts.yaml.tera"));
    assert!(mount.reads.iter().eq(&[Input::Fact("ca_dirs".into())]));
}

#[test]
fn origins_survive_patches_and_flag_merges() {
    let patch = "spec:\n  containers:\n    - name: kube-controller-manager\n      command:\n        - --a={{ SIDECAR_TOKEN }}\n        - --vmodule={{ NODE_NAME }}=1\n";
    let pod = controller_manager(patch, "--v=4 --vmodule=b=2");
    let patched = &flag(&pod, "--a=").origin;
    assert_eq!(
        (patched.place.to_string().as_str(), patched.secret),
        ("manifests/kube-controller-manager.patch.yaml.tera:5", true)
    );
    assert_eq!(flag(&pod, "--v=").origin.place.file(), "kube-env");
    let added_up = &flag(&pod, "--vmodule=").origin;
    assert!(
        added_up.reads.settings().eq(["CONTROLLER_MANAGER_EXTRA_ARGS", "NODE_NAME"])
            && !added_up.secret
    );
    assert!(flag(&pod, "--bind-address").origin.place.file().starts_with("built-in:"));
}

#[test]
fn a_cached_render_equals_an_uncached_one_on_random_inputs() {
    const SETTINGS: [(&str, [&str; 2]); 8] = [
        ("KUBERNETES_MASTER", ["true", "false"]),
        ("KUBERNETES_VERSION", ["1.31.4", "1.36.1"]),
        ("FEATURE_GATES", ["AllAlpha=false,AllBeta=true", "AllBeta=true,AllAlpha=false"]),
        ("MASTERS", ["master-1=192.0.2.10,b=192.0.2.11", "b=192.0.2.11,master-1=192.0.2.10"]),
        ("SERVICE_MANAGER", ["systemd", "static-pod"]),
        ("ADDONS", ["coredns,node-local-dns", "metrics-server"]),
        ("CONTAINER_RUNTIME", ["cri-o", "docker"]),
        ("APISERVER_EXTRA_ARGS", ["--v=4", "--profiling-"]),
    ];
    let inputs = Sources { sample: true, ..Sources::default() }.load().unwrap();
    let distros: Vec<_> = inputs.catalog.distro_names().collect();
    let (mut random, cache) = (fastrand::Rng::with_seed(5), RenderCache::default());
    for _ in 0..60 {
        let mut render_target =
            inputs.render_target(distros[random.usize(..distros.len())], None).unwrap();
        for (key, values) in SETTINGS {
            if let Some(value) = values.get(random.usize(..3)) {
                render_target.env.set(key, value, "the test").unwrap();
            }
        }
        let [cached, uncached] = [Some(&cache), None].map(|cache| {
            let rendering =
                attempt(&render_target.context(), &Request { cache, ..Request::default() })
                    .unwrap();
            assert!(!rendering.diagnostics.has_errors(), "{}", rendering.diagnostics);
            let files =
                rendering.files.into_iter().map(|file| (file.path, file.mode, file.contents));
            (Vec::from_iter(files), rendering.diagnostics.to_string())
        });
        assert_eq!(cached, uncached);
    }
}
