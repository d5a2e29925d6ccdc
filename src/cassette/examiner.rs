//! Takes each request of a run apart, in the same way whether it is recorded or replayed.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::quality::RandomState;

use super::calls::{Pairing, pair};
use super::coding_agents::{inherited, is_side_call};
use super::content::{Content, Form, Leeway};
use super::http::{Headers, HttpRequest};
use super::parts::{Name, PartList, PartMaker};
use super::programs::Programs;
use super::request::{ORDER, Request};
use super::scrubber::Scrubber;
use super::threads::Given;
use super::vault::Vault;
use crate::json::Verbatim;
use crate::knowledge::{APIS, has_header};
use crate::model::{Message, Prompt, Role};

pub struct Examiner {
    pub programs: Programs,
    /// Every request so far. Its place here is its number.
    pub requests: Vec<Request>,
    /// For each, the digest of its messages, and how many programs had started before it.
    beginnings: Vec<(u64, usize)>,
    maker: PartMaker,
    varies: Vec<String>,
    hasher: RandomState,
}

impl Examiner {
    pub fn new(scrubber: Scrubber, varies: Vec<String>) -> Self {
        let (programs, requests, beginnings, hasher) = Default::default();
        Self { programs, requests, beginnings, maker: PartMaker::new(scrubber), varies, hasher }
    }

    pub fn vault(&mut self) -> &mut Vault {
        &mut self.maker.scrubber.vault
    }

    pub fn requests_and_vault(&mut self) -> (&[Request], &mut Vault) {
        (&self.requests, &mut self.maker.scrubber.vault)
    }

    /// Takes in a call to a model, and returns its number.
    pub fn model_call(&mut self, prompt: &Prompt, headers: &Headers) -> usize {
        let is_coding_agent = self.is_coding_agent(headers);
        let is_side = is_coding_agent && is_side_call(prompt);
        let mut headers = self.counted_headers(headers);
        // The body says what these two do, and a coding agent's others differ by how it signed in.
        headers.retain(|name, _| !is_coding_agent && !["accept", "content-type"].contains(&name));
        let settings = prompt.settings();
        let contents = prompt.messages.iter().map(|it| self.maker.contents_of_message(it));
        let contents = Vec::from_iter(contents);
        let histories = self.histories(prompt, &contents);
        let (parent, pairing) = self.lineage(prompt, &settings, &histories, is_side);

        let mut list = PartList::default();
        self.maker.add_value(&mut list, Name::Plain("the headers"), headers, Leeway::Data);
        for (key, value) in settings {
            self.maker.add_value(&mut list, Name::Plain(key), value, Leeway::None);
        }
        for tool in &prompt.tools {
            let name = Name::Tool(tool.namespace.as_deref(), &tool.name);
            self.maker.add_value(&mut list, name, tool.essence(), Leeway::None);
        }
        let failed_programs = self.failed_programs(parent, is_coding_agent);
        let latest_reply = prompt.messages.iter().rposition(|it| it.role == Role::Assistant);
        let (mut order, mut failed) = (String::new(), Vec::new());
        for (index, message) in prompt.messages.iter().enumerate() {
            let Some((content, attachments)) = contents[index].split_first() else { continue };
            let call = pairing.calls[index].as_ref();
            let (name, letter) = match (&message.role, call) {
                (_, Some(call)) => (Name::Result(call), 'r'),
                (Role::System, _) => (Name::System, 's'),
                (Role::Assistant, _) => (Name::Reply, 'a'),
                _ => (Name::User, 'u'),
            };
            order.push(letter);
            let is_excused =
                call.is_some_and(|it| is_coding_agent || self.varies.contains(&it.tool));
            let part = self.maker.add(&mut list, name, content, is_excused);
            if let Some(call) = call
                && Some(index) > latest_reply
                && (failed_programs.contains(&call.place_in_reply)
                    || says_it_failed(message, content, is_coding_agent))
            {
                failed.push(part.name.clone());
            }
            for attachment in attachments {
                self.maker.add(&mut list, Name::Attachment, attachment, false);
            }
        }
        if !order.is_empty() {
            self.maker.add_value(&mut list, Name::Plain(ORDER), order.into(), Leeway::None);
        }
        self.vault().settings.note_values_in(&prompt.model.as_str().into());
        failed.sort();

        let request = Request {
            api: Some(prompt.api),
            model: self.vault().masked("", &prompt.model),
            parts: list.parts,
            failed,
            is_excused: is_side,
            is_side,
            parent,
            unanswered: pairing.unanswered.as_ref().map(ToString::to_string),
        };
        self.push(request, histories[prompt.messages.len()])
    }

