//! Builds a bundle: the checked plan, then the programs, and last the images, which take longest.

use std::path::{Path, PathBuf};

use super::{NodePlan, PlanRequest, images};
use crate::bundle::oci::{Gathering, Platform};
use crate::bundle::{Index, Options, Packing, Signer};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::pipeline::inputs::Inputs;
use crate::sys::fs;
use crate::sys::stream::{GZIP, Slice};

/// Adds every image to a gathering, or fails. The path is that of the bundle being built.
pub type GatherImages<'a> = &'a dyn Fn(&mut Gathering, &Path) -> Result<()>;

pub struct BundleBuild<'a> {
    pub options: Options<'a>,
    pub policy: Policy,
    pub programs: &'a [(String, PathBuf)],
    pub platforms: &'a [Platform],
    /// None for a bundle without images.
    pub gather: Option<GatherImages<'a>>,
    pub signing_key: Option<&'a Path>,
    pub out: &'a Path,
}

impl BundleBuild<'_> {
    /// Returns the index and the warnings.
    pub fn run(&self, inputs: &Inputs) -> Result<(Index, Diagnostics)> {
        let (plan, mut warnings) = self.plan(inputs)?;
        let mut heed = |found: Diagnostics| {
            warnings.append(Policy::without_allowed(found, &plan.context));
            self.policy.judge(warnings.clone()).map(drop)
        };
        let mut of_catalog = Diagnostics::default();
        let mut packing =
            Packing::new(&plan.context, &plan.rendering, &self.options, &mut of_catalog)?;
        heed(of_catalog)?;
        let signer = self.signing_key.map(Signer::load).transpose()?;
        let out = fs::output_file(self.out)?;
        refuse_other_file(&out)?;
        heed(packing.add_programs(self.programs, self.platforms)?)?;
        if let Some(gather) = self.gather {
            let (names, found) = images::to_bundle(inputs, &self.options.names_of_addons())?;
            heed(found)?;
            let mut gathering = Gathering::new(names, self.platforms);
            let gathered = gather(&mut gathering, &out);
            // The warnings may explain the failure.
            gathering.warnings.keep(gathered);
            heed(std::mem::take(&mut gathering.warnings))?;
            packing.add_images(gathering)?;
        }
        Ok((packing.write(&out, signer.as_ref())?, warnings))
    }

    /// Returns the plan with its warnings.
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
        // A bundle may well be built from the catalog of another release's bundle.
        let all = plan.diagnostics();
        let mut found: Diagnostics =
            all.iter().filter(|it| it.rule_id() != rule::BUNDLE_VERSION.id).cloned().collect();
        if !plan.rendering.incomplete.is_empty() && !self.policy.no_check {
            // What only a node can render is in the bundle too, so it is checked for an example node.
            let example = NodePlan::new(inputs, inputs.context().with_example_values(), request)?;
            found.extend(example.findings.into_iter().map(|finding| finding.diagnostic));
        }
        Ok((plan, found.checked()?))
    }
}

/// A slip of the shell's completion must not cost a cluster its keys.
fn refuse_other_file(out: &Path) -> Result<()> {
    let start = Slice::of_path(out, 2).start(2).unwrap_or_default();
    if start.is_empty()
        || start == GZIP
        || out.extension().is_some_and(|it| it == "gz" || it == "tgz")
    {
        return Ok(());
    }
    Diagnostic::error(format!("{} is there already, and is no bundle", out.display()))
        .hint("give `--out` another name, such as cluster.tar.gz")
        .into()
}
