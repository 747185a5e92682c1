//! Detects settings such as the distro, node name and address from the host. A boot uses them
//! wherever the kube-env does not set a value.

use std::net::IpAddr;

use super::invocation::on_node;
use super::programs::Programs;
use super::resolver;
use crate::bundle::oci::Platform;
use crate::catalog::GENERIC;
use crate::diagnostic::{Diagnostic, Result, Source, quoted, rule};
use crate::format::env::{Env, EnvOutputFormat, KeySecrecy};
use crate::host::{Root, machine};
use crate::pipeline::inputs::Inputs;
use crate::settings::known;
use crate::sys::fs::Disk;
use crate::sys::stream::Slice;

/// The kube-env file that records the detected settings. With it, `render` can reproduce a boot.
pub const PATH: &str = "var/lib/kubekiln/host-env";
const PACKAGE_DIRS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/opt/bin"];

struct HostDetector<'a> {
    inputs: &'a mut Inputs,
    root: &'a Root,
    /// The settings that the last boot recorded.
    recorded: Env,
    detected: Env,
}

/// Adds the detected settings, and any warnings, to `inputs`. Returns the settings as the text of a
/// kube-env.
pub fn detect(
    inputs: &mut Inputs,
    root: &Root,
    named_distro: Option<&str>,
    programs: &Programs,
) -> Result<String> {
    let recorded = recorded(root)?;
    let mut detector = HostDetector { inputs, root, recorded, detected: Env::default() };
    let is_read_only = root.has("usr") && machine::is_read_only(root, "usr");
    detector.fill(known::HOST_READ_ONLY_USR, |_| Ok(Some(is_read_only.to_string())))?;
    detector.distro(named_distro)?;
    detector.fill(known::NODE_NAME, HostDetector::name)?;
    detector.fill(known::NODE_IP, HostDetector::address)?;
    detector.fill(known::KUBELET_PATH, |detector| detector.kubelet(programs))?;
    detector.fill(known::KUBEKILN_PATH, |detector| detector.kubekiln(programs))?;
    if detector.text(known::SANDBOX_RUNTIMES).is_some() {
        detector.fill(known::HOST_KVM, |_| Ok(Some(machine::has_kvm(root).to_string())))?;
    }
    detector.fill(known::KUBELET_CGROUP_DRIVER, HostDetector::cgroup_driver)?;
    detector.fill(known::KUBELET_RESOLV_CONF, HostDetector::resolver_file)?;
    detector
        .fill(known::CNI_BIN_DIR, |it| super::cni::bin_dir(&it.inputs.context(), root, programs))?;
    // Always record the name and the role, so that a later boot cannot change them by omission.
    // Record the paths and the unit that the user gave too, since `status` and a rollback need them.
    let given = [known::CONTAINER_RUNTIME_UNIT, known::KUBEKILN_PATH];
    let given = Vec::from_iter(
        given.into_iter().filter(|key| detector.inputs.context().settings.is_given(key)),
    );
    for key in [known::NODE_NAME, known::KUBERNETES_MASTER].into_iter().chain(given) {
        if let Some(value) = detector.text(key) {
            detector.detected.set(key, &value, "the host")?;
        }
    }
    Ok(format!(
        "# What the last `kubekiln boot` knew of this machine.\n{}",
        detector.detected.print(EnvOutputFormat::Yaml)?
    ))
}

pub fn was_master(disk: &dyn Disk) -> Result<bool> {
    Ok(recorded(disk)?.get(known::KUBERNETES_MASTER).is_some_and(|it| it.value == "true"))
}

/// Reads the settings that the last boot recorded. Parse errors are ignored, because a damaged file
/// only loses the remembered name and address.
pub fn recorded(disk: &dyn Disk) -> Result<Env> {
    let (mut env, source) =
        (Env::default(), Source::new(PATH, disk.text(PATH)?.unwrap_or_default()));
    _ = env.read(source, None, &|_| KeySecrecy::Harmless);
    Ok(env)
}

