//! Reads `layers/trace.ndjson`.

use serde::Deserialize;

use super::envelope::Envelope;
use crate::diagnostic::{Code, Problem, Problems, Source};
use crate::json::{ParsedJson, cause_of};
use crate::kind::Aspect;
use crate::run::{Act, Loss, LossCause, Member, Trace, TraceRecord};

#[derive(Debug, Default)]
pub struct TraceLayer {
    pub trace: Trace,
    pub acts: Vec<Act>,
    records: usize,
    has_start: bool,
    /// Whether the latest record is the last one, with the right count.
    is_whole: bool,
}

#[derive(Deserialize)]
struct Line<'a> {
    schema: Option<&'a str>,
    run_id: Option<&'a str>,
    #[serde(flatten)]
    record: TraceRecord,
}

impl TraceLayer {
    /// Takes in one record. Only one that is out of the ordinary is parsed into a tree, to point at
    /// what is wrong with it.
    pub(super) fn read(
        &mut self,
        text: Source,
        envelope: &mut Envelope,
    ) -> Result<Problems, Problem> {
        if let Some(run_id) = envelope.settled_run_id()
            && let Ok(line) = serde_json::from_str::<Line>(text.text)
            && (line.schema, line.run_id) == (Some(Member::Trace.schema()), Some(run_id))
            && self.refers_to_earlier_records(&line.record)
        {
            self.add(line.record, text.line());
            return Ok(Vec::new());
        }
        let tree = ParsedJson::parse(text)?;
        if let Some(root) = envelope.open(&tree) {
            let report = |code, fault: &str| {
                root.report(|_, file| {
                    Problem::new(code, format!("a record of {file} {fault}"))
                        .help("Get the bundle again. A newer format needs a newer assay-diff.")
                });
            };
            match serde_json::from_str(text.text) {
                Ok(record) if self.refers_to_earlier_records(&record) => {
                    self.add(record, text.line())
                }
                Ok(_) => report(
                    Code::Contradiction,
                    "names a process or a tool call that no earlier record has",
                ),
                Err(error) => {
                    report(Code::WrongType, &format!("cannot be read: {}", cause_of(&error)))
                }
            }
        }
        Ok(tree.into_problems())
    }

    fn add(&mut self, record: TraceRecord, line: u32) {
        self.is_whole = matches!(record, TraceRecord::End { records } if records == self.records)
            && self.has_start;
        self.records += 1;
        let trace = &mut self.trace;
        match record {
            TraceRecord::Start(start) => (trace.start, self.has_start) = (start, true),
            TraceRecord::Link { path, target } => trace.links.add(&path, &target),
            TraceRecord::Process(process) => trace.processes.push(process),
            TraceRecord::Offer { tool, digest } => {
                trace.offers.entry(tool).or_default().extend(digest)
            }
            TraceRecord::Call(call) => trace.calls.push(call),
            TraceRecord::Act(record) => {
                let pid = record.process.map(|id| trace.processes[id].pid);
                self.acts.push(Act::traced(record, line, pid));
            }
            TraceRecord::Lost(loss) => trace.losses.push(loss),
            TraceRecord::Shortfall(shortfall) => trace.shortfalls.push(shortfall),
            TraceRecord::Request(request) => trace.requests.push(request),
            TraceRecord::End { .. } => {}
        }
    }

    fn refers_to_earlier_records(&self, record: &TraceRecord) -> bool {
        let Trace { processes, calls, .. } = &self.trace;
        let is_known = |process: Option<usize>| process.is_none_or(|id| id < processes.len());
        match record {
            TraceRecord::Process(process) => {
                process.id == processes.len() && is_known(process.parent)
            }
            TraceRecord::Call(call) => call.id == calls.len(),
            TraceRecord::Act(act) => {
                is_known(act.process) && act.calls.iter().all(|&id| id < calls.len())
            }
            TraceRecord::Lost(loss) => is_known(loss.process),
            TraceRecord::Start(_)
            | TraceRecord::Link { .. }
            | TraceRecord::Offer { .. }
            | TraceRecord::Shortfall(_)
            | TraceRecord::Request(_)
            | TraceRecord::End { .. } => true,
        }
    }

    pub(super) fn finish(mut self) -> Self {
        if !self.is_whole {
            self.trace.losses.push(Loss { cause: LossCause::CutShort, process: None });
        }
        self.trace.start.observed.insert(Aspect::Trace);
        self
    }
}
