//! Follows one call to a model, live or replayed, and tells the trace and the cassette what it holds.

use std::collections::HashSet;
use std::io::{self, Write};

use hyper::Response;

use super::answers::Answer;
use super::audience::Audience;
use super::decode::Bounded;
use super::tap::{BodyReader, End, WholeBody};
use crate::cassette::Headers;
use crate::json::Verbatim;
use crate::model::{Api, Assembly, Call, KnownEntries, Prompt, ReplyReader, ReplyState, Role};
use crate::record::wire::ToolEvent;

impl Audience {
    /// Tells of each call as soon as it is named, since a client may run it before the reply has
    /// ended.
    fn tell_of_calls(&self, api: Api, reply: &Assembly, has_ended: bool, told: &mut Told) {
        let calls = api.said(&reply.document).calls;
        for (place, call) in calls.iter().enumerate() {
            let is_over = has_ended || reply.choices.get(&call.choice) == Some(&true);
            if call.tool.is_empty() || (call.may_be_half_named && !is_over) {
                continue;
            }
            let (id, tool) = (call.id.map(str::to_owned), call.tool.to_owned());
            let is_namesake = |it: &&Call| (it.choice, it.tool) == (call.choice, call.tool);
            let namesakes = calls[..place].iter().filter(is_namesake).count();
            let mut events = vec![ToolEvent::Called { id: id.clone(), tool: tool.clone() }];
            events.extend(call.is_hosted.then_some(ToolEvent::Answered { id, tool: Some(tool) }));
            for event in events {
                if told
                    .insert((call.id.is_none().then_some((call.choice, namesakes)), event.clone()))
                {
                    self.tell(event);
                }
            }
        }
    }
}

/// The events of a reply that were sent. A call that has no id is known by its choice, and by how
/// many of its tool came before it.
type Told = HashSet<(Option<(u64, usize)>, ToolEvent)>;

pub struct ModelCall {
    audience: Audience,
    api: Api,
    /// Its place among the run's calls.
    number: usize,
    /// Its number in the run's cassette, and its request, until its reply is recorded or played.
    on_tape: Option<(usize, Prompt)>,
    is_unreadable: bool,
    reader: ReplyReader,
    told: Told,
    is_whole: bool,
}

impl ModelCall {
    /// `body` is decoded, unless that failed.
    pub fn begin(
        audience: &Audience,
        api: Api,
        target: &str,
        headers: &Headers,
        body: Option<&[u8]>,
    ) -> Self {
        let prompt = body.and_then(|body| match audience.tape.deck() {
            Some(mut deck) => api.read_request(target, body, &mut deck.known_entries),
            None => api.read_request(target, body, &mut KnownEntries::default()),
        });
        if prompt.is_none() && body != Some(&[]) {
            audience.tell(ToolEvent::Unreadable);
        }
        for tool in prompt.iter().flat_map(|prompt| &prompt.tools) {
            audience.tell(match tool.traced_name() {
                name if name.is_empty() => ToolEvent::Unreadable,
                tool => ToolEvent::Offered { tool },
            });
        }
        for message in prompt.iter().flat_map(|prompt| &prompt.messages) {
            if let Role::Result { call_id, tool, .. } = &message.role {
                let id = call_id.as_deref().map(|id| audience.calls.first_id(id));
                audience.tell(ToolEvent::Answered { id, tool: tool.clone() });
            }
        }
        let may_offer_tools = prompt.as_ref().is_none_or(|it| it.is_fetch || !it.tools.is_empty());
        let is_unreadable = prompt.is_none();
        let on_tape =
            audience.tape.deck().zip(prompt).map(|(mut deck, it)| (deck.call(&it, headers), it));
        Self {
            audience: audience.clone(),
            api,
            number: audience.calls.begin(may_offer_tools),
            on_tape,
            is_unreadable,
            reader: ReplyReader::new(api),
            told: HashSet::new(),
            is_whole: false,
        }
    }

    /// Returns its number in the cassette and its request, if that could be read.
    pub fn take_on_tape(&mut self) -> Option<(usize, Prompt)> {
        self.on_tape.take()
    }

    pub fn got(&self, answer: Answer) {
        self.audience.calls.note_answer(self.number, answer);
    }

    /// Notes that its reply is no success, and returns what records that reply, if anything does.
    pub fn failed<B>(self, reply: &Response<B>) -> Option<Box<dyn BodyReader>> {
        let status = reply.status().as_u16();
        // AWS names the error in a header, which a turn cannot hold. Its clients look in the body too.
        let code = reply.headers().get("x-amzn-errortype").and_then(|code| code.to_str().ok());
        let code = code.and_then(|code| code.split(':').next()).map(str::to_owned);
        self.got(Answer::Status(status));
        let ((number, _), tape) = (self.on_tape?, self.audience.tape);
        Some(Box::new(WholeBody(Bounded::default(), move |body: &[u8], _| {
            let coded = code.as_deref().and_then(|code| {
                let mut error = Verbatim::parse(str::from_utf8(body).ok()?)?;
                error["code"] = code.into();
                Some(error.to_string())
            });
            let body = coded.as_ref().map_or(body, String::as_bytes);
            tape.deck().iter_mut().for_each(|deck| deck.hear_error(number, status, body));
        })))
    }

    /// Hands a whole reply on at once, since a client may hang up or ask again as soon as it has
    /// the last event.
    fn hand_on_if_whole(&mut self) {
        if self.is_whole || self.reader.state() != ReplyState::Whole {
            return;
        }
        self.is_whole = true;
        self.audience.calls.note_aliases(&self.reader.reply.aliases);
        for call in self.api.said(&self.reader.reply.document).calls {
            self.audience.tell(match call.tool {
                "" => ToolEvent::Unreadable,
                tool => ToolEvent::Given { tool: tool.to_owned(), input: call.input() },
            });
        }
        self.record();
    }

    /// Gives the cassette as much of the reply as has come.
    fn record(&self) {
        let Some(mut deck) = self.audience.tape.deck() else { return };
        match &self.on_tape {
            Some((number, prompt)) => deck.hear(*number, prompt, &self.reader.reply, self.is_whole),
            None if self.is_unreadable => {
                deck.note_loss("a request to the model could not be read".into())
            }
            None => {}
        }
    }
}

impl Write for ModelCall {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Self { audience, api, told, .. } = self;
        self.reader.feed(bytes, &mut |reply| audience.tell_of_calls(*api, reply, false, told));
        self.hand_on_if_whole();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl BodyReader for ModelCall {
    fn finish(&mut self, end: End) {
        let Self { audience, api, told, .. } = self;
        self.reader.finish(&mut |reply| audience.tell_of_calls(*api, reply, false, told));
        audience.tell_of_calls(*api, &self.reader.reply, true, told);
        self.hand_on_if_whole();
        // A stream's token counts come after the event that makes it whole.
        if self.reader.reply.document.is_object() {
            self.record();
        }
        let state = self.reader.state();
        self.got(match state {
            ReplyState::Whole => Answer::Whole,
            ReplyState::Error => Answer::Error,
            ReplyState::Unfinished => Answer::CutOff,
        });
        let said = self.api.said(&self.reader.reply.document);
        let is_unread =
            state == ReplyState::Unfinished || said.calls.iter().any(|it| it.tool.is_empty());
        if end == End::Broken || (end == End::Complete && is_unread) {
            self.audience.tell(ToolEvent::Unreadable);
        }
    }
}
