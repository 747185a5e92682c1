//! Renders one template into its files. The template is expanded, its patches are applied, and then
//! the user's extra flags are merged in.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::FileDraft;
use super::extra_flags::same_container;
use super::for_each::{self, Item};
use super::probes::ProbeMove;
use super::secrecy::FileSecrecy;
use super::targeted::TargetOutcome;
use super::{
    ADDON_DIR, RenderedFile, delivery, extra_flags, objects, patch, service, targeted, unfilled,
};
use crate::catalog::{CatalogFile, FileFormat, Group, Header, ResolvedTemplate};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, Source};
use crate::format::yaml::{emit, emit_json};
use crate::kube::flags::FlagRules;
use crate::kube::patch::Patcher;
use crate::kube::{Schema, object};
use crate::model::{Node, Origin, Reads};
use crate::settings::{NodeContext, Placeholders, decode_base64};
use crate::template::{Expansion, Scope, Snippet, Syntax, Template, TextFormat};

pub struct FileRenderer<'a> {
    pub context: &'a NodeContext<'a>,
    pub schema: &'a Schema,
    pub flags: &'a FlagRules,
    /// The current item of the template's `for_each`.
    pub item: Option<&'a Item>,
}

#[derive(Clone, Default)]
pub struct RenderedTemplate {
    pub files: Vec<RenderedFile>,
    /// What each patch with a `target` found.
    pub target_outcomes: Vec<TargetOutcome>,
}

