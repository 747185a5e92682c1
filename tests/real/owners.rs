//! `apply` beside other tools, other addons and other masters.

use crate::cluster::*;

#[test]
fn what_is_anothers_changes_only_when_it_is_adopted() {
    with_api_server(|host| {
        let (deployment, config) =
            ("-n kube-system deployment coredns", "-n kube-system cm coredns");
        host.apply("coredns").ok();
        let own = [host.field(deployment, ".spec"), host.field(config, ".data")];
        host.configure_kubeadm("192.0.2.10", "10.96.0.0/12");
        host.shell("kubectl delete --ignore-not-found -R -f /etc/kubernetes/addons").ok();
        host.shell(
            "kubeadm init phase addon coredns --config kubeadm.yaml --kubeconfig $KUBECONFIG
             kubectl -n kube-system annotate deployment coredns team=dns",
        )
        .ok();
        let uid = host.field("-n kube-system service kube-dns", ".metadata.uid");
        host.apply("").fails(&["Deployment kube-system/coredns was made by kubeadm"]);
        assert!(!host.has("clusterrolebinding kubekiln:cluster-admins"));
        let plan = host.apply("--adopt --dry-run").ok();
        assert!(plan.contains("~ Service kube-system/kube-dns: adopted\n"), "{plan}");
        assert_eq!(host.apply("--adopt").ok(), plan);
        assert_eq!(host.apply("").ok(), "");
        assert_eq!([host.field(deployment, ".spec"), host.field(config, ".data")], own);
        assert_eq!(host.field(deployment, ".metadata.annotations.team"), "dns");
        assert_eq!(host.field("-n kube-system service kube-dns", ".metadata.uid"), uid);

        host.shell("kubectl create rolebinding theirs --clusterrole view --user a").ok();
        let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: theirs}, \
            roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}}";
        host.sandbox.write("mine/addons/rival/a.yaml", binding);
        host.apply("rival --adopt").fails(&["cannot change roleRef"]);
        assert!(
            !host
                .field("rolebinding theirs --show-managed-fields", ".metadata")
                .contains("kubekiln")
        );

        // Two addons may share an object for as long as they agree on it.
        let theirs =
            "--- {apiVersion: v1, kind: Namespace, metadata: {name: theirs, labels: {a: b}}}\n";
        host.shell("kubectl create namespace theirs").ok();
        host.sandbox.write("mine/addons/a/a.yaml", config_map("both", "1") + theirs);
        host.sandbox.write("mine/addons/B_/b.yaml", config_map("both", "2"));
        assert_eq!(
            host.apply("a").ok(),
            "~ Namespace theirs: metadata.labels.a\n+ ConfigMap default/both\n"
        );
        host.apply("B_").fails(&["belongs to the addon a"]);
        host.sandbox.write("mine/addons/B_/b.yaml", config_map("both", "1"));
        assert_eq!(host.apply("B_").ok(), "");
        assert_eq!(host.apply("--prune=a --delete-data").ok(), "");
        host.apply("a").ok();
        host.sandbox.write("mine/addons/B_/b.yaml", config_map("both", "2"));
        assert_eq!(host.apply("B_ --adopt").ok(), "~ ConfigMap default/both: data.a\n");
        assert_eq!(host.apply("--prune=B_").ok(), "- ConfigMap default/both\n");

        let seed = "seed, labels: {addonmanager.kubernetes.io/mode: EnsureExists}";
        for (value, plan) in [("1", "+ ConfigMap default/seed\n"), ("2", "")] {
            host.sandbox.write("mine/addons/once/a.yaml", config_map(seed, value));
            assert_eq!(host.apply("once").ok(), plan);
        }
        assert_eq!(host.field("configmap seed", ".data.a"), "1");
    });
}

