//! Small but real container images, and an addon that runs them.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Sandbox;

pub type Files = Vec<(String, Vec<u8>)>;

pub const BUILD_APP: &str = "bundle build -c mine --addon app -o app.tar.gz";

pub fn digest(bytes: &[u8]) -> String {
    let hex: String = Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}

pub fn blob_path(digest: &Value) -> String {
    format!("blobs/{}", digest.as_str().unwrap().replace(':', "/"))
}

pub fn tar(files: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(7).fill(&mut bytes);
    bytes
}

/// An OCI layout.
#[derive(Clone, Default)]
pub struct Layout {
    pub blobs: BTreeMap<String, Vec<u8>>,
    pub entries: Vec<Value>,
    /// Whether new images get Docker's media types, as most in registries have.
    pub as_docker: bool,
    /// The size of the noise in the base layer of new images.
    pub base_size: usize,
}

impl Layout {
    /// With an image for amd64 under each name.
    pub fn of(names: &[&str]) -> Self {
        let mut layout = Self::default();
        for name in names {
            let image = layout.image(name, "amd64");
            layout.name(name, image);
        }
        layout
    }

    /// A manifest of two layers: a base that all images share, and one with `text` in `/text`.
    pub fn image(&mut self, text: &str, architecture: &str) -> Value {
        let base = tar(&[("base".into(), noise(self.base_size))]);
        let own = tar(&[("text".into(), format!("{text} {architecture}").into())]);
        let config = json!({
            "architecture": architecture, "os": "linux", "config": {},
            "rootfs": {"type": "layers", "diff_ids": [digest(&base), digest(&own)]},
        });
        let (manifest, config_type, layer) = match self.as_docker {
            true => (
                "docker.distribution.manifest.v2",
                "docker.container.image.v1",
                "docker.image.rootfs.diff.tar.gzip",
            ),
            false => {
                ("oci.image.manifest.v1", "oci.image.config.v1", "oci.image.layer.v1.tar+gzip")
            }
        };
        let config = self.blob(&format!("{config_type}+json"), config.to_string().into());
        let layers = [base, own].map(|bytes| self.blob(layer, gzip(&bytes)));
        let mut descriptor = self.document(manifest, json!({"config": config, "layers": layers}));
        descriptor["platform"] = json!({"architecture": architecture, "os": "linux"});
        descriptor
    }

    pub fn index(&mut self, text: &str) -> Value {
        self.index_of(text, &["arm64", "amd64", "s390x"])
    }

    pub fn index_of(&mut self, text: &str, architectures: &[&str]) -> Value {
        let manifests: Vec<_> = architectures.iter().map(|it| self.image(text, it)).collect();
        let kind = if self.as_docker {
            "docker.distribution.manifest.list.v2"
        } else {
            "oci.image.index.v1"
        };
        self.document(kind, json!({"manifests": manifests}))
    }

    pub fn document(&mut self, kind: &str, mut fields: Value) -> Value {
        fields["schemaVersion"] = json!(2);
        fields["mediaType"] = json!(format!("application/vnd.{kind}+json"));
        self.blob(&format!("{kind}+json"), fields.to_string().into())
    }

    pub fn blob(&mut self, kind: &str, bytes: Vec<u8>) -> Value {
        let descriptor = json!({"mediaType": format!("application/vnd.{kind}"), "digest": digest(&bytes), "size": bytes.len()});
        self.blobs.insert(blob_path(&descriptor["digest"]), bytes);
        descriptor
    }

    pub fn read(&self, descriptor: &Value) -> Value {
        serde_json::from_slice(&self.blobs[&blob_path(&descriptor["digest"])]).unwrap()
    }

    pub fn name(&mut self, name: &str, mut descriptor: Value) {
        descriptor["annotations"] = json!({"org.opencontainers.image.ref.name": name});
        self.entries.push(descriptor);
    }

    pub fn files(&self) -> Files {
        let index = json!({"schemaVersion": 2, "manifests": self.entries});
        let lists = [("oci-layout", json!({"imageLayoutVersion": "1.0.0"})), ("index.json", index)];
        let lists = lists.map(|(name, json)| (name.to_owned(), json.to_string().into_bytes()));
        self.blobs.clone().into_iter().chain(lists).collect()
    }

    pub fn write(&self, sandbox: &Sandbox, folder: &str) {
        for (path, bytes) in self.files() {
            sandbox.write(&format!("{folder}/{path}"), bytes);
        }
    }
}

impl Sandbox {
    /// Gives the catalog `mine` an addon `app`, with a container of each image.
    pub fn with_app(&self, images: &[&str]) -> &Self {
        let container = |(number, image)| json!({"name": format!("c{number}"), "image": image});
        let containers: Vec<_> = images.iter().enumerate().map(container).collect();
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "app"}, "spec": {"containers": containers}});
        self.write("mine/addons/app/pod.yaml", pod.to_string())
    }

    pub fn bytes(&self, relative: &str) -> Vec<u8> {
        std::fs::read(self.path(relative)).unwrap()
    }

    /// The `images` of a bundle's index.
    pub fn images_of(&self, bundle: &str) -> Vec<Value> {
        super::items(&self.run(&format!("bundle inspect {bundle} --format json")).json()["images"])
            .to_vec()
    }

    /// An Ed25519 key as `name` and `name.pub`. Returns its fingerprint.
    pub fn key(&self, name: &str, seed: u8) -> String {
        let key =
            ssh_key::PrivateKey::from(ssh_key::private::Ed25519Keypair::from_seed(&[seed; 32]));
        self.write(name, key.to_openssh(ssh_key::LineEnding::LF).unwrap());
        self.write(&format!("{name}.pub"), key.public_key().to_openssh().unwrap() + " a comment\n");
        key.fingerprint(ssh_key::HashAlg::Sha256).to_string()
    }
}

/// The start of an ELF program for a machine: 62 is amd64, and 183 arm64.
pub fn elf(machine: u8, body: &str) -> Vec<u8> {
    [&b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x02\0"[..], &[machine, 0], body.as_bytes()].concat()
}
