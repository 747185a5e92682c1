//! The entry points of the fuzz targets in `.fuzz/`. Each takes any bytes, and panics only on a bug.

use std::io::{Seek, Write};
use std::path::Path;
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::bundle::{Bundle, Trust};
use crate::diagnostic::{Diagnostic, Source};
use crate::format::env::{Env, EnvOutputFormat, EnvSyntax, KeySecrecy};
use crate::model::Input;
use crate::template::{Binding, BindingState, Scope, Syntax, Template, TextFormat, Tokenized};

/// Reads a kube-env in every form. What `env` prints of it must read back the same.
pub fn kube_env(bytes: &[u8]) {
    let read = |bytes: &[u8], form| {
        let mut env = Env::default();
        let outcome = Source::decode("input", bytes)
            .and_then(|it| env.read(it, form, &|_| KeySecrecy::Unknown));
        let (Ok(found) | Err(found)) = &outcome;
        found.report(false);
        outcome.ok().map(|_| env)
    };
    let values =
        |env: &Env| Vec::from_iter(env.iter().map(|(key, it)| (key.to_owned(), it.value.clone())));
    for form in [
        None,
        Some(EnvSyntax::Yaml),
        Some(EnvSyntax::Shell),
        Some(EnvSyntax::Systemd),
        Some(EnvSyntax::Dotenv),
    ] {
        let Some(env) = read(bytes, form).filter(|env| env.iter().next().is_some()) else {
            continue;
        };
        for (format, form) in [
            (EnvOutputFormat::Yaml, EnvSyntax::Yaml),
            (EnvOutputFormat::Shell, EnvSyntax::Shell),
            (EnvOutputFormat::Systemd, EnvSyntax::Systemd),
        ] {
            let Ok(printed) = env.print(format) else { continue };
            if let Some(again) = read(printed.as_bytes(), Some(form)) {
                assert_eq!(values(&again), values(&env), "{printed:?}");
            }
        }
    }
}

/// The quick YAML reader must give libyaml's tree, or none.
pub fn yaml(bytes: &[u8]) {
    if let Ok(text) = str::from_utf8(bytes) {
        crate::format::yaml::assert_readers_agree(text);
    }
}

struct AnySetting;

impl Scope for AnySetting {
    fn lookup(&self, _: &Input) -> Binding {
        BindingState::Set("a".into()).into()
    }

    fn absent(&self, _: &Input) -> Diagnostic {
        Diagnostic::error("absent")
    }
}

/// Compiles and expands a template in both syntaxes.
pub fn template(bytes: &[u8]) {
    let Ok(source) = Source::decode("input", bytes).map(Arc::new) else { return };
    let partial = |_: &str| Ok(Arc::new(Source::new("partial", "{{ A }}\n")));
    for syntax in [Syntax::Tera, Syntax::Envsubst] {
        let outcome = Template::compile(&source, 0..0, syntax, &partial).and_then(|template| {
            let expansion = template.expand(&AnySetting)?;
            expansion.text(TextFormat::Toml)?;
            Tokenized::new(&expansion)?.map(|text| text.documents().map(drop)).transpose()
        });
        outcome.err().unwrap_or_default().report(false);
    }
}

/// Reads a tar archive as a bundle. It is gzipped here, since a fuzzer cannot guess a checksum.
pub fn bundle(bytes: &[u8]) {
    let open = || {
        let mut gzip = GzEncoder::new(tempfile::tempfile().ok()?, Compression::none());
        gzip.write_all(bytes).ok()?;
        let mut file = gzip.finish().ok()?;
        file.rewind().ok()?;
        Bundle::of_file(file, Path::new("input"), &Trust::default()).ok()
    };
    if let Some(bundle) = open() {
        _ = bundle.read_all("", &mut std::io::sink());
        _ = open().map(Bundle::layer);
    }
}

#[cfg(test)]
#[test]
fn each_target_takes_its_seeds() {
    use std::io::Read;
    kube_env(include_bytes!("../examples/kube-env"));
    yaml(include_bytes!("../manifests/settings/dns.yaml"));
    template(include_bytes!("../manifests/kube-apiserver.yaml.tera"));
    let (packed, mut tar) =
        (include_bytes!("../tests/fixtures/format-1-images.tar.gz"), Vec::new());
    assert!(flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut tar).is_ok());
    bundle(&tar);
}
