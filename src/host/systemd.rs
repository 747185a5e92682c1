//! Queries and controls the running machine's services through `systemctl`.

use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::time::{ClockId, clock_gettime};

use crate::diagnostic::Result;
use crate::sys::client::{ClientProgram, Hints};

/// What systemd says about a unit.
pub struct UnitState {
    /// False if systemd has no file for the unit.
    pub exists: bool,
    /// `active`, `activating`, `inactive`, `failed`, and so on.
    pub state: String,
    /// When the unit's main process started, in microseconds since the machine did. 0 if it never has.
    pub start: u64,
}

impl UnitState {
    pub fn is_active(&self) -> bool {
        self.state == "active"
    }

    /// True if the unit runs, or is about to run or to be restarted.
    pub fn is_started(&self) -> bool {
        self.is_active() || self.state == "activating"
    }

    pub fn start_time(&self) -> Option<SystemTime> {
        let uptime = Duration::try_from(clock_gettime(ClockId::Monotonic)).ok()?;
        SystemTime::now().checked_sub(uptime.checked_sub(Duration::from_micros(self.start))?)
    }
}

/// True if systemd manages this machine.
pub fn is_running() -> bool {
    Path::new("/run/systemd/system").is_dir()
}

/// Returns `None` if systemd does not manage this machine.
pub fn state(unit: &str) -> Option<UnitState> {
    let properties = "--property=LoadState,ActiveState,ExecMainStartTimestampMonotonic";
    let shown =
        is_running().then(|| client("systemctl").run(&["show", properties, "--", unit]))?.ok()?;
    let value = |key: &str| shown.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix('='));
    Some(UnitState {
        exists: value("LoadState")? != "not-found",
        state: value("ActiveState")?.into(),
        start: value("ExecMainStartTimestampMonotonic").and_then(|it| it.parse().ok()).unwrap_or(0),
    })
}

/// Runs `systemctl` with a verb and its options, on `units`.
pub fn run(command: &[&str], units: &[String]) -> Result<()> {
    let units = units.iter().map(String::as_str);
    let arguments = Vec::from_iter(command.iter().copied().chain(["--"]).chain(units));
    client("systemctl").run(&arguments).map(drop)
}

/// The last `count` lines that a unit has logged since the machine started.
pub fn journal(unit: &str, count: usize) -> Vec<String> {
    let (unit, count) = (format!("--unit={unit}"), format!("--lines={count}"));
    let arguments = ["--boot", "--quiet", "--no-pager", "--output=cat", &unit, &count];
    client("journalctl").ask(&arguments).unwrap_or_default().lines().map(Into::into).collect()
}

fn client(program: &str) -> ClientProgram {
    let hints = Hints {
        missing: "a node needs systemd",
        no_access: "run this as root, on a machine that systemd manages",
        other: "see `journalctl -xe`, and `kubekiln status`",
    };
    ClientProgram { program: program.into(), options: Vec::new(), variables: Vec::new(), hints }
}
