//! Tracks the rules that the user has silenced with `--allow` or with `KUBEKILN_ALLOW` in the
//! kube-env. Value rules and checks consult this list before they report a problem.

use super::known;
use crate::format::env::Env;

#[derive(Clone)]
pub enum AllowedRules {
    Listed(Vec<String>),
    All,
}

impl AllowedRules {
    pub(super) fn of(env: &Env) -> Self {
        let entries = env.spellings(known::KUBEKILN_ALLOW).map(|(_, entry)| entry);
        let latest = entries.max_by_key(|entry| (entry.rank, !entry.value.is_empty()));
        let ids = latest.into_iter().flat_map(|entry| entry.value.split(','));
        Self::Listed(ids.map(|id| id.trim().to_owned()).collect())
    }

    pub fn contains(&self, rule: &str) -> bool {
        match self {
            Self::Listed(ids) => ids.iter().any(|id| id == rule),
            Self::All => true,
        }
    }
}
