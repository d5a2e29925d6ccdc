//! Reads what a call asks for, as it begins.

use rustix::io::Result;

use super::attributes::{self, Chown};
use super::calls::{Call, DESCRIPTOR, PathAt, Whom};
use super::listen::Socket;
use super::open::Opening;
use super::pending::{Pending, act_on};
use super::procfs::{self, Status};
use super::resolve::{Last, Lookup, Resolved, resolve};
use super::tracee::Tracee;
use super::traffic::{self, Buffer, Transfer};
use super::{exec, net, others};
use crate::kind::Manner;
use crate::record::event::{Direction, Event, FileAction, Interest, Observer};
use crate::run::{EventKind, LossCause};

/// Without the final NUL.
const LONGEST_PATH: usize = libc::PATH_MAX as usize - 1;

pub struct Decoder<'a> {
    tracee: Tracee,
    arguments: [u64; 6],
    observer: &'a dyn Observer,
}

impl<'a> Decoder<'a> {
    pub fn new(tracee: Tracee, arguments: [u64; 6], observer: &'a dyn Observer) -> Self {
        Self { tracee, arguments, observer }
    }

    pub fn decode(&self, call: Call) -> Result<Vec<Pending>> {
        let Self { tracee, arguments, .. } = *self;
        let after = |at: PathAt| arguments[at.next()];
        let descriptor = arguments[0] as i32;
        let flat = Buffer::Flat { address: arguments[1], length: arguments[2] };
        let message = Buffer::Message { header: arguments[1] };
        let many = || {
            let count = (arguments[2] as u32).min(libc::UIO_MAXIOV as u32);
            Vec::from_iter(
                (0..count.into()).map(|index| Buffer::OneOfMany { list: arguments[1], index }),
            )
        };
        match call {
            Call::Open(at) => self.open(at, after(at) as i32, 0),
            Call::OpenHow(at) => {
                let [flags, _mode, resolve] = tracee.words(after(at))?;
                self.open(at, flags as i32, resolve)
            }
            #[cfg(target_arch = "x86_64")]
            Call::Create(at) => self.open(at, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC, 0),
            Call::OpenByHandle => Ok(vec![Pending::Open(Opening::by_handle(arguments[2] as i32))]),
            Call::Truncate(at) => self.file(at, FileAction::Truncate),
            Call::SetDescriptorFlags if !self.ends_appending() => Ok(Vec::new()),
            Call::Resize | Call::SetDescriptorFlags => {
                self.file(DESCRIPTOR, FileAction::Alter(None))
            }
            Call::Alter(at, manner) => self.file(at, FileAction::Alter(manner)),
            Call::SetFileFlags => {
                self.file(DESCRIPTOR, FileAction::Alter(Some(Manner::Attributes)))
            }
            Call::SetAttribute(at) => {
                let attribute = std::array::from_fn(|index| arguments[at.next() + index]);
                self.file(at, attributes::setting(tracee, attribute)?)
            }
            Call::Mount(at) if !procfs::shares_namespace(tracee, "mnt") => {
                self.file(at, FileAction::Cover)
            }
            Call::Mount(at) => self.file(at, FileAction::Alter(None)),
            Call::Chmod(at) => self.file(
                at,
                FileAction::Chmod {
                    mode: permissions(after(at)),
                    is_chmod_by_path: at.path.is_some(),
                },
            ),
            Call::Chown(at) => {
                let Some(file) = self.locate(at)? else { return Ok(Vec::new()) };
                let was_denied = file.was_denied;
                Ok(Pending::Chown(Chown::begin(file, at.path.is_none())).with_doubt(was_denied))
            }
            Call::MakeFolder(at) => {
                self.file(at, FileAction::MakeFolder { mode: self.under_umask(after(at) & 0o777) })
            }
            Call::MakeNode(at) => {
                self.file(at, FileAction::MakeNode { mode: self.under_umask(after(at)) })
            }
            Call::MakeSymlink(at) => self.file(at, FileAction::MakeSymlink),
            Call::Remove(at) => self.file(at, FileAction::Remove),
            Call::Rename { from, to, flags } => {
                let is_exchange = self.flags(flags) as u32 & libc::RENAME_EXCHANGE != 0;
                self.pair(from, to, |to| FileAction::Rename { to: to.location, is_exchange })
            }
            Call::HardLink { from, to } => {
                self.pair(from, to, |to| FileAction::HardLink { to: to.location })
            }
            Call::Enter(at) => {
                let entered = self.locate(at)?.filter(|folder| !folder.location.links.is_empty());
                Ok(entered.map_or_else(Vec::new, |folder| act_on(folder, FileAction::Enter)))
            }
            Call::Exec(at) => {
                let Some(program) = self.locate(at)? else { return Ok(Vec::new()) };
                let (exec, is_in_doubt) = exec::begin(tracee, program, after(at))?;
                Ok(Pending::Exec(exec).with_doubt(is_in_doubt))
            }
            Call::Signal(whom, at) => {
                Ok(self.aim(whom, Manner::of_signal(arguments[at as usize] as u32 as usize)))
            }
            Call::SignalThread => self.decode(Call::Signal(Whom::Id(0), 2)),
            Call::Adjust(whom, manner) => Ok(self.aim(whom, manner)),
            Call::Trace => Ok(self.aim(Whom::Id(1), Manner::Trace)),
            // With no new limit, it only asks.
            Call::SetLimit if arguments[2] == 0 => Ok(Vec::new()),
            Call::SetLimit => Ok(self.aim(Whom::Id(0), Manner::Limit)),
            Call::Connect => {
                net::contact(tracee, EventKind::Connect, descriptor, arguments[1], arguments[2])
            }
            Call::SendTo => {
                let peers = net::contact(
                    tracee,
                    EventKind::SendTo,
                    descriptor,
                    arguments[4],
                    arguments[5],
                )?;
                self.send(peers, descriptor, &[flat])
            }
            Call::SendMessage => self.send(
                net::messages(tracee, descriptor, arguments[1], 1),
                descriptor,
                &[message],
            ),
            Call::SendMessages => self.send(
                net::messages(tracee, descriptor, arguments[1], arguments[2] as u32),
                descriptor,
                &many(),
            ),
            Call::Write => self.send(Vec::new(), descriptor, &[flat]),
            Call::WriteVectors => self.send(
                Vec::new(),
                descriptor,
                &[Buffer::Vectors { list: arguments[1], count: arguments[2] }],
            ),
            Call::Splice { to } => {
                self.send(Vec::new(), arguments[to] as i32, &[Buffer::Elsewhere])
            }
            Call::Read => self.receive(None, &[flat]),
            Call::Receive => self.receive(Some(3), &[flat]),
            Call::ReceiveMessage => self.receive(Some(2), &[message]),
            Call::ReceiveMessages => self.receive(Some(3), &many()),
            Call::Pair => Ok(vec![Pending::Pair(arguments[3])]),
            Call::Bind => net::bind(tracee, descriptor, arguments[1], arguments[2]),
            Call::Listen => Ok(vec![Pending::Listen(Socket::of(tracee, descriptor)?)]),
            Call::CloneWithArguments => {
                let [flags] = tracee.words(arguments[0])?;
                let is_untraced = flags & libc::CLONE_UNTRACED as u64 != 0;
                if is_untraced { self.decode(Call::CloneUntraced) } else { Ok(Vec::new()) }
            }
            Call::CloneUntraced | Call::InterceptCalls => {
                Ok(vec![Pending::Blinding(LossCause::Escaped)])
            }
            Call::SetUpRing => Ok(vec![Pending::Blinding(LossCause::IoUring)]),
            Call::AskPeer => Ok(Vec::new()),
            Call::Wait { .. } => Ok(vec![Pending::Wait]),
        }
    }