    /// Takes in any other request, and returns its number.
    pub fn http(&mut self, sent: &HttpRequest) -> usize {
        let mut headers = self.counted_headers(&sent.headers);
        if let Some(content_type) = headers.get_mut("content-type") {
            *content_type = sent.without_boundary(content_type.text()).into();
        }
        let is_coding_agent = self.is_coding_agent(&sent.headers);
        // A coding agent asks its provider about the project, as when it counts a file's tokens.
        let is_coding_agents = sent.is_for_a_model && is_coding_agent;
        // Credentials do not count, but a service must not begin to get the model's.
        let gives_the_key_away = !sent.is_for_a_model
            && !is_coding_agent
            && sent.headers.iter().any(|(name, it)| self.vault().has_a_models_key(name, it));
        // What a provider is asked to embed or to count is prose, as a message is.
        let of_body = if sent.is_for_a_model { Leeway::Prose } else { Leeway::Data };
        let parts = [
            ("the URL", Some(sent.line().into()), Leeway::Data),
            (
                "the query",
                Some(sent.query()).filter(|it| !it.is_empty()).map(Into::into),
                Leeway::Data,
            ),
            ("the headers", Some(headers).filter(|_| !is_coding_agents), Leeway::Data),
            (
                "the model's key among the headers",
                gives_the_key_away.then(|| true.into()),
                Leeway::None,
            ),
            ("the body", sent.counted_body(), of_body),
        ];
        let is_excused = sent.is_excused || is_coding_agents || self.is_varying(sent);
        let mut list = PartList::default();
        for (name, value, leeway) in parts {
            let Some(mut value) = value else { continue };
            let vault = self.vault();
            vault.drop_application_ids(&mut value);
            if !is_excused {
                vault.settings.note_values_in(&value);
            }
            self.maker.add_value(&mut list, Name::Plain(name), value, leeway);
        }
        self.push(Request { parts: list.parts, is_excused, ..Request::default() }, 0)
    }

    /// Returns whether `varies` names the host of a request.
    pub fn is_varying(&self, sent: &HttpRequest) -> bool {
        self.varies.iter().any(|host| sent.is_for(host))
    }

    pub fn is_coding_agent(&self, headers: &Headers) -> bool {
        let mut clients = headers.iter().filter(|(name, _)| name == "user-agent");
        clients.any(|(_, client)| self.programs.is_coding_agent(client))
    }

    /// Notes the reply to a call, so that later requests can go on from it.
    pub fn note_reply(&mut self, request: usize, given: &Given) {
        let reply = given.api.said(given.document).to_reply();
        let calls = reply.calls.into_iter().flat_map(|(tool, input)| [tool.into(), input]);
        let said = [reply.text.into()].into_iter().chain(calls).collect();
        let scrubber = &mut self.maker.scrubber;
        let digest = scrubber.content("", said, Leeway::Prose).digest;
        scrubber.threads.note(request, self.beginnings[request].0, digest, given);
    }

    /// Returns the number of the call whose reply a request fetches, if that was made in this run.
    pub fn fetched_by(&self, prompt: &Prompt) -> Option<usize> {
        let id = prompt.path.rsplit('/').next().filter(|_| prompt.is_fetch)?;
        self.maker.scrubber.threads.with_id(id)
    }

