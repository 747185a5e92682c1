//! A template's own variables: where each is in scope, and which inputs flow into it.
//!
//! A name is a variable only where an assignment has run. Where that depends on a condition or a
//! loop, the name may still mean the setting, so the flows of both count.

use std::collections::HashSet;

use foldhash::HashMap;

use crate::model::Reads;

/// The inputs behind a value.
#[derive(Clone, Default, PartialEq)]
pub struct Flow {
    /// The inputs whose values are in it.
    pub carries: Reads,
    /// All that it depends on, conditions included.
    pub reads: Reads,
}

impl Flow {
    pub fn add(&mut self, other: &Self) {
        (self.carries, self.reads) =
            (self.carries.union(&other.carries), self.reads.union(&other.reads));
    }
}

pub type Flows = HashMap<String, Flow>;

pub struct Variables {
    /// The template's own scope, and then that of each open loop.
    scopes: Vec<Flows>,
    /// The assignments that have run on every path to this point, each with its scope.
    certain: Assignments,
    /// The same assignments in their order, so that those of a branch can be taken back.
    log: Vec<(usize, String)>,
    /// The flows of `set_global` inside loops. They reach the code above it in the next turn.
    pub across_turns: Flows,
    has_changed: bool,
}

pub type Assignments = HashSet<(usize, String)>;

impl Variables {
    /// `across_turns` is that of an earlier pass over the same template.
    pub fn new(across_turns: Flows) -> Self {
        let (certain, log) = Default::default();
        Self { scopes: vec![Flows::default()], certain, log, across_turns, has_changed: false }
    }

    /// Whether `across_turns` has grown, so that the template needs another pass.
    pub fn needs_another_pass(&self) -> bool {
        self.has_changed
    }

    /// What flows into a name, and whether it is a variable on every path. None if it never is one.
    pub fn find(&self, name: &str) -> Option<(Flow, bool)> {
        let mut found: Option<Flow> = None;
        for (depth, scope) in self.scopes.iter().enumerate().rev() {
            let earlier_turns =
                self.across_turns.get(name).filter(|_| depth == 0 && self.in_loop());
            for flow in scope.get(name).into_iter().chain(earlier_turns) {
                found.get_or_insert_default().add(flow);
            }
            if found.is_some() && self.certain.contains(&(depth, name.to_owned())) {
                return found.map(|flow| (flow, true));
            }
        }
        found.map(|flow| (flow, false))
    }

    pub fn assign(&mut self, name: &str, flow: &Flow, is_global: bool, is_conditional: bool) {
        if is_global && self.in_loop() {
            let before = self.across_turns.get(name).cloned();
            let known = self.across_turns.entry(name.to_owned()).or_default();
            known.add(flow);
            self.has_changed |= before.as_ref() != Some(known);
        }
        let depth = if is_global { 0 } else { self.scopes.len() - 1 };
        let known = self.scopes[depth].entry(name.to_owned()).or_default();
        if is_conditional {
            known.add(flow)
        } else {
            known.clone_from(flow)
        }
        self.make_certain((depth, name.to_owned()));
    }

    pub fn make_certain(&mut self, assignment: (usize, String)) {
        if self.certain.insert(assignment.clone()) {
            self.log.push(assignment);
        }
    }

    /// Marks the start of a branch, for [`Self::end_branch`].
    pub fn start_branch(&self) -> usize {
        self.log.len()
    }

    /// Returns the assignments that became certain in the branch, and makes them uncertain again.
    pub fn end_branch(&mut self, start: usize) -> Assignments {
        let assigned: Assignments = self.log.drain(start..).collect();
        assigned.iter().for_each(|assignment| _ = self.certain.remove(assignment));
        assigned
    }

    pub fn enter_loop(&mut self) {
        self.scopes.push(Flows::default());
    }

    pub fn leave_loop(&mut self) {
        self.scopes.pop();
    }

    pub fn in_loop(&self) -> bool {
        self.scopes.len() > 1
    }
}
