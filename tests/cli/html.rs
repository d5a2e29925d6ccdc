//! The HTML reports, as text. `tests/browser` opens them.

use crate::support::*;

const EVERY_PAGE: [&str; 4] =
    ["base head", "base head --contract v1", "gate base head", "show head"];

#[test]
fn a_page_loads_nothing_and_keeps_a_bundles_text_as_text() {
    let hostile = head().read("/x/<img src=x onerror=alert(1)>").tool("</table><script>", "allow");
    let sandbox = Sandbox::with(&base(), &hostile);
    for command in EVERY_PAGE {
        let page = sandbox.run(&format!("{command} --format html")).stdout;
        assert_has(&page, &["default-src 'none'", "&lt;img src=x", "&lt;/table&gt;&lt;script&gt;"]);
        assert_eq!(page.matches("<script").count(), 1, "{command}");
        for loader in ["<img", "<link", "href=", "url(", "@import"] {
            assert!(!page.replace("href=\"#", "").contains(loader), "{command} has {loader}");
        }
    }
}

#[test]
fn unusable_input_is_a_page_that_says_so() {
    let sandbox = Sandbox::new();
    for command in EVERY_PAGE {
        let ran = sandbox.run(&format!("{command} --format html")).exits(2);
        ran.prints(&["<b>error</b>", "head"]);
    }
}

#[test]
fn thirty_thousand_findings_fit_in_5_mb_with_the_most_serious_first() {
    for (folder, are_all_listed) in
        [("packages/app/src".to_owned(), true), ("&".repeat(300), false)]
    {
        let crowd =
            (0..30_000).fold(head(), |run, n| run.read(&format!("$W/{folder}/file-{n}.ts")));
        let sandbox = Sandbox::with(&base(), &crowd.read("/srv/z/.netrc"));
        let page = sandbox.run("gate base head --format html").exits(1).stdout;
        assert!(page.len() < 5_000_000, "{} bytes", page.len());
        assert_has(page.split("<tr>").nth(2).unwrap(), &[".netrc"]);
        assert_eq!(page.matches("<td>new<td>").count() == 30_001, are_all_listed);
        assert_eq!(page.contains("did not fit"), !are_all_listed);
    }
}
