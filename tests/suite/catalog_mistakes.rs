//! Each file of a user's catalog is used or reported, and a header is read or refused.

use std::os::unix::fs::symlink;

use crate::common::*;

const RENDER: &str = "render -e kube-env -c mine";
const NOTES: &str =
    "# lets ops see containers\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\n";
const OFF: &str = "# kubekiln:\n#   when: false\n";

#[test]
fn an_addon_replaces_a_built_in_one_only_if_it_says_so() {
    let sandbox = Sandbox::new();
    let count = |inputs: &str| {
        sandbox.run(&format!("render metrics-server -e kube-env {inputs}")).objects().len()
    };
    let built_in = count("");
    sandbox.write("mine/addons/metrics-server/notes.yaml", NOTES);
    assert_eq!(count("-c mine"), built_in + 1);

    // A description that gives one field keeps the others, such as the condition.
    sandbox.write("mine/addons/metrics-server/addon.yaml", "summary: Ours");
    let all = sandbox.run(&format!("{RENDER} --set ENABLE_METRICS_SERVER=true")).ok();
    assert!(all.contains("name: notes") && all.contains("kind: APIService"));
    sandbox.run("bundle build -e kube-env -c mine -o added.tar.gz").ok();
    assert_eq!(count("-b added.tar.gz"), built_in + 1);

    sandbox.write("mine/addons/metrics-server/addon.yaml", "replaces: true");
    sandbox.run("bundle build -e kube-env -c mine -o whole.tar.gz").ok();
    sandbox.run("bundle build -e kube-env -c mine --addon metrics-server -o addon.tar.gz").ok();
    for inputs in ["-c mine", "-b whole.tar.gz", "-b addon.tar.gz", "-b added.tar.gz -c mine"] {
        assert_eq!(count(inputs), 1, "{inputs}");
    }
}

#[test]
fn a_stored_bundle_with_yields_opens_and_a_folder_is_told_that_it_has_no_effect() {
    let sandbox = Sandbox::new();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1-yields.tar.gz");
    sandbox.run(&format!("bundle extract {fixture} -o old")).ok();
    assert!(sandbox.read("old/catalog/addons/flannel/addon.yaml").contains("yields: true"));
    // Its own addon.yaml has no condition, and so turned metrics-server off when it was built.
    let outcome = sandbox
        .run(&format!("render -e kube-env -b {fixture} --strict --set ENABLE_METRICS_SERVER=true"));
    let rendered = outcome.ok();
    assert!(rendered.contains("name: kube-dns") && !rendered.contains("metrics-server"));
    // Nor was a mistaken header read, or an empty pod refused.
    assert!(rendered.contains("name: agent") && !rendered.contains("name: kube-scheduler"));

    sandbox
        .write("mine/addons/a/addon.yaml", "yields: true")
        .run(RENDER)
        .warns(&["`replaces: true`"]);
}

#[test]
fn a_header_that_is_nearly_right_is_refused() {
    let headers = [
        "#kubekiln:\n#   mode: 0600\n",
        "#  kubekiln:\n#    mode: 0600\n",
        "# kubekiln:  # note\n#   mode: 0600\n",
        "# kubekiln: {mode: 0600}\n",
        "# kubekiln: mode: 0600\n",
        "# Kubekiln:\n#   mode: 0600\n",
        "# kubeklin:\n#   mode: 0600\n",
        "# kubekiln\n#   mode: 0600\n",
        "# kubekiln :\n#   mode: 0600\n",
        "#\u{a0}kubekiln:\n#   mode: 0600\n",
        "  # kubekiln:\n  #   mode: 0600\n",
        "## kubekiln:\n##   mode: 0600\n",
        "// kubekiln:\n//   mode: 0600\n",
        "{# kubekiln:\n  mode: 0600\n#}\n",
        "kubekiln:\n  mode: 0600\n",
        "# kubekiln:\n#\tmode: 0600\n",
        "# kubekiln:\n#   summary: a\n#\n#   mode: 0600\n",
        "# kubekiln:\n#   summary: a\n\n#   mode: 0600\n",
        "# kubekiln:\n#   summary: a\n#\tmode: 0600\n",
        "# kubekiln:\n#   summary: a\n# mode: 0600\n",
        "# kubekiln:\n#   summary: a\n # when: false\n",
        "# kubekiln:\n#   summary: a\na\n---\n# kubekiln:\n#   when: false\n",
        "a\n#kubekiln:\n#   when: false\n",
    ];
    for header in headers {
        let sandbox = Sandbox::new();
        sandbox.write("mine/manifests/files/a.tera", format!("{header}text\n"));
        sandbox.run(RENDER).fails(&["this header", "a.tera:"]);
        sandbox.run("render -f mine/manifests/files/a.tera").fails(&["this header"]);
        // In an addon that is off too, since a bundle would carry it to a node.
        sandbox.write("other/addons/a/a.yaml", format!("{header}text\n"));
        sandbox.run("bundle build -e kube-env -c other -o b.tar.gz").fails(&["this header"]);
    }
}