impl HostDetector<'_> {
    /// Sets `key` to the result of `find`, unless the user has set it.
    fn fill(
        &mut self,
        key: &str,
        find: impl FnOnce(&mut Self) -> Result<Option<String>>,
    ) -> Result<()> {
        if self.inputs.context().settings.is_given(key) {
            return Ok(());
        }
        find(self)?.map_or(Ok(()), |value| self.set(key, &value))
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.detected.set(key, value, "the host")?;
        self.inputs.env.set(key, value, "the host")
    }

    fn warn(&mut self, message: String, hint: &str) {
        self.inputs
            .warnings
            .push(Diagnostic::warning(message).rule(rule::DOUBTFUL_HOST).hint(hint));
    }

    fn text(&self, key: &str) -> Option<String> {
        self.inputs.context().setting(key).text().ok().flatten()
    }

    fn distro(&mut self, named: Option<&str>) -> Result<()> {
        match named {
            Some(name) => self.set(known::HOST_DISTRO, name)?,
            None => self.fill(known::HOST_DISTRO, Self::detected_distro)?,
        }
        let name = self.text(known::HOST_DISTRO).unwrap_or(GENERIC.into());
        self.inputs.distro = self.inputs.distro_on_host(&name)?;
        Ok(())
    }

    fn detected_distro(&mut self) -> Result<Option<String>> {
        let ids = machine::os_ids(self.root)?;
        for id in &ids {
            if let Some(name) = self.inputs.catalog.distro_of_os(id)? {
                return Ok(Some(name.to_owned()));
            }
        }
        let cause = match ids.first() {
            Some(id) => format!("no distro matches the os-release {}", quoted(id)),
            None => format!(
                "there is no os-release under {} that names a distro",
                self.root.path.display()
            ),
        };
        self.warn(
            format!("{cause}, so {GENERIC} is used"),
            "choose the closest distro with `--distro`; `kubekiln list distros` shows them",
        );
        Ok(Some(GENERIC.into()))
    }

    /// Returns the node name. The recorded name wins over the current host name, because a renamed
    /// node would no longer match its certificate.
    fn name(&mut self) -> Result<Option<String>> {
        let name = machine::name(self.root)?;
        if let Some(first) = self.recorded.get(known::NODE_NAME).map(|entry| entry.value.clone()) {
            if first != name {
                let message = format!(
                    "this machine is now called {}, but the node stays {first}",
                    quoted(&name)
                );
                self.warn(message, "set NODE_NAME to the name that you want");
            }
            return Ok(Some(first));
        }
        if matches!(name.split('.').next(), Some("" | "localhost" | "(none)")) {
            return Diagnostic::error(format!(
                "this machine is called {}, which cannot be used as a node name",
                quoted(&name)
            ))
            .hint("give it a host name, or set NODE_NAME")
            .into();
        }
        Ok(Some(name))
    }

    /// Returns the node's address. The recorded address wins as long as the machine still has it,
    /// because a pod network or a virtual IP adds further addresses.
    fn address(&mut self) -> Result<Option<String>> {
        let services = self.text(known::SERVICE_CLUSTER_IP_RANGE).unwrap_or_default();
        let is_ipv6 = services.split(',').next().is_some_and(|first| first.contains(':'));
        let own = machine::addresses(is_ipv6);
        let parse = |text: &str| text.parse::<IpAddr>().ok();
        // For a master, the catalog derives `NODE_IP` from the list of masters.
        if let Some(listed) = self.text(known::NODE_IP) {
            if self.root.is_live() && parse(&listed).is_some_and(|it| !own.contains(&it)) {
                let message = format!(
                    "this machine does not have {listed}, the address listed for it in MASTERS"
                );
                self.warn(message, "bring its network up, or correct MASTERS");
            }
            return Ok(None);
        }
        let recorded = self.recorded.get(known::NODE_IP).and_then(|entry| parse(&entry.value));
        let master = self.text(known::KUBERNETES_MASTER_NAME).and_then(|name| parse(&name));
        let routed = [
            master.and_then(|_| machine::source_address(master, is_ipv6)),
            machine::source_address(None, is_ipv6),
        ];
        let only = if let [only] = own[..] { Some(only) } else { None };
        let found =
            [recorded].into_iter().chain(routed).flatten().find(|it| own.contains(it)).or(only);
        if found.is_none() {
            let family = if is_ipv6 { "IPv6" } else { "IPv4" };
            let listed = Vec::from_iter(own.iter().map(IpAddr::to_string)).join(", ");
            let cause = match own.is_empty() {
                true => format!("this machine has no {family} address"),
                false => format!(
                    "this machine has several addresses, {listed}, and no route that shows which one to use"
                ),
            };
            return Diagnostic::error(cause).hint("bring its network up, or set NODE_IP").into();
        }
        Ok(found.map(|address| address.to_string()))
    }

    fn cgroup_driver(&mut self) -> Result<Option<String>> {
        if self.text(known::CONTAINER_RUNTIME).is_none_or(|it| it != "docker") {
            return Ok(None);
        }
        let runtime = super::images::client(&self.inputs.context(), Default::default()).ok();
        let reported = runtime.filter(|_| self.root.is_live()).and_then(|it| it.cgroup_driver());
        let recorded = self.recorded.get(known::KUBELET_CGROUP_DRIVER);
        Ok(reported.or(recorded.map(|entry| entry.value.clone())))
    }

    fn resolver_file(&mut self) -> Result<Option<String>> {
        let Inputs { catalog, distro, declarations, .. } = &*self.inputs;
        let Some(file) = resolver::replacement(self.root, distro, &catalog.host_rules()?) else {
            return Ok(None);
        };
        if distro.texts("stub_resolv_confs").any(|stub| stub == file) {
            // The checks refuse this file unless the catalog can tell them that it is no stub.
            if declarations.get(known::HOST_STUB_RESOLVER).is_none() {
                return Ok(None);
            }
            self.set(known::HOST_STUB_RESOLVER, "false")?;
        }
        Ok(Some(file))
    }

    /// Returns the path of a preinstalled kubelet, or `None` if the default path is right or no
    /// kubelet is found.
    fn kubelet(&mut self, programs: &Programs) -> Result<Option<String>> {
        let default = self.text(known::KUBELET_PATH).unwrap_or_default();
        let is_default = programs.has("kubelet") || self.root.has(&default);
        let mut packaged = PACKAGE_DIRS.iter().map(|folder| format!("{folder}/kubelet"));
        Ok(packaged.find(|path| !is_default && self.root.has(path)))
    }

    fn kubekiln(&mut self, programs: &Programs) -> Result<Option<String>> {
        if programs.has("kubekiln") {
            return Ok(self.text(known::KUBE_BIN_DIR).map(|folder| format!("{folder}/kubekiln")));
        }
        let platform = &programs.platform;
        if platform.architecture != Platform::of_host().architecture {
            let is_for_node = |path: &String| {
                let start = self.root.place(path).and_then(|it| Slice::of_path(&it, 20).start(20));
                start.is_ok_and(|it| {
                    Platform::architecture_of_program(&it) == Some(&platform.architecture)
                })
            };
            let folders =
                self.text(known::KUBE_BIN_DIR).into_iter().chain(PACKAGE_DIRS.map(Into::into));
            let found = folders.map(|folder| format!("{folder}/kubekiln")).find(is_for_node);
            return found.map(Some).ok_or_else(|| {
                Diagnostic::error(format!("the node's units need a kubekiln for {platform}, and there is none"))
                    .hint("build the bundle with `--binary kubekiln=PATH`, put one in the node's /usr/local/bin, or set KUBEKILN_PATH")
                    .into()
            });
        }
        let program = std::env::current_exe().map_err(|error| {
            Diagnostic::error(format!("cannot find the path of the kubekiln binary: {error}"))
                .hint("set KUBEKILN_PATH")
        })?;
        on_node(&self.root.path, &program).map(Some)
    }
}
