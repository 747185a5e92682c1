//! Defines the part of a report that predicts what a boot from one side to the other would do.
//! `pipeline::diff` computes a `Forecast` for each case, and `compare` merges them.

use serde::Serialize;

use super::report::{Context, PodEffect};

/// The predicted effects of a boot, for one distro and role.
#[derive(Default)]
pub struct Forecast {
    /// Every static pod of either side, with the effect on it. `None` means that the pod is
    /// unaffected.
    pub pods: Vec<(String, Option<PodEffect>)>,
    /// Whether a pod restarts because a file that it reads has changed.
    pub follows_files: bool,
    pub services: Vec<(String, PodEffect)>,
    pub credentials: Vec<CredentialChange>,
    pub refusals: Vec<RefusedStep>,
}

/// The services, credentials and refusals of all forecasts in a report, merged across the cases.
#[derive(Default, Serialize)]
pub struct Consequences {
    pub services: Vec<InCases<ServiceChange>>,
    pub credentials: Vec<InCases<CredentialChange>>,
    pub refusals: Vec<InCases<RefusedStep>>,
    #[serde(skip)]
    pub follows_files: bool,
}

/// An item of a forecast, with the cases in which it occurs.
#[derive(Serialize)]
pub struct InCases<T> {
    #[serde(flatten)]
    pub item: T,
    /// Empty if the item occurs in every case.
    pub only_in: Vec<Context>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ServiceChange {
    pub name: String,
    pub effect: PodEffect,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct CredentialChange {
    pub path: String,
    pub effect: CredentialEffect,
    /// For a renewal, what is wrong with the old certificate. The text completes "the old one ...".
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CredentialEffect {
    Issue,
    Renew,
    /// Any other change, such as a new server in a kubeconfig or a different user-supplied
    /// certificate.
    Change,
}

/// A change that a boot would refuse to make.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct RefusedStep {
    /// The rule to pass to `--allow`. `None` if the refusal cannot be overridden.
    pub rule: Option<String>,
    pub message: String,
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

impl Consequences {
    /// True if these consequences make the sides count as different, even if no row differs.
    pub fn count_as_difference(&self) -> bool {
        self.follows_files || !self.credentials.is_empty() || !self.refusals.is_empty()
    }
}
