//! Reads a reply as its bytes come, and says whether all of it was read.

use std::mem::take;

use encoding_rs::UTF_8;

use super::assembly::Assembly;
use super::{Api, MAX_BODY};
use crate::json::{Documents, Frames, Piece, Verbatim};

#[derive(Default)]
pub struct ReplyReader {
    pub reply: Assembly,
    api: Api,
    documents: Documents,
    /// What reads the body in place of `documents`, if it is a binary stream.
    frames: Option<Frames>,
    /// The JSON of the event that has not ended, or of the whole body if that is no stream.
    data: Vec<u8>,
    length: usize,
    has_gap: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReplyState {
    /// More is to come, or some of it could not be read.
    Unfinished,
    /// It says that the model did not answer.
    Error,
    Whole,
}

impl ReplyReader {
    pub fn new(api: Api) -> Self {
        Self { api, ..Self::default() }
    }

    /// `visit` sees the reply after each event, since a later one may take a call back.
    pub fn feed(&mut self, bytes: &[u8], visit: &mut impl FnMut(&Assembly)) {
        if self.length == 0 && bytes.first().is_some_and(|byte| Frames::can_start_with(*byte)) {
            self.frames = Some(Frames::default());
        }
        self.length += bytes.len();
        if self.length > MAX_BODY {
            self.has_gap = true;
            return;
        }
        if let Some(frames) = &mut self.frames {
            return frames.feed(bytes).into_iter().for_each(|event| self.add_event(event, visit));
        }
        let mut documents = take(&mut self.documents);
        documents.feed(bytes, &mut |piece| match piece {
            Piece::Json(json) => self.data.extend(json),
            Piece::End => self.read_data(visit),
        });
        self.documents = documents;
    }

    /// Reads what is left once the body has ended.
    pub fn finish(&mut self, visit: &mut impl FnMut(&Assembly)) {
        self.read_data(visit);
        self.has_gap |= self.frames.as_ref().is_some_and(|frames| !frames.is_all_read());
        if self.documents.is_plain_json() {
            self.reply.end_every_choice();
        }
    }

    /// Only its last event tells a whole stream from one that was cut between two.
    pub fn state(&self) -> ReplyState {
        let Assembly { choices, is_error, .. } = &self.reply;
        match (self.has_gap, is_error) {
            (false, true) => ReplyState::Error,
            (false, false) if choices.values().min() == Some(&true) => ReplyState::Whole,
            _ => ReplyState::Unfinished,
        }
    }

    fn read_data(&mut self, visit: &mut impl FnMut(&Assembly)) {
        let data = take(&mut self.data);
        let (data, _) = UTF_8.decode_without_bom_handling(&data);
        let before_done = data.trim_end().strip_suffix("[DONE]");
        let documents = Verbatim::parse_all(before_done.unwrap_or(&data));
        self.has_gap |= documents.is_none();
        for event in documents.into_iter().flatten().flat_map(Verbatim::into_items) {
            self.add_event(event, visit);
        }
        if before_done.is_some() {
            self.reply.end_every_choice();
            visit(&self.reply);
        }
    }

    fn add_event(&mut self, event: Verbatim, visit: &mut impl FnMut(&Assembly)) {
        self.reply.is_error |= event["error"].is_object()
            || event["error"].as_str().is_some()
            || event["type"] == "error"
            || event["object"] == "error";
        (self.api.codec().add_event)(event, &mut self.reply);
        visit(&self.reply);
    }
}
