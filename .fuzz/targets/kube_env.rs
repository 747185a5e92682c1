#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| kubekiln::fuzzing::kube_env(bytes));
