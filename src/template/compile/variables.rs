//! Tracks a template's variables for the compiler: where each is in scope, and which inputs flow
//! into it.
//!
//! A name refers to a variable only after an assignment has run. If the assignment is inside a
//! condition or a loop, the name may still refer to the setting. The flows of both are then
//! counted.

use foldhash::{HashMap, HashSet};

use crate::model::Reads;

/// The inputs that a value comes from.
#[derive(Clone, Default, PartialEq)]
pub struct Flow {
    /// The inputs whose contents may appear in the value.
    pub carries: Reads,
    /// Every input that the value depends on, including the inputs of conditions.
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
    /// The top-level scope, followed by the scope of each open loop.
    scopes: Vec<Flows>,
    /// The assignments that have run on every path to this point, as scope depth and name.
    certain: Assignments,
    /// The entries of `certain` in the order that they were added, so that a branch's entries can
    /// be removed.
    log: Vec<(usize, String)>,
    /// The flows of `set_global` tags inside loops. On the next iteration, they also reach the code
    /// above the tag.
    pub across_iterations: Flows,
    has_changed: bool,
}

pub type Assignments = HashSet<(usize, String)>;

impl Variables {
    /// `across_iterations` comes from the previous pass over the same template, if there was one.
    pub fn new(across_iterations: Flows) -> Self {
        let (certain, log) = Default::default();
        Self { scopes: vec![Flows::default()], certain, log, across_iterations, has_changed: false }
    }

    /// Whether `across_iterations` has grown, so that the template needs another pass.
    pub fn needs_another_pass(&self) -> bool {
        self.has_changed
    }

    /// Returns the flow into a variable, and whether the variable is assigned on every path.
    /// Returns `None` if `name` is not a variable on any path.
    pub fn find(&self, name: &str) -> Option<(Flow, bool)> {
        let mut found: Option<Flow> = None;
        for (depth, scope) in self.scopes.iter().enumerate().rev() {
            let earlier_iterations =
                self.across_iterations.get(name).filter(|_| depth == 0 && self.in_loop());
            for flow in scope.get(name).into_iter().chain(earlier_iterations) {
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
            let before = self.across_iterations.get(name).cloned();
            let known = self.across_iterations.entry(name.to_owned()).or_default();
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
