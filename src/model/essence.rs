//! What counts of a request, and of a reply. All does, apart from what this file takes out.

use super::prompt::{CONTENT_FIELDS, Message, Prompt, Role, Tool};
use crate::json::{Verbatim, object};
use crate::knowledge::{APIS, has};

/// The fields that hold a tool's own data or a schema. No name inside them is the API's.
const DATA_FIELDS: [&str; 15] = [
    "input",
    "args",
    "arguments",
    "action",
    "operation",
    "response",
    "result",
    "json",
    "parameters",
    "schema",
    "responseSchema",
    "response_schema",
    "responseJsonSchema",
    "response_json_schema",
    "variables",
];
const ID_FIELDS: [&str; 5] = ["id", "call_id", "tool_call_id", "tool_use_id", "toolUseId"];
const REASONING_TYPES: [&str; 4] = ["thinking", "redacted_thinking", "reasoning", "thought"];
const REASONING_FIELDS: [&str; 8] = [
    "reasoning",
    "reasoning_content",
    "reasoning_details",
    "reasoning_text",
    "reasoning_opaque",
    "thinking_blocks",
    "thoughtSignature",
    "thought_signature",
];

/// How a path asks for a stream, and how it asks for the same reply whole.
const STREAMED_ACTIONS: [(&str, &str); 3] =
    [(":streamG", ":g"), (":streamR", ":r"), ("/converse-stream", "/converse")];

/// Calls `edit` on a value, after it has done so on each value inside that is not a tool's data.
fn edit_outside_data(value: &mut Verbatim, edit: &mut impl FnMut(&mut Verbatim)) {
    match value {
        Verbatim::List(items) => items.iter_mut().for_each(|item| edit_outside_data(item, edit)),
        Verbatim::Object(fields) => {
            let own = fields.iter_mut().filter(|(key, _)| !DATA_FIELDS.contains(&key.as_str()));
            own.for_each(|(_, value)| edit_outside_data(value, edit));
        }
        _ => {}
    }
    edit(value);
}

/// Takes the model's reasoning out of a value, and returns the ids that it had.
pub(super) fn drop_reasoning(value: &mut Verbatim) -> Vec<String> {
    let is_reasoning = |item: &mut Verbatim| {
        REASONING_TYPES.contains(&item["type"].text())
            || item["thought"] == true
            || item["reasoningContent"].is_object()
    };
    let mut ids = Vec::new();
    edit_outside_data(value, &mut |value| {
        value.retain(|key, _| !REASONING_FIELDS.contains(&key));
        if let Verbatim::List(items) = value {
            let dropped = items.extract_if(.., is_reasoning);
            ids.extend(dropped.filter_map(|item| item["id"].name().map(str::to_owned)));
        }
    });
    ids
}

/// Takes out of a reply what says nothing: empty fields, an item's own place, that it is complete,
/// and that a `toolUse` is one. Arguments lose their spacing, which is kept apart.
pub(super) fn drop_blanks(reply: &mut Verbatim) {
    let blanks = [Verbatim::Null, "".into(), Vec::new().into(), object! {}];
    edit_outside_data(reply, &mut |value| {
        value.retain(|key, value| {
            if let ("arguments", Some(input)) = (key, Verbatim::parse(value.text())) {
                *value = input.to_string().into();
            }
            if key == "toolUse" && value["type"] == "tool_use" {
                value.take("type");
            }
            !(blanks.contains(value) || (key == "status" && *value == "completed"))
        });
        if let Verbatim::List(items) = value {
            for (place, item) in items.iter_mut().enumerate() {
                item.retain(|key, value| key != "index" || *value != Verbatim::from(place));
            }
            items.retain(|item| !blanks.contains(item));
        }
    });
}

/// Takes out of a request's value the nulls, and the fields that no model reads.
fn drop_unread(value: &mut Verbatim) {
    edit_outside_data(value, &mut |value| {
        value.retain(|key, value| !value.is_null() && !has(&APIS.uncounted.fields, key));
    });
}

/// Puts the keys of every object in order.
pub fn sort_keys(value: &mut Verbatim) {
    match value {
        Verbatim::List(items) => items.iter_mut().for_each(sort_keys),
        Verbatim::Object(fields) => {
            fields.sort_by(|(one, _), (other, _)| one.cmp(other));
            fields.iter_mut().for_each(|(_, value)| sort_keys(value));
        }
        _ => {}
    }
}

