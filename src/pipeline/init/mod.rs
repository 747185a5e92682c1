//! Implements `kubekiln init`, which creates the three files that a new cluster starts from:
//! `kube-env`, `kube-master-certs` and `kube-node-certs`. A `.gitignore` lists the two secret ones.

mod gitignore;

use std::collections::BTreeSet;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;

use super::{NodePlan, PlanRequest};
use crate::catalog::Credential;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::emit_string;
use crate::pipeline::inputs::{EnvSource, Inputs, Role, Sources};
use crate::pki;
use crate::render;
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, IoContext, Staged};

/// The template of the new kube-env. A key that is empty in the template gets the catalog's
/// default.
const STARTER: &str = include_str!("kube-env");
const MASTER_PREAMBLE: &str =
    "# For masters alone: whoever reads this owns the cluster. Keep a copy somewhere safe.\n";
const NODE_PREAMBLE: &str = "# For workers: whoever reads this can join a node to the cluster.\n";

type InitValues = IndexMap<String, String>;

/// The files of a new cluster, generated but not yet written.
pub struct Starter {
    /// The name, contents and mode of each file.
    files: [(&'static str, String, u32); 3],
    pub warnings: Diagnostics,
}

impl Starter {
    pub fn new(set: Vec<(String, String)>) -> Result<Self> {
        let env = vec![EnvSource::Bytes { name: "the starter".into(), bytes: STARTER.into() }];
        let inputs = Sources { env, set: set.clone(), ..Sources::default() }.load()?;
        let (warnings, context) = (check(&inputs)?, inputs.context());
        let credentials = inputs.catalog.credentials()?;
        let is_credential =
            |key: &String| credentials.iter().any(|it| it.certificate_from.contains(key));
        let own_name =
            |key: String| inputs.declarations.given_by(&key).map_or(key, |it| it.name.clone());
        let set = set.into_iter().map(|(key, value)| (own_name(key), value));
        let (given, public): (InitValues, InitValues) =
            set.partition(|(key, _)| context.setting(key).binding.secret || is_credential(key));

        let master = inputs.render_target(&inputs.distro.name, Some(Role::Master))?;
        let secrets = master_secrets(&credentials, &master.context(), given)?;
        let worker = inputs.render_target(&inputs.distro.name, Some(Role::Worker))?;
        let mut for_workers = Vec::new();
        for credential in &credentials {
            if pki::is_needed(credential, &worker.context())? {
                for_workers.extend(&credential.token_from);
                for_workers
                    .extend(credential.certificate_from.iter().filter(|_| !credential.is_leaf()));
            }
        }
        let read = secrets_that_workers_read(&inputs)?;
        let for_workers =
            secrets.iter().filter(|(key, _)| for_workers.contains(key) || read.contains(*key));
        let role = line(known::KUBERNETES_MASTER, "true");
        let files = [
            ("kube-env", kube_env(&context, public)?, fs::PUBLIC),
            (
                "kube-master-certs",
                format!("{MASTER_PREAMBLE}{role}{}", lines(&secrets)),
                fs::PRIVATE,
            ),
            ("kube-node-certs", node_certs(for_workers), fs::PRIVATE),
        ];
        Ok(Self { files, warnings })
    }

    /// Writes either all three files or none. Never overwrites an existing file.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let paths = self.files.each_ref().map(|(name, ..)| folder.join(name));
        if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
            return Diagnostic::error(format!(
                "{} already exists, and may hold a cluster's only keys",
                taken.display()
            ))
            .hint("name another folder")
            .into();
        }
        std::fs::create_dir_all(folder).cannot("create the folder", folder)?;
        let secret = self.files.iter().filter(|(.., mode)| *mode == fs::PRIVATE);
        gitignore::add(folder, secret.map(|(name, ..)| *name))?;
        let stage = |(path, (_, text, mode)): (&std::path::PathBuf, &(_, String, _))| {
            Staged::new(path, text.as_bytes(), *mode)
        };
        let staged = paths.iter().zip(&self.files).map(stage).collect::<Result<Vec<_>>>()?;
        for (number, file) in staged.into_iter().enumerate() {
            file.commit_new().inspect_err(|_| {
                paths[..number].iter().for_each(|path| _ = std::fs::remove_file(path))
            })?;
        }
        Ok(())
    }
}

