//! Implements `bundle build`. It checks the plan first, then adds the programs, and adds the images
//! last because they take longest.

use std::path::{Path, PathBuf};

use super::{NodePlan, PlanRequest, downloads, images, program_releases};
use crate::bundle::oci::{ImageCollector, PlatformChoice};
use crate::bundle::{BundleBuilder, Index, Options, Signer};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::pipeline::inputs::Inputs;
use crate::sys::fs;
use crate::sys::stream::{GZIP, Slice};

/// A callback that finds every image that a `ImageCollector` needs, or fails. Its second argument is the
/// path of the bundle being built.
pub type GatherImages<'a> = &'a dyn Fn(&mut ImageCollector, &Path) -> Result<()>;

pub struct BundleBuild<'a> {
    pub options: Options<'a>,
    pub policy: Policy,
    pub programs: &'a [(String, PathBuf)],
    /// With `--pull-programs`, the folder that caches the downloads.
    pub program_cache: Option<&'a Path>,
    pub platforms: &'a PlatformChoice,
    /// `None` for a bundle without images.
    pub gather: Option<GatherImages<'a>>,
    pub signing_key: Option<&'a Path>,
    pub out: &'a Path,
}

impl BundleBuild<'_> {
    /// Builds and writes the bundle. Returns its index and the warnings.
    pub fn run(&self, inputs: &Inputs) -> Result<(Index, Diagnostics)> {
        let (plan, mut warnings) = self.plan(inputs)?;
        let mut check_policy = |found: Diagnostics| {
            warnings.append(Policy::without_allowed(found, &plan.context));
            self.policy.judge(warnings.clone()).map(drop)
        };
        let mut catalog_warnings = Diagnostics::default();
        let mut packing = BundleBuilder::new(
            &plan.context,
            &plan.rendering,
            &self.options,
            &mut catalog_warnings,
        )?;
        check_policy(catalog_warnings)?;
        let signer = self.signing_key.map(Signer::load).transpose()?;
        let out = fs::output_file(self.out)?;
        refuse_non_bundle(&out)?;
        let platforms = self.platforms.expanded(&inputs.catalog.downloads()?.architectures);
        let architectures = Vec::from_iter(platforms.iter().map(|it| it.architecture.clone()));
        let pull = |cache| downloads::pull(&plan.context, &architectures, self.programs, cache);
        let pulled = self.program_cache.map(pull).transpose()?;
        let mut programs = self.programs.to_vec();
        programs.extend(pulled.iter().flat_map(|it| it.programs.clone()));
        program_releases::check(&programs, &plan.context)?;
        check_policy(packing.add_programs(&programs, &platforms)?)?;
        if let Some(gather) = self.gather {
            let (needed, found) = images::to_bundle(inputs, &self.options.names_of_addons())?;
            check_policy(found)?;
            let mut gathering = ImageCollector::new(needed.keys().cloned(), self.platforms);
            let explain = |failure: Diagnostics| {
                let mut notes = images::explain_missing(&failure, &needed);
                failure.map(|found| found.notes(std::mem::take(&mut notes)))
            };
            let gathered = gather(&mut gathering, &out).map_err(explain);
            // The warnings may explain the failure.
            gathering.warnings.keep(gathered);
            check_policy(std::mem::take(&mut gathering.warnings))?;
            packing.add_images(gathering).map_err(explain)?;
        } else {
            let found = plan.rendering.found_images(inputs.catalog.addons()?);
            check_policy(found.iter().filter_map(images::doubt).collect())?;
        }
        Ok((packing.write(&out, signer.as_ref())?, warnings))
    }

    /// Plans and checks the templates that go into the bundle. Returns the plan and its warnings.
    fn plan<'a>(&self, inputs: &'a Inputs) -> Result<(NodePlan<'a>, Diagnostics)> {
        let names = match self.options.addons {
            [] => vec!["manifests/".into(), "addons/".into()],
            _ => self.options.names_of_addons(),
        };
        let request = PlanRequest {
            names: &names,
            leave_out_incomplete: true,
            policy: self.policy,
            ..PlanRequest::default()
        };
        let plan = NodePlan::new(inputs, inputs.context(), request)?;
        // Ignore a version mismatch: a bundle may be built from the catalog of a bundle for another
        // release.
        let all = plan.diagnostics();
        let mut found: Diagnostics =
            all.iter().filter(|it| it.rule_id() != rule::BUNDLE_VERSION.id).cloned().collect();
        if !plan.rendering.incomplete.is_empty() && !self.policy.no_check {
            // Templates that need per-node settings are bundled too, so check them with example
            // values.
            let example = NodePlan::new(inputs, inputs.context().with_example_values(), request)?;
            found.extend(example.findings.into_iter().map(|finding| finding.diagnostic));
        }
        Ok((plan, found.checked()?))
    }
}

/// Refuses to overwrite a file that does not look like a bundle. Otherwise a wrong tab completion
/// could destroy a cluster's keys.
pub(super) fn refuse_non_bundle(out: &Path) -> Result<()> {
    let start = Slice::of_path(out, 2).start(2).unwrap_or_default();
    if start.is_empty()
        || start == GZIP
        || out.extension().is_some_and(|it| it == "gz" || it == "tgz")
    {
        return Ok(());
    }
    Diagnostic::error(format!("{} already exists and is not a bundle", out.display()))
        .hint("give `--out` another name, such as cluster.tar.gz")
        .into()
}