impl FileRenderer<'_> {
    pub fn render(&self, resolved: &ResolvedTemplate) -> Result<RenderedTemplate> {
        let Some(list) = &resolved.header.for_each else {
            return self.render_at(resolved.destination(), resolved);
        };
        let mut all = RenderedTemplate::default();
        for item in for_each::items(list, self.context)? {
            let renderer = FileRenderer { item: Some(&item), ..*self };
            all.files
                .extend(renderer.render_at(item.path(&resolved.destination()), resolved)?.files);
        }
        Ok(all)
    }

    fn render_at(&self, path: String, resolved: &ResolvedTemplate) -> Result<RenderedTemplate> {
        let format = resolved.format();
        let extra = extra_flags::read(
            self.context,
            resolved.header.extra_flags.as_deref().unwrap_or_default(),
        );
        let (mut draft, extra) = match (self.draft(resolved, format), extra) {
            (Ok(draft), Ok(extra)) => (draft, extra),
            (Err(mut failure), Err(more)) => {
                failure.append(more);
                return Err(failure);
            }
            (Err(failure), _) | (_, Err(failure)) => return Err(failure),
        };
        if draft.is_empty() {
            return Ok(RenderedTemplate::default());
        }
        // Note which container gets the extra flags first, because a patch may insert a sidecar
        // before it.
        let may_change = !resolved.patches.is_empty() || extra.origin().is_some();
        let original =
            extra_flags::first_container(&mut draft.objects).filter(|_| may_change).cloned();
        self.patch(&mut draft, resolved, format)?;
        draft.secrets = draft.secrets.union(&extra.secrets);
        draft.warnings.append(extra.warnings.clone());
        if format == FileFormat::Text(TextFormat::Unit) && resolved.header.extra_flags.is_some() {
            extra.merge_into_unit(&mut draft, self.flags, resolved)?;
        } else if let Some(origin) = extra.origin() {
            extra.warn_about_dollars(&mut draft.warnings);
            draft.change(origin, |objects| {
                extra.merge(objects, original.as_ref(), self.flags, resolved)
            })?;
        }
        if let Some(original) = original {
            self.move_probes(&mut draft, &original)?;
        }
        let target_outcomes = std::mem::take(&mut draft.target_outcomes);
        Ok(RenderedTemplate { files: self.files(draft, resolved, path, format)?, target_outcomes })
    }

    /// `original` is the main container as the template wrote it.
    fn move_probes(&self, draft: &mut FileDraft, original: &Node) -> Result<()> {
        let Some(finished) = same_container(&mut draft.objects, Some(original)) else {
            return Ok(());
        };
        let change = ProbeMove::between(original, finished, self.context.catalog.program_notes()?);
        let Some(cause) = change.cause() else { return Ok(()) };
        draft.change(cause, |objects| {
            same_container(objects, Some(original))
                .into_iter()
                .for_each(|it| change.apply(original, it));
            Ok(())
        })
    }

    /// Expands the template, or the content that a setting supplies in its place, and parses it if
    /// it is YAML or JSON.
    fn draft(&self, resolved: &ResolvedTemplate, format: FileFormat) -> Result<FileDraft> {
        let NodeContext { catalog, distro, .. } = self.context;
        let given = self.given_content(&resolved.header)?;
        let is_given = given.is_some();
        let given_by = Reads::of_settings(resolved.header.content_from.iter().filter(|_| is_given));
        let is_literal = is_given || resolved.file.syntax() == Syntax::Plain;
        let compile = || catalog.compile(resolved.file, resolved, distro);
        let (template, secrets) =
            given.map_or_else(|| compile().map(|template| (template, Reads::default())), Ok)?;
        let expansion = self.expand(&template, resolved.file)?;
        let secrets = secrets.union(&expansion.secrets);
        if let FileFormat::Text(format) = format {
            let (text, reads) = (Some(expansion.text(format)?), expansion.reads().union(&given_by));
            return Ok(FileDraft { text, reads, secrets, ..FileDraft::default() });
        }
        let mut warnings =
            if is_given { Diagnostics::default() } else { self.unfilled(resolved.file)? };
        let keeps_bytes = is_literal && matches!(resolved.id.group, Group::File | Group::Loose);
        let verbatim = keeps_bytes && resolved.patches.is_empty();
        let objects =
            objects::read(&expansion, self.schema, &resolved.id.group, verbatim, &mut warnings);
        // An unfilled placeholder is the likeliest cause of a failure, so include those warnings.
        let mut objects = objects.map_err(|failure| {
            warnings.iter().chain(failure.iter()).cloned().collect::<Diagnostics>()
        })?;
        for object in objects.iter_mut().filter(|_| is_given) {
            object.walk_mut(&mut |node| {
                (node.origin.reads, node.origin.secret) = (given_by.clone(), !secrets.is_empty())
            });
        }
        if let Some(stray) = objects.iter().find(|object| is_given && object.entries().is_empty()) {
            return Diagnostic::error(format!(
                "{} is not a YAML object",
                stray.origin.place.file()
            ))
            .hint("give the complete file, with its `apiVersion` and `kind`")
            .into();
        }
        let text = keeps_bytes.then(|| expansion.text(TextFormat::Plain)).transpose()?;
        Ok(FileDraft { objects, text, reads: given_by, secrets, warnings, ..FileDraft::default() })
    }

    fn expand<'t>(&self, template: &'t Template, file: &CatalogFile) -> Result<Expansion<'t>> {
        let scope: &dyn Scope = match file.syntax() {
            Syntax::Envsubst => &Placeholders(self.context),
            _ => self.context,
        };
        match self.item {
            Some(item) => template.expand(&item.over(scope)),
            None => template.expand(scope),
        }
    }

    fn unfilled(&self, file: &CatalogFile) -> Result<Diagnostics> {
        match file.syntax() {
            Syntax::Plain => unfilled::find(file, self.context),
            _ => Ok(Diagnostics::default()),
        }
    }

    /// Returns the file's content if the header's `content_from` setting supplies it. The `Reads`
    /// contain that setting if it is secret, and are otherwise empty.
    fn given_content(&self, header: &Header) -> Result<Option<(Template, Reads)>> {
        let Some(key) = &header.content_from else { return Ok(None) };
        let setting = self.context.setting(key);
        let Some(text) = setting.text()? else { return Ok(None) };
        let declared = self.context.settings.declarations.get(key);
        let is_base64 = declared.is_some_and(|declared| declared.value_type.kind.name == "base64");
        let bytes = is_base64.then(|| decode_base64(&text)).flatten().unwrap_or(text.into_bytes());
        let source = Source::decode(&format!("the value of {key}"), &bytes)?;
        let secret = setting.binding.secret.then_some(key);
        let source = if secret.is_some() { source.confidential() } else { source };
        Ok(Some((Template::literal(Arc::new(source)), Reads::of_settings(secret))))
    }

    fn patch(
        &self,
        draft: &mut FileDraft,
        resolved: &ResolvedTemplate,
        format: FileFormat,
    ) -> Result<()> {
        let NodeContext { catalog, distro, .. } = self.context;
        let patcher =
            Patcher { schema: self.schema, flags: self.flags, misses: Default::default() };
        for (_, file) in &resolved.patches {
            let (source, header) = (file.source()?, file.header()?);
            let target = header.target.as_ref();
            if target.is_some_and(|target| !draft.objects.iter().any(|it| target.matches(it))) {
                continue;
            }
            let condition = header.when.as_ref().map_or(Ok(Reads::default()), Snippet::inputs)?;
            if !header.when.as_ref().map_or(Ok(true), |when| when.holds(self.context))? {
                continue;
            }
            if matches!(format, FileFormat::Text(_)) {
                return Diagnostic::error(format!(
                    "{} is not YAML, so it cannot be patched",
                    resolved.id
                ))
                .at(source.start())
                .hint("replace the whole file instead")
                .into();
            }
            let template = catalog.compile(file, resolved, distro)?;
            let expansion = self.expand(&template, file)?;
            let mut warnings = self.unfilled(file)?;
            let by = Origin { reads: expansion.reads().union(&condition), ..source.start().into() };
            let mut outcome = None;
            draft.change(by, |objects| match target {
                Some(target) => {
                    let patch = (&expansion, &condition);
                    outcome =
                        Some(targeted::apply(objects, target, patch, &patcher, &mut warnings)?);
                    Ok(())
                }
                None => patch::apply(objects, &expansion, &condition, &patcher, &mut warnings),
            })?;
            draft.target_outcomes.extend(outcome);
            draft.warnings.append(warnings);
            draft.secrets = draft.secrets.union(&expansion.secrets);
        }
        draft.misses = patcher.misses.into_inner();
        Ok(())
    }

    fn files(
        &self,
        mut draft: FileDraft,
        resolved: &ResolvedTemplate,
        path: String,
        format: FileFormat,
    ) -> Result<Vec<RenderedFile>> {
        if let Some(addon) = resolved.id.group.addon() {
            delivery::complete(&mut draft, addon, self.context)?;
        }
        let FileDraft {
            objects, text, command, reads, secrets, removals, misses, warnings, ..
        } = draft;
        let origin = Origin { reads, ..resolved.file.source()?.start().into() };
        let file = |path, mut objects: Vec<Node>, text: Option<String>| {
            let contents = text.unwrap_or_else(|| match format {
                FileFormat::Json => objects.iter().map(emit_json).collect(),
                _ => emit(&objects),
            });
            let FileSecrecy { mode, is_hardened, is_opaque } =
                FileSecrecy::of(resolved, &mut objects, &contents, &secrets);
            RenderedFile {
                path,
                mode,
                is_hardened,
                contents: contents.into(),
                template: resolved.id.clone(),
                objects: objects.into(),
                is_seed: false,
                is_loose_static_pod: false,
                pod: None,
                command: command.clone(),
                yields: resolved.header.yields == Some(true),
                secrets: secrets.clone(),
                origin: Origin { secret: is_opaque, ..origin.clone() },
                removals: removals.clone(),
                misses: misses.clone(),
                warnings: warnings.clone(),
            }
        };
        match &resolved.id.group {
            Group::File | Group::Loose => Ok(vec![file(path, objects, text)]),
            Group::Pod => {
                objects::require_one_pod(&objects)?;
                let pod = file(path, objects, None);
                match &resolved.header.unit_when {
                    Some(when) if when.holds(self.context)? => service::from_pod(pod, self.context),
                    _ => Ok(vec![pod]),
                }
            }
            // Write one file per apply rank, so that the file names sort in the order in which the
            // objects must be applied.
            Group::Addon(addon) => {
                let mut ranks: BTreeMap<u8, Vec<Node>> = BTreeMap::new();
                for mut object in objects {
                    objects::redirect_images(&mut object, self.context)?;
                    let shape =
                        self.schema.kind(object::api_version(&object), object::kind(&object));
                    let rank = object::apply_rank(object::kind(&object), shape);
                    ranks.entry(rank).or_default().push(object);
                }
                let name = resolved.id.stem.replace('/', "-");
                let path = |rank| format!("{ADDON_DIR}/{addon}/{rank:02}-{name}.yaml");
                Ok(ranks
                    .into_iter()
                    .map(|(rank, objects)| file(path(rank), objects, None))
                    .collect())
            }
        }
    }
}