    fn aim(&self, whom: Whom, manner: Manner) -> Vec<Pending> {
        others::aimed_at(self.tracee, whom, self.arguments)
            .into_iter()
            .map(|outsider| Pending::Signal(outsider, manner))
            .collect()
    }

    fn under_umask(&self, mode: u64) -> u32 {
        let umask = Status::of(self.tracee.tid).and_then(|status| status.octal("Umask"));
        permissions(mode) & !umask.unwrap_or(0)
    }

    fn ends_appending(&self) -> bool {
        let appends = |flags: u32| flags & libc::O_APPEND as u32 != 0;
        let now = || Status::of_descriptor(self.tracee, self.arguments[0] as i32)?.octal("flags");
        !appends(self.arguments[2] as u32) && now().is_some_and(appends)
    }

    fn send(
        &self,
        mut peers: Vec<Pending>,
        descriptor: i32,
        buffers: &[Buffer],
    ) -> Result<Vec<Pending>> {
        peers.extend(self.transfers(descriptor, Direction::Sent, buffers)?);
        Ok(peers)
    }

    fn receive(&self, flags: Option<usize>, buffers: &[Buffer]) -> Result<Vec<Pending>> {
        // What is only peeked at will be received again.
        let buffers =
            if self.flags(flags) & libc::MSG_PEEK == 0 { buffers } else { &[Buffer::Elsewhere] };
        self.transfers(self.arguments[0] as i32, Direction::Received, buffers)
    }

