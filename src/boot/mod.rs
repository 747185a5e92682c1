//! A boot: from what it was given and what the host says, to all the files that the node needs.

mod doubts;
mod follow_up;
mod images;
mod invocation;
mod learn;
mod pod_hash;
mod programs;
mod state;
mod takeover;
mod upgrade;
mod versions;

use std::collections::HashSet;

use crate::bundle::Bundle;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::inputs::Inputs;
use crate::node::{self, Imported, Item, Root, Stage};
use crate::pki::Purpose;
use crate::render::{self, Rendering, Request};
use crate::settings::{Settings, known};
use crate::{fs, pki};
pub use follow_up::FollowUp;
pub use invocation::{Invocation, PATH as INVOCATION, Saved};
pub use learn::PATH as HOST_ENV;
pub use pod_hash::remove as remove_pod_hash;
use programs::Programs;
use state::State;

/// The inputs, with what the host adds to them.
pub struct Node {
    pub inputs: Inputs,
    pub bundles: Vec<Bundle>,
    programs: Programs,
    host_env: String,
    invocation: String,
}

/// All of a node's text files, in memory.
pub struct Files {
    pub rendering: Rendering,
    pub credentials: pki::Outcome,
    /// None for a renewal.
    state: Option<String>,
    pub warnings: Diagnostics,
}

impl Files {
    pub fn items(&self, root: &Root) -> Vec<Item<'_>> {
        let credentials = self.credentials.files.iter().map(|(path, contents)| {
            // A group that has been let in, for a pod that does not run as root, stays in.
            let mode = root.mode(path).filter(|mode| mode & 0o007 == 0).unwrap_or(fs::PRIVATE);
            Item::text(path, contents, mode, Stage::Lasting)
        });
        let state =
            self.state.iter().map(|it| Item::text(state::PATH, it, fs::PUBLIC, Stage::Lasting));
        credentials.chain(state).chain(self.rendering.files.iter().map(Item::rendered)).collect()
    }
}

impl Node {
    pub fn load(invocation: &Invocation, root: &Root) -> Result<Self> {
        let mut inputs = invocation.sources()?.load()?;
        let bundles = invocation.bundles.iter().map(|path| Bundle::open(path, &inputs.trust));
        let bundles = bundles.collect::<Result<Vec<_>>>()?;
        if inputs.declarations.get(known::KUBEKILN_PATH).is_none() {
            return Diagnostic::error("this bundle has no units and no credentials, as it is older than `boot`")
                .hint("build it again with this kubekiln; `kubekiln render --out /` still writes what it has")
                .into();
        }
        let programs = Programs::of(&bundles)?;
        let host_env = learn::learn(&mut inputs, root, invocation.distro.as_deref(), &programs)?;
        Ok(Self {
            inputs,
            bundles,
            programs,
            host_env,
            invocation: invocation.to_json(&root.path)?,
        })
    }

    /// Renders and checks, and works out the credentials.
    pub fn files(
        &self,
        settings: &Settings,
        policy: Policy,
        root: &Root,
        dry_run: bool,
    ) -> Result<Files> {
        let mut rendering = render::attempt(settings, &Request::default())?;
        let mut found = policy.gather(&self.inputs.warnings, &rendering, settings);
        let bundled = self.programs.source_of("kubelet").map(|number| &self.bundles[number].index);
        let bundled = bundled.and_then(|index| index.kubernetes_version.as_deref());
        let old = State::last(root)?;
        // Only a boot that is about to start them has any business running them.
        let may_run = root.is_live() && !dry_run && !found.has_errors();
        let programs =
            found.keep(self.versions(&rendering, settings, root, &old.programs, may_run));
        let new = old.next(&rendering, settings, programs.unwrap_or_default(), bundled);
        if !found.has_errors() {
            found.append(upgrade::refusals(&old, &new, settings));
        }
        found.append(node::runtime_config::fit(root, &mut rendering.files)?);
        let mut credentials = match pki::provide(
            &self.inputs.catalog.credentials()?,
            settings,
            root,
            Purpose::Boot,
        ) {
            Ok(credentials) => credentials,
            Err(failure) => {
                found.append(failure);
                return Err(found);
            }
        };
        found.append(std::mem::take(&mut credentials.warnings));
        let warnings = found.checked()?;
        pod_hash::add(&mut rendering.files, &credentials, root);
        Ok(Files { rendering, credentials, state: Some(new.to_json()), warnings })
    }

