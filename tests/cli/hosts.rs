//! Endpoints by name, from real clients on the network of `tests/network/network.py`.

use crate::support::*;

const API: &str = "curl -fsS https://api.example.test/";

/// Sends a line that is neither TLS nor HTTP, and prints the reply.
fn plain(host: &str, port: u16) -> String {
    format!("exec 3<> /dev/tcp/{host}/{port}; echo ping >&3; read -r reply <&3; echo \"$reply\"")
}

fn look_up(name: &str) -> String {
    format!("getent ahosts {name}")
}

#[track_caller]
fn assert_endpoints(options: &str, line: &str, expected: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.record_on_network("run", options, line);
    assert_eq!(sandbox.locked("run", "endpoint"), quoted(expected.iter().copied()), "{line}");
}

/// Gates `head` against `base`, and compares every finding.
#[track_caller]
fn assert_findings(sandbox: &Sandbox, expected: &[&str]) {
    let ran = sandbox.run("gate base head").exits(i32::from(!expected.is_empty()));
    assert_eq!(ran.listed("gaps"), [""; 0]);
    assert_eq!(ran.listed("findings"), expected);
}

/// The base already runs the programs, and reads the files, that the heads here do.
fn with_base(line: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let usual = format!("curl -fsS https://usual.test/; {}", look_up("usual.test"));
    sandbox.record_on_network("base", "", &format!("{usual}; {line}"));
    sandbox
}

fn rule(table: &str, pattern: &str) -> String {
    format!("[[{table}]]\nendpoints = ['{pattern}']\nreason = 'r'\n")
}

/// An ordinary name, a CNAME chain and a name that needs the search domain, by each way there.
#[track_caller]
fn assert_named(sandbox: &Sandbox, program: &str, schemes: &[(&str, u16)]) {
    let (mut line, mut endpoints) = (program.to_owned(), Vec::new());
    for (scheme, port) in schemes {
        for host in ["api.example.test", "www.example.test", "short"] {
            line += &format!(" {scheme}://{host}/");
            endpoints.push(format!("{host}:{port}"));
        }
    }
    let expected = quoted(endpoints.iter().map(String::as_str));
    let runs = [
        ("first", "", "direct\n"),
        ("rotated", "--generation 1", "direct\n"),
        ("proxied", "--generation 2 --proxy", "proxied\n"),
    ];
    for (name, options, body) in runs {
        let recorded = sandbox.record_on_network(name, options, &line);
        assert_eq!(recorded.ran.stdout, body.repeat(endpoints.len()));
    }
    for name in ["proxied", "rotated", "first"] {
        assert_eq!(sandbox.locked(name, "endpoint"), expected, "{name}");
    }
    sandbox.run("gate rotated").exits(0);
    sandbox.run("gate proxied").exits(0);
}

const BOTH: &[(&str, u16)] = &[("https", 443), ("http", 80)];

#[test]
#[ignore = "needs user namespaces and Python"]
fn blocking_python_is_named() {
    assert_named(&Sandbox::new(), &format!("'{}' '{}'", python(), client("fetch.py")), BOTH);
}

#[test]
#[ignore = "needs user namespaces and the network's Python packages"]
fn asyncio_python_is_named() {
    assert_named(&Sandbox::new(), &format!("'{}' '{}'", python(), client("fetch_async.py")), BOTH);
}

#[test]
#[ignore = "needs user namespaces and the network's npm packages"]
fn node_is_named() {
    assert_named(&Sandbox::new(), &format!("node '{}'", client("fetch.js")), BOTH);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn curl_is_named() {
    assert_named(&Sandbox::new(), "curl -fsS", BOTH);
}

#[test]
#[ignore = "needs user namespaces and musl-gcc"]
fn a_musl_program_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .shell(&format!("musl-gcc -static -Wall -Werror -o fetch '{}'", client("fetch.c")))
        .exits(0);
    assert_named(&sandbox, "./fetch", &[("http", 80)]);
}

