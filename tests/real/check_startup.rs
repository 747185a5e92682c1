//! `check` against whether the real programs start, on seeded changes to their flags, settings and
//! configuration files. By default this is a quick sample. docs/checks.md gives the full run.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use crate::common::startup::*;
use crate::common::*;
use crate::host::*;
use crate::mutations::Mutator;
use crate::score::Score;
use crate::starter::{rendered, start};

/// The number of random changes for each program, and of its examples, in the quick sample.
const QUICK: (usize, usize) = (6, 2);
/// From this many changes for each program, the share that `check` catches must reach its goal.
const FULL: usize = 100;

fn number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok().map(|it| it.parse().expect(variable))
}

struct Bench<'a> {
    sandbox: &'a Sandbox,
    release: (&'static str, &'static str),
    score: Mutex<Score>,
    /// The examples on which the real program does not do what they say.
    wrong_examples: Mutex<Vec<String>>,
}

impl Bench<'_> {
    fn shell(&self, script: &str) -> Outcome {
        let mut bash = self.sandbox.command("bash");
        Outcome::of(bash.args(["-c", script]), "")
    }

    /// Renders a case without checks. `None` if it has no result, or none with that program.
    fn render(&self, program: &str, case: &Case) -> Option<String> {
        _ = std::fs::remove_dir_all(self.sandbox.path(program));
        let arguments = case.write(self.sandbox, program, program);
        let outcome = self.sandbox.run(&format!("render {arguments} --no-check -o {program}/root"));
        rendered(self.sandbox, program, &format!("{program}/root"))
            .filter(|_| outcome.code == Some(0))?;
        // The previous process still holds its lease.
        if matches!(program, "kube-controller-manager" | "kube-scheduler") {
            _ = self.shell(&format!(
                "curl -sk --noproxy '*' -E admin.pem -X DELETE \
                   https://192.0.2.10:6443/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{program}"
            ));
        }
        Some(arguments)
    }

    fn run(&self, program: &'static str) {
        let (sandbox, root) = (self.sandbox, &format!("{program}/root"));
        let arguments = self.render(program, &Case::default()).unwrap();
        assert_eq!(errors_of_check(sandbox, program, &arguments), [""; 0]);
        let unchanged = start(sandbox, program, root, Duration::from_secs(180), Duration::ZERO);
        assert!(
            unchanged.stays_up && unchanged.time.as_secs() < 180,
            "{program}: {}",
            unchanged.cause
        );
        let patience = (unchanged.time * 4).max(Duration::from_secs(10));

        let inputs = || {
            (
                rendered(sandbox, program, root),
                sandbox.read(&format!("{root}/var/lib/kubelet/config.yaml")),
            )
        };
        let unchanged_inputs = inputs();

        let help = self.shell(&format!("{program} --help 2>&1")).stdout;
        let (command, seed) = (rendered(sandbox, program, root).unwrap().0, number("STARTUP_SEED"));
        let mut mutator = Mutator::new(program, self.release, &command, help, seed.unwrap_or(7));
        let mut examples = examples(program, self.release);
        let changes = number("STARTUP_CHANGES").map(|it| it as usize);
        match changes {
            None => examples = mutator.random.choose_multiple(examples, QUICK.1),
            Some(0) => {}
            Some(_) => examples.clear(),
        }
        let random = std::iter::repeat_with(|| (mutator.case(), false));
        let (mut started, wanted) = (0, examples.len() + changes.unwrap_or(QUICK.0));
        for (case, is_example) in examples.into_iter().map(|it| (it, true)).chain(random) {
            if started == wanted {
                break;
            }
            let Some(arguments) = self.render(program, &case) else {
                assert!(!is_example, "does not render: {}", case.line());
                continue;
            };
            // A setting may have no effect on this program.
            if !is_example && !case.settings.is_empty() && inputs() == unchanged_inputs {
                continue;
            }
            started += 1;
            let errors = errors_of_check(sandbox, program, &arguments);
            // A refusal counts as false only after the program has had more time to exit.
            let is_doubted = !errors.is_empty() || (is_example && !case.runs);
            let grace = if is_doubted { patience / 2 } else { Duration::from_millis(700) };
            // A program that should run may only be slow, on a busy machine.
            let patience = if is_doubted { patience } else { patience * 3 };
            let outcome = start(sandbox, program, root, patience, grace);
            // The kubelet runs on after it has dropped an unknown field, which `check` refuses.
            let drops_field =
                sandbox.read(&format!("{root}/log")).contains("lenient decoding as strict");
            let runs = outcome.stays_up && !(drops_field && program == "kubelet");
            let cause = if outcome.stays_up { "" } else { &outcome.cause };
            let line =
                format!("{} # {program}: {cause} {errors:?}", Case { runs, ..case.clone() }.line());
            println!("{line}");
            match is_example {
                true => {
                    self.wrong_examples.lock().unwrap().extend((runs != case.runs).then_some(line))
                }
                false => self.score.lock().unwrap().add(runs, errors.is_empty(), line),
            }
        }
    }
}