#[test]
fn masters_take_turns_and_an_older_one_stands_back() {
    with_api_server(|host| {
        let master = |number| {
            let objects = ["a", "b"].map(|name| config_map(&format!("of-{number}-{name}"), "1"));
            host.sandbox.write(&format!("{number}/addons/app/all.yaml"), objects.concat());
            format!("kubekiln apply {INPUTS} -c {number} --set ADDONS=app & pids+=($!)\n")
        };
        let all_at_once =
            [1, 2, 3].map(master).concat() + "for it in ${pids[@]}; do wait $it; done";
        assert_eq!(host.shell(&all_at_once).ok().matches("+ Deployment").count(), 1);
        let left = host.field("configmaps", ".items[*].metadata.name");
        assert!((1..=3).any(|number| left == format!("of-{number}-a of-{number}-b")), "{left}");

        let older = "--set KUBERNETES_VERSION=1.33.4";
        host.apply(older).fails(&["for Kubernetes 1.34.3, and this apply is for 1.33.4"]);
        assert!(
            host.apply(&format!("{older} --allow older-release")).ok().contains("~ Deployment")
        );
        host.shell("kubekiln apply --again --allow older-release").ok();

        // A master has died in the middle of an apply.
        host.shell(r#"kubectl -n kube-system patch lease kubekiln-apply -p '{"spec": {"holderIdentity": "master-2"}}'"#).ok();
        host.apply("--dry-run").ok();
        host.apply("--timeout 3s").fails(&["another apply did not finish"]);
        host.apply("").warns(&["waiting for the apply running on master-2", " 0 changed"]);

        let inventory = "-n kube-system configmap kubekiln-addon-app";
        host.shell(&format!(r#"kubectl patch {inventory} -p '{{"data": {{"objects": "["}}}}'"#))
            .ok();
        host.apply("--prune").fails(&["kubekiln-addon-app is damaged"]);
        host.shell(&format!(r#"kubectl patch {inventory} -p '{{"data": {{"format": "2"}}}}'"#))
            .ok();
        host.apply("--prune").fails(&["is not of format 1"]);
    });
}

#[test]
fn the_catalog_has_each_kinds_scope_and_defaults_and_apply_masks_no_name() {
    with_api_server(|host| {
        let listed = crate::common::documents(include_str!("../../manifests/releases/scopes.yaml"));
        let resources = host.shell("kubectl api-resources --no-headers").ok();
        for line in resources.lines() {
            let [.., version, is_namespaced, kind] = Vec::from_iter(line.split_whitespace())[..]
            else {
                panic!("{line}")
            };
            let group = version.split_once('/').map_or("core", |(group, _)| group);
            let is_listed =
                crate::common::items(&listed[0]["cluster_wide"][group]).contains(&kind.into());
            assert_eq!(is_listed, is_namespaced == "false", "{line}");
        }
        assert!(resources.lines().count() > 50);

        // The defaults that `diff` ignores make no difference to the API server either.
        let [full, short] = crate::common::with_and_without_defaults().map(|objects| {
            host.sandbox.write("objects.yaml", objects);
            let stored = host.shell("kubectl create --dry-run=server -o yaml -f objects.yaml").ok();
            let is_stable =
                |line: &&str| !line.contains(" uid: ") && !line.contains("creationTimestamp: ");
            stored.lines().filter(is_stable).collect::<Vec<_>>().join("\n")
        });
        assert!(short.contains("dnsPolicy: ClusterFirst"), "{short}");
        assert_eq!(full, short);

        let secret = "--- {apiVersion: v1, kind: Secret, metadata: {name: grafana}, stringData: {user: grafana}}\n";
        host.sandbox
            .write("mine/addons/a/a.yaml", format!("{secret}{}", config_map("grafana-ui", "a")));
        let said = host.apply("a bootstrap").ok();
        assert!(
            said.contains("default/grafana-ui") && said.contains("/bootstrap-token-"),
            "{said}"
        );
        assert!(!said.contains("(secret)"), "{said}");
    });
}
