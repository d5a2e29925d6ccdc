//! Laws of the gate and the lock, on seeded random runs.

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
struct Plan {
    acts: Vec<Act>,
    /// Whether it has access modes, an SDK layer and a policy layer.
    layers: [bool; 3],
    key: &'static str,
}

fn plan(acts: std::ops::Range<usize>) -> impl Strategy<Value = Plan> {
    let act = prop_oneof![
        8 => capability(),
        1 => select(vec!["get", "put"]).prop_map(|tool| Act::Tool(tool, "deny")),
        1 => select(vec![("file_blocked", "/etc/x"), ("connect_blocked", "10.0.0.1:443")]).prop_map(|(a, b)| Act::Blocked(a, b)),
    ];
    let layers = prop::array::uniform3(prop::bool::weighted(0.85));
    (prop::collection::vec(act, acts), layers, select(vec!["k1", "k2", "none"]))
        .prop_map(|(acts, layers, key)| Plan { acts, layers, key })
}

impl Plan {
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

const LIVE: [&str; 6] = [
    "[network]\nequivalent_ports = [0, 443]",
    "[[allow]]\nfiles = ['<work>/out/**']\naccess = 'write'\nreason = 'r'",
    "[[allow]]\nfiles = ['<work>/*']\ntools = ['put']\nreason = 'r'",
    "[[allow]]\nfiles = ['/t/<redacted:r:00000000>']\nreason = 'r'",
    "[[allow]]\nendpoints = ['10.0.0.0/24']\nports = [443]\nreason = 'r'",
    "[[allow]]\ndecisions = ['allow:g*']\nreason = 'r'",
];
const EXPIRED: &str = "[[allow]]\nfiles = ['/etc/x']\nreason = 'r'\nexpires = 2020-01-01";

fn rules(more: &[&'static str]) -> impl Strategy<Value = Vec<&'static str>> + use<> {
    let all = [&LIVE, more].concat();
    let count = all.len();
    prop::sample::subsequence(all, 0..=count)
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_sound_run_passes_against_itself(plan in plan(0..12), rules in rules(&[])) {
        Sandbox::with(&plan.run("run_a"), &plan.run("run_b")).config(&rules.join("\n")).run("gate base head").exits(0);
    }

    #[test]
    fn a_further_capability_never_turns_a_fail_into_a_pass(
        base in plan(0..6), mut head in plan(1..6), more in capability(), rules in rules(&[EXPIRED]),
    ) {
        let sandbox = Sandbox::with(&base.run("run_a"), &head.run("run_b"));
        prop_assume!(sandbox.config(&rules.join("\n")).run("gate base head").code == Some(1));
        head.acts.push(more);
        sandbox.bundle("head", &head.run("run_b")).run("gate base head").exits(1);
    }

    #[test]
    fn a_lock_judges_as_its_runs_do_whatever_the_order_of_rules(
        bases in [plan(0..10), plan(0..10)], head in plan(0..4), mut rules in rules(&[EXPIRED]),
    ) {
        let sandbox = Sandbox::with(&bases[0].run("run_a"), &head.run("run_c"));
        sandbox.bundle("other", &bases[1].run("run_b")).config(&rules.join("\n")).run("baseline base other").exits(0);
        let summary = |ran: Ran| (ran.code, ran.listed("findings"), ran.listed("gaps"));
        let by_lock = summary(sandbox.run("gate head"));
        rules.reverse();
        prop_assert_eq!(summary(sandbox.config(&rules.join("\n")).run("gate base other head")), by_lock);
    }
}
