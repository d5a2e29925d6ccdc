//! Laws of the gate and the lock, on seeded random runs: made-up v0 bundles, and real recordings.

use std::ops::Range;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::*;

#[derive(Debug, Clone)]
enum Act {
    Open(&'static str, &'static str, &'static str),
    Connect(&'static str),
    Exec(&'static str),
    SdkTool(&'static str),
    Tool(&'static str, &'static str),
    Blocked(&'static str, &'static str),
}

/// Few values, in several spellings, so that runs often agree.
fn capability() -> impl Strategy<Value = Act> {
    let paths = [
        "$W/a",
        "$W//a",
        "$W/out/b",
        "<work>/a",
        "/etc/x",
        "/t/<redacted:r:00000000>",
        "/t/<redacted:r:11111111>",
    ];
    let tools = || select(vec!["get", "put"]);
    prop_oneof![
        4 => (select(paths.to_vec()), select(vec!["read", "write"]), select(vec!["success", "error"])).prop_map(|(a, b, c)| Act::Open(a, b, c)),
        2 => select(vec!["10.0.0.1:0", "10.0.0.1:443", "[::ffff:10.0.0.1]:22", "10.9.0.1:0"]).prop_map(Act::Connect),
        1 => select(vec!["/bin/sh", "$W/a"]).prop_map(Act::Exec),
        1 => tools().prop_map(Act::SdkTool),
        1 => tools().prop_map(|tool| Act::Tool(tool, "allow")),
    ]
}

#[derive(Debug, Clone)]
struct V0Plan {
    acts: Vec<Act>,
    /// Whether it has access modes, an SDK layer and a policy layer.
    layers: [bool; 3],
    key: &'static str,
}

fn v0_plan(acts: Range<usize>) -> impl Strategy<Value = V0Plan> {
    let act = prop_oneof![
        8 => capability(),
        1 => select(vec!["get", "put"]).prop_map(|tool| Act::Tool(tool, "deny")),
        1 => select(vec![("file_blocked", "/etc/x"), ("connect_blocked", "10.0.0.1:443")]).prop_map(|(a, b)| Act::Blocked(a, b)),
    ];
    let layers = prop::array::uniform3(prop::bool::weighted(0.85));
    (vec(act, acts), layers, select(vec!["k1", "k2", "none"]))
        .prop_map(|(acts, layers, key)| V0Plan { acts, layers, key })
}

impl V0Plan {
    fn run(&self, id: &str) -> Run {
        let run =
            self.acts.iter().fold(
                Run::new(id, "any").redaction_key(self.key),
                |run, act| match *act {
                    Act::Open(path, mode, status) => run.open(path, mode, status),
                    Act::Connect(endpoint) => run.connect(endpoint),
                    Act::Exec(program) => run.exec(program),
                    Act::SdkTool(tool) => run.sdk_tool(tool),
                    Act::Tool(tool, decision) => run.tool(tool, decision),
                    Act::Blocked(kind, value) => run.event(kind, value, json!({})),
                },
            );
        let removals = [Run::without_modes, Run::without_sdk, Run::without_policy];
        self.layers
            .iter()
            .zip(removals)
            .fold(run, |run, (&kept, remove)| if kept { run } else { remove(run) })
    }
}

/// Each succeeds wherever it stands in a script, and none undoes another.
const STEPS: [&str; 22] = [
    ": < a",
    ": < link",
    ": > a",
    "echo >> a",
    ": > out/b",
    ": < out/b || echo absent",
    "rm -f old",
    "chmod +x a",
    ": > $TMPDIR/t; rm $TMPDIR/t",
    ": < ~/notes",
    "echo >> ~/notes",
    "! cat ~/absent",
    ": < ~/.netrc",
    "cat ~/.netrc",
    "echo >> ~/.netrc",
    "tool get 'cat ~/.netrc'",
    "tool get 'cat a'",
    "tool put ': > out/b'",
    "sh build.sh",
    "npm run test",
    "npm run deploy",
    "(exec 3<> /dev/tcp/127.0.0.1/$API_PORT)",
];

/// Makes the folders of one recording, and goes there.
const SET_UP: &str = "mkdir -p bin home tmp work/out; cp /bin/true bin/npm
    export HOME=$PWD/home TMPDIR=$PWD/tmp PATH=$PWD/bin:$PATH; cd work
    echo : | tee a old build.sh ~/notes > ~/.netrc; ln -s ~/notes link";

#[derive(Debug, Clone)]
enum Plan {
    V0(V0Plan),
    /// The steps of a script, which `record` traces.
    Traced(Vec<&'static str>),
}

/// Plans of one kind, each with a number of acts in its range.
fn plans<const N: usize>(sizes: [Range<usize>; N]) -> impl Strategy<Value = [Plan; N]> {
    let v0 = sizes.clone().map(|size| v0_plan(size).prop_map(Plan::V0));
    let traced = sizes.map(|size| vec(select(&STEPS[..]), size).prop_map(Plan::Traced));
    prop_oneof![2 => v0, u32::from(cfg!(target_os = "linux")) => traced]
}

impl Plan {
    /// Leaves the bundle `name` in the sandbox.
    fn write(&self, sandbox: &Sandbox, name: &str) {
        let steps = match self {
            Self::V0(plan) => {
                sandbox.bundle(name, &plan.run(&format!("run_{name}")));
                return;
            }
            Self::Traced(steps) => steps.join("\n"),
        };
        let (place, api) = (Sandbox::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let (bundle, port) = (sandbox.path(name), api.local_addr().unwrap().port());
        let tools = include_str!("../../testdata/programs/tools.sh");
        let record = format!("assay-diff record -o '{}' -- bash -e agent.sh", bundle.display());
        place.write("work/agent.sh", format!("{tools}{steps}\n"));
        place.shell(&format!("{SET_UP}; API_PORT={port} {record}")).exits(0);
    }
}

const PRESETS: &str = "presets = ['system']";
const LIVE: [&str; 10] = [
    "[network]\nequivalent_ports = [0, 443]",
    "[[allow]]\nfiles = ['<work>/out/**']\naccess = 'write'\nreason = 'r'",
    "[[allow]]\nfiles = ['<work>/*']\ntools = ['put']\nreason = 'r'",
    "[[allow]]\nfiles = ['/t/<redacted:r:00000000>']\nreason = 'r'",
    "[[allow]]\nendpoints = ['10.0.0.0/24']\nports = [443]\nreason = 'r'",
    "[[allow]]\ndecisions = ['allow:g*']\nreason = 'r'",
    "[[allow]]\nfiles = ['<home>/**']\naccess = 'write'\nreason = 'r'",
    "[[allow]]\nfiles = ['<home>/.netrc']\nby = ['cat']\nreason = 'r'",
    "[[allow]]\nfiles = ['<tmp>/*']\naccess = 'write'\nonly = 'scratch'\nreason = 'r'",
    "[[allow]]\ncommands = ['npm run test']\nreason = 'r'",
];
const EXPIRED: &str =
    "[[allow]]\nfiles = ['/etc/x', '<home>/notes']\nreason = 'r'\nexpires = 2020-01-01";

#[derive(Debug, Clone)]
struct Rules {
    has_presets: bool,
    tables: Vec<&'static str>,
}

fn rules(more: &[&'static str]) -> impl Strategy<Value = Rules> + use<> {
    let all = [&LIVE, more].concat();
    let count = all.len();
    (any::<bool>(), prop::sample::subsequence(all, 0..=count))
        .prop_map(|(has_presets, tables)| Rules { has_presets, tables })
}

impl Rules {
    fn text(&self) -> String {
        format!("{}\n{}", if self.has_presets { PRESETS } else { "" }, self.tables.join("\n"))
    }
}

fn sandbox_with(rules: &Rules, bundles: &[(&str, &Plan)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.config(&rules.text());
    bundles.iter().for_each(|(name, plan)| plan.write(&sandbox, name));
    sandbox
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_sound_run_passes_against_itself([plan] in plans([0..12; 1]), rules in rules(&[])) {
        sandbox_with(&rules, &[("base", &plan), ("head", &plan)]).run("gate base head").exits(0);
    }

    #[test]
    fn a_further_capability_never_turns_a_fail_into_a_pass(
        [base, mut head] in plans([0..6, 1..6]), act in capability(), step in select(&STEPS[..]), rules in rules(&[EXPIRED]),
    ) {
        let sandbox = sandbox_with(&rules, &[("base", &base), ("head", &head)]);
        prop_assume!(sandbox.run("gate base head").code == Some(1));
        match &mut head {
            Plan::V0(plan) => plan.acts.push(act),
            Plan::Traced(steps) => steps.push(step),
        }
        head.write(&sandbox, "head");
        sandbox.run("gate base head").exits(1);
    }

    #[test]
    fn a_lock_judges_as_its_runs_do_whatever_the_order_of_rules(
        [base, other, head] in plans([0..10, 0..10, 0..4]), mut rules in rules(&[EXPIRED]),
    ) {
        let sandbox = sandbox_with(&rules, &[("base", &base), ("other", &other), ("head", &head)]);
        sandbox.run("baseline base other").exits(0);
        let summary = |ran: Ran| (ran.code, ran.listed("findings"), ran.listed("gaps"));
        let by_lock = summary(sandbox.run("gate head"));
        rules.tables.reverse();
        prop_assert_eq!(summary(sandbox.config(&rules.text()).run("gate base other head")), by_lock);
    }
}
