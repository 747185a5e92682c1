//! Users' catalogs: layers, lookup and headers.

use serde_json::json;

use crate::common::*;

fn pod(name: &str, program: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: {name}}}\nspec:\n  containers: [{{name: main, image: a, command: [{program}]}}]\n"
    )
}

#[test]
fn a_dropped_file_is_a_static_pod_on_every_node_and_is_taken_as_it_is() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/agent.yml", pod("agent", "'{{ a }} ${b}'"));
    let objects = sandbox.run("render -e kube-env -c mine --set KUBERNETES_MASTER=false").objects();
    assert_eq!(command_of(named(&objects, "agent")), ["{{ a }} ${b}"]);
}

#[test]
fn lookup_goes_from_the_distro_to_its_parent_to_the_shared_template() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/distros/site/distro.yaml", "parent: flatcar\n")
        .write("mine/distros/site/manifests/etcd.yaml", pod("etcd", "site"))
        .write("mine/distros/flatcar/manifests/etcd.yaml", pod("etcd", "parent"))
        .write(
            "mine/distros/flatcar/manifests/kube-scheduler.yaml.tera",
            pod("kube-scheduler", "parent"),
        )
        .write("top/manifests/kube-scheduler.yaml", pod("kube-scheduler", "shared"));
    let programs = |distro| {
        let objects =
            sandbox.run(&format!("render -e kube-env -c mine -c top -d {distro}")).objects();
        ["etcd", "kube-scheduler", "kube-apiserver"]
            .map(|name| command_of(named(&objects, name))[0].to_owned())
    };
    assert_eq!(programs("site"), ["site", "parent", "kube-apiserver"]);
    assert_eq!(programs("ubuntu"), ["etcd", "shared", "kube-apiserver"]);

    let rows = sandbox.run("list templates -c mine -c top -d site --format json").json();
    let served = |name| named(items(&rows), name);
    assert_eq!(served("manifests/etcd")["layer"], "site");
    assert_eq!(
        served("manifests/kube-scheduler")["file"],
        "mine/distros/flatcar/manifests/kube-scheduler.yaml.tera"
    );
    assert_eq!(served("manifests/kube-apiserver")["layer"], "shared");
    assert_eq!(
        served("manifests/kube-apiserver")["facts"][0],
        json!({"name": "ca_dirs", "layer": "flatcar"})
    );
}

#[test]
fn a_replacement_inherits_the_header() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/kube-scheduler.yaml", pod("kube-scheduler", "mine"));
    let scheduler = sandbox
        .run("render kube-scheduler -e kube-env -c mine --set SCHEDULER_EXTRA_ARGS=--v=9")
        .object();
    assert_eq!(command_of(&scheduler), ["mine", "--v=9"]);
    assert!(
        !sandbox
            .run("render -e kube-env -c mine --set KUBERNETES_MASTER=false")
            .ok()
            .contains("scheduler")
    );

    sandbox.write("mine/manifests/kube-scheduler.yaml", pod("kube-scheduler", "/bin/sh, -c, mine"));
    sandbox
        .run("render -e kube-env -c mine --set SCHEDULER_EXTRA_ARGS=--v=9")
        .fails(&["without `sh -c`"]);
}

#[test]
fn a_header_gives_destination_mode_and_condition_and_an_empty_result_writes_nothing() {
    let sandbox = Sandbox::new();
    let header =
        "# kubekiln:\r\n#   path: /opt/bin/hello\r\n#   mode: 0755\r\n#   when: NUM_NODES > 1\r\n";
    sandbox.write("mine/manifests/files/hello.tera", format!("{header}#!/bin/sh\n# kept\n"));
    sandbox
        .write("mine/manifests/kube-proxy.yaml.tera", "# nothing\n{% if false %}a: b{% endif %}\n");
    let renderer = kubekiln::Renderer::new()
        .env(EXAMPLE)
        .set("KUBERNETES_MASTER", "false")
        .catalog(sandbox.path("mine"));
    let rendering = renderer.render().unwrap();
    let files: Vec<_> = rendering.files().map(|file| (file.path(), file.mode())).collect();
    assert_eq!(files[2..], [("opt/bin/hello", 0o755), ("var/lib/kubelet/config.yaml", 0o600)]);
    assert_eq!(rendering.files().nth(2).unwrap().contents(), "#!/bin/sh\n# kept\n");
    assert_eq!(renderer.set("NUM_NODES", "1").render().unwrap().files().count(), 3);
}

#[test]
fn a_fact_may_be_changed_or_added() {
    let sandbox = Sandbox::new();
    sandbox
        .write(
            "mine/distros/generic/distro.yaml",
            "facts: {resolv_conf: /etc/site.conf, rack: 1.10}",
        )
        .write(
            "mine/manifests/files/kubelet-config.patch.yaml.tera",
            "providerID: {{ distro.rack }}",
        );
    let config = sandbox.run("render kubelet-config -e kube-env -c mine -d debian").object();
    assert_eq!(
        [&config["resolvConf"], &config["providerID"], &config["cgroupDriver"]],
        ["/etc/site.conf", "1.10", "systemd"]
    );
}

