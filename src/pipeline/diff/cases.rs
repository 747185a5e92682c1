//! Lists the cases of `diff --from --to`: the distros, roles and addons for which both sides are
//! rendered.

use std::collections::BTreeSet;

use super::forecast::PlannedSide;
use crate::diagnostic::Result;
use crate::diff::Context;
use crate::pipeline::inputs::{Inputs, Role};
use crate::settings::RenderTarget;

/// The cases to compare. By default, there is one case: the node that the inputs describe.
#[derive(Clone, Copy)]
pub struct Coverage {
    /// Compare each distro that both sides have.
    pub every_distro: bool,
    pub both_roles: bool,
    /// Add a case for each addon whose files changed, even if that addon is off.
    pub changed_addons: bool,
    /// True if neither side sets a role, so that both are rendered as masters.
    pub assumes_master: bool,
}

impl Coverage {
    pub fn cases(self, inputs: &[Inputs; 2]) -> Result<Vec<(Context, [PlannedSide<'_>; 2])>> {
        let [old, new] = inputs;
        let distros = if self.every_distro {
            let is_shared = |name: &&str| old.catalog.distro_names().any(|known| known == *name);
            new.catalog.distro_names().filter(is_shared).map(|name| [name, name]).collect()
        } else {
            vec![[old.distro.name.as_str(), new.distro.name.as_str()]]
        };
        let roles: &[_] =
            if self.both_roles { &[Some(Role::Master), Some(Role::Worker)] } else { &[None] };
        let changed =
            old.catalog.files_not_in(&new.catalog).chain(new.catalog.files_not_in(&old.catalog));
        let addons = changed.filter_map(|(slot, _)| slot.part.addon());
        let addons: BTreeSet<_> = addons.filter(|_| self.changed_addons).collect();

        let mut cases = Vec::new();
        for [old_distro, new_distro] in distros {
            let nodes = roles.iter().map(|role| (*role, None));
            for (role, addon) in
                nodes.chain(addons.iter().map(|it| (Some(Role::Master), Some(*it))))
            {
                let label = match (addon, role) {
                    (Some(addon), _) => format!("addon {addon}").into(),
                    (None, Some(role)) => Some(role.name().into()),
                    (None, None) => self.own_role(inputs, !addons.is_empty()),
                };
                let distro = (old_distro == new_distro).then(|| new_distro.to_owned());
                let sides =
                    [side(old, old_distro, role, addon)?, side(new, new_distro, role, addon)?];
                cases.push((Context { distro, role: label }, sides));
            }
        }
        Ok(cases)
    }

    /// Names the role of a node whose kube-env decides it. The name is needed only if the role was
    /// assumed, or to tell the node's case from those of addons.
    fn own_role(self, inputs: &[Inputs; 2], has_addon_cases: bool) -> Option<String> {
        let role = Role::of(&inputs[1].context());
        (self.assumes_master || has_addon_cases).then(|| role.name().into())
    }
}

/// With `addon`, the side renders only that addon, or nothing if its catalog lacks the addon.
fn side<'a>(
    inputs: &'a Inputs,
    distro: &str,
    role: Option<Role>,
    addon: Option<&str>,
) -> Result<PlannedSide<'a>> {
    let names = addon.map(|addon| {
        let exists = inputs.catalog.addon_names().contains(&addon);
        Vec::from_iter(exists.then(|| format!("addons/{addon}")))
    });
    Ok((inputs, RenderTarget { names, ..inputs.render_target(distro, role)? }))
}
