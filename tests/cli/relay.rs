//! `record --relay`, with curl as the agent.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Barrier;
use std::time::Duration;

use flate2::write::GzEncoder;

use crate::support::*;

const CHUNKED: &str = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";

/// Records a script, with `URL` relayed.
fn record(sandbox: &Sandbox, variables: &[(&str, &str)], script: &str) -> Ran {
    let mut command = sandbox.unprivileged("timeout");
    command.args(["-sKILL", "60", "assay-diff", "record", "-o", "run.tgz", "--relay", "URL", "--"]);
    Ran::of(command.args(["bash", "-c", script]).envs(variables.iter().copied()))
}

fn through(server: &Server, script: &str) -> Ran {
    record(&Sandbox::new(), &[("URL", &format!("http://{}/v1", server.address))], script)
}

fn hello(_: &Received, stream: &mut dyn Stream) -> io::Result<()> {
    reply(stream, "200 OK\r\nX-Reply: Yes", "hello")
}

fn hang_up() -> io::Result<()> {
    Err(io::ErrorKind::ConnectionAborted.into())
}

#[test]
#[ignore = "needs curl"]
fn requests_and_replies_pass_unchanged_over_one_connection() {
    let server = Server::plain(hello);
    let ran = through(&server, "curl -si -X PUT -H 'X-Key: k' -A a -d body $URL/a?b=c $URL/d");
    let whole = "HTTP/1.1 200 OK\r\nX-Reply: Yes\r\nContent-Length: 5\r\n\r\nhello";
    assert_eq!((ran.stdout, ran.stderr.contains("no call to the model")), (whole.repeat(2), true));
    let [first, second] = &server.received()[..] else { panic!("not two requests") };
    assert_has(&first.head, &["X-Key: k\r\n", &format!("Host: {}\r\n", server.address)]);
    assert_has(&second.head, &["PUT /v1/d HTTP/1.1\r\n"]);
    assert_eq!((first.body.as_str(), second.connection), ("body", 0));
}

#[test]
#[ignore = "needs curl"]
fn a_piece_arrives_before_the_next_is_sent() {
    let acknowledged = Barrier::new(2);
    let server = Server::plain(move |request: &Received, stream: &mut dyn Stream| {
        if request.head.contains("/seen") {
            acknowledged.wait();
            return reply(stream, "200 OK", "");
        }
        write!(stream, "{CHUNKED}4\r\none\n\r\n")?;
        acknowledged.wait();
        write!(stream, "3\r\ntwo\r\n0\r\n\r\n")
    });
    let script = "curl -sN -d {} $URL/responses | { read; echo $REPLY; curl -s $URL/seen; cat; }";
    assert_eq!(through(&server, script).exits(0).stdout, "one\ntwo");
}

