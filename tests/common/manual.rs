//! Reads commands from the manual, so that a test runs what users are told to run.

pub fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The `N` shell blocks between a heading and the next heading.
#[track_caller]
pub fn commands<const N: usize>(name: &str, heading: &str) -> [String; N] {
    let page = page(name);
    let section = page.split_once(&format!("# {heading}\n")).unwrap().1;
    let blocks = section.split("\n##").next().unwrap().split("```sh\n").skip(1);
    Vec::from_iter(blocks.map(|it| it.split("```").next().unwrap().to_owned())).try_into().unwrap()
}