impl Prompt {
    /// Returns each setting by its name. The model is one, and so is the URL, apart from what only
    /// asks for a stream.
    pub fn settings(&self) -> Vec<(&str, Verbatim)> {
        let is_setting = |key: &str| {
            !self.api.codec().prompt_fields.contains(&key) && !has(&APIS.uncounted.settings, key)
        };
        let fields = self.fields.fields().iter();
        let fields = fields.filter(|(key, value)| is_setting(key) && !value.is_null());
        let mut settings = Vec::from_iter(fields.map(|(key, value)| (&**key, value.clone())));
        for (key, value) in &mut settings {
            if !DATA_FIELDS.contains(key) {
                drop_unread(value);
            }
        }
        let mut url = self.path.clone();
        for (streamed, whole) in STREAMED_ACTIONS {
            url = url.replace(streamed, whole);
        }
        if self.fields["model"].is_null() && !self.model.is_empty() {
            url = url.replace(&format!("/{}:", self.model), "/:");
            url = url.replace(&format!("/model/{}/", self.model), "/model//");
            settings.push(("model", self.model.as_str().into()));
        }
        let is_counted = |pair: &&String| {
            !has(&APIS.uncounted.query, pair.split('=').next().unwrap_or_default())
        };
        url.extend(self.query.iter().filter(is_counted).map(|pair| format!("&{pair}")));
        settings.push(("URL", url.into()));
        settings
    }
}

impl Tool {
    pub fn essence(&self) -> Verbatim {
        let mut definition = self.definition.clone();
        drop_unread(&mut definition);
        definition
    }
}

impl Message {
    /// Returns its texts and its other values in order, and apart from them a user's attachments.
    /// `is_reasoning` says whether an id is that of a model's reasoning.
    pub fn essence(&self, is_reasoning: impl Fn(&str) -> bool) -> (Vec<Verbatim>, Vec<Verbatim>) {
        let mut pieces = Verbatim::List(self.pieces.clone());
        drop_unread(&mut pieces);
        if self.role == Role::Assistant {
            pieces.as_list().retain(|piece| !is_reasoning(piece["id"].text()));
            reduce_reply(&mut pieces);
        }
        let (mut values, mut attachments) = (Vec::new(), Vec::new());
        for mut piece in pieces.into_items() {
            let content = CONTENT_FIELDS.into_iter().find(|field| piece.get(field).is_some());
            let parts = piece.take(content.unwrap_or("output")).into_items();
            piece.retain(|key, value| !self.goes_without_saying(key, value));
            values.extend((!piece.fields().is_empty()).then_some(piece));
            for part in parts.into_iter().map(text_if_plain) {
                match (&self.role, values.last_mut(), part) {
                    // A client may keep each piece of a stream apart.
                    (Role::Assistant, Some(Verbatim::String(text)), Verbatim::String(more)) => {
                        text.push_str(&more);
                    }
                    (Role::User, _, part) if part.is_object() && part.get("text").is_none() => {
                        attachments.push(part);
                        values.push(object! { "attachment": attachments.len() });
                    }
                    (_, _, part) => values.push(part),
                }
            }
        }
        (values, attachments)
    }

    /// Returns whether a field only says what its role does, or is an id.
    fn goes_without_saying(&self, key: &str, value: &mut Verbatim) -> bool {
        let roles: &[&str] = match self.role {
            Role::System => &["system"],
            Role::User => &["user"],
            Role::Assistant => &["assistant", "model"],
            Role::Result { .. } => &["tool"],
        };
        match key {
            "role" => roles.contains(&value.text()),
            "type" => *value == "message",
            "functionResponse" | "function_response" => {
                value.take("id");
                false
            }
            _ => ID_FIELDS.contains(&key),
        }
    }
}

/// Takes out of the pieces of an earlier reply what a replay would not have given back.
fn reduce_reply(pieces: &mut Verbatim) {
    drop_reasoning(pieces);
    for piece in pieces.items_mut() {
        // The id of an item that is only referred to is all that there is of it.
        if piece["type"] == "item_reference" || piece.fields().len() == 1 {
            piece["refers_to"] = piece.take("id");
        }
        // A stream numbers the calls, and some servers do not start at 0.
        piece.items_of("tool_calls").iter_mut().for_each(|call| drop(call.take("index")));
    }
    drop_blanks(pieces);
    edit_outside_data(pieces, &mut |value| {
        value.retain(|key, value| {
            if let ("arguments", Some(input)) = (key, Verbatim::parse(value.text())) {
                *value = input;
            }
            !["id", "call_id", "toolUseId"].contains(&key)
        });
    });
}

/// Returns a part's text in its place, if it has nothing else.
fn text_if_plain(mut part: Verbatim) -> Verbatim {
    let is_plain = part.fields().iter().all(|(key, value)| match key.as_str() {
        "type" => ["text", "input_text", "output_text"].contains(&value.text()),
        key => key == "text" && value.as_str().is_some(),
    });
    if is_plain && part.is_object() { part.take("text").text().into() } else { part }
}
