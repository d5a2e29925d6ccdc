//! The cassette that all of a run's relays share.

use std::sync::{Arc, Mutex, MutexGuard};

use crate::cassette::{ModelSource, Player, Recorder, TextRoots};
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
    pub fn new(model: &ModelSource, roots: TextRoots, secrets: &Secrets) -> Self {
        match model.clone() {
            ModelSource::Live => Self::None,
            ModelSource::Recorded { replaced } => {
                Self::Recording(Mutex::new(Recorder::new(replaced, roots, secrets.mask())).into())
            }
            ModelSource::Replayed { cassette, .. } => {
                Self::Replaying(Mutex::new(Player::new(cassette, roots, secrets.mask())).into())
            }
        }
    }
}
