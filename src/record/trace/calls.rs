//! Follows which tool calls are open. One call may be told of by the model, the SDK and MCP.

use std::collections::BTreeMap;

use super::mentions::{Mention, Mentions};
use crate::kind::Kind;
use crate::record::event::Channel;
use crate::run::{ActRecord, ActResult, CallSource, Offers, ToolCall, TraceRecord};

/// What one source knows a call by.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Handle {
    pub source: CallSource,
    pub id: Option<String>,
    /// For MCP, the channel that the server reads.
    pub inbox: Option<Channel>,
}

#[derive(Default)]
pub struct Calls {
    all: Vec<ToolCall>,
    /// Each open call, with the sources that have not yet seen it end.
    open: BTreeMap<usize, Vec<Handle>>,
    offers: Offers,
    /// What each call's input names.
    mentions: BTreeMap<usize, Mentions>,
}

/// Frameworks show a model an MCP tool under a prefix, such as `mcp__git__git_reset`.
fn is_same_tool(prefixed: &str, plain: &str) -> bool {
    prefixed
        .strip_suffix(plain)
        .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(['_', '-', '.', '/', ':']))
}

impl Calls {
    pub fn offer(&mut self, tool: String, digest: Option<String>) {
        self.offers.entry(tool).or_default().extend(digest);
    }

    pub fn is_described(&self, tool: &str) -> bool {
        self.offers.get(tool).is_some_and(|digests| !digests.is_empty())
    }

    /// An input comes without its call's id, so it goes to each open call of its tool.
    pub fn give(&mut self, tool: &str, mentions: &Mentions) {
        for &index in self.open.keys().filter(|&&index| is_same_tool(tool, &self.all[index].tool)) {
            let known = self.mentions.entry(index).or_default();
            known.paths.extend(mentions.paths.iter().cloned());
            known.programs.extend(mentions.programs.iter().cloned());
        }
    }

    /// Returns the tool of a call behind the act, whose input names the act's path.
    pub fn naming(&self, act: &ActRecord) -> Option<String> {
        let naming = |index: &&usize| self.mentions_of(act, **index).next().is_some();
        act.calls.iter().filter(naming).map(|&index| self.all[index].tool.clone()).min()
    }

    /// Returns whether such an input names the act's path more closely than by a root above it.
    pub fn single_out(&self, act: &ActRecord) -> bool {
        act.calls.iter().flat_map(|&index| self.mentions_of(act, index)).any(|it| !it.is_sweeping)
    }

    /// Returns whether such an input has the act's whole path.
    pub fn ask_for(&self, act: &ActRecord) -> bool {
        let inputs = act.calls.iter().filter_map(|index| self.mentions.get(index));
        let mut mentions = inputs.flat_map(|input| &input.paths);
        mentions.any(|mention| act.names().any(|path| mention.is_exactly(path)))
    }

    fn mentions_of(&self, act: &ActRecord, call: usize) -> impl Iterator<Item = &Mention> {
        let all = self.mentions.get(&call).into_iter().flat_map(|mentions| &mentions.paths);
        all.filter(|mention| act.names().any(|path| mention.names(path)))
    }

    /// Returns whether the input of one of these calls has a program's name as a command.
    pub fn choose(&self, calls: &[usize], program: &str) -> bool {
        calls.iter().filter_map(|it| self.mentions.get(it)).any(|it| it.programs.contains(program))
    }

    pub fn start(&mut self, handle: Handle, tool: String, now: u64) {
        // A reply that is fetched again shows its calls again.
        let is_repeated = |(&index, handles): (&usize, &Vec<Handle>)| {
            self.all[index].tool == tool && handles.contains(&handle)
        };
        if handle.source == CallSource::Model
            && handle.id.is_some()
            && self.open.iter().any(is_repeated)
        {
            return;
        }
        let is_new_to_it = |index: &usize| {
            let call = &self.all[*index];
            let is_named_so = call.tool == tool
                || (handle.source == CallSource::Mcp && is_same_tool(&call.tool, &tool));
            is_named_so && !call.sources.contains(&handle.source)
        };
        let has_its_id = |index: &usize| {
            self.open[index].iter().any(|other| other.id.is_some() && other.id == handle.id)
        };
        let known =
            self.open.keys().copied().filter(is_new_to_it).min_by_key(|index| !has_its_id(index));
        let index = known.unwrap_or(self.all.len());
        if known.is_none() {
            let (tool, sources) = Default::default();
            self.all.push(ToolCall { id: index, tool, sources, start: now, end: None });
        }
        self.all[index].tool = tool;
        self.all[index].sources.insert(handle.source);
        self.open.entry(index).or_default().push(handle);
    }

    /// Ends one source's part in the earliest open call that `is_it` picks, by its handle and tool.
    /// Returns whether there was one.
    pub fn end(&mut self, is_it: impl Fn(&Handle, &str) -> bool, now: u64) -> bool {
        for (&index, handles) in &mut self.open {
            let Some(at) = handles.iter().position(|handle| is_it(handle, &self.all[index].tool))
            else {
                continue;
            };
            handles.remove(at);
            if handles.is_empty() {
                self.open.remove(&index);
                self.all[index].end = Some(now);
            }
            return true;
        }
        false
    }

    /// Ends a call that a source names by its id, or else by its tool.
    pub fn answer(&mut self, source: CallSource, id: Option<&str>, tool: Option<&str>, now: u64) {
        let is_it = |handle: &Handle, called: &str| match (&handle.id, id) {
            (Some(known), Some(id)) => known == id,
            _ => tool.is_none_or(|tool| is_same_tool(tool, called)),
        };
        self.end(|handle, called| handle.source == source && is_it(handle, called), now);
    }

    /// Returns the calls that a process's act belongs to. Where several are open, the best evidence
    /// decides: that it serves one, that one started it, that the SDK is running one, that no
    /// server has one.
    pub fn behind(&self, started_in: &[usize], inputs: &[Channel]) -> Vec<usize> {
        type Test<'a> = &'a dyn Fn(usize, &[Handle]) -> bool;
        let tests: [Test; 5] = [
            &|_, handles| handles.iter().flat_map(|it| it.inbox).any(|it| inputs.contains(&it)),
            &|index, _| started_in.contains(&index),
            &|_, handles| handles.iter().any(|handle| handle.source == CallSource::SdkLog),
            &|index, _| !self.all[index].sources.contains(&CallSource::Mcp),
            &|_, _| true,
        ];
        let passing = |test: Test| {
            let open = self.open.iter().filter(|(index, handles)| test(**index, handles));
            Vec::from_iter(open.map(|(index, _)| *index))
        };
        let best = tests.into_iter().map(passing).find(|calls| !calls.is_empty());
        best.unwrap_or_else(|| started_in.to_vec())
    }

    /// Returns the offers, the calls, and an act for each call. The SDK log's are in the SDK layer
    /// already.
    pub fn into_records(self) -> Vec<TraceRecord> {
        let mut records = Vec::new();
        for (tool, digests) in self.offers {
            let offer = |digest| TraceRecord::Offer { tool: tool.clone(), digest };
            records.extend(digests.is_empty().then(|| offer(None)));
            records.extend(digests.into_iter().map(Some).map(offer));
        }
        records.extend(self.all.iter().cloned().map(TraceRecord::Call));
        for ToolCall { id, tool, sources, start, .. } in self.all {
            if sources.iter().any(|source| *source != CallSource::SdkLog) {
                let act = ActRecord::new(Kind::Tool, tool, ActResult::Attempted);
                records.push(TraceRecord::Act(ActRecord { time: start, calls: vec![id], ..act }));
            }
        }
        records
    }
}
