//! Asks the router about each call that could reach out of the run.

use rustix::io::{Errno, Result};

use super::Tree;
use crate::record::event::{Attempt, Event, IpAttempt, SyscallResult, Way};
use crate::record::tracer::calls::Call;
use crate::record::tracer::detour::Detour;
use crate::record::tracer::others::CALLERS_GROUP;
use crate::record::tracer::pending::Pending;
use crate::record::tracer::registers::SystemCall;
use crate::record::tracer::sys::{group_of, our_group};
use crate::record::tracer::tracee::{Tracee, send_signal};
use crate::record::tracer::{environment, procfs};
use crate::run::{EventKind, LossCause};

/// A call that is not made.
pub struct Skip {
    /// What the program gets. `None` is success.
    pub errno: Option<Errno>,
    /// What the trace takes the call to have come to.
    pub outcome: SyscallResult,
}

impl Skip {
    pub fn failing(errno: Errno) -> Self {
        Self { errno: Some(errno), outcome: SyscallResult::Failed(errno.raw_os_error()) }
    }

    /// The act counts as done, since it would have been.
    fn counted(errno: Option<Errno>) -> Self {
        Self { errno, outcome: SyscallResult::Returned(0) }
    }
}

impl Tree<'_> {
    /// Redirects a call that is beginning, or returns how it is to end without being made.
    pub(super) fn route(
        &mut self,
        tracee: Tracee,
        call: Call,
        made: SystemCall,
        decoded: &Result<Vec<Pending>>,
    ) -> Option<Skip> {
        let is_offline = self.observer.router()?.is_offline();
        self.thread(tracee.tid).unveiling = self.disguises.at_risk(tracee, call, made.arguments);
        if is_offline && self.signal_own_group(tracee, made) {
            return Some(Skip::counted(None));
        }
        let decoded = match decoded {
            Ok(decoded) => decoded,
            Err(errno) if call.may_name_a_peer(made.arguments) => {
                let way = self.observer.router()?.route(tracee.pid, Attempt::Unknown);
                let is_unreadable = *errno == Errno::PERM || *errno == Errno::ACCESS;
                let skip =
                    if is_unreadable { Skip::counted(Some(*errno)) } else { Skip::failing(*errno) };
                return matches!(way, Way::Refused(_)).then_some(skip);
            }
            Err(_) => return None,
        };
        decoded.iter().find_map(|pending| match self.way_of(tracee, call, made, pending) {
            Way::Untouched | Way::Redirected(_) => None,
            Way::Refused(errno) => Some(Skip::counted(Some(errno))),
            Way::Fails(errno) => Some(Skip::failing(errno)),
        })
    }

    fn way_of(&mut self, tracee: Tracee, call: Call, made: SystemCall, pending: &Pending) -> Way {
        let Some(router) = self.observer.router() else { return Way::Untouched };
        let attempt = match *pending {
            Pending::Certain(Event::Contact { call: kind, peer, is_datagram, socket, .. }) => {
                let is_in_our_network = procfs::shares_namespace(tracee, "net");
                if !is_in_our_network && (peer.ip().is_loopback() || !procfs::has_a_way_out(tracee))
                {
                    return Way::Untouched;
                }
                let socket = socket.filter(|_| is_in_our_network && Detour::suits(call));
                let attempt =
                    IpAttempt { peer, is_datagram, sends: kind != EventKind::Connect, socket };
                return self.redirect(tracee, call, made, attempt);
            }
            // An abstract name belongs to its network namespace.
            Pending::UnixContact(ref address, _)
                if address.is_a_path() || procfs::shares_namespace(tracee, "net") =>
            {
                Attempt::Unix(address)
            }
            // A script ends its own children by signalling the group that it was started in.
            Pending::Signal(ref target, _) if target.program != CALLERS_GROUP => {
                Attempt::Process(target)
            }
            Pending::Certain(Event::LostSight(LossCause::UnknownNetwork)) => Attempt::Unknown,
            Pending::Unread if call.may_name_a_peer(made.arguments) => Attempt::Unknown,
            _ => return Way::Untouched,
        };
        router.route(tracee.pid, attempt)
    }

    fn redirect(&mut self, tracee: Tracee, call: Call, made: SystemCall, ip: IpAttempt) -> Way {
        let Some(router) = self.observer.router() else { return Way::Untouched };
        let way = router.route(tracee.pid, Attempt::Ip(ip));
        let (Way::Redirected(ours), Some(socket)) = (way, ip.socket) else { return way };
        let Ok(detour) = Detour::begin(tracee, call, made.arguments, ours) else {
            return router.route(tracee.pid, Attempt::Ip(IpAttempt { socket: None, ..ip }));
        };
        self.disguises.add(socket, ours, ip.peer);
        self.thread(tracee.tid).detour = Some(detour);
        way
    }

    /// Takes back what was changed of a call that has ended.
    pub(super) fn end_detour(&mut self, tracee: Tracee, result: i64) -> Result<()> {
        if let Some(unveiling) = self.thread(tracee.tid).unveiling.take()
            && result >= 0
        {
            self.disguises.restore(tracee, unveiling);
        }
        self.thread(tracee.tid).detour.take().map_or(Ok(()), |detour| detour.end(tracee))
    }

    /// Gives a program that has just started the variables that the router has for it.
    pub(super) fn equip(&mut self, tracee: Tracee) {
        if let Some(router) = self.observer.router() {
            // Without them it refuses our certificates, which the server then reports.
            let _ = environment::set_variables(tracee, |own| router.variables_for(tracee.pid, own));
        }
    }

    /// Returns whether a call signals the group that the run was started in, as `kill 0` does. If so,
    /// it sends that signal to the run's own processes alone.
    fn signal_own_group(
        &self,
        tracee: Tracee,
        SystemCall { number, arguments }: SystemCall,
    ) -> bool {
        let is_in_it = |pid: &u32| group_of(*pid) == our_group();
        let is_aimed_at_it = number == libc::SYS_kill
            && match arguments[0] as i32 {
                0 => is_in_it(&tracee.pid),
                id => {
                    our_group().is_some_and(|group| id == -group.as_raw_pid())
                        && procfs::shares_namespace(tracee, "pid")
                }
            };
        if is_aimed_at_it {
            send_signal(self.processes().into_iter().filter(is_in_it), arguments[1] as i32);
        }
        is_aimed_at_it
    }
}