#[test]
fn comments_that_only_mention_kubekiln_or_follow_a_header_are_no_header() {
    let sandbox = Sandbox::new();
    let text = "# kubekiln writes this file.\n# kubekiln: do not edit\nmode: a\n# path: /b\n";
    sandbox.write("mine/manifests/files/a", text);
    sandbox.write(
        "mine/manifests/files/b",
        "# kubekiln:\n#   mode: 0755\n#\n# When it runs: daily\nb\n",
    );
    sandbox.run(&format!("{RENDER} --strict -o out")).ok();
    assert_eq!(
        (&*sandbox.read("out/etc/kubernetes/a"), sandbox.mode("out/etc/kubernetes/b")),
        (text, 0o755)
    );
}

#[test]
fn a_header_field_that_can_have_no_effect_is_refused() {
    for (path, field) in [
        ("manifests/etcd.patch.yaml", "mode: 0600"),
        ("manifests/partials/probes.yaml.tera", "when: false"),
        ("manifests/files/a", "unit_when: true"),
        ("addons/a/a.yaml", "path: a/b"),
        ("addons/a/addon.yaml", "when: true"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("mine/{path}"), format!("# kubekiln:\n#   {field}\nsummary: a\n"));
        sandbox.run(RENDER).fails(&["has no effect in the header", path]);
    }
}