    fn transfers(
        &self,
        descriptor: i32,
        direction: Direction,
        buffers: &[Buffer],
    ) -> Result<Vec<Pending>> {
        let Some(channel) = traffic::channel(self.tracee, descriptor)? else {
            return Ok(Vec::new());
        };
        let interest = self.observer.wants_bytes(channel, direction);
        if interest == Interest::None {
            return Ok(vec![Pending::Wait]);
        }
        if let (Interest::JsonLines, &[buffer]) = (interest, buffers)
            && let Some(bytes) = traffic::end_of_plain_text(self.tracee, buffer)
        {
            return Ok(vec![
                Pending::Certain(Event::Bytes { channel, direction, bytes }),
                Pending::Wait,
            ]);
        }
        Ok(buffers
            .iter()
            .map(|&buffer| Pending::Transfer(Transfer { channel, direction, buffer }))
            .collect())
    }

    fn flags(&self, index: Option<usize>) -> i32 {
        index.map_or(0, |index| self.arguments[index] as i32)
    }

    fn locate(&self, at: PathAt) -> Result<Option<Resolved>> {
        self.locate_in(at, false)
    }

    /// Returns `None` for an empty path that means nothing.
    fn locate_in(&self, at: PathAt, folder_is_root: bool) -> Result<Option<Resolved>> {
        let flags = self.flags(at.flags);
        let folder = at.folder.map_or(libc::AT_FDCWD, |index| self.arguments[index] as i32);
        // `futimens` gives a descriptor and no path.
        let address = at.path.map(|index| self.arguments[index]);
        let Some(address) = address.filter(|&address| address != 0 || folder == libc::AT_FDCWD)
        else {
            return resolve(self.tracee, Lookup::descriptor(folder)).map(Some);
        };
        let path = self.tracee.string(address, LONGEST_PATH)?;
        if path.is_empty() && flags & libc::AT_EMPTY_PATH == 0 {
            return Ok(None);
        }
        let last = if flags & libc::AT_SYMLINK_NOFOLLOW != 0 {
            Last::Keep
        } else if flags & libc::AT_SYMLINK_FOLLOW != 0 {
            Last::Follow
        } else {
            at.last
        };
        resolve(self.tracee, Lookup { folder, path: &path, last, folder_is_root }).map(Some)
    }

    fn open(&self, at: PathAt, flags: i32, resolve: u64) -> Result<Vec<Pending>> {
        let at = PathAt { last: Opening::last(flags), ..at };
        let Some(file) = self.locate_in(at, resolve & libc::RESOLVE_IN_ROOT != 0)? else {
            return Ok(Vec::new());
        };
        let is_spared = Opening::only_reads(flags)
            && !file.was_denied
            && !self.observer.wants_read(&file.location);
        if is_spared {
            return Ok(Vec::new());
        }
        Ok(vec![Pending::Open(Opening::by_path(file.location, flags))])
    }

    fn file(&self, at: PathAt, action: FileAction) -> Result<Vec<Pending>> {
        Ok(self.locate(at)?.map_or_else(Vec::new, |file| act_on(file, action)))
    }

    fn pair(
        &self,
        from: PathAt,
        to: PathAt,
        action: impl FnOnce(Resolved) -> FileAction,
    ) -> Result<Vec<Pending>> {
        let (Some(mut from), Some(to)) = (self.locate(from)?, self.locate(to)?) else {
            return Ok(Vec::new());
        };
        from.was_denied |= to.was_denied;
        Ok(act_on(from, action(to)))
    }
}

fn permissions(mode: u64) -> u32 {
    mode as u32 & 0o7777
}
