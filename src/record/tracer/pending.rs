//! A call between its beginning and its result.

use super::attributes::Chown;
use super::exec;
use super::listen::{Bindings, Socket};
use super::open::Opening;
use super::registers::SystemCall;
use super::resolve::Resolved;
use super::tracee::Tracee;
use super::traffic::{self, Transfer};
use crate::kind::Manner;
use crate::record::event::{
    Channel, Event, Exec, FileAction, FileEvent, Found, Location, Outsider, SyscallResult,
    UnixAddress,
};
use crate::run::LossCause;

/// One thing that a call is about to do.
pub enum Pending {
    /// It is an event whatever the result, so it needs no second stop.
    Certain(Event),
    Open(Opening),
    File(Location, FileAction),
    Chown(Chown),
    Exec(Exec),
    Signal(Outsider, Manner),
    UnixContact(UnixAddress, Option<Channel>),
    Transfer(Transfer),
    /// The address at which `socketpair` leaves its descriptors.
    Pair(u64),
    BindAbstract(String),
    Bind(Socket, std::net::SocketAddr),
    Listen(Socket),
    /// If it works, there is something that we do not see.
    Blinding(LossCause),
    /// We could not read its arguments. All is well if the kernel cannot use them either.
    Unread,
    /// It makes no event, but it may block, and a signal may then cut it short.
    Wait,
}

impl Pending {
    /// A call that works on a path which we were not allowed to walk may have gone anywhere.
    pub fn with_doubt(self, was_denied: bool) -> Vec<Self> {
        if was_denied {
            vec![self, Self::Blinding(LossCause::UnreadableProcess)]
        } else {
            vec![self]
        }
    }

    pub fn finish(
        self,
        tracee: Tracee,
        outcome: SyscallResult,
        bindings: &mut Bindings,
        mut emit: impl FnMut(Event),
    ) {
        use libc::{EBADF, EFAULT, EINVAL, ENOENT, ENOSYS, ENOTDIR, ENOTSOCK};
        let event = match (self, outcome) {
            (Self::Transfer(transfer), _) => return transfer.finish(tracee, outcome, emit),
            (Self::Pair(address), SyscallResult::Returned(_)) => traffic::pair(tracee, address),
            (Self::Pair(_) | Self::Wait, _) => None,
            (Self::Certain(event), _) => Some(event),
            (Self::Open(opening), _) => opening.finish(tracee, outcome),
            (Self::File(location, action), _) => {
                Some(Event::File(FileEvent { location, action, outcome }))
            }
            (Self::Chown(chown), _) => Some(chown.finish(outcome)),
            (Self::Signal(Outsider { program, .. }, manner), _) => {
                Some(Event::Signal { program, manner, outcome })
            }
            // Searching PATH tries many places where there is no program.
            (Self::Exec(exec), SyscallResult::Failed(ENOENT | ENOTDIR))
                if exec.program.found == Found::Nothing =>
            {
                None
            }
            (Self::Exec(exec), _) => Some(Event::Exec(exec::finish(exec, tracee, outcome))),
            (Self::UnixContact(address, socket), _) => {
                Some(Event::UnixContact { address, socket, outcome })
            }
            (Self::BindAbstract(name), _) => Some(Event::ListenAbstract { name, outcome }),
            (Self::Bind(socket, asked), _) => bindings.bind(&socket, asked, outcome),
            (Self::Listen(socket), _) => bindings.listen(tracee, &socket, outcome),
            (Self::Blinding(_), SyscallResult::Failed(_)) => None,
            (Self::Blinding(cause), _) => Some(Event::LostSight(cause)),
            (Self::Unread, SyscallResult::Failed(EFAULT | EBADF | EINVAL | ENOSYS | ENOTSOCK)) => {
                None
            }
            (Self::Unread, _) => Some(Event::LostSight(LossCause::UnreadableProcess)),
        };
        if let Some(event) = event {
            emit(event);
        }
    }
}

pub fn act_on(file: Resolved, action: FileAction) -> Vec<Pending> {
    Pending::File(file.location, action).with_doubt(file.was_denied)
}

pub struct Begun {
    call: SystemCall,
    pending: Vec<Pending>,
}

impl Begun {
    /// Returns the call, if anything waits for its result, and the events that do not.
    pub fn new(call: SystemCall, effects: Vec<Pending>) -> (Option<Self>, Vec<Event>) {
        let (mut pending, mut certain) = (Vec::new(), Vec::new());
        for effect in effects {
            match effect {
                Pending::Certain(event) => certain.push(event),
                effect => pending.push(effect),
            }
        }
        ((!pending.is_empty()).then_some(Self { call, pending }), certain)
    }

    pub fn is_restarted_by(&self, call: SystemCall) -> bool {
        self.call == call
    }

    pub fn into_pending(self) -> Vec<Pending> {
        self.pending
    }
}
