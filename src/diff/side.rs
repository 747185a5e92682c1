//! One of the things being compared.

use std::collections::BTreeMap;

use crate::check::{self, Finding};
use crate::diagnostic::{Diagnostics, Result};
use crate::parallel;
use crate::render::{Memo, RenderedFile, Rendering, Request, Stored, render};
use crate::settings::{Scene, Settings};

#[derive(Default)]
pub struct Side<'a> {
    pub files: Vec<RenderedFile>,
    pub findings: Vec<Finding>,
    /// None for files that were read rather than rendered.
    pub settings: Option<Settings<'a>>,
    /// For files that were read, what is known of how they came to be, by path.
    pub histories: BTreeMap<String, &'static str>,
}

impl Side<'_> {
    /// The `expected` file at a path tells how to read it, and whether it may hold secrets.
    pub fn stored(
        files: Vec<Stored>,
        expected: &[RenderedFile],
        settings: &Settings,
    ) -> Result<Self> {
        let schema = settings.schema()?;
        let parse = |mut file: Stored| {
            let expected = expected.iter().find(|expected| expected.path == file.path);
            file.may_hold_secrets |= expected.is_some_and(|expected| !expected.secrets.is_empty());
            file.parse(expected.map(|expected| !expected.objects.is_empty()), schema)
        };
        Ok(Self { files: files.into_iter().map(parse).collect(), ..Self::default() })
    }
}

/// The sides in the order of their scenes, and the warnings.
pub fn render_all<'a>(scenes: &[&'a Scene<'a>]) -> Result<(Vec<Side<'a>>, Diagnostics)> {
    let memo = Memo::default();
    let outcomes =
        parallel::map(&mut vec![(); parallel::threads(scenes.len())], scenes, |(), scene| {
            let settings = scene.settings();
            let rendering = match scene.names.as_deref() {
                Some([]) => Rendering::default(),
                names => render(
                    &settings,
                    &Request {
                        names: names.unwrap_or_default(),
                        memo: Some(&memo),
                        ..Request::default()
                    },
                )?,
            };
            let findings = check::findings(&rendering.files, &settings)?;
            Ok((settings, rendering, findings))
        });
    let (mut sides, mut errors, mut warnings) =
        (Vec::new(), Diagnostics::default(), Diagnostics::default());
    for outcome in outcomes {
        if let Some((settings, rendering, findings)) = errors.keep(outcome) {
            warnings.append(rendering.warnings);
            sides.push(Side {
                files: rendering.files,
                findings,
                settings: Some(settings),
                ..Side::default()
            });
        }
    }
    errors.checked()?;
    Ok((sides, warnings))
}
