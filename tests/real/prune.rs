//! What `apply` removes from the real API server, and what it leaves.

use crate::cluster::*;

fn removed(plan: &str) -> Vec<&str> {
    plan.lines().filter_map(|line| line.strip_prefix("- ")).collect()
}

#[test]
fn a_switch_of_dns_keeps_the_service_and_leaves_nothing_behind() {
    with_api_server(|host| {
        let (kube_dns, service) =
            ("--set CLUSTER_DNS_CORE_DNS=false", "-n kube-system svc kube-dns");
        let everything = || {
            let kinds =
                "deployments,services,configmaps,serviceaccounts,clusterroles,clusterrolebindings";
            host.shell(&format!("kubectl get -A -o name {kinds} | grep dns | grep -v system:")).ok()
        };
        let serve = |name: &str| {
            let status =
                r#"{"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}}"#;
            host.shell(&format!(
                "kubectl -n kube-system patch deploy {name} --subresource status -p '{status}'"
            ))
            .ok()
        };
        host.apply(kube_dns).ok();
        host.shell("kubectl -n kube-system create configmap dns-of-theirs; kubectl -n kube-system label configmap dns-of-theirs k8s-app=kube-dns addonmanager.kubernetes.io/mode=Reconcile").ok();
        let (before, uid) = (everything(), host.field(service, ".metadata.uid"));

        let plan = host.apply("--dry-run").ok();
        assert_eq!(everything(), before);
        assert_eq!(
            removed(&plan),
            [
                "Deployment kube-system/kube-dns",
                "ConfigMap kube-system/kube-dns",
                "ClusterRole kubekiln:kube-dns",
                "ClusterRoleBinding kubekiln:kube-dns",
                "ServiceAccount kube-system/kube-dns"
            ]
        );
        assert_eq!(host.apply("").ok(), plan);
        assert_eq!(everything().matches("kube-dns").count(), 1, "{}", everything());

        // The old server stays for as long as only it serves.
        serve("coredns");
        host.apply("kube-dns --timeout 5s").exits(2, &["kube-system/coredns stays"]);
        assert!(host.has("clusterrole kubekiln:coredns"));
        serve("kube-dns");
        assert_eq!(removed(&host.apply("kube-dns").ok()).len(), 5);
        assert_eq!(everything(), before);
        assert_eq!(host.field(service, ".metadata.uid"), uid);
        assert_eq!(host.field(service, ".spec.clusterIP"), "10.96.0.10");

        // Its ConfigMap is the kube-env's while that has resolvers, and else the administrators'.
        let config = "-n kube-system configmap kube-dns";
        host.apply(&format!("{kube_dns} --set DNS_UPSTREAM_NAMESERVERS=192.0.2.53")).ok();
        assert_eq!(host.field(config, ".data.upstreamNameservers"), r#"["192.0.2.53"]"#);
        host.apply(kube_dns).ok();
        assert_eq!(host.field(config, ".data"), "");
        host.shell(&format!(r#"kubectl patch {config} -p '{{"data": {{"a": "b"}}}}'"#)).ok();
        assert_eq!(host.apply(kube_dns).ok(), "");
        host.apply("--set DNS_REPLICAS=0").warns(&["ConfigMap kube-system/kube-dns stays"]);
        assert_eq!(host.field(config, ".data.a"), "b");
    });
}

#[test]
fn a_bundle_spares_what_it_requires_and_later_runs_spare_the_bundle() {
    with_api_server(|host| {
        let ship = |addon: &str, objects: &str| {
            host.sandbox.write("vendor/addons/shop/addon.yaml", addon);
            host.sandbox.write("vendor/addons/shop/all.yaml.tera", objects);
            host.shell("kubekiln bundle build -c vendor -e versions --addon shop --include-literal-secrets -o shop.tar.gz").ok();
            host.shell("kubekiln apply -b shop.tar.gz")
        };
        let secret = |data: &str| {
            format!(
                "--- {{apiVersion: v1, kind: Secret, metadata: {{name: a}}, stringData: {data}}}\n"
            )
        };
        let hook = config_map("purge, annotations: {helm.sh/hook: pre-delete}", "1");
        host.apply("--set ENABLE_LOCAL_PATH_STORAGE=true --set LOCAL_PATH_DIR=/data").ok();
        let shipped = ship(
            "requires: local-path-storage",
            &(secret("{dns: {{ DNS_SERVER_IP }}, old: b}") + &hook),
        );
        assert_eq!(shipped.stdout, "+ Secret default/a\n");
        shipped.warns(&["local-path-storage is already in the cluster", "purge is left out"]);
        assert_eq!(host.field("secret a", ".data.dns"), crate::common::base64("10.96.0.10"));
        host.apply("--prune=local-path-storage").fails(&["shop requires local-path-storage"]);

        ship("", "").fails(&["all.yaml.tera is empty"]);
        let shipped = ship("excludes: coredns", &secret("{dns: {{ DNS_SERVER_IP }} }")).ok();
        assert!(shipped.starts_with("~ Secret default/a: data.old\n- Deployment"), "{shipped}");
        host.shell("kubekiln apply").fails(&["shop excludes coredns"]);
    });
}

#[test]
fn a_bare_prune_spares_the_addons_that_came_from_other_inputs() {
    with_api_server(|host| {
        for addon in ["shop", "extra"] {
            host.sandbox.write(&format!("vendor/addons/{addon}/a.yaml"), config_map(addon, "1"));
        }
        // The catalog has an addon of the one name too, which is off.
        host.shell(
            "for addon in shop dashboard; do
               kubekiln bundle build -c vendor --addon $addon -o $addon.tar.gz; kubekiln apply -b $addon.tar.gz
             done
             kubekiln apply -c vendor extra; kubekiln apply --set ENABLE_LOCAL_PATH_STORAGE=true",
        )
        .ok();
        let pruned = host.shell("kubekiln apply --again --prune");
        let gone = removed(&pruned.stdout);
        assert!(!gone.is_empty() && gone.iter().all(|it| it.contains("local-path")), "{gone:?}");
        pruned.warns(&["`--prune=shop`", "`--prune=dashboard`", "`--prune=extra`"]);
        assert_eq!(
            host.shell("kubekiln apply --again --prune=shop").ok(),
            "- ConfigMap default/shop\n"
        );
    });
}

#[test]
fn an_addon_is_shipped_alone_upgraded_and_removed() {
    with_api_server(|host| {
        let role = "--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: shop}}\n";
        let claim = "--- {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: till}, \
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n";
        let ship = |objects: &[&str]| {
            host.sandbox.write("vendor/addons/shop/all.yaml", objects.concat());
            host.shell("kubekiln bundle build -c vendor --addon shop -o shop.tar.gz").ok();
            host.shell("kubekiln apply -b shop.tar.gz --prune")
        };
        host.sandbox.write("vendor/addons/shop/addon.yaml", "namespace: widgets");
        host.apply("--set ENABLE_CLUSTER_UI=true").ok();
        let [old, new, stock] =
            [("old", "1"), ("new", "1"), ("stock", "1")].map(|(a, b)| config_map(a, b));
        assert_eq!(ship(&[WIDGETS, role, claim, &old, &stock]).ok().lines().count(), 7);

        // A failed render, or a refused object, removes nothing.
        host.sandbox.write("mine/addons/shop/all.yaml.tera", "{{ NO_SUCH_SETTING }}");
        host.apply("shop").fails(&["NO_SUCH_SETTING"]);
        std::fs::remove_dir_all(host.sandbox.path("mine/addons")).unwrap();
        let refused = ship(&[WIDGETS, &claim.replace("Once", "Many"), &config_map("passing", "1")]);
        refused.fails(&["immutable field: spec.accessModes", "delete that object"]);
        assert!(host.has("-n widgets configmap old"));

        assert_eq!(
            ship(&[WIDGETS, claim, &new, &config_map("stock", "2")]).ok(),
            "+ ConfigMap widgets/new\n~ ConfigMap widgets/stock: data.a\n\
             - ConfigMap widgets/old\n- ClusterRole shop\n"
        );
        assert_eq!(host.apply("coredns --prune").ok(), "");
        host.apply("").warns(&["`--prune=dashboard` removes it", "`--prune=shop` removes it"]);
        host.apply("--prune=shp").fails(&["did you mean `shop`?"]);
        host.apply("--prune=coredns").fails(&["coredns is on"]);

        // Someone has made their own object in the place of one of the addon's.
        host.shell(
            "kubectl -n widgets delete configmap new; kubectl -n widgets create configmap new",
        )
        .ok();
        let pruned = host.apply("--prune=shop");
        assert_eq!(removed(&pruned.stdout), ["Widget widgets/a", "ConfigMap widgets/stock"]);
        pruned.warns(&["widgets/new stays", "Namespace widgets stays", "widgets/till stays"]);
        assert!(host.has("-n kube-system deployment headlamp"));

        host.sandbox
            .write("mine/addons/tenant/a.yaml", config_map("tenant, namespace: widgets", "1"));
        let pruned = host.apply("--set ADDONS=tenant --prune=shop --delete-data");
        assert_eq!(
            removed(&pruned.stdout),
            ["PersistentVolumeClaim widgets/till", "CustomResourceDefinition widgets.example.test"]
        );
        pruned.warns(&["Namespace widgets stays: ConfigMap widgets/tenant needs it"]);
        assert_eq!(
            removed(&host.apply("--prune --delete-data").ok()).last(),
            Some(&"Namespace widgets")
        );
        assert_eq!(
            host.field("-n kube-system configmap -l kubekiln/inventory", ".items[*].data.addon"),
            "bootstrap coredns"
        );
    });
}
