//! The `kubekiln` command.

/// A render makes many small trees, and with the C library's allocator spends a fifth of its time there.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kubekiln::run(std::env::args_os())
}
