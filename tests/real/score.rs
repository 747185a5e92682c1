//! How often `check` agrees with a real program.

use std::collections::BTreeSet;

use crate::common::*;

#[derive(Default)]
pub struct Score {
    accepted: usize,
    caught: usize,
    missed: Vec<String>,
    wrongly_refused: Vec<String>,
}

impl Score {
    pub fn add(&mut self, is_accepted: bool, passes_check: bool, case: String) {
        self.accepted += usize::from(is_accepted);
        match (is_accepted, passes_check) {
            (true, true) => {}
            (true, false) => self.wrongly_refused.push(case),
            (false, true) => self.missed.push(case),
            (false, false) => self.caught += 1,
        }
    }

    /// Nothing that the program accepts may be refused, and `percent` of what it refuses must be
    /// caught. Both kinds need at least `fewest` cases.
    pub fn assert_good(&self, what: &str, fewest: usize, percent: usize) {
        let Self { accepted, caught, missed, wrongly_refused } = self;
        let refused = caught + missed.len();
        missed.iter().for_each(|case| println!("missed: {case}"));
        println!(
            "{what}: {accepted} accepted, of which check refuses {}; {refused} refused, of which it catches {caught}",
            wrongly_refused.len()
        );
        assert!(wrongly_refused.is_empty(), "{}", wrongly_refused.join("\n"));
        assert!(*accepted >= fewest && refused >= fewest && caught * 100 >= refused * percent);
    }
}

/// The files in which a `check --format json` has found an error.
pub fn refused_files(outcome: &Outcome) -> BTreeSet<String> {
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let errors = items(&report["findings"]).iter().filter(|it| it["severity"] == "error");
    errors.map(|it| it["file"].as_str().unwrap().to_owned()).collect()
}
