//! The `kubekiln` command.

fn main() -> std::process::ExitCode {
    kubekiln::run()
}
