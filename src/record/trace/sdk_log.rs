//! Reads the SDK event log while the agent writes it, to learn when each call starts and ends.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;

use super::calls::{Calls, Handle};
use crate::record::logs::SdkEventType;
use crate::run::CallSource;

/// A longer line is no event, and reading the log for the SDK layer will say so.
const MAX_LINE: usize = 1 << 20;

#[derive(Deserialize)]
struct SdkLine {
    event_type: SdkEventType,
    tool: Option<String>,
    tool_call_id: Option<String>,
}

pub struct SdkLog {
    file: Option<File>,
    /// The start of a line that the agent is still writing.
    unfinished: Vec<u8>,
}

impl SdkLog {
    pub fn open(path: &Path) -> Self {
        Self { file: File::open(path).ok(), unfinished: Vec::new() }
    }

    /// Takes in what the agent has logged since the last time.
    pub fn catch_up(&mut self, calls: &mut Calls, now: u64) {
        let mut buffer = [0; 4096];
        while let Some(Ok(count @ 1..)) = self.file.as_mut().map(|file| file.read(&mut buffer)) {
            for piece in buffer[..count].split_inclusive(|&byte| byte == b'\n') {
                if self.unfinished.len() < MAX_LINE {
                    self.unfinished.extend(piece);
                }
                if piece.ends_with(b"\n")
                    && let Ok(line) = serde_json::from_slice(&std::mem::take(&mut self.unfinished))
                {
                    take(line, calls, now);
                }
            }
        }
    }
}

fn take(SdkLine { event_type, tool, tool_call_id: id }: SdkLine, calls: &mut Calls, now: u64) {
    let source = CallSource::SdkLog;
    match (event_type, tool) {
        (SdkEventType::ToolCallStarted, Some(tool)) => {
            calls.start(Handle { source, id, inbox: None }, tool, now)
        }
        (SdkEventType::ToolCallCompleted, tool) => {
            calls.answer(source, id.as_deref(), tool.as_deref(), now)
        }
        _ => {}
    }
}
