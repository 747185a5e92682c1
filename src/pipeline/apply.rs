//! Implements `kubekiln apply`. It loads the cluster's inputs, plans the addons, and passes them to
//! `cluster::apply`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{NodePlan, PlanRequest, trust};
use crate::bundle::BundleStack;
use crate::catalog::Addon;
use crate::check::Policy;
use crate::cluster::{self, ApiServer, ApplyReport, ClusterClient, Job, Prune, Rendered};
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::host::{Root, WriteItem, systemd};
use crate::pipeline::boot::{self, Invocation, RolledBackBoot};
use crate::pipeline::health::KUBELET;
use crate::pipeline::inputs::{EnvSource, Inputs, Sources};
use crate::render::RenderOutput;
use crate::settings::{known, named_addons};
use crate::sys::fs;

pub(super) const KUBECONFIG: &str = "etc/kubernetes/super-admin.conf";

#[derive(Default)]
pub struct ApplyOptions {
    pub root: PathBuf,
    /// The addons to apply. If empty, all enabled addons are applied.
    pub names: Vec<String>,
    /// The addons to remove. An empty list means all disabled addons.
    pub prune: Option<Vec<String>>,
    pub delete_data: bool,
    pub adopt: bool,
    pub dry_run: bool,
    pub wait: bool,
    pub kubeconfig: Option<PathBuf>,
    pub timeout: Duration,
}

/// One run of `kubekiln apply`, with its inputs loaded.
pub struct AddonApply {
    options: ApplyOptions,
    inputs: Inputs,
    policy: Policy,
    is_repeated: bool,
    /// The addons that the run is limited to. Empty means all enabled addons.
    only: Vec<String>,
}

impl AddonApply {
    /// Loads the inputs. `is_repeated` is true if `invocation` is the saved invocation of the last
    /// boot.
    pub fn load(
        mut invocation: Invocation,
        is_repeated: bool,
        options: ApplyOptions,
    ) -> Result<Self> {
        let root = &options.root;
        let shipped =
            if is_repeated { Vec::new() } else { shipped_addons(&sources(&invocation, root)?)? };
        // If the command lacks the cluster's settings, add those of the last boot. Applying the
        // defaults instead would, for example, replace the cluster's DNS.
        let lacks_settings = !is_repeated && (invocation.env.is_empty() || !shipped.is_empty());
        if is_repeated {
            trust::forget_missing_files(root, &mut invocation)?;
        } else if lacks_settings
            && options.kubeconfig.is_none()
            && on_node(root, boot::INVOCATION)?.exists()
        {
            let mut last = Invocation::last(root)?;
            last.allow.append(&mut invocation.allow);
            trust::forget_missing_files(root, &mut last)?;
            invocation = last.under(invocation);
        }
        let mut sources = sources(&invocation, root)?;
        if options.names.is_empty()
            && sources.env.is_empty()
            && sources.set.is_empty()
            && sources.bundles.is_empty()
        {
            return Diagnostic::error("nothing says which addons the cluster should have")
                .hint("give the cluster's kube-env, or run this on a master that has booted")
                .into();
        }
        let host_env = on_node(root, boot::HOST_ENV)?;
        sources.env.splice(..0, host_env.exists().then_some(EnvSource::File(host_env)));
        let mut inputs = sources.load()?;
        inputs.default_to_master()?;
        let named = Vec::from_iter(
            options.names.iter().map(|it| it.trim_start_matches("addons/").to_owned()),
        );
        let only = if named.is_empty() { shipped } else { named };
        Ok(Self { options, inputs, policy: invocation.policy(), is_repeated, only })
    }

