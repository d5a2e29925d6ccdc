//! What a run needed that a cassette cannot answer.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use crate::knowledge::{NETWORK, has};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Obstacle {
    /// What `pass_through` would have to list.
    pub entry: String,
    /// Completes a sentence whose subject is the entry.
    why: String,
}

impl Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "`{}` {}", self.entry, self.why)
    }
}

#[derive(Default)]
pub struct Obstacles {
    certain: BTreeSet<Obstacle>,
    /// For each program and host, why the program's handshakes all came to nothing, unless one did not.
    handshakes: BTreeMap<(String, String), Option<String>>,
}

impl Obstacles {
    pub fn add(&mut self, entry: String, why: &str) {
        let obstacle = Obstacle { entry, why: why.to_owned() };
        log::debug!("refused: {obstacle}");
        self.certain.insert(obstacle);
    }

    /// A program that never sends anything under our certificate does not trust it. It may also drop a
    /// spare connection, so one that it uses outweighs any number that it does not.
    pub fn note_handshake(&mut self, program: &str, host: String, failure: Option<String>) {
        let known = self.handshakes.entry((program.to_owned(), host)).or_insert(failure.clone());
        if failure.is_none() {
            *known = None;
        }
    }

    pub fn is_distrusted(&self, program: &str, host: String) -> bool {
        self.handshakes.get(&(program.to_owned(), host)).is_some_and(Option::is_some)
    }

    pub fn all(&self) -> Vec<Obstacle> {
        let mut all = self.certain.clone();
        for ((program, host), failure) in &self.handshakes {
            let Some(failure) = failure else { continue };
            all.insert(if has(&NETWORK.distrustful_programs, program) {
                let why = "does not trust the run's certificate authority".to_owned();
                Obstacle { entry: program.clone(), why }
            } else {
                Obstacle { entry: host.clone(), why: format!("was called by {program}, {failure}") }
            });
        }
        all.into_iter().collect()
    }
}
