//! Carries out the writes that a rehearsal has planned.

use serde_json::Value as Json;

use super::failure::{ApiFailure, ApiResult};
use super::fields;
use super::ownership::{self, OwnershipClaim};
use super::rehearse::{PlannedWrite, WriteMethod, merge_request};
use super::request::ApiRequest;
use super::view::ClusterView;
use super::wanted::WantedObject;

/// Writes the objects at the same time, and returns the answer for each.
pub fn write_all(
    view: &ClusterView,
    writes: &[(&WantedObject, PlannedWrite)],
    adopt: bool,
) -> Vec<ApiResult> {
    let (mut requests, mut failures) = (Vec::new(), Vec::new());
    for (wanted, write) in writes {
        failures.push(prepare(view, wanted, write, adopt).map(|it| requests.push(it)).err());
    }
    let mut answers = view.client.send_all(&requests).into_iter();
    failures.into_iter().filter_map(|failure| failure.map(Err).or_else(|| answers.next())).collect()
}

/// Sends the requests that must come first, and returns the last one.
fn prepare(
    view: &ClusterView,
    wanted: &WantedObject,
    write: &PlannedWrite,
    adopt: bool,
) -> Result<ApiRequest, ApiFailure> {
    let (client, id, object) = (view.client, &wanted.id, &write.object);
    let path = view.kinds.path(id, wanted.api_version()).unwrap_or_default();
    let claim = ownership::claim(&wanted.object, view.live.get(id));
    let repaired;
    let live: &Json = match &write.method {
        WriteMethod::Apply => view.object(id),
        WriteMethod::Repair(patch) => {
            repaired = client.send(&ApiRequest::patch(&path, patch))?;
            &repaired
        }
        WriteMethod::Merge => return Ok(merge_request(view, wanted, object)),
        WriteMethod::Recreate => {
            delete(view, &path)?;
            let apply = ApiRequest::apply(&path, object, true).about(id);
            let collection = view.kinds.collection(id, wanted.api_version()).unwrap_or_default();
            return Ok(match client.send(&ApiRequest::apply(&path, object, true).dry_run()) {
                Err(failure) if failure.is_inexpressible() => {
                    ApiRequest::create(&collection, object)
                }
                _ => apply,
            });
        }
    };
    let adopted = (claim == OwnershipClaim::Foreign).then_some(&wanted.object);
    if adopted.is_some() || fields::has_own_update(live) {
        client.send(&ApiRequest::patch(&path, &fields::hand_over(live, adopted)))?;
    }
    Ok(ApiRequest::apply(&path, object, adopt || claim != OwnershipClaim::Share).about(id))
}

/// Deletes an object in order to create it again. While a finalizer holds it, this fails with an
/// error that is retried.
pub fn delete(view: &ClusterView, path: &str) -> Result<(), ApiFailure> {
    match view
        .client
        .send(&ApiRequest::delete(path))
        .and_then(|_| view.client.send(&ApiRequest::get(path)))
    {
        Err(failure) if failure.is_missing() => Ok(()),
        Err(failure) => Err(failure),
        Ok(_) => Err(ApiFailure::still_there()),
    }
}
