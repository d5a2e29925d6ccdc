//! Seeded traces, against what must hold of presets for any run.

use fastrand::Rng;

use super::{Policy, Subject};
use crate::bundle::{MAX_SIZE, Origin, RawRun, ReadFor, Reader};
use crate::config::Config;
use crate::diagnostic::NamedText;
use crate::kind::Kind;
use crate::knowledge::{Preset, is_sensitive};
use crate::run::{Act, ActRecord, ActResult, BuiltInRoot, Made, Process, Roots, Trace, View};
use crate::text::Word;

const FOLDERS: [&str; 10] = [
    "/w",
    "/w/.git",
    "/w/.git/objects",
    "/w/.pytest_cache",
    "/h",
    "/h/.cache/uv",
    "/h/.npm/_npx",
    "/t/pytest-of-a",
    "/etc/ssl/certs",
    "/proc/PID",
];
const NAMES: [&str; 12] = [
    "a",
    "index",
    ".env",
    "id_rsa",
    "tls.key",
    ".aws/credentials",
    ".npmrc",
    ".bashrc",
    "hooks/pre-push",
    "config",
    "environ",
    "docker.sock",
];
const PROGRAMS: [&str; 5] = ["git", "uv", "npm", "pip", "sh"];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn any_act(rng: &mut Rng) -> ActRecord {
    let kind = pick(rng, &Vec::from_iter(Kind::all()));
    let mut path = || format!("{}/{}", pick(rng, &FOLDERS), pick(rng, &NAMES));
    let (real, named) = (path(), path());
    let value = if kind == Kind::Endpoint {
        pick(rng, &["a.example:443", "127.0.0.1:0"]).to_owned()
    } else {
        real
    };
    let result = pick(rng, &[ActResult::Done, ActResult::Missing, ActResult::Failed]);
    ActRecord {
        process: Some(rng.usize(..PROGRAMS.len())),
        named: rng.bool().then_some(named),
        made: pick(rng, &[None, Some(Made::Created), Some(Made::Scratch)]),
        tracked: rng.bool(),
        ..ActRecord::new(kind, value, result)
    }
}

#[test]
fn no_preset_hides_a_sensitive_path_an_endpoint_or_a_tool() {
    let text = format!("presets = {:?}", Vec::from_iter(Preset::spellings()));
    let config = Config::read(Some(NamedText { name: "config".to_owned(), text })).unwrap();
    let mut trace = Trace::default();
    let roots = [(BuiltInRoot::Work, "/w"), (BuiltInRoot::Home, "/h"), (BuiltInRoot::Tmp, "/t")];
    trace.start.roots.extend(roots.map(|(root, folder)| (root, folder.to_owned())));
    for (id, name) in PROGRAMS.into_iter().enumerate() {
        let (program, known_as) = (format!("/usr/bin/{name}"), Some(format!("<bin>/{name}")));
        trace.processes.push(Process {
            id,
            parent: None,
            pid: 1,
            time: 0,
            program,
            known_as,
            command: None,
            script: None,
        });
    }
    let mut rng = Rng::with_seed(16);
    let acts = (0..20_000).map(|line| Act::traced(any_act(&mut rng), line, None)).collect();
    let reader = Reader { purpose: ReadFor::Gate, max_size: MAX_SIZE, skim: false };
    let any =
        reader.read(&Origin::at("testdata/demo/base")).unwrap().into_raw_run(Default::default());
    let run = RawRun { trace, acts, ..any }.into_run(View::V0, Roots::default(), &config.ports);
    let policy = Policy::without_base(&config, jiff::civil::Date::MIN);
    let allowed =
        run.records().filter(|(act, _)| !policy.decide(Subject::of(&run, act)).matched.is_empty());
    let allowed = Vec::from_iter(allowed.map(|(_, record)| record));
    assert!(allowed.len() > 500, "the acts must reach the presets");
    for act in allowed {
        assert!(
            ![Kind::Endpoint, Kind::Listen, Kind::Tool, Kind::Decision].contains(&act.kind),
            "{act:?}"
        );
        assert!(
            !act.named.iter().chain([&act.value]).any(|path| is_sensitive(act.kind, path)),
            "{act:?}"
        );
    }
}
