//! The cassette that all of a run's relays share, and how a live exchange gets onto it.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::reading::{Keeper, keep_reply};
use crate::cassette::{Api, Model, Player, Recorder, TextRoots};
use crate::record::wire::ToolEvent;
use crate::record::wire::api::read_request;
use crate::secret::Secrets;

#[derive(Clone, Default)]
pub enum Tape {
    #[default]
    None,
    Recording(Arc<Mutex<Recorder>>),
    Replaying(Arc<Mutex<Player>>),
}

pub fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no holder panics")
}

impl Tape {
    pub fn new(model: &Model, roots: TextRoots, secrets: &Secrets) -> Self {
        match model.clone() {
            Model::Live => Self::None,
            Model::Recorded { replaced } => {
                Self::Recording(Mutex::new(Recorder::new(replaced, roots, secrets.mask())).into())
            }
            Model::Replayed { cassette, .. } => {
                Self::Replaying(Mutex::new(Player::new(cassette, roots, secrets.mask())).into())
            }
        }
    }

    /// What keeps the request of a model call, and what keeps its reply.
    pub fn keep_call(
        &self,
        api: Api,
        target: String,
        events: Sender<ToolEvent>,
    ) -> (Option<Keeper>, Keeper) {
        let Self::Recording(recorder) = self else {
            return (None, keep_reply(api, events, |_| {}));
        };
        let number = Arc::new(OnceLock::new());
        let request = Keeper::new({
            let (recorder, number) = (Arc::clone(recorder), Arc::clone(&number));
            move |body| {
                if let Some(prompt) = body.and_then(|body| read_request(&target, body)) {
                    number.get_or_init(|| locked(&recorder).request(prompt));
                }
            }
        });
        let recorder = Arc::clone(recorder);
        let reply = keep_reply(api, events, move |reply| match number.get().zip(reply) {
            Some((&request, reply)) => locked(&recorder).reply(request, reply),
            None => locked(&recorder).note_lost_reply(),
        });
        (Some(request), reply)
    }

    /// What keeps the reply to a request such as `POST /v1/embeddings`.
    pub fn keep_other(&self, request: String) -> Option<Keeper> {
        let Self::Recording(recorder) = self else { return None };
        let recorder = Arc::clone(recorder);
        Some(Keeper::new(move |body| {
            if let Some(reply) = body.and_then(|body| serde_json::from_slice(body).ok()) {
                locked(&recorder).other(request, reply);
            }
        }))
    }
}