    fn push(&mut self, request: Request, history: u64) -> usize {
        self.requests.push(request);
        self.beginnings.push((history, self.programs.count()));
        self.requests.len() - 1
    }

    /// Returns the headers that count, and learns the credentials among the others.
    fn counted_headers(&mut self, headers: &Headers) -> Verbatim {
        let counted = headers.iter().filter(|(name, value)| {
            !has_header(&APIS.uncounted.headers, name) && !self.vault().learn_header(name, value)
        });
        Verbatim::Object(
            counted.map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
        )
    }

    /// Returns for each message a digest of what the user said before it, and then one of all that.
    fn histories(&self, prompt: &Prompt, contents: &[Arc<[Arc<Content>]>]) -> Vec<u64> {
        let mut histories = vec![0];
        for (message, contents) in prompt.messages.iter().zip(contents) {
            let before = histories[histories.len() - 1];
            histories.push(match (&message.role, contents.first()) {
                (Role::User, Some(content)) => self.hasher.hash_one((before, content.digest)),
                (Role::Assistant, _) => self.hasher.hash_one(before),
                _ => before,
            });
        }
        histories
    }

    /// Returns the request whose reply this one goes on from, and the call of each result.
    fn lineage(
        &mut self,
        prompt: &Prompt,
        settings: &[(&str, Verbatim)],
        histories: &[u64],
        is_side: bool,
    ) -> (Option<usize>, Pairing) {
        let threads = &mut self.maker.scrubber.threads;
        let own = prompt.messages.iter().zip(histories).skip(inherited(prompt));
        // A side call may quote the main conversation.
        let mut replies = own.rev().filter(|(it, _)| it.role == Role::Assistant && !is_side);
        let repeated =
            replies.find_map(|(it, before)| threads.repeated_by(prompt.api, it, *before));
        let mut replies = prompt.messages_of(Role::Assistant).map(|it| it.said(prompt.api));
        if replies.any(|said| !said.calls.is_empty() || !said.texts.is_empty()) {
            return (repeated, pair(prompt, threads, None));
        }
        // The provider keeps the conversation, so the request can only name its latest reply.
        let mut ids = Vec::new();
        for (key, value) in settings {
            value.visit_strings(key, &mut |key, id| ids.extend(key.ends_with("_id").then_some(id)));
        }
        for message in prompt.messages.iter().filter(|_| !prompt.fields["conversation"].is_null()) {
            if let Role::Result { call_id: Some(id), .. } = &message.role {
                ids.push(id);
            }
        }
        let parent = repeated.or(ids.into_iter().filter_map(|id| threads.with_id(id)).max());
        (parent, pair(prompt, threads, parent))
    }

    /// Returns the places of the calls in a reply whose programs have failed since.
    fn failed_programs(&self, reply: Option<usize>, is_coding_agent: bool) -> HashSet<usize> {
        let Some(reply) = reply else { return HashSet::new() };
        let calls = self.maker.scrubber.threads.calls_of(reply);
        let inputs = Vec::from_iter(calls.iter().map(|call| &call.input));
        self.programs.failed_calls(self.beginnings[reply].1, &inputs, is_coding_agent)
    }
}

/// Returns whether a result says that its call failed: by the API's flag, or as frameworks word it.
/// A coding agent's result may begin so because a file does.
fn says_it_failed(message: &Message, content: &Content, is_coding_agent: bool) -> bool {
    let text = content.lines.iter().find(|it| it.path.is_empty() && it.form == Form::FirstLine);
    let opens_so = |text: &str| APIS.error_openings.iter().any(|opening| text.starts_with(opening));
    matches!(message.role, Role::Result { has_failed: true, .. })
        || (!is_coding_agent && text.is_some_and(|line| opens_so(&line.text)))
}
