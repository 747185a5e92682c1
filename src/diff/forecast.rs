//! What a boot from one side to the other would do, as a report shows it.

use serde::Serialize;

use super::report::{Context, PodEffect};

/// For one distro and role.
#[derive(Default)]
pub struct Forecast {
    /// Every static pod of either side, with what the kubelet does to it, if anything.
    pub pods: Vec<(String, Option<PodEffect>)>,
    /// Whether a pod restarts because a file that it reads has changed.
    pub follows_files: bool,
    pub services: Vec<(String, PodEffect)>,
    pub credentials: Vec<CredentialChange>,
    pub refusals: Vec<RefusedStep>,
}

/// For all cases of a report.
#[derive(Default, Serialize)]
pub struct Consequences {
    pub services: Vec<InCases<ServiceChange>>,
    pub credentials: Vec<InCases<CredentialChange>>,
    pub refusals: Vec<InCases<RefusedStep>>,
    #[serde(skip)]
    pub follows_files: bool,
}

#[derive(Serialize)]
pub struct InCases<T> {
    #[serde(flatten)]
    pub item: T,
    /// Empty if it holds in every case.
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
    /// For a renewal, what is wrong with the old certificate; completes "the old one ...".
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CredentialEffect {
    Issue,
    Renew,
    /// It changes in some other way, such as a kubeconfig's server or a certificate that is given.
    Change,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct RefusedStep {
    /// None if no `--allow` takes the step.
    pub rule: Option<String>,
    pub message: String,
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

impl Consequences {
    /// Whether there are any that make two sides differ although no row does.
    pub fn are_differences(&self) -> bool {
        self.follows_files || !self.credentials.is_empty() || !self.refusals.is_empty()
    }
}