    pub fn plan(&self) -> Result<NodePlan<'_>> {
        let context = self.inputs.context().unchecked(self.policy.no_check);
        named_addons(
            &context.settings,
            &Vec::from_iter(self.only.iter().map(String::as_str).filter(|it| !it.is_empty())),
        )?;
        let mut names: Vec<_> = self.only.iter().map(|name| format!("addons/{name}")).collect();
        names.extend(names.is_empty().then(|| "addons/".into()));
        NodePlan::new(
            &self.inputs,
            context,
            PlanRequest { names: &names, policy: self.policy, ..PlanRequest::default() },
        )
    }

    /// Applies the plan's addons, or fails if the cluster cannot be reached. Returns a report of
    /// how far the apply got, and whether it succeeded. `note` prints a notice to the user, for
    /// example while waiting.
    pub fn send(&self, plan: &NodePlan, note: fn(&str)) -> Result<(ApplyReport, Result<()>)> {
        let (options, context) = (&self.options, &plan.context);
        if self.is_repeated && !context.allowed.contains(rule::ROLLED_BACK.id) {
            let items = Vec::from_iter(plan.rendering.files.iter().map(WriteItem::rendered));
            let earlier = RolledBackBoot::read(&Root::unlocked(&options.root)?)?;
            earlier.and_then(|it| it.refuse_apply(&items)).map_or(Ok(()), Into::into)?;
        }
        let job = Job {
            addons: self.by_addon(&plan.rendering)?,
            known: self.inputs.catalog.addons()?,
            prune: self.prune(&plan.rendering, note)?,
            release: context.setting(known::KUBERNETES_VERSION).text()?,
            schema: context.settings.schema()?,
            allows_older: context.allowed.contains(rule::OLDER_RELEASE.id),
            adopt: options.adopt,
            delete_data: options.delete_data,
            dry_run: options.dry_run,
            wait: options.wait,
        };
        let kubeconfig =
            options.kubeconfig.clone().map_or_else(|| on_node(&options.root, KUBECONFIG), Ok)?;
        // A master reaches its own API server directly.
        let allows_proxy = options.kubeconfig.is_some();
        let client = ClusterClient::new(&kubeconfig, allows_proxy, options.timeout, note)?;
        client.await_api_server()?;
        // A hook or an awaited workload may select the master's label, and cannot start without it.
        if let Some((name, server)) = self.own_master()?
            && server.label_master(&name).is_err()
            && job.may_await_pods()
        {
            self.label_master(note)?;
        }
        let mut report = ApplyReport::default();
        let outcome = cluster::apply(&client, job, &mut report);
        Ok((report, outcome))
    }

    /// On a booted master, gives its node the control plane's label. A kubelet may not do that itself.
    /// Waits for the node to register, unless its kubelet is not running.
    pub fn label_master(&self, note: fn(&str)) -> Result<()> {
        let Some((name, server)) = self.own_master()? else { return Ok(()) };
        let root = Root::unlocked(&self.options.root)?;
        let (deadline, mut is_announced) = (Instant::now() + self.options.timeout, false);
        while let Err(cause) = server.label_master(&name) {
            if !root.is_live() || !systemd::state(KUBELET).is_some_and(|it| it.is_started()) {
                log::info!(
                    "{name} is not labelled as a master, since its kubelet is not running: {cause}"
                );
                break;
            } else if Instant::now() > deadline {
                return Diagnostic::error(format!("cannot label {name} as a master: {cause}"))
                    .hint("see `kubekiln status`, and run this again")
                    .into();
            } else if !std::mem::replace(&mut is_announced, true) {
                note(&format!("waiting for {name} to register"));
            }
            std::thread::sleep(Duration::from_secs(1));
        }
        Ok(())
    }

    /// The name and the API server of the master that this run labels, if there is one.
    fn own_master(&self) -> Result<Option<(String, ApiServer)>> {
        let ApplyOptions { root, kubeconfig, dry_run, .. } = &self.options;
        if kubeconfig.is_some() || *dry_run || !self.applies_all_addons() {
            return Ok(None);
        }
        let root = Root::unlocked(root)?;
        let name = boot::recorded_settings(&root)?
            .get(known::NODE_NAME)
            .map(|it| it.value.to_ascii_lowercase());
        Ok(name.zip(ApiServer::of_kubeconfig(&root, KUBECONFIG)))
    }

    fn applies_all_addons(&self) -> bool {
        self.only.is_empty() || self.only.iter().any(String::is_empty)
    }

    fn by_addon<'a>(
        &'a self,
        rendering: &'a RenderOutput,
    ) -> Result<BTreeMap<&'a str, Rendered<'a>>> {
        let catalog = &self.inputs.catalog;
        let addons = catalog.addons()?.iter().filter(|it| rendering.addons.contains(&it.name));
        let rendered = |addon: &'a Addon| {
            let name = addon.name.as_str();
            // A failed `helm template >FILE` leaves an empty file. Applying it would delete all of
            // the file's objects.
            if let Some(file) = catalog.empty_manifest(name) {
                return Diagnostic::error(format!("{} is empty", file.name()))
                    .hint("regenerate the file, or delete it if you want its objects removed")
                    .into();
            }
            let files = rendering.files.iter().filter(|it| it.template.group.addon() == Some(name));
            let rendered = Rendered {
                addon,
                objects: files.flat_map(|file| &file.objects).collect(),
                is_dependency_only: !self.applies_all_addons() && !self.only.contains(&addon.name),
                is_from_bundle: catalog.is_from_addon_bundle(name),
            };
            Ok((name, rendered))
        };
        addons.map(rendered).collect()
    }

    fn prune(&self, rendering: &RenderOutput, note: fn(&str)) -> Result<Option<Prune>> {
        let asked = self.options.prune.clone();
        if let Some(name) = asked.iter().flatten().find(|name| rendering.addons.contains(name)) {
            return Diagnostic::error(format!("{name} is on, and so cannot be removed"))
                .hint("turn it off first; `kubekiln list addons` says why it is on")
                .into();
        }
        if !self.applies_all_addons() && asked.is_some() {
            note("`--prune` removes no addons, because this run applies only some of them");
        }
        Ok(self.applies_all_addons().then(|| match asked {
            Some(names) if names.is_empty() => Prune::All,
            names => Prune::Only(names.unwrap_or_default()),
        }))
    }
}

fn on_node(root: &Path, path: &str) -> Result<PathBuf> {
    fs::resolve_under(root, Path::new(path))
}

fn sources(invocation: &Invocation, root: &Path) -> Result<Sources> {
    let sources = invocation.sources()?;
    Ok(Sources { trust: trust::effective_keys(root, sources.trust, &sources.allow)?, ..sources })
}

/// Returns the addons that the addon bundles were built for. The list is empty if a whole bundle is
/// given too.
fn shipped_addons(sources: &Sources) -> Result<Vec<String>> {
    let stack = BundleStack::open(&sources.bundles, &sources.trust)?;
    let bundles = stack.bundles.into_iter().filter(|_| stack.whole_layer.is_none());
    Ok(bundles.flat_map(|bundle| bundle.built_for).collect())
}
