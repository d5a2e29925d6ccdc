//! Other processes, and local ports.

use super::{Agent, ENTER};
use crate::support::*;

#[test]
#[ignore = "needs user namespaces"]
fn ending_its_own_child_grants_no_signal_to_another_process() {
    // The child is a subshell that waits. A program could be ended before or after it had started.
    let agent = Agent::new("mkfifo ../idle");
    let base = "exec 3<> ../idle; read line <&3 & kill $!; renice 1 $$";
    let run = |arguments, script: &str| {
        let command = agent.command(arguments, script);
        agent.sandbox.isolated_shell(&format!("{ENTER}; setsid tail -f /dev/null & export OTHER=$!; await grep -q tail /proc/$OTHER/comm; {command}"))
    };
    run("init", base).exits(0);
    run("gate", &format!("{base}; kill -0 $OTHER; ! kill 4242")).exits(0);
    for head in ["kill $OTHER", "kill -s STOP -- -$OTHER", "renice 1 $OTHER"] {
        let ran = run("gate --format json", &format!("{base}; {head}")).exits(1);
        assert_eq!(ran.listed("findings"), ["new-signal <bin>/tail"], "{head}");
    }
    agent.add_rules("[[allow]]\nsignals = [\"<bin>/tail\"]");
    run("gate", &format!("{base}; kill $OTHER")).exits(0);
}

#[test]
#[ignore = "needs curl"]
fn a_local_port_goes_by_the_variable_that_names_it() {
    let [one, two, database] = [(); 3].map(|()| {
        Server::plain(|_: &Received, stream: &mut dyn Stream| reply(stream, "200 OK", ""))
    });
    let naming = |server: &Server| format!("export API_URL=http://{}/v1", server.address);
    let agent =
        Agent::new("").around(&naming(&one)).adopt("curl -s $API_URL").around(&naming(&two));
    assert_has(&agent.lock(), &["endpoint \"127.0.0.1:$API_URL\""]);
    agent.passes("curl -s $API_URL");
    agent.fails(
        &format!("curl -s $API_URL {}", database.address),
        &[&format!("new-endpoint {}", database.address)],
    );

    let agent = agent.around(&format!("{} DB_PORT={}", naming(&two), database.address.port()));
    let both = "curl -s $API_URL 127.0.0.1:$DB_PORT";
    agent.fails(both, &["new-endpoint 127.0.0.1:$DB_PORT"]);
    agent.shell(&agent.command("gate --allow-new --reason Test", both)).exits(0);
}

#[test]
#[ignore = "needs Python"]
fn a_udp_client_that_binds_is_no_listener() {
    let peer = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let free = std::net::UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let script = |first: &str| {
        let send = format!(
            "s.connect((\"127.0.0.1\", {})); s.send(b\"a\")",
            peer.local_addr().unwrap().port()
        );
        format!(
            "/usr/bin/python3 -c 'import socket; s = socket.socket(type=socket.SOCK_DGRAM); {first}; {send}'"
        )
    };
    let bind = format!("s.bind((\"127.0.0.1\", {}))", free.port());
    let agent = Agent::new("").adopt(&script("pass"));
    agent.passes(&script(&bind));
    let serves = format!(
        "{bind}; socket.socket(type=s.type).sendto(b\"a\", s.getsockname()); s.recv(1, socket.MSG_PEEK)"
    );
    agent.fails(&script(&serves), &[&format!("new-listen {free}")]);
}