#[test]
fn a_broken_catalog_is_refused_with_its_place_and_cause() {
    let two_pods = format!("{}---\n{}", pod("a", "x"), pod("b", "x"));
    let cases: [(&[(&str, &str)], &str); 12] = [
        (&[("distros/site/distro.yaml", "parent: flatcr")], "did you mean `flatcar`?"),
        (
            &[("distros/site/distro.yaml", "parent: b"), ("distros/b/distro.yaml", "parent: site")],
            "its own ancestor",
        ),
        (&[("distros/site/distro.yaml", "facts: {selinx: true}")], "did you mean `selinux`?"),
        (&[("distros/site/distro.yaml", "facts: {ca_dirs: /etc/ssl}")], "must be a list"),
        (&[("manifests/a.yaml", &two_pods)], "a second object"),
        (&[("manifests/a.yaml", "apiVersion: v1\nkind: Service")], "must be one Pod"),
        (&[("manifests/a.yaml", "spec: {}")], "not a Kubernetes object"),
        (&[("manifests/a.yaml", "name: {{ A }}")], "ending in `.tera`"),
        (&[("manifests/a.yaml", ""), ("manifests/a.yaml.tera", "")], "are the same template"),
        (&[("manifests/files/a", "# kubekiln:\n#   path: ../x\n")], "not a valid path on the node"),
        (
            &[("manifests/files/a", "# kubekiln:\n#   path: var/lib\nx")],
            "both need the path var/lib",
        ),
        (&[("catalog.yaml", "format: 2")], "newer kubekiln"),
    ];
    for (files, cause) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("mine/distros/site/distro.yaml", "");
        files.iter().for_each(|(path, text)| _ = sandbox.write(&format!("mine/{path}"), text));
        sandbox.run("render -e kube-env -c mine -d site").fails(&[cause, "help:"]);
    }
    Sandbox::new().run("render -e kube-env -c .").fails(&["is not a catalog"]);
}

#[test]
fn files_that_can_have_no_effect_are_warned_of() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/manifests/etcd.yaml.bak", pod("etcd", "old"))
        .write("mine/manifests/kube-apiservr.patch.yaml", "a: b")
        .write("mine/distros/flatcr/manifests/etcd.patch.yaml", "a: b")
        .write("mine/manifests/README.md", "Notes")
        .write("mine/manifests/.hidden.yaml", "{");
    let outcome = sandbox.run("render -e kube-env -c mine");
    assert_eq!(outcome.stdout, sandbox.run("render -e kube-env").ok());
    let warnings = outcome.warns(&[
        "etcd.yaml.bak does not fit the catalog layout",
        "did you mean `kube-apiserver`?",
        "did you mean `flatcar`?",
    ]);
    assert_eq!(warnings.matches("warning:").count(), 3);
}

#[test]
fn a_large_catalog_renders_in_order() {
    let sandbox = Sandbox::new();
    let names: Vec<_> = (100..300).map(|n| format!("p{n}")).collect();
    names.iter().for_each(|name| {
        _ = sandbox
            .write(&format!("mine/manifests/{name}.yaml.tera"), pod(name, "{{ DNS_DOMIAN }}"))
    });
    let outcome =
        sandbox.run("render -e kube-env -c mine --set KUBERNETES_MASTER=false --set DNS_DOMIAN=x");
    assert_eq!(outcome.stderr, "");
    let objects = outcome.objects();
    assert!(objects[1..].iter().map(|pod| &pod["metadata"]["name"]).eq(&names));
}

#[test]
fn a_header_may_follow_comments_and_is_never_silently_ignored() {
    let sandbox = Sandbox::new();
    let header = "# kubekiln:\n#   path: opt/bin/a\n";
    sandbox.write(
        "mine/manifests/files/a.tera",
        format!("#!/bin/sh\n{header}echo {{{{ NUM_NODES }}}}\n"),
    );
    sandbox.run("render -e kube-env -c mine -o out").ok();
    assert_eq!(sandbox.read("out/opt/bin/a"), "#!/bin/sh\necho 3\n");
    for text in [format!("echo\n{header}"), header.replace("#   ", "# ")] {
        sandbox
            .write("mine/manifests/files/a.tera", text)
            .run("render -e kube-env -c mine")
            .fails(&["this header"]);
    }
}

#[test]
fn two_static_pods_may_not_share_a_name() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/my-etcd.yaml", pod("etcd, namespace: kube-system", "x"));
    sandbox.run("render -e kube-env -c mine").fails(&["same name", "my-etcd.yaml:1"]);
}