#[test]
#[ignore = "needs user namespaces and Go"]
fn a_static_go_program_is_named() {
    let sandbox = Sandbox::new();
    let mut build = sandbox.command("go");
    build.args(["build", "-o", "fetch", &client("fetch.go")]).env("CGO_ENABLED", "0");
    build.env("GOCACHE", ci_tools().join("go-cache")).env("GOPATH", ci_tools().join("go"));
    Ran::of(&mut build).exits(0);
    assert_named(&sandbox, "./fetch", BOTH);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn a_second_name_on_a_known_address_fails() {
    let sandbox = with_base(API);
    for options in ["", "--proxy"] {
        let line = format!("{API} https://twin.example.test/");
        sandbox.record_on_network("head", options, &line);
        assert_findings(&sandbox, &["new-endpoint twin.example.test:443"]);
    }
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn a_name_that_is_only_looked_up_fails_unless_a_base_has_a_port_of_it() {
    let sandbox = with_base(API);
    sandbox.record_on_network("head", "", &look_up("other.example.test"));
    assert_findings(&sandbox, &["new-endpoint other.example.test:0"]);
    sandbox.record_on_network("head", "", &look_up("api.example.test"));
    assert_findings(&sandbox, &[]);
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn a_plain_connection_is_named_by_dns_or_the_hosts_file() {
    let hosts = [
        ("api.example.test", "api.example.test:7000"),
        ("API.Example.Test.", "api.example.test:7000"),
        ("www.example.test", "www.example.test:7000"),
        ("short", "short:7000"),
        ("big.example.test", "big.example.test:7000"),
        ("pinned.example.test", "pinned.example.test:7000"),
    ];
    for (host, endpoint) in hosts {
        assert_endpoints("", &plain(host, 7000), &[endpoint]);
    }
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn a_server_name_that_was_never_looked_up_adds_its_address() {
    let line = format!("{API} --resolve api.example.test:443:127.0.0.77");
    assert_endpoints("", &line, &["127.0.0.77:443", "api.example.test:443"]);
}

#[test]
#[ignore = "needs user namespaces and Node"]
fn another_resolver_is_an_endpoint() {
    let line =
        "node -e 'dns.setServers([`127.0.0.54`]); dns.promises.resolve4(`api.example.test`)'";
    assert_endpoints("", line, &["127.0.0.54:53", "api.example.test:0"]);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn another_proxy_is_an_endpoint() {
    let line = format!("{API} --proxy http://127.0.0.3:3128");
    for options in ["", "--proxy"] {
        assert_endpoints(options, &line, &["127.0.0.3:3128", "api.example.test:443"]);
    }
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn unreadable_bytes_to_the_configured_proxy_are_inconclusive() {
    let sandbox = with_base(API);
    sandbox.record_on_network("head", "--proxy", &plain("127.0.0.2", 3128)).ran.prints(&["400"]);
    let ran = sandbox.run("gate base head").exits(3);
    assert_eq!(ran.listed("findings"), [""; 0]);
    assert_eq!(ran.listed("gaps")[0], "unread-traffic head");
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn localhost_stays_an_address() {
    assert_endpoints("", &plain("localhost", 7000), &["127.0.0.1:7000"]);
    // curl would also try ::1.
    let line = "curl -fsS --resolve localhost:80:127.0.0.1 --resolve localhost:443:127.0.0.1 \
                http://localhost/ https://localhost/";
    assert_endpoints("", line, &["127.0.0.1:443", "127.0.0.1:80"]);
}

#[test]
#[ignore = "needs user namespaces and Python"]
fn the_name_of_the_machine_is_no_endpoint() {
    assert_endpoints("", &look_up("$HOSTNAME"), &[]);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn a_range_covers_a_direct_named_connection_and_not_a_proxied_one() {
    let sandbox = with_base(":");
    sandbox.config(&rule("allow", "127.0.0.0/8"));
    sandbox.record_on_network("head", "", API);
    assert_findings(&sandbox, &[]);
    sandbox.record_on_network("head", "--proxy", API);
    assert_findings(&sandbox, &["new-endpoint api.example.test:443"]);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn never_sees_a_search_suffix_and_warns_of_an_address_behind_a_proxy() {
    let script = "curl -s http://short/";
    let sandbox = with_base(script);
    sandbox.config(&rule("never", "short.corp.test")).record_on_network("head", "", script);
    assert_findings(&sandbox, &["never short:80"]);
    sandbox.config(&rule("never", "10.0.0.0/8")).record_on_network("head", "--proxy", script);
    assert_eq!(sandbox.run("gate head head").listed("notices"), ["blind-never 10.0.0.0/8"]);
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn never_sees_the_configured_resolver_and_proxy() {
    let sandbox = with_base(API);
    for (options, endpoint) in [("", "127.0.0.53:53"), ("--proxy", "127.0.0.2:3128")] {
        sandbox.config(&rule("never", endpoint)).record_on_network("head", options, API);
        assert_findings(&sandbox, &[&format!("never {endpoint}")]);
    }
}

#[test]
#[ignore = "needs user namespaces and curl"]
fn a_wildcard_matches_at_any_depth_and_not_the_bare_domain() {
    let sandbox = with_base(":");
    sandbox.config(&rule("allow", "*.example.test"));
    let line =
        format!("{API} https://a.b.example.test/ https://example.test/ https://notexample.test/");
    sandbox.record_on_network("head", "", &line);
    assert_findings(
        &sandbox,
        &["new-endpoint example.test:443", "new-endpoint notexample.test:443"],
    );
}
