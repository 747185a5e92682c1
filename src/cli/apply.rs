//! `kubekiln apply`

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::arguments::NodeArguments;
use super::output::{self, count};
use crate::boot::Invocation;
use crate::bundle::{Bundle, Kind};
use crate::catalog::{Addon, Catalog};
use crate::cluster::mask::{masked, masked_failure, secrets_in};
use crate::cluster::{self, Effect, Job, Kubectl, Prune, Rendered, Report};
use crate::diagnostic::{Diagnostic, Result, printable, rule};
use crate::inputs::{EnvSource, Inputs};
use crate::kube::quantity;
use crate::render::{Rendering, Request, attempt};
use crate::settings::{known, named_addons};
use crate::{boot, fs};

const KUBECONFIG: &str = "etc/kubernetes/super-admin.conf";

/// Apply the addons to the cluster, and remove what they no longer have
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln apply -b cluster.tar.gz -e kube-env -e kube-master-certs
  kubekiln apply --again coredns --dry-run
  kubekiln apply --again --prune=dashboard
  kubekiln apply -b grafana.tar.gz -e grafana-env --kubeconfig admin.conf")]
pub struct Apply {
    /// Only these addons, in place of all that are on
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    node: NodeArguments,
    /// Remove the addons that are off, or only those named
    #[arg(long, value_name = "NAME", num_args = 0.., require_equals = true, value_delimiter = ',')]
    prune: Option<Vec<String>>,
    /// Remove namespaces, CRDs, volumes and their claims too, with all that is in them
    #[arg(long)]
    delete_data: bool,
    /// Take over the objects that another tool or another addon made
    #[arg(long)]
    adopt: bool,
    /// The way into the cluster [default: the node's /etc/kubernetes/super-admin.conf]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// How long to wait for the cluster
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
}

impl Apply {
    pub fn run(self) -> Result<()> {
        let NodeArguments { dry_run, show_secrets, again, .. } = self.node;
        let root = self.node.root.clone();
        let on_node = |path: &str| fs::resolve_under(&root, Path::new(path));
        let mut invocation = self.node.invocation()?;
        let shipped = if again { Vec::new() } else { shipped_addons(&invocation)? };
        // The defaults in place of the cluster's settings would replace its DNS, for a start.
        let lacks_settings = !again && (invocation.env.is_empty() || !shipped.is_empty());
        if lacks_settings && self.kubeconfig.is_none() && on_node(boot::INVOCATION)?.exists() {
            invocation = Invocation::last(&root)?.under(invocation);
        }
        let inputs = load(&invocation, on_node(boot::HOST_ENV)?, &self.names)?;
        let policy = invocation.policy();
        let settings = inputs.settings().unchecked(policy.no_check);
        let named: Vec<_> = self.names.iter().map(|it| it.trim_start_matches("addons/")).collect();
        named_addons(
            &settings,
            &Vec::from_iter(named.iter().copied().filter(|it| !it.is_empty())),
        )?;
        let only = if named.is_empty() {
            shipped.iter().map(String::as_str).collect()
        } else {
            named.clone()
        };
        let is_whole = only.is_empty() || only.contains(&"");
        let addon = |name: &&str| format!("addons/{name}");
        let mut names: Vec<_> = only.iter().map(addon).collect();
        names.extend(names.is_empty().then(|| "addons/".into()));
        let rendering = attempt(&settings, &Request { names: &names, ..Request::default() })?;
        output::report(&policy.judge(policy.gather(&inputs.warnings, &rendering, &settings))?);
        if settings.get(known::ENABLE_ADDON_MANAGER).is_on() {
            let key = known::ENABLE_ADDON_MANAGER;
            output::note(&format!(
                "nothing is applied: with {key}, the addon manager applies what `boot` writes"
            ));
            return Ok(());
        }
        let job = Job {
            addons: by_addon(&rendering, &inputs.catalog, (!is_whole).then_some(&named))?,
            known: inputs.catalog.addons()?,
            prune: prune(self.prune, is_whole, &rendering)?,
            release: settings.get(known::KUBERNETES_VERSION).text()?,
            schema: settings.schema()?,
            allows_older: settings.allows(rule::OLDER_RELEASE.id),
            adopt: self.adopt,
            delete_data: self.delete_data,
            dry_run,
        };

        let kubeconfig = self.kubeconfig.map_or_else(|| on_node(KUBECONFIG), Ok)?;
        let bundled =
            settings.get(known::KUBE_BIN_DIR).text()?.map(|it| on_node(&format!("{it}/kubectl")));
        let program = bundled.transpose()?.filter(|path| path.exists()).unwrap_or("kubectl".into());
        let kubectl = Kubectl::new(&program, &kubeconfig, self.timeout, output::note)?;
        kubectl.await_api_server()?;

        let mut report = Report::default();
        let outcome = cluster::apply(&kubectl, job, &mut report);
        let secrets = if show_secrets { Vec::new() } else { secrets_in(&rendering, &settings) };
        let tally = show(&report, &secrets, dry_run)?;
        outcome.map_err(|failure| masked_failure(failure, &secrets))?;
        output::note(&format!("{}: {tally}", count(rendering.addons.len(), "addon")));
        Ok(())
    }
}