#[test]
#[ignore = "needs curl"]
fn a_compressed_body_stays_as_it_is_even_if_it_is_damaged() {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(br#"{"choices":[]}"#).unwrap();
    for body in [encoder.finish().unwrap(), b"this is not gzip".to_vec()] {
        let digest = sha256(&body);
        let server = Server::plain(move |_: &Received, stream: &mut dyn Stream| {
            reply(stream, "200 OK\r\nContent-Encoding: gzip", &body)
        });
        let ran = through(&server, "curl -s -d {} $URL/chat/completions | sha256sum");
        ran.prints(&[digest.trim_start_matches("sha256:")]);
    }
}

#[test]
#[ignore = "needs curl"]
fn errors_and_redirects_are_the_clients_to_act_on() {
    for head in ["429 Slow Down\r\nRetry-After: 0", "503 Busy", "307 Moved\r\nLocation: /new"] {
        let server =
            Server::plain(move |_: &Received, stream: &mut dyn Stream| reply(stream, head, "why"));
        let ran = through(&server, "curl -si -d {} $URL/messages").prints(&[head, "why"]);
        ran.says(&[&format!("the status {}", &head[..3])]);
        assert_eq!(server.received().len(), 1);
    }
}

#[test]
#[ignore = "needs curl"]
fn a_request_that_gets_no_reply_is_not_sent_again() {
    let server = Server::plain(|_: &Received, _: &mut dyn Stream| hang_up());
    through(&server, "curl -si $URL").prints(&["502 Bad Gateway"]).says(&["got no reply"]);
    assert_eq!(server.received().len(), 1);
}

#[test]
#[ignore = "needs curl"]
fn a_body_that_is_cut_off_stays_cut_off() {
    for start in [CHUNKED, "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"] {
        let server = Server::plain(move |_: &Received, stream: &mut dyn Stream| {
            stream.write_all(format!("{start}4\r\npart\r\n").as_bytes())?;
            hang_up()
        });
        through(&server, "curl -s -d {} $URL/messages").exits(18).prints(&["part"]);
    }
}

#[test]
#[ignore = "needs curl"]
fn an_upstream_that_is_down_is_a_502_and_a_warning() {
    // A connected socket keeps its port from other tests, and accepts nothing.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let closed = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let url = format!("http://me:secret@{}", closed.local_addr().unwrap());
    let ran = record(&Sandbox::new(), &[("URL", &url)], "curl -si $URL");
    let ran = ran.exits(0).prints(&["502", "refused"]).says(&["poor-recording", "refused"]);
    assert!(!format!("{ran:?}").contains("secret"));
}

#[test]
#[ignore = "needs curl"]
fn it_forwards_to_its_own_upstream_whatever_a_request_names() {
    let (server, other) = (Server::plain(hello), Server::plain(hello));
    let script = format!(
        "curl -s -H 'Host: {0}' $URL; curl -s -x $URL http://{0}/a; curl -sS -p -x $URL http://{0}",
        other.address
    );
    through(&server, &script).prints(&["hellohello"]).says(&["405"]);
    assert!(other.received().is_empty());
    assert!(!format!("{:?}", server.received()).contains(&other.address.to_string()));
}

#[test]
fn an_upgraded_connection_passes_both_ways() {
    let server = Server::plain(|_: &Received, stream: &mut dyn Stream| {
        write!(stream, "HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")?;
        let mut word = [0; 4];
        stream.read_exact(&mut word)?;
        stream.write_all(&word.to_ascii_uppercase())?;
        hang_up()
    });
    let script = r"at=${URL#http://}; at=${at%/v1}; exec 3<> /dev/tcp/${at/://}
        printf 'GET / HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n' >&3
        read <&3; printf ping >&3; cat <&3";
    through(&server, script).prints(&["PING"]);
}

#[test]
#[ignore = "needs curl"]
fn the_certificate_must_be_trusted_and_for_that_host() {
    let (good, good_pem) = Server::tls("127.0.0.1", hello);
    let (misnamed, misnamed_pem) = Server::tls("other.test", hello);
    let ask = |server: &Server, trusted: &str| {
        let (sandbox, url) = (Sandbox::new(), format!("https://{}", server.address));
        let variables = [("URL", url.as_str()), ("SSL_CERT_FILE", "ca.pem")];
        record(sandbox.write("ca.pem", trusted), &variables, "curl -si $URL")
    };
    ask(&good, "").refuses("cannot-record", &["SSL_CERT_FILE"]);
    ask(&good, &misnamed_pem).prints(&["502", "invalid peer certificate"]);
    ask(&misnamed, &misnamed_pem).prints(&["502", "not valid for name"]);
    assert!(good.received().is_empty() && misnamed.received().is_empty());
    ask(&good, &good_pem).prints(&["200 OK", "hello"]);
}

#[test]
#[ignore = "needs curl"]
fn plain_http_goes_through_the_proxy_unless_it_is_exempt() {
    let (server, proxy) = (Server::plain(hello), Server::plain(hello));
    let url = format!("http://{}/v1", server.address);
    let proxy_url = format!("http://me:pw@{}", proxy.address);
    let ask = |exempt: &str| {
        let variables = [("URL", url.as_str()), ("http_proxy", &proxy_url), ("NO_PROXY", exempt)];
        record(&Sandbox::new(), &variables, "curl -s $URL; echo \" $NO_PROXY $no_proxy\"").stdout
    };
    assert_eq!(ask("a.test"), "hello a.test,127.0.0.1 a.test,127.0.0.1\n");
    assert_has(&proxy.received()[0].head, &[&format!("GET {url} "), "Basic bWU6cHc="]);
    assert_eq!(ask("*"), "hello * *\n");
    let (own, other) = (format!("a.test, {}", server.address), "127.0.0.1:1");
    for exempt in ["127.0.0.1", &own, other] {
        ask(exempt);
    }
    assert_eq!((proxy.received().len(), server.received().len()), (2, 3));
}

#[test]
#[ignore = "needs curl"]
fn tls_goes_through_the_proxys_tunnel() {
    let (server, pem) = Server::tls("127.0.0.1", hello);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let proxy_url = format!("http://{}", listener.local_addr().unwrap());
    let proxy = std::thread::spawn(move || -> io::Result<Received> {
        let (client, _) = listener.accept()?;
        client.set_read_timeout(Some(Duration::from_secs(60)))?;
        let request = receive(&mut io::BufReader::new(&client), 0)?;
        let upstream = TcpStream::connect(server.address)?;
        (&client).write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        let (mut from, mut to) = (upstream.try_clone()?, client.try_clone()?);
        std::thread::spawn(move || io::copy(&mut from, &mut to));
        let _ = io::copy(&mut &client, &mut &upstream);
        Ok(request)
    });
    let (sandbox, url) = (Sandbox::new(), format!("https://{}", server.address));
    let variables = [("URL", &*url), ("HTTPS_PROXY", &proxy_url), ("SSL_CERT_FILE", "ca.pem")];
    record(sandbox.write("ca.pem", pem), &variables, "curl -s $URL").prints(&["hello"]);
    // Ends the wait of a proxy that was passed by.
    let _ = TcpStream::connect(proxy_url.trim_start_matches("http://"));
    assert_has(&proxy.join().unwrap().unwrap().head, &[&format!("CONNECT {} ", server.address)]);
}

#[test]
fn an_unused_relay_is_a_warning_and_leaves_the_command_nothing_but_its_url() {
    let ran = through(&Server::plain(hello), "echo $URL ${NO_PROXY-unset}; ls -l /proc/$$/fd/");
    let ran = ran.exits(0).prints(&["http://127.0.0.1:", "/v1 unset"]);
    assert!(!ran.stdout.contains("socket:") && !ran.stdout.contains("anon_inode:"));
    ran.says(&["poor-recording", "nothing came through", "set in code"]);
}

#[test]
fn a_variable_without_a_url_is_refused_and_never_quoted() {
    for value in ["", "ftp://me:secret@127.0.0.1", "secret"] {
        let ran = record(&Sandbox::new(), &[("URL", value)], "echo ran").refuses("usage", &["URL"]);
        assert!(!ran.stderr.contains("secret"));
    }
}

#[test]
fn an_upstream_is_never_guessed() {
    let line = "--relay OPENAI_BASE_URL=https://api.openai.com/v1";
    let record = |start: &str, relay: &str| {
        Sandbox::new().user_shell(&format!(
            "{start} assay-diff record -o run.tgz --relay {relay} printenv OPENAI_BASE_URL"
        ))
    };
    record("", "OPENAI_BASE_URL").refuses("usage", &[line]);
    let given = "OPENAI_BASE_URL=http://127.0.0.1:1/own";
    record("", given).exits(0).prints(&["http://127.0.0.1:", "/own"]);
    record("OPENAI_BASE_URL=http://127.0.0.1:2", given).refuses("usage", &["another URL"]);
}

#[test]
#[ignore = "needs curl"]
fn a_redirect_within_the_upstream_stays_in_the_relay_and_any_other_is_a_gap() {
    const CALL: &str =
        r#"{"type":"message","content":[{"type":"tool_use","id":"1","name":"new"}]}"#;
    let elsewhere =
        Server::plain(|_: &Received, stream: &mut dyn Stream| reply(stream, "200 OK", CALL));
    let other = elsewhere.address;
    let server = Server::plain(move |request: &Received, stream: &mut dyn Stream| {
        let own = request.head.lines().find_map(|line| line.strip_prefix("Host: ")).unwrap();
        let head = match request.head.split('/').nth(2).unwrap() {
            "within" => format!("307 Moved\r\nLocation: http://{own}/v2/messages"),
            "away" => format!("307 Moved\r\nLocation: http://{other}/v2/messages"),
            "fetch" => "303 See Other\r\nLocation: /v2/messages".to_owned(),
            _ => return reply(stream, "200 OK", CALL),
        };
        reply(stream, &head, "")
    });
    let gaps_after = |way: &str| {
        let (sandbox, url) = (Sandbox::new(), format!("http://{}/v1", server.address));
        let script = format!("curl -sL -H 'Authorization: k' -d {{}} $URL/{way}/messages");
        record(&sandbox, &[("URL", &url)], &script).exits(0);
        let shown = sandbox.run("show run.tgz");
        (shown.stdout.contains(r#""tool": "new""#), shown.stderr.contains("unread-traffic"))
    };
    assert_eq!(gaps_after("within"), (true, false));
    assert_has(&server.received()[1].head, &["POST /v2/messages", "Authorization: k"]);
    assert_eq!([gaps_after("away"), gaps_after("fetch")], [(false, true); 2]);
}

#[test]
#[ignore = "needs curl"]
fn a_launchers_own_proxy_is_not_asked_for_the_relay() {
    let (server, proxy) = (Server::plain(hello), Server::plain(hello));
    let script =
        format!("http_proxy=http://{} no_proxy=localhost,127.0.0.1 curl -s $URL", proxy.address);
    through(&server, &script).prints(&["hello"]);
    assert_eq!((server.received().len(), proxy.received().len()), (1, 0));
}

#[test]
#[ignore = "needs curl"]
fn a_certificate_as_openssl_makes_it_is_trusted_if_it_is_named_and_in_date() {
    let made = |name: &str, alternatives: &[&str], last_year: i32| {
        let mut wishes = rcgen::CertificateParams::new(Vec::from_iter(
            alternatives.iter().map(|&it| it.to_owned()),
        ))
        .unwrap();
        wishes.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        wishes.distinguished_name.push(rcgen::DnType::CommonName, name);
        wishes.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        Server::tls_with(&wishes, hello)
    };
    let ask = |(server, pem): &(Server, String), variable: &str| {
        let (sandbox, url) = (Sandbox::new(), format!("https://{}", server.address));
        sandbox.write("own.pem", pem).write("other.pem", made("127.0.0.1", &[], 4000).1);
        let variables =
            [("URL", url.as_str()), ("SSL_CERT_FILE", "other.pem"), (variable, "own.pem")];
        record(&sandbox, &variables, "curl -s $URL").stdout == "hello"
    };
    for trusted in [made("any", &["127.0.0.1"], 4000), made("127.0.0.1", &[], 4000)] {
        assert!(ask(&trusted, "SSL_CERT_FILE") && ask(&trusted, "NODE_EXTRA_CA_CERTS"));
        assert!(!ask(&trusted, "UNRELATED"));
    }
    for wrong in [
        made("127.0.0.1", &["other.test"], 4000),
        made("127.0.0.10", &[], 4000),
        made("127.0.0.1", &[], 2001),
    ] {
        assert!(!ask(&wrong, "SSL_CERT_FILE"));
    }
}

#[test]
fn a_proxy_that_cannot_be_read_is_not_passed_by() {
    for proxy in ["http://127.0.0.1:1 ", "htp://127.0.0.1:1"] {
        let variables = [("URL", "http://127.0.0.1:1"), ("http_proxy", proxy)];
        record(&Sandbox::new(), &variables, "echo ran").refuses("cannot-record", &["http_proxy"]);
    }
}