#[test]
fn a_dangling_link_or_a_special_file_is_an_error() {
    for link in ["manifests", "distros", "catalog.yaml", "addons/b", "addons/a/b.yaml", "patches"] {
        let sandbox = Sandbox::new();
        sandbox.write("mine/addons/a/a.yaml", NOTES);
        symlink("/nowhere", sandbox.path(&format!("mine/{link}"))).unwrap();
        sandbox.run(RENDER).fails(&[&format!("mine/{link} is a link to /nowhere")]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("mine/manifests/README", "");
    symlink("/dev/null", sandbox.path("mine/manifests/etcd.patch.yaml")).unwrap();
    sandbox.run(RENDER).fails(&["neither a file nor a folder"]);
}

#[test]
fn an_unreadable_folder_is_an_error() {
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    let sandbox = Sandbox::new();
    sandbox
        .write("mine/manifests/etcd.patch.yaml", "spec: {}")
        .write("mine/addons/a/a.yaml", NOTES);
    std::fs::copy(KUBEKILN, sandbox.path("kubekiln")).unwrap();
    let set_mode = |path, mode| {
        std::fs::set_permissions(sandbox.path(path), PermissionsExt::from_mode(mode)).unwrap()
    };
    set_mode("", 0o755);
    for (folder, mode) in [("mine/manifests", 0), ("mine/addons/a", 0o444), ("mine", 0o444)] {
        let mut command = sandbox.command(sandbox.path("kubekiln"));
        // Root reads everything.
        if rustix::process::geteuid().is_root() {
            command.uid(65534);
        }
        set_mode(folder, mode);
        let outcome = Outcome::of(command.args(RENDER.split(' ')), "");
        set_mode(folder, 0o755);
        outcome.fails(&["cannot read", folder, "Permission denied"]);
    }
}

#[test]
fn a_misnamed_file_is_reported_with_its_right_name() {
    const PATCH: &str = "manifests/etcd.patch.yaml";
    for (wrong, right) in [
        ("Manifests/etcd.patch.yaml", PATCH),
        ("manifest/etcd.patch.yaml", PATCH),
        ("etcd.patch.yaml", PATCH),
        ("patches/etcd.patch.yaml", PATCH),
        ("manifests/patches/etcd.patch.yaml", PATCH),
        ("manifests/etcd.patch.yaml.txt", PATCH),
        ("manifests/etcd.patch.YAML", PATCH),
        ("manifests/etcd.patch.ymal", PATCH),
        ("manifests/etcd.patch", PATCH),
        ("manifests/etcd.yaml.patch", PATCH),
        ("manifests/files/etcd.patch.yaml", PATCH),
        ("manifests/kubelet-config.patch.yaml", "manifests/files/kubelet-config.patch.yaml"),
        (
            "manifests/files/kubelet-config.patch.yaml.txt",
            "manifests/files/kubelet-config.patch.yaml",
        ),
        ("manifests/file/a.conf", "manifests/files/a.conf"),
        ("settings/a.yaml", "manifests/settings/a.yaml"),
        ("manifests/partials/probe.yaml.tera", "probes.yaml.tera"),
        ("addons/a/addon.yml", "addons/a/addon.yaml"),
        ("addons/a/Addon.yaml", "addons/a/addon.yaml"),
        ("addon/a/a.yaml", "addons/a/a.yaml"),
        ("addons/a.yaml", "addons/a/a.yaml"),
        ("distros/a/distro.yml", "distros/a/distro.yaml"),
        ("distros/cos/etcd.patch.yaml", "distros/cos/manifests/etcd.patch.yaml"),
        ("catalog.yml", "catalog.yaml"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("mine/addons/README.md", "").write(&format!("mine/{wrong}"), "summary: a");
        sandbox
            .run(&format!("{RENDER} --strict"))
            .fails(&[wrong, &format!("did you mean `{right}`?")]);
    }
}

#[test]
fn only_documentation_hidden_files_and_the_commands_own_inputs_pass_in_silence() {
    let sandbox = Sandbox::new();
    for path in
        ["README.md", "LICENSE", "docs/a.png", ".git/HEAD", "manifests/notes.txt", "kube-env"]
    {
        sandbox.write(&format!("mine/{path}"), "# a");
    }
    let render = || sandbox.run(&format!("{RENDER} -e mine/kube-env"));
    assert_eq!(render().warns(&[]), "");
    sandbox.write("mine/Makefile", "").write("mine/old/a", "").write("mine/old/b", "");
    let said = render()
        .warns(&["mine/Makefile does not fit the catalog layout", "the other files in old/"]);
    assert_eq!(said.matches("warning:").count(), 2);
}

#[test]
fn an_empty_file_removes_nothing_and_when_false_does() {
    for (path, gone) in [
        ("manifests/etcd.yaml", "etc/kubernetes/manifests/etcd.yaml"),
        (
            "distros/cos/manifests/kube-scheduler.yaml.tera",
            "etc/kubernetes/manifests/kube-scheduler.yaml",
        ),
        ("manifests/files/kubelet-config.yaml", "var/lib/kubelet/config.yaml"),
        ("addons/kube-dns/deployment.yaml", "etc/kubernetes/addons/kube-dns/50-deployment.yaml"),
    ] {
        let sandbox = Sandbox::new();
        for text in ["", "\u{feff}\r\n", "---\n# nothing\n", "# kubekiln:\n#   summary: a\n"] {
            sandbox.write(&format!("mine/{path}"), text);
            sandbox
                .run(&format!("{RENDER} -d cos"))
                .fails(&[&format!("{path} is empty"), "when: false"]);
        }
        sandbox.run("render -e kube-env -d cos -o all").ok();
        sandbox.write(&format!("mine/{path}"), OFF).run(&format!("{RENDER} -d cos -o less")).ok();
        assert!(
            sandbox.tree("all").contains_key(gone) && !sandbox.tree("less").contains_key(gone),
            "{path}"
        );
    }
    for path in ["manifests/etcd.patch.yaml", "manifests/files/marker", "addons/a/a.yaml"] {
        Sandbox::new()
            .write(&format!("mine/{path}"), "")
            .run(RENDER)
            .warns(&[&format!("{path} is empty")]);
    }
}

#[test]
fn a_misspelt_name_in_a_description_is_reported() {
    for (path, text, meant) in [
        ("addons/a/addon.yaml", "excludes: [flanel]", "`flannel`"),
        ("manifests/settings/a.yaml", "DNS_REPLICA: {default: 7}", "`DNS_REPLICAS`"),
        ("manifests/files/kubelet-config-patch.yaml", "maxPods: 9", "kubelet-config.patch.yaml"),
        ("manifests/etcd.patch.yaml", "", "is empty"),
    ] {
        Sandbox::new().write(&format!("mine/{path}"), text).run(RENDER).warns(&[meant]);
    }
}

#[test]
fn an_empty_description_does_not_replace_a_distro() {
    let sandbox = Sandbox::new();
    sandbox.write("mine/distros/flatcar/distro.yaml", "");
    sandbox.run(&format!("{RENDER} -d flatcar")).fails(&["distro.yaml is empty"]);
}
