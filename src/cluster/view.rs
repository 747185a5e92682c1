//! Reads objects from the cluster and remembers them. A kind that cannot be read stops no other.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value as Json;

use super::ClusterClient;
use super::failure::ApiFailure;
use super::kinds::{Kinds, items, text};
use super::request::ApiRequest;
use crate::diagnostic::Result;
use crate::kube::ObjectId;

/// Live objects, as fetched from the cluster.
pub type Live = BTreeMap<ObjectId, Json>;
/// An object to read, and the API version to try first.
pub type ObjectAddress<'a> = (&'a ObjectId, &'a str);

/// From this many objects of one kind and namespace, one list is cheaper than a request for each.
const WORTH_A_LIST: usize = 8;

/// What the apply knows of the cluster. An object that was read and is in neither map does not
/// exist.
pub struct ClusterView<'a> {
    pub client: &'a ClusterClient,
    pub kinds: Kinds,
    pub live: Live,
    /// The objects that may exist, but could not be read.
    pub unread: BTreeMap<ObjectId, ApiFailure>,
}

impl<'a> ClusterView<'a> {
    pub fn discover(client: &'a ClusterClient) -> Result<Self> {
        let kinds = Kinds::discover(client)?;
        Ok(Self { client, kinds, live: Live::new(), unread: BTreeMap::new() })
    }

    /// The live object, or null.
    pub fn object(&self, id: &ObjectId) -> &Json {
        self.live.get(id).unwrap_or(&Json::Null)
    }

    pub fn read(&mut self, objects: &[ObjectAddress]) {
        for (id, _) in objects {
            self.live.remove(*id);
            self.unread.remove(*id);
        }
        let (mut left, unserved): (Vec<_>, Vec<_>) =
            objects.iter().copied().partition(|(id, _)| !self.kinds.versions(id, "").is_empty());
        self.note_unavailable(&unserved);
        left = self.read_lists(left);
        // If a conversion webhook is down, only the version that an object is stored in works.
        for attempt in 0.. {
            let request = |&(id, first): &ObjectAddress| {
                let path = self.kinds.path(id, self.kinds.versions(id, first).get(attempt)?)?;
                Some(ApiRequest::get(&path))
            };
            let (asked, requests): (Vec<_>, Vec<_>) =
                left.drain(..).filter_map(|it| Some((it, request(&it)?))).unzip();
            if asked.is_empty() {
                break;
            }
            for ((id, first), answer) in asked.into_iter().zip(self.client.send_all(&requests)) {
                self.unread.remove(id);
                match answer {
                    Ok(object) => _ = self.live.insert(id.clone(), object),
                    Err(failure) if failure.is_missing() => {}
                    Err(failure) => {
                        self.unread.insert(id.clone(), failure);
                        left.push((id, first));
                    }
                }
            }
        }
    }

    /// Reads the objects that are worth a list, and returns the others.
    fn read_lists<'i>(&mut self, objects: Vec<ObjectAddress<'i>>) -> Vec<ObjectAddress<'i>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (id, version) in objects {
            groups.entry(self.kinds.collection(id, version)).or_default().push((id, version));
        }
        let (mut left, mut listed, mut requests) = (Vec::new(), Vec::new(), Vec::new());
        for (collection, group) in groups {
            match collection.filter(|_| group.len() >= WORTH_A_LIST) {
                Some(path) => {
                    requests
                        .push(ApiRequest::get(&path).with("limit", &(3 * group.len()).to_string()));
                    listed.push(group);
                }
                None => left.extend(group),
            }
        }
        for (group, answer) in listed.into_iter().zip(self.client.send_all(&requests)) {
            let is_whole =
                answer.as_ref().is_ok_and(|it| text(&it["metadata"]["continue"]).is_empty());
            let mut found = BTreeMap::new();
            if let Ok(Json::Array(all)) = answer.map(|mut list| list["items"].take()) {
                found.extend(
                    all.into_iter().map(|it| (text(&it["metadata"]["name"]).to_owned(), it)),
                );
            }
            for (id, version) in group {
                match found.remove(&id.name) {
                    // A list of a built-in kind does not repeat these fields in its items.
                    Some(mut object) => {
                        object["apiVersion"] = version.into();
                        object["kind"] = id.kind.as_str().into();
                        self.live.insert(id.clone(), object);
                    }
                    None if is_whole => {}
                    None => left.push((id, version)),
                }
            }
        }
        left
    }

    /// An aggregated API that is down lists no kinds, but its objects still exist.
    fn note_unavailable(&mut self, unserved: &[ObjectAddress]) {
        if unserved.is_empty() {
            return;
        }
        let services =
            self.client.send(&ApiRequest::get("/apis/apiregistration.k8s.io/v1/apiservices"));
        let services = services.unwrap_or_default();
        for (id, _) in unserved {
            let is_down = |it: &Json| {
                it["spec"]["group"] == id.group
                    && it["spec"]["service"].is_object()
                    && super::kinds::condition(it, "Available")["status"] != "True"
            };
            if self.kinds.is_unavailable(&id.group) || items(&services["items"]).iter().any(is_down)
            {
                let message = format!("the aggregated API {} is down", id.group);
                self.unread.insert(
                    (*id).clone(),
                    ApiFailure { code: 503, message, ..ApiFailure::default() },
                );
            }
        }
    }

    /// Polls until `is_pending` is false for all `objects`. It gets null for an object that does not
    /// exist. Returns the objects that are still pending at the deadline.
    pub fn await_all<'i>(
        &mut self,
        objects: &[ObjectAddress<'i>],
        is_pending: impl Fn(&Json) -> bool,
        awaited: impl Fn(&ObjectId) -> String,
    ) -> Vec<&'i ObjectId> {
        let (since, mut pending) = (Instant::now(), objects.to_vec());
        loop {
            self.read(&pending);
            pending.retain(|(id, _)| self.unread.contains_key(*id) || is_pending(self.object(id)));
            let Some((first, _)) = pending.first() else { return Vec::new() };
            if since.elapsed().as_secs() >= 1 {
                self.client.announce(&awaited(first));
            }
            if !self.client.pause(since) {
                return pending.into_iter().map(|(id, _)| id).collect();
            }
        }
    }
}
