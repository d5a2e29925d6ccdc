//! Says on whose account a file is being changed, which decides whether a test run's change stays.

use super::TraceBuilder;
use crate::bundle::actors;
use crate::kind::Kind;
use crate::knowledge::{is_sensitive, may_hold_a_login, owners_of};
use crate::path::inside;
use crate::record::journal::Claim;
use crate::run::{ActRecord, ActResult};

impl TraceBuilder {
    /// `is_live` if the run's model, and so perhaps its other services, are real.
    pub fn claim(&mut self, pid: u32, real: &str, is_live: bool) -> Claim {
        let mut moved = self.moved_folders.iter().rev();
        let usual =
            moved.find_map(|(moved, usual)| Some(format!("{usual}{}", inside(moved, real)?)));
        let usual = usual.as_deref().unwrap_or(real);
        let rooted = self.folders.under_home(usual).unwrap_or_else(|| usual.to_owned());
        let (is_a_login, owners) = (may_hold_a_login(&rooted), owners_of(&rooted));
        if is_a_login && !is_live {
            return Claim::ReplayedLogin;
        }
        if !is_a_login && (owners.is_empty() || is_sensitive(Kind::Write, &rooted)) {
            return Claim::Run;
        }

        self.catch_up();
        self.ledger.turn_to(pid);
        let calls = self.ledger.current_calls();
        if is_a_login {
            // A tool may have to refresh its token too. The model is then not the one to name the file.
            let act = ActRecord {
                calls,
                ..ActRecord::new(Kind::Write, real.to_owned(), ActResult::Attempted)
            };
            return if self.ledger.calls.naming(&act).is_none() {
                Claim::Login
            } else {
                Claim::Run
            };
        }
        let names = actors(&self.ledger.current_lineage()).pop().unwrap_or_default();
        let is_the_owner = names.iter().any(|name| owners.contains(&name.as_str()));
        if is_the_owner && calls.is_empty() { Claim::Owner } else { Claim::Run }
    }
}