/// Checks the settings by planning a master and a worker. Returns the warnings.
fn check(inputs: &Inputs) -> Result<Diagnostics> {
    let (context, mut found) = (inputs.context(), Diagnostics::default());
    for key in [known::KUBERNETES_VERSION, known::KUBERNETES_MASTER_NAME] {
        let declared = inputs.declarations.get(key).filter(|_| !context.settings.is_given(key));
        found.extend(declared.map(|declared| {
            Diagnostic::error(format!("a cluster needs {key}"))
                .hint(format!("pass it, as in `--set {key}={}`", declared.example()))
        }));
    }
    if inputs.has_role() {
        let hint = "leave it out: a node is a master if it is given kube-master-certs";
        found.push(
            Diagnostic::error("the kube-env is shared by all nodes, so it must not set a role")
                .at(context.settings.unquoted_place(known::KUBERNETES_MASTER))
                .hint(hint),
        );
    }
    for key in
        [known::NODE_NAME, known::NODE_IP].into_iter().filter(|key| context.settings.is_given(key))
    {
        let shared =
            Diagnostic::warning(format!("every node that reads this kube-env gets the same {key}"));
        found.push(
            shared
                .at(context.settings.unquoted_place(key))
                .hint("with several nodes, leave it unset so that `kubekiln boot` detects it"),
        );
    }
    let mut found = found.checked()?;
    for role in [Role::Master, Role::Worker] {
        let mut render_target = inputs.render_target(&inputs.distro.name, Some(role))?;
        render_target.include_boot_files()?;
        let plan = NodePlan::new(inputs, render_target.context(), PlanRequest::default())?;
        found.append(plan.diagnostics());
        for (key, _) in
            inputs.env.iter().filter(|(key, _)| inputs.declarations.given_by(key).is_some())
        {
            found.keep(plan.context.setting(key).value());
        }
    }
    found.checked()
}

/// Returns the secrets for masters: the `given` values, plus a newly generated CA, key or token for
/// each one that is missing.
fn master_secrets(
    credentials: &[Credential],
    context: &NodeContext,
    given: InitValues,
) -> Result<InitValues> {
    let mut all = InitValues::new();
    for credential in credentials.iter().filter(|it| !it.is_leaf()) {
        let mut keys = credential.certificate_from.iter().chain(&credential.key_from);
        if keys.any(|key| context.settings.is_given(key)) {
            pki::check_given(credential, context)?;
        } else if pki::is_needed(credential, context)? {
            let parts = pki::create(credential, context)?.into_iter();
            all.extend(parts.map(|(key, pem)| (key, BASE64_STANDARD.encode(pem))));
        }
    }
    all.insert(known::BOOTSTRAP_TOKEN.into(), pki::bootstrap_token()?);
    all.insert(known::ENCRYPTION_PROVIDER_CONFIG.into(), encryption_config()?);
    all.extend(given.into_iter().filter(|(_, value)| !value.is_empty()));
    Ok(all)
}

/// An EncryptionConfiguration with a new key, in base64.
fn encryption_config() -> Result<String> {
    let key = BASE64_STANDARD.encode(pki::random::<32>()?);
    Ok(BASE64_STANDARD.encode(include_str!("encryption.yaml").replace("$KEY", &key)))
}

/// The secret settings that a worker's files contain, such as the login for a mirror.
pub(super) fn secrets_that_workers_read(inputs: &Inputs) -> Result<BTreeSet<String>> {
    let worker = inputs.render_target(&inputs.distro.name, Some(Role::Worker))?;
    let files = render::attempt(&worker.context(), &render::Request::default())?.files;
    Ok(files.iter().flat_map(|file| file.secrets.settings()).map(Into::into).collect())
}

/// The text of a `kube-node-certs` with these settings.
pub(super) fn node_certs<'a>(values: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    format!("{NODE_PREAMBLE}{}", lines(values))
}

/// Fills in the kube-env template, and appends the `given` keys that the template lacks.
fn kube_env(context: &NodeContext, mut given: InitValues) -> Result<String> {
    let mut text = String::new();
    for starter in STARTER.lines() {
        text += &match starter.split_once(':').filter(|_| !starter.starts_with('#')) {
            Some((key, _)) => {
                let value = given.shift_remove(key).filter(|value| !value.is_empty());
                line(key, &value.or(context.setting(key).text()?).unwrap_or_default())
            }
            None => format!("{starter}\n"),
        };
    }
    Ok(if given.is_empty() { text } else { format!("{text}\n{}", lines(&given)) })
}

fn lines<'a>(values: impl IntoIterator<Item = (&'a String, &'a String)>) -> String {
    values.into_iter().map(|(key, value)| line(key, value)).collect()
}

fn line(key: &str, value: &str) -> String {
    let mut line = format!("{key}: ");
    emit_string(&mut line, value);
    line + "\n"
}