    /// The credentials, and the pods as they are on the disk but for their new hashes. It renders
    /// nothing, so that no edit to the kube-env upgrades a node, or keeps it from renewing.
    pub fn renewal(&self, settings: &Settings, root: &Root) -> Result<(Files, FollowUp)> {
        let mut credentials =
            pki::provide(&self.inputs.catalog.credentials()?, settings, root, Purpose::Renewal)?;
        let schema = settings.schema()?;
        let stored =
            node::read_tree(&root.path, [])?.files.into_iter().filter(|it| root.owns(&it.path));
        let mut files: Vec<_> = stored.map(|file| file.parse(None, schema)).collect();
        let changed = pod_hash::add(&mut files, &credentials, root);
        let issued = credentials.issued.iter().map(|(path, _)| path.clone());
        let follow_up = FollowUp::new(&files, &issued.chain(changed.clone()).collect(), settings);
        files.retain(|file| changed.contains(&file.path));
        let warnings = std::mem::take(&mut credentials.warnings);
        let rendering = Rendering { files, ..Rendering::default() };
        Ok((Files { rendering, credentials, state: None, warnings }, follow_up))
    }

    pub fn items<'a>(
        &'a self,
        files: &'a Files,
        settings: &Settings,
        root: &Root,
    ) -> Result<Vec<Item<'a>>> {
        let mut items = self.programs.items(settings)?;
        items.push(Item::text(HOST_ENV, &self.host_env, fs::PUBLIC, Stage::Lasting));
        items.push(Item::text(INVOCATION, &self.invocation, fs::PRIVATE, Stage::Lasting));
        items.extend(files.items(root));
        let mut seen = HashSet::new();
        if let Some(twice) = items.iter().find(|item| !seen.insert(&item.path)) {
            return Diagnostic::error(format!(
                "two of the node's files need the path {}",
                twice.path
            ))
            .hint("a template, a credential and a bundle's program each need a path of their own")
            .into();
        }
        Ok(items)
    }

    pub fn doubts(
        files: &Files,
        items: &[Item],
        settings: &Settings,
        root: &Root,
    ) -> Result<Diagnostics> {
        let mut found = doubts::find(root, &files.rendering, items, settings)?;
        found.append(takeover::changes(root, &files.rendering, settings)?);
        Ok(found)
    }

    pub fn missing_images(&self, files: &mut Files, settings: &Settings) -> Result<Diagnostics> {
        images::missing(files.rendering.images(), &self.bundles, settings)
    }

    pub fn import(&self, settings: &Settings) -> Result<Vec<Imported>> {
        let with_images = self.bundles.iter().filter(|bundle| !bundle.index.images.is_empty());
        with_images.map(|it| images::runtime(settings)?.import(self.reopen(it)?)).collect()
    }

    /// To be read from their start, for the programs.
    pub fn reopened_bundles(&self) -> Result<Vec<Bundle>> {
        self.bundles.iter().map(|bundle| self.reopen(bundle)).collect()
    }

    fn reopen(&self, bundle: &Bundle) -> Result<Bundle> {
        let again = Bundle::open(bundle.path(), &self.inputs.trust)?;
        if again.index.files != bundle.index.files {
            let changed =
                Diagnostic::error(format!("{} changed during the boot", bundle.path().display()));
            return changed.hint("run the command again").into();
        }
        Ok(again)
    }
}
