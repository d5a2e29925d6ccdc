//! Follows one call to a model, live or replayed, and tells the trace and the cassette what it holds.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::mpsc::Sender;

use super::answers::{Answer, ModelCalls};
use super::tap::{BodyReader, End};
use super::tape::{Tape, locked};
use crate::model::{Api, PartialReply, Prompt, Reply, ReplyReader, ReplyState};
use crate::record::wire::ToolEvent;

/// Who learns of the model calls that pass any of a run's relays.
#[derive(Clone)]
pub struct Audience {
    pub calls: ModelCalls,
    pub tape: Tape,
    pub events: Sender<ToolEvent>,
}

impl Audience {
    pub fn tell(&self, event: ToolEvent) {
        // The command's traffic must pass even if nobody listens.
        let _ = self.events.send(event);
    }

    /// Tells of each call as soon as it is named, since a client may run it before the reply has
    /// ended.
    fn tell_of_calls(&self, reply: &PartialReply, has_ended: bool, told: &mut Told) {
        for (place, call) in reply.calls.iter().enumerate() {
            let is_over = has_ended || reply.choices.get(&call.choice) == Some(&true);
            if call.tool.is_empty() || !(is_over || call.is_named()) {
                continue;
            }
            let (id, tool) = (call.id.clone(), call.tool.clone());
            let mut events = vec![ToolEvent::Called { id: id.clone(), tool: tool.clone() }];
            events.extend(call.is_hosted.then_some(ToolEvent::Answered { id, tool: Some(tool) }));
            for event in events {
                if told.insert((call.id.is_none().then_some(place), event.clone())) {
                    self.tell(event);
                }
            }
        }
    }
}

/// The events of a reply that were sent, each with its call's place if that has no id.
type Told = HashSet<(Option<usize>, ToolEvent)>;

pub struct ModelCall {
    audience: Audience,
    /// Its place among the run's calls, and among the requests of a cassette that is being recorded.
    number: usize,
    on_tape: Option<usize>,
    reader: ReplyReader,
    told: Told,
    is_whole: bool,
}

impl ModelCall {
    /// Returns the call, and its request if that could be read. `body` is decoded, unless that
    /// failed.
    pub fn begin(
        audience: &Audience,
        api: Api,
        target: &str,
        body: Option<&[u8]>,
    ) -> (Self, Option<Prompt>) {
        let prompt = body.and_then(|body| api.read_request(target, body));
        if prompt.is_none() && body != Some(&[]) {
            audience.tell(ToolEvent::Unreadable);
        }
        for tool in prompt.iter().flat_map(|prompt| &prompt.tools) {
            audience.tell(match tool.traced_name() {
                name if name.is_empty() => ToolEvent::Unreadable,
                tool => ToolEvent::Offered { tool },
            });
        }
        for (id, tool) in prompt.iter().flat_map(|prompt| prompt.results.clone()) {
            audience.tell(ToolEvent::Answered { id, tool });
        }
        let on_tape = match (&audience.tape, &prompt) {
            (Tape::Recording(recorder), Some(prompt)) => {
                Some(locked(recorder).request(prompt.clone()))
            }
            _ => None,
        };
        let number = audience.calls.begin(prompt.as_ref().is_none_or(|it| !it.tools.is_empty()));
        let (audience, reader) = (audience.clone(), ReplyReader::new(api));
        (Self { audience, number, on_tape, reader, told: HashSet::new(), is_whole: false }, prompt)
    }

    pub fn got(&self, answer: Answer) {
        self.audience.calls.note_answer(self.number, answer);
    }

    /// Hands a whole reply on at once, since a client may hang up or ask again as soon as it has
    /// the last event.
    fn hand_on_if_whole(&mut self) {
        if self.is_whole || self.reader.state() != ReplyState::Whole {
            return;
        }
        self.is_whole = true;
        for call in &self.reader.reply.calls {
            self.audience.tell(match call.tool.clone() {
                tool if tool.is_empty() => ToolEvent::Unreadable,
                tool => ToolEvent::Given { tool, input: call.whole_input() },
            });
        }
        if let Tape::Recording(recorder) = &self.audience.tape {
            let mut reply = Reply::default();
            self.reader.reply.add_to(&mut reply);
            match self.on_tape {
                Some(request) => locked(recorder).reply(request, reply),
                None => locked(recorder).note_lost_reply(),
            }
        }
    }
}

impl Write for ModelCall {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.reader
            .feed(bytes, &mut |reply| self.audience.tell_of_calls(reply, false, &mut self.told));
        self.hand_on_if_whole();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl BodyReader for ModelCall {
    fn finish(&mut self, end: End) {
        self.reader.finish(&mut |reply| self.audience.tell_of_calls(reply, false, &mut self.told));
        self.audience.tell_of_calls(&self.reader.reply, true, &mut self.told);
        self.hand_on_if_whole();
        let state = self.reader.state();
        self.got(match state {
            ReplyState::Whole => Answer::Whole,
            ReplyState::Error => Answer::Error,
            ReplyState::Unfinished => Answer::CutOff,
        });
        let has_nameless_call = self.reader.reply.calls.iter().any(|call| call.tool.is_empty());
        let is_unread = state == ReplyState::Unfinished || has_nameless_call;
        if end == End::Broken || (end == End::Complete && is_unread) {
            self.audience.tell(ToolEvent::Unreadable);
        }
    }
}
