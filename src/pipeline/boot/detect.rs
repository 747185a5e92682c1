//! Turns what the host says of itself into settings, where the kube-env leaves them out.

use std::net::IpAddr;

use super::invocation::on_node;
use super::programs::Programs;
use crate::catalog::GENERIC;
use crate::diagnostic::{Diagnostic, Result, Source, quoted, rule};
use crate::format::env::{Env, EnvFormat, KeySecrecy};
use crate::host::{Root, machine};
use crate::pipeline::inputs::Inputs;
use crate::settings::known;
use crate::sys::fs::Disk;

/// A kube-env of what was learnt, with which `render` repeats a boot.
pub const PATH: &str = "var/lib/kubekiln/host-env";
const PACKAGE_DIRS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/opt/bin"];

struct Learner<'a> {
    inputs: &'a mut Inputs,
    root: &'a Root,
    /// By the last boot.
    recorded: Env,
    learnt: Env,
}

/// Adds them to the inputs, with any warnings, and returns them as a kube-env.
pub fn detect(
    inputs: &mut Inputs,
    root: &Root,
    named_distro: Option<&str>,
    programs: &Programs,
) -> Result<String> {
    let recorded = recorded(root)?;
    let mut learner = Learner { inputs, root, recorded, learnt: Env::default() };
    let is_read_only = root.has("usr") && machine::is_read_only(root, "usr");
    learner.fill(known::HOST_READ_ONLY_USR, |_| Ok(Some(is_read_only.to_string())))?;
    learner.distro(named_distro)?;
    learner.fill(known::NODE_NAME, Learner::name)?;
    learner.fill(known::NODE_IP, Learner::address)?;
    learner.fill(known::KUBELET_PATH, |learner| learner.kubelet(programs))?;
    learner.fill(known::KUBEKILN_PATH, |learner| learner.kubekiln(programs))?;
    if learner.text(known::SANDBOX_RUNTIMES).is_some() {
        learner.fill(known::HOST_KVM, |_| Ok(Some(machine::has_kvm(root).to_string())))?;
    }
    learner.fill(known::KUBELET_CGROUP_DRIVER, Learner::cgroup_driver)?;
    // The next boot must not change these by leaving them out.
    for key in [known::NODE_NAME, known::KUBERNETES_MASTER] {
        if let Some(value) = learner.text(key) {
            learner.learnt.set(key, &value, "the host")?;
        }
    }
    Ok(format!(
        "# What the last `kubekiln boot` knew of this machine.\n{}",
        learner.learnt.print(EnvFormat::Yaml)?
    ))
}

pub fn was_master(disk: &dyn Disk) -> Result<bool> {
    Ok(recorded(disk)?.get(known::KUBERNETES_MASTER).is_some_and(|it| it.value == "true"))
}

/// What the last boot learnt. A damaged record only costs the memory of a name and an address.
fn recorded(disk: &dyn Disk) -> Result<Env> {
    let (mut env, source) =
        (Env::default(), Source::new(PATH, disk.text(PATH)?.unwrap_or_default()));
    _ = env.read(source, None, &|_| KeySecrecy::Harmless);
    Ok(env)
}

impl Learner<'_> {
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
        self.learnt.set(key, value, "the host")?;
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
            Some(id) => format!("no distro is for the os-release {}", quoted(id)),
            None => format!(
                "there is no os-release under {} that names a distro",
                self.root.path.display()
            ),
        };
        self.warn(
            format!("{cause}, so {GENERIC} is used"),
            "name the nearest with `--distro`; `kubekiln list distros` shows them",
        );
        Ok(Some(GENERIC.into()))
    }

    /// A node that changed its name would no longer fit its own certificate.
    fn name(&mut self) -> Result<Option<String>> {
        let name = machine::name(self.root)?;
        if let Some(first) = self.recorded.get(known::NODE_NAME).map(|entry| entry.value.clone()) {
            if first != name {
                let message = format!(
                    "this machine is now called {}, but the node stays {first}",
                    quoted(&name)
                );
                self.warn(message, "set NODE_NAME to the one that you mean");
            }
            return Ok(Some(first));
        }
        if matches!(name.split('.').next(), Some("" | "localhost" | "(none)")) {
            return Diagnostic::error(format!(
                "this machine is called {}, which is no name for a node",
                quoted(&name)
            ))
            .hint("give it a host name, or set NODE_NAME")
            .into();
        }
        Ok(Some(name))
    }

    /// The last one while the machine has it, since a pod network or a virtual address adds more.
    fn address(&mut self) -> Result<Option<String>> {
        let services = self.text(known::SERVICE_CLUSTER_IP_RANGE).unwrap_or_default();
        let is_ipv6 = services.split(',').next().is_some_and(|first| first.contains(':'));
        let own = machine::addresses(is_ipv6);
        let parse = |text: &str| text.parse::<IpAddr>().ok();
        // The catalog derives a master's from the list of masters.
        if let Some(listed) = self.text(known::NODE_IP) {
            if self.root.is_live() && parse(&listed).is_some_and(|it| !own.contains(&it)) {
                let message = format!(
                    "this machine does not have {listed}, the address that is listed for it"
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
                    "this machine has several addresses, {listed}, and no route that tells which to use"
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
        let runtime = super::images::runtime(&self.inputs.context()).ok();
        let told = runtime.filter(|_| self.root.is_live()).and_then(|it| it.cgroup_driver());
        let recorded = self.recorded.get(known::KUBELET_CGROUP_DRIVER);
        Ok(told.or(recorded.map(|entry| entry.value.clone())))
    }

    /// None where the default is right.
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
        let program = std::env::current_exe().map_err(|error| {
            Diagnostic::error(format!("cannot tell where kubekiln itself is: {error}"))
                .hint("set KUBEKILN_PATH")
        })?;
        on_node(&self.root.path, &program).map(Some)
    }
}
