//! Writing results.

use crate::support::*;

fn sandbox() -> Sandbox {
    Sandbox::with(&base(), &head().exec("/bin/sh"))
}

#[test]
fn a_failed_run_leaves_an_earlier_file_and_no_litter() {
    let sandbox = sandbox();
    sandbox.write("out/result.json", "earlier");
    sandbox.run("base nowhere -o out/result.json").exits(2);
    sandbox
        .run("base head -o out/result.json --report text=no/such/dir")
        .refuses("unwritable", &["no/such/dir"]);
    sandbox
        .run("base head -o out/result.json --report text=/dev/full")
        .refuses("unwritable", &["/dev/full"]);
    sandbox
        .shell("trap '' XFSZ; ulimit -f 1; assay-diff base head -o out/result.json")
        .refuses("unwritable", &["out/result.json"]);
    assert_eq!(sandbox.shell("ls -A out; cat out/result.json").stdout, "result.json\nearlier");
}

#[test]
fn a_full_disk_is_an_error() {
    sandbox()
        .shell("assay-diff base head > /dev/full")
        .refuses("unwritable", &["stdout", "No space left"]);
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_results_own_status() {
    let sandbox = sandbox();
    for (arguments, code) in [("base head", 0), ("gate base head --format text", 1), ("--help", 0)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(
            Ran::of(sandbox.command(BINARY).args(arguments.split(' ')).stdout(writer))
                .exits(code)
                .stderr,
            ""
        );
    }
}

#[test]
fn devices_are_written_in_place() {
    let sandbox = sandbox();
    let expected = sandbox.run("base head").stdout;
    assert_eq!(sandbox.run("base head -o /dev/null").exits(0).stdout, "");
    assert_eq!(sandbox.run("base head -o /dev/stdout").exits(0).stdout, expected);
    sandbox
        .shell("{ echo first; assay-diff base head -o /dev/stdout; } > log; test -c /dev/null")
        .exits(0);
    assert_eq!(sandbox.read("log"), format!("first\n{expected}"));
}

#[test]
fn a_replaced_file_keeps_its_link_and_permissions() {
    let script = "echo > real; chmod 640 real; ln -s real link; umask 022
                  assay-diff base head -o link --report text=new; stat -c '%a %F' real link new; head -c1 real";
    assert_eq!(
        sandbox().shell(script).exits(0).stdout,
        "640 regular file\n777 symbolic link\n644 regular file\n{"
    );
}

#[test]
fn no_output_may_land_on_an_input_or_another_output() {
    let sandbox = sandbox();
    sandbox.config("").run("gate base head -o assay-diff.toml").refuses("usage", &["is an input"]);
    sandbox.run(&format!("base head -o head/{SURFACE}")).refuses("usage", &["is an input"]);
    sandbox.run("base head -o x --report text=./x").refuses("usage", &["twice"]);
}
