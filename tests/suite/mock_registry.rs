//! A registry on loopback that keeps its images in memory. A test gives it faults through a hook.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::common::images::*;
use crate::common::*;

#[derive(Clone, Default)]
pub struct Request {
    pub method: String,
    /// The path, and the decoded query or form.
    pub path: String,
    pub fields: Vec<(String, String)>,
    /// The names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn field(&self, name: &str) -> &str {
        self.fields.iter().find(|it| it.0 == name).map_or("", |it| &it.1)
    }

    pub fn is(&self, method: &str, part_of_path: &str) -> bool {
        self.method == method && self.path.contains(part_of_path)
    }
}

/// A status of 0 closes the connection without an answer.
pub struct Reply(pub u16, pub Vec<String>, pub Vec<u8>);

pub fn reply(status: u16, headers: &[&str], body: impl Into<Vec<u8>>) -> Option<Reply> {
    Some(Reply(status, headers.iter().map(|it| it.to_string()).collect(), body.into()))
}

pub fn refusal(status: u16, code: &str, message: &str) -> Option<Reply> {
    reply(status, &[], json!({"errors": [{"code": code, "message": message}]}).to_string())
}

#[derive(Default)]
pub struct Store {
    /// By repository, and by digest or tag.
    pub blobs: BTreeMap<(String, String), Vec<u8>>,
    pub manifests: BTreeMap<(String, String), Vec<u8>>,
    pub uploads: Vec<Vec<u8>>,
    pub requests: Vec<Request>,
}

type Hook = Arc<dyn Fn(&Request) -> Option<Reply> + Send + Sync>;

#[derive(Clone)]
pub struct MockRegistry {
    pub host: String,
    store: Arc<Mutex<Store>>,
    hook: Arc<Mutex<Hook>>,
}

impl MockRegistry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let host = listener.local_addr().unwrap().to_string();
        let hook: Hook = Arc::new(|_| None);
        let registry = Self { host, store: Arc::default(), hook: Arc::new(Mutex::new(hook)) };
        let server = registry.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = server.clone();
                std::thread::spawn(move || server.serve(client));
            }
        });
        registry
    }

    /// The hook sees each request first. If it returns nothing, the registry answers.
    pub fn hook(&self, hook: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) {
        *self.hook.lock().unwrap() = Arc::new(hook);
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.store().requests)
    }

    /// Adds an image of three platforms with the tag 1, and returns its name.
    pub fn with_image(&self, repository: &str) -> String {
        let (mut layout, mut store) = (Layout::default(), self.store());
        let index = layout.index(repository);
        let root = layout.blobs[&blob_path(&index["digest"])].clone();
        store.manifests.insert((repository.into(), "1".into()), root);
        for bytes in layout.blobs.into_values() {
            store.manifests.insert((repository.into(), digest(&bytes)), bytes.clone());
            store.blobs.insert((repository.into(), digest(&bytes)), bytes);
        }
        format!("{}/{repository}:1", self.host)
    }

    pub fn manifest(&self, repository: &str, reference: &str) -> Option<Vec<u8>> {
        self.store().manifests.get(&(repository.into(), reference.into())).cloned()
    }

    fn serve(&self, mut client: TcpStream) -> Option<()> {
        let request = read_request(&client)?;
        self.store().requests.push(request.clone());
        let hook = self.hook.lock().unwrap().clone();
        let Reply(status, headers, body) = hook(&request).or_else(|| self.answer(&request))?;
        let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
        let length = (status != 0).then_some(body.len())?;
        let head = format!(
            "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
        );
        let body = if request.method == "HEAD" { &[][..] } else { &body };
        client.write_all(&[head.as_bytes(), body].concat()).ok()
    }

    pub fn answer(&self, request: &Request) -> Option<Reply> {
        let (store, path) = (&mut *self.store(), request.path.strip_prefix("/v2/")?);
        let (repository, kind, name) = ["/blobs/uploads/", "/blobs/", "/manifests/"]
            .into_iter()
            .find_map(|kind| path.split_once(kind).map(|(before, after)| (before, kind, after)))?;
        let key = |name: &str| (repository.to_owned(), name.to_owned());
        let location = |id| format!("Location: /v2/{repository}/blobs/uploads/{id}?state=opaque");
        match (request.method.as_str(), kind) {
            ("POST", _) => {
                let source = (request.field("from").into(), request.field("mount").into());
                if let Some(bytes) = store.blobs.get(&source).cloned() {
                    store.blobs.insert(key(&source.1), bytes);
                    return reply(201, &[], "");
                }
                store.uploads.push(Vec::new());
                reply(202, &[&location(store.uploads.len() - 1)], "")
            }
            (method, "/blobs/uploads/") => {
                let id: usize = name.parse().unwrap();
                let upload = &mut store.uploads[id];
                let start = request.header("content-range").split('-').next()?.parse().unwrap_or(0);
                if method == "PATCH" && start != upload.len() {
                    return reply(416, &[], "");
                }
                upload.extend(&request.body);
                let range = format!("Range: 0-{}", upload.len().saturating_sub(1));
                match method {
                    "GET" => reply(204, &[&location(id), &range], ""),
                    "PATCH" => reply(202, &[&location(id), &range], ""),
                    _ if request.field("digest") != digest(upload) => {
                        refusal(400, "DIGEST_INVALID", "")
                    }
                    _ => {
                        store.blobs.insert(key(&digest(upload)), upload.clone());
                        reply(201, &[], "")
                    }
                }
            }
            ("PUT", _) => {
                let document: Value = serde_json::from_slice(&request.body).unwrap();
                assert_eq!(document["mediaType"], request.header("content-type"));
                let (parts, holder) = match document["manifests"].as_array() {
                    Some(manifests) => (manifests.clone(), &store.manifests),
                    None => {
                        let config = [document["config"].clone()];
                        ([items(&document["layers"]), &config].concat(), &store.blobs)
                    }
                };
                let is_there =
                    |it: &Value| holder.contains_key(&key(it["digest"].as_str().unwrap()));
                if !parts.iter().all(|it| is_there(it) || it["urls"].is_array()) {
                    return refusal(400, "MANIFEST_BLOB_UNKNOWN", "");
                }
                for name in [name, &digest(&request.body)] {
                    store.manifests.insert(key(name), request.body.clone());
                }
                reply(201, &[&format!("Docker-Content-Digest: {}", digest(&request.body))], "")
            }
            _ => match if kind == "/blobs/" { &store.blobs } else { &store.manifests }
                .get(&key(name))
            {
                Some(bytes) => reply(200, &[], bytes.clone()),
                None => refusal(404, "UNKNOWN", "not here"),
            },
        }
    }
}

fn read_request(mut client: &TcpStream) -> Option<Request> {
    let mut input = BufReader::new(client);
    let lines = (&mut input).lines().map_while(Result::ok);
    let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    let mut words = head.first()?.split(' ');
    let (method, target) = (words.next()?.to_owned(), words.next()?);
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers = headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect();
    let mut request = Request { method, path: path.into(), headers, ..Request::default() };
    if request.header("expect") == "100-continue" {
        client.write_all(b"HTTP/1.1 100 Continue\r\n\r\n").ok()?;
    }
    request.body = vec![0; request.header("content-length").parse().unwrap_or(0)];
    input.read_exact(&mut request.body).ok()?;
    let is_form = request.header("content-type").contains("urlencoded");
    let fields = form_urlencoded::parse(if is_form { &request.body } else { query.as_bytes() });
    request.fields = fields.into_owned().collect();
    Some(request)
}