/// Starts what the programs other than etcd and the API server need.
fn start_cluster(host: &Host) {
    host.start_pod("kube-apiserver");
    let node = json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": "master-1"},
        "status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.10"}]},
    });
    host.shell_with("kubectl create -f -", &node.to_string()).ok();
    // kube-proxy would set the size of the host's conntrack table, so it gets private files.
    host.shell(&format!(
        "{TESTBED}/install-netfilter {}
         for file in /proc/sys/net/netfilter/nf_conntrack_max /sys/module/nf_conntrack/parameters/hashsize; do
           cat $file >/run/${{file##*/}}; mount --bind /run/${{file##*/}} $file
         done
         awk '/client-.*-data/ {{ print $2 }}' $KUBECONFIG | while read -r it; do base64 -d <<<$it; done >admin.pem",
        host.tools.display()
    ))
    .ok();
    host.start("containerd", &["containerd"], &[]);
    host.until("ctr version");
}

fn check_agrees_with_whether_the_programs_start(release: (&'static str, &'static str)) {
    in_box(release.0, |host| {
        if release.1 != ETCD_VERSION {
            host.upgrade_etcd();
        }
        host.issue_credentials("192.0.2.10", "10.96.0.0/12");
        host.kubekiln("render", "-o /").ok();
        host.shell("mkdir -p /var/lib/{etcd,kubelet,other} /var/log/kubernetes/audit").ok();
        prepare(&host.sandbox, release);
        let (score, wrong_examples) = Default::default();
        let bench = &Bench { sandbox: &host.sandbox, release, score, wrong_examples };

        // etcd and the API server are tried before the other programs need them.
        let mut programs = chosen_programs();
        programs.extract_if(.., |it| *it == "etcd").for_each(|it| bench.run(it));
        host.start_pod("etcd");
        programs.extract_if(.., |it| *it == "kube-apiserver").for_each(|it| bench.run(it));
        if !programs.is_empty() {
            start_cluster(host);
        }
        std::thread::scope(|scope| {
            programs.iter().for_each(|it| _ = scope.spawn(|| bench.run(it)))
        });

        let wrong_examples = bench.wrong_examples.lock().unwrap();
        assert!(wrong_examples.is_empty(), "wrong examples:\n{}", wrong_examples.join("\n"));
        let (score, what) = (bench.score.lock().unwrap(), format!("starts, {}", release.0));
        match number("STARTUP_CHANGES").map_or(QUICK.0, |it| it as usize) {
            0 => {}
            FULL.. => score.assert_good(&what, 100, 95),
            // So few cases can only show that the rules have stopped working.
            _ => score.assert_good(&what, 6, 70),
        }
    });
}

#[test]
fn check_agrees_with_whether_the_oldest_programs_start() {
    check_agrees_with_whether_the_programs_start(RELEASES[0]);
}

#[test]
fn check_agrees_with_whether_the_newest_programs_start() {
    check_agrees_with_whether_the_programs_start(RELEASES[1]);
}
