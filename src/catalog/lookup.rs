//! Resolves a template for a distro: picks the file to render, and collects its patches and
//! partials. `render` works from the resulting [`ResolvedTemplate`].

use std::collections::BTreeSet;

use super::slot::split_syntax;
use super::{Catalog, CatalogFile, Distro, FileFormat, Group, Header, Part, TemplateId};
use crate::diagnostic::{Diagnostic, Result, did_you_mean, quoted};
use crate::template::Template;

/// The files that make up one template on one distro.
pub struct ResolvedTemplate<'a> {
    pub id: &'a TemplateId,
    pub file: &'a CatalogFile,
    /// The distro that supplies `file` as a replacement. `None` if `file` is the shared template.
    pub replaced_by: Option<&'a str>,
    /// The patches in the order in which they apply, each with the distro that supplies it.
    pub patches: Vec<(Option<&'a str>, &'a CatalogFile)>,
    /// The partials from a folder of loose files. They take precedence over the catalog's.
    pub partials: &'a [CatalogFile],
    /// The header of `file`, merged with the headers of the files that it replaces.
    pub header: Header,
    /// A file to treat as absent, in order to see what difference it makes.
    pub skipped: Option<&'a CatalogFile>,
}

impl ResolvedTemplate<'_> {
    /// Returns the path to write a static pod or a node file to. This does not apply to addons,
    /// whose objects are placed by their kind.
    pub fn destination(&self) -> String {
        let name = split_syntax(&self.file.path).0;
        self.header.path.clone().unwrap_or_else(|| {
            match (&self.id.group, name.split_once("manifests/files/")) {
                (Group::Loose, _) => name.to_owned(),
                (Group::File, Some((_, relative))) => format!("etc/kubernetes/{relative}"),
                _ => format!("etc/kubernetes/manifests/{}.yaml", self.id.stem),
            }
        })
    }

    pub fn format(&self) -> FileFormat {
        match self.id.group {
            Group::Pod | Group::Addon(_) => FileFormat::Yaml,
            Group::File | Group::Loose => self
                .header
                .format
                .unwrap_or_else(|| FileFormat::of_destination(&self.destination())),
        }
    }
}

impl Catalog {
    /// Returns the templates available on a distro: pods, then files, then addons, each sorted by
    /// name.
    pub fn templates<'a>(&'a self, distro: &Distro) -> BTreeSet<&'a TemplateId> {
        let visible = self.slots.keys().filter(|slot| distro.inherits(slot.distro.as_deref()));
        let ids = visible.filter_map(|slot| match &slot.part {
            Part::Template(id) => Some(id),
            _ => None,
        });
        ids.collect()
    }

    pub fn resolve<'a>(
        &'a self,
        id: &'a TemplateId,
        distro: &'a Distro,
    ) -> Result<ResolvedTemplate<'a>> {
        self.resolve_without(id, distro, None)
    }

    /// Like [`Self::resolve`], but treats the file `skipped` as absent.
    pub fn resolve_without<'a>(
        &'a self,
        id: &'a TemplateId,
        distro: &'a Distro,
        skipped: Option<&'a CatalogFile>,
    ) -> Result<ResolvedTemplate<'a>> {
        let candidates = |part| self.candidates(distro, part).filter(|(_, file)| !file.is(skipped));
        let mut header = Header::default();
        let mut top = None;
        for (owner, file) in candidates(Part::Template(id.clone())) {
            header = file.header()?.clone().over(header);
            top = Some((owner, file));
        }
        let Some((replaced_by, file)) = top else {
            return Diagnostic::error(format!("{} has no template {id}", distro.name))
                .hint("`kubekiln list templates` shows the available templates")
                .into();
        };
        let own = candidates(Part::Patch(id.clone())).filter(|(_, file)| file.target().is_none());
        let targeted = id.group.addon().map(|addon| self.targeted_patches(addon, distro));
        let targeted = targeted.into_iter().flatten().filter(|(_, file)| !file.is(skipped));
        let patches = own.chain(targeted).collect();
        Ok(ResolvedTemplate { id, file, replaced_by, patches, partials: &[], header, skipped })
    }

    /// Compiles `file`, which is the template or one of the patches of `resolved`. Includes are
    /// resolved with the partials available on the distro.
    pub fn compile(
        &self,
        file: &CatalogFile,
        resolved: &ResolvedTemplate,
        distro: &Distro,
    ) -> Result<Template> {
        let partials = |name: &str| {
            let path = format!("partials/{}", name.trim_start_matches("partials/"));
            match resolved.partials.iter().find(|partial| partial.path == path) {
                Some(partial) => partial.source(),
                None => self
                    .partial(name, resolved.id.group.addon(), distro, resolved.skipped)?
                    .1
                    .source(),
            }
        };
        file.template(&partials)
    }

    /// Finds the partial for an include. An addon's own partial takes precedence over one in
    /// `manifests/partials/`.
    pub fn partial<'a>(
        &'a self,
        included: &str,
        addon: Option<&str>,
        distro: &'a Distro,
        skipped: Option<&CatalogFile>,
    ) -> Result<(Part, &'a CatalogFile)> {
        let name = included.strip_prefix("manifests/").unwrap_or(included);
        let name = name.strip_prefix("partials/").unwrap_or(name);
        let find = |addon: Option<&str>| {
            let part = Part::Partial { addon: addon.map(str::to_owned), name: name.to_owned() };
            let files = self.candidates(distro, part.clone()).map(|(_, file)| file);
            files.filter(|file| !file.is(skipped)).last().map(|file| (part, file))
        };
        find(addon).or_else(|| find(None)).ok_or_else(|| {
            let known = self.slots.keys().filter_map(|slot| match &slot.part {
                Part::Partial { name, .. } => Some(name.as_str()),
                _ => None,
            });
            let hint = did_you_mean(name, known).unwrap_or("put it in manifests/partials/".into());
            Diagnostic::error(format!("there is no partial {}", quoted(included))).hint(hint).into()
        })
    }

    /// Returns an addon's `addon.yaml` files, lowest layer first.
    pub fn addon_files(&self, addon: &str) -> &[CatalogFile] {
        self.stack(None, Part::Addon(addon.to_owned()))
    }

    pub fn has_template(&self, distro: &Distro, id: &TemplateId) -> bool {
        self.candidates(distro, Part::Template(id.clone())).next().is_some()
    }

    /// Returns the files for `part` that apply to a distro, each with the distro that supplies it.
    /// Shared files come first, then each ancestor's, then the distro's own.
    pub fn candidates<'a>(
        &'a self,
        distro: &'a Distro,
        part: Part,
    ) -> impl Iterator<Item = (Option<&'a str>, &'a CatalogFile)> {
        let owners =
            std::iter::once(None).chain(distro.lineage.iter().map(|name| Some(name.as_str())));
        owners.flat_map(move |owner| {
            self.stack(owner, part.clone()).iter().map(move |file| (owner, file))
        })
    }
}
