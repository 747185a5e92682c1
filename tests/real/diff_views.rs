//! A diff in a real browser, a real Markdown renderer and a real terminal.

use serde_json::{Value, json};

use crate::common::*;
use crate::host::{NEWEST, tools};

/// Opens a page in Chromium, with no network, and returns what `script` comes to there.
fn in_chromium(sandbox: &Sandbox, page: &str, script: &str) -> Value {
    tools(NEWEST);
    let probe = format!(
        "<script>document.body.dataset.result = encodeURIComponent(JSON.stringify((() => {{ {script} }})()));</script>"
    );
    sandbox.write("page.html", format!("{page}{probe}"));
    let mut chromium = sandbox.command("unshare");
    // The suite runs as root, where Chromium's own sandbox cannot start.
    chromium.args("--net chromium --headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking".split(' '));
    chromium.args(["--window-size=1280,800", "--user-data-dir=profile", "--dump-dom", "page.html"]);
    let dom = Outcome::of(&mut chromium, "").ok();
    let encoded = dom.split_once("data-result=\"").unwrap().1.split('"').next().unwrap();
    let mut parts = encoded.split('%');
    let start = parts.next().unwrap().bytes();
    let bytes = start.chain(parts.flat_map(|part| {
        std::iter::once(u8::from_str_radix(&part[..2], 16).unwrap()).chain(part[2..].bytes())
    }));
    serde_json::from_slice(&bytes.collect::<Vec<_>>()).unwrap()
}

#[test]
fn the_page_shows_the_matrix_filters_it_and_opens_details_on_a_click() {
    let sandbox = Sandbox::new();
    let script = "
        const visible = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
        const type = (text) => { filter.value = text; filter.dispatchEvent(new Event('input')); };
        const seen = { causes: visible('#causes tbody').length > 5, details: visible('.details').length };
        const rows = visible('.row').length;
        seen.fits = document.documentElement.scrollWidth <= innerWidth;
        type('KUBE-PROXY proxy_mode');
        Object.assign(seen, { filtered: visible('.row').length, objects: visible('.object').map((node) => node.textContent) });
        seen.values = [...visible('.row')[0].querySelectorAll('td')].map((node) => node.innerText);
        visible('.row')[0].click();
        seen.opened = visible('.details').map((node) => node.innerText).join();
        visible('.row button')[0].click();
        type('');
        Object.assign(seen, { closed: visible('.details').length, restored: visible('.row').length == rows });

        // A headless window cannot be as narrow as a phone, but a frame can.
        const page = document.documentElement.innerHTML;
        const frame = document.body.appendChild(Object.assign(document.createElement('iframe'), { width: 360 }));
        const phone = frame.contentDocument;
        phone.documentElement.innerHTML = page;
        seen.phone = [phone.documentElement.scrollWidth <= 360, phone.querySelector('.key.narrow').checkVisibility()];
        return seen;";
    let mut seen =
        in_chromium(&sandbox, &sandbox.run("diff --all-distros --format html").stdout, script);
    let opened = seen["opened"].take();
    assert!(
        ["nftables", "fedora-coreos, rhel", "kube-proxy-spec.yaml.tera:"]
            .iter()
            .all(|part| opened.as_str().unwrap().contains(part)),
        "{opened}"
    );
    let expected = json!({
        "causes": true, "details": 0, "fits": true, "filtered": 2, "objects": ["Pod kube-proxy"],
        "values": ["nftables", "iptables"], "opened": null, "closed": 0, "restored": true, "phone": [true, true],
    });
    assert_eq!(seen, expected);
}

/// The markup that a page has, the things that it loaded, and whether the hostile text is there as text.
const INVENTORY: &str = "return {
    tags: [...new Set([...document.body.querySelectorAll('*')].map((node) => node.localName))],
    loaded: performance.getEntriesByType('resource').length,
    intact: document.body.textContent.includes('<img src=x>|`.json'),
};";

#[test]
fn a_users_text_stays_text_in_html_and_in_markdown() {
    tools(NEWEST);
    let sandbox = with_hostile_distros();
    for sides in ["a b", "a b <b>c", "--templates a <b>c"] {
        let show = |format| sandbox.run(&format!("diff {sides} -c mine --format {format}")).stdout;
        let mut renderer = sandbox.command("cmark-gfm");
        let markdown = Outcome::of(
            renderer.args(["--unsafe", "-e", "table", "-e", "autolink"]),
            &show("markdown"),
        )
        .ok();
        assert_eq!(markdown.contains("<table>"), sides != "a b");
        for (page, forbidden) in
            [(show("html"), ["img", "a"].as_slice()), (markdown, &["img", "b", "a"])]
        {
            let seen = in_chromium(&sandbox, &page, INVENTORY);
            assert!(
                forbidden
                    .iter()
                    .chain(&["em"])
                    .all(|tag| !items(&seen["tags"]).contains(&json!(tag))),
                "{seen}"
            );
            assert_eq!((&seen["loaded"], &seen["intact"]), (&json!(0), &json!(true)));
        }
    }
}

#[test]
fn a_terminal_gets_colours_unless_no_color_is_set() {
    let sandbox = Sandbox::new();
    for (environment, coloured) in [("", true), ("NO_COLOR=1", false)] {
        let mut script = sandbox.command("script");
        script.args([
            "-qec",
            &format!("env -i TERM=xterm {environment} {KUBEKILN} diff flatcar ubuntu"),
            "/dev/null",
        ]);
        let outcome = Outcome::of(&mut script, "");
        assert_eq!(
            (outcome.code, outcome.stdout.contains("\u{1b}[32m+")),
            (Some(1), coloured),
            "{outcome:?}"
        );
    }
}