fn load(invocation: &Invocation, host_env: PathBuf, names: &[String]) -> Result<Inputs> {
    let mut sources = invocation.sources()?;
    if names.is_empty()
        && sources.env.is_empty()
        && sources.set.is_empty()
        && sources.bundles.is_empty()
    {
        return Diagnostic::error("nothing says which addons the cluster is to have")
            .hint("give the cluster's kube-env, or run this on a master that has booted")
            .into();
    }
    sources.env.splice(..0, host_env.exists().then_some(EnvSource::File(host_env)));
    let mut inputs = sources.load()?;
    inputs.default_to_master()?;
    Ok(inputs)
}

/// Those of the addon bundles, unless a whole bundle is given too.
fn shipped_addons(invocation: &Invocation) -> Result<Vec<String>> {
    let (trust, mut addons) = (invocation.sources()?.trust, Vec::new());
    for path in &invocation.bundles {
        let index = Bundle::open(path, &trust)?.index;
        if index.kind == Kind::Whole {
            return Ok(Vec::new());
        }
        addons.extend(index.turns_on);
    }
    Ok(addons)
}

/// `named` is none for a run of all that are on.
fn by_addon<'a>(
    rendering: &'a Rendering,
    catalog: &'a Catalog,
    named: Option<&Vec<&str>>,
) -> Result<BTreeMap<&'a str, Rendered<'a>>> {
    let addons = catalog.addons()?.iter().filter(|it| rendering.addons.contains(&it.name));
    let required: Vec<_> =
        addons.clone().flat_map(|it| &it.requires).map(|(name, _)| name).collect();
    let rendered = |addon: &'a Addon| {
        let name = addon.name.as_str();
        // That is what a failed `helm template >FILE` leaves, and all its objects would go.
        if let Some(file) = catalog.empty_manifest(name) {
            return Diagnostic::error(format!("{} is empty", file.name()))
                .hint("write it again; or delete it, if its objects are meant to go")
                .into();
        }
        let files = rendering.files.iter().filter(|it| it.template.group.addon() == Some(name));
        let is_only_required =
            named.is_some_and(|named| !named.contains(&name)) && required.contains(&&addon.name);
        let objects = files.flat_map(|file| &file.objects).collect();
        Ok((
            name,
            Rendered {
                addon,
                objects,
                is_only_required,
                is_from_bundle: catalog.is_from_addon_bundle(name),
            },
        ))
    };
    addons.map(rendered).collect()
}

fn prune(
    asked: Option<Vec<String>>,
    is_whole: bool,
    rendering: &Rendering,
) -> Result<Option<Prune>> {
    if let Some(name) = asked.iter().flatten().find(|name| rendering.addons.contains(name)) {
        return Diagnostic::error(format!("{name} is on, and so cannot be removed"))
            .hint("turn it off first; `kubekiln list addons` says why it is on")
            .into();
    }
    if !is_whole && asked.is_some() {
        output::note("`--prune` removes no addon here, since only some are applied");
    }
    Ok(is_whole.then(|| match asked {
        Some(names) if names.is_empty() => Prune::All,
        names => Prune::Only(names.unwrap_or_default()),
    }))
}

/// Returns the tally.
fn show(report: &Report, secrets: &[String], dry_run: bool) -> Result<String> {
    let (mut lines, mut tally) = (String::new(), [0; 4]);
    for (id, effect) in &report.changes {
        let (index, line) = match effect {
            Effect::Created => (0, Some(format!("+ {id}"))),
            Effect::Changed(fields) => (1, Some(format!("~ {id}: {}", fields.join(", ")))),
            Effect::Adopted => (1, Some(format!("~ {id}: adopted"))),
            Effect::Removed => (2, Some(format!("- {id}"))),
            Effect::Unchanged => (3, None),
        };
        tally[index] += 1;
        lines.extend(line.map(|line| printable(&masked(&line, secrets)) + "\n"));
    }
    output::print(&lines)?;
    report.notes.iter().for_each(|note| output::note(&masked(note, secrets)));
    let [created, changed, removed, unchanged] = tally;
    let (created, would) = (count(created, "object"), if dry_run { "would be " } else { "" });
    Ok(format!(
        "{created} {would}created, {changed} changed, {removed} removed, {unchanged} unchanged"
    ))
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = quantity::seconds(text).filter(|seconds| *seconds < 1e8);
    seconds.and_then(|it| Duration::try_from_secs_f64(it).ok()).ok_or("write it as in 90s or 10m")
}
