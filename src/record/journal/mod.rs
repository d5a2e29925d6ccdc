//! Saves what a test run is about to change, and puts it back when the run has ended.
//!
//! The `tree` has each name that the run touched: what was there, and what the run left. `begin` and
//! `enter` keep it true around each change, and `uncommitted` around the untraced `before` line. Whatever
//! else differs on disk is someone else's work, which `look` adopts as the state to go back to.
//! `writers` tells when the run is done with a file. `save` puts originals in the `store`, and the
//! tree goes to the `log`, so that `undo` can finish even if we were killed. `site` says where
//! journals are kept, and has runs take turns.

mod begin;
mod disk;
mod enter;
mod git_index;
mod log;
mod look;
mod save;
mod site;
mod store;
#[expect(unsafe_code, reason = "leases and the locks of a description have no safe interface")]
mod sys;
mod tree;
mod uncommitted;
mod undo;
mod untested;
mod work;
mod writers;

use std::collections::HashMap;
use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use self::disk::{FileId, Time};
use self::log::{Doing, Header, Log};
pub use self::site::{Site, Turn, Unfinished};
use self::store::{Drawer, Store};
pub use self::tree::{Claim, Overtaken};
use self::tree::{NodeId, Tree};
pub use self::undo::{Step, Undoing, Undone, Why};
use self::untested::Untested;
use self::writers::Writers;
use super::names::path_text;
use crate::config::{Glob, KeptPaths, Strictness, escape_glob};
use crate::diagnostic::{Problem, problem};
use crate::knowledge::database_of;
use crate::path::{ancestors, inside};
use crate::run::{Shortfall, ShortfallCause};
use crate::text::{first_few, plural};

/// How long after its last sign of life a killed recorder's processes may still have written.
const LAST_GASP: Time = 100_000_000;

pub struct Journal {
    store: Store,
    /// The folder that holds this journal and the user's others.
    shelf: String,
    log: Log,
    began: Time,
    shared_folders: Vec<String>,
    kept: Vec<Glob>,
    tree: Tree,
    /// The change that has begun, and is not yet in the tree.
    doing: Option<Doing>,
    by_file: HashMap<FileId, NodeId>,
    /// Removed files on other mounts that have more names, by which they can be linked back.
    handles: HashMap<NodeId, OwnedFd>,
    writers: Writers,
    /// If the recorder was killed: the time after which no change was its run's.
    killed_at: Option<Time>,
    refusals: Vec<String>,
    has_guarded_itself: bool,
    untested: Untested,
}

impl Journal {
    pub fn begin(site: &Site, kept: &[KeptPaths]) -> Result<Self, Problem> {
        let folder = site.new_folder()?;
        let kept = kept.iter().filter_map(|paths| paths.absolute(&site.roots()));
        let kept = kept.flat_map(|glob| [through_links(&glob), glob]).collect();
        let begin = || {
            let (log, header) = Log::create(&folder, site.shared_folders(), kept)?;
            Self::new(&folder, log, &header, Tree::new()?)
        };
        let journal = begin().map_err(|error| {
            let _ = std::fs::remove_dir_all(&folder);
            site::no_journal(&folder, &error)
        })?;
        site.point_to(&folder);
        Ok(journal)
    }

    /// Takes up the journal of a run whose recorder was killed. If that was in the `before` line, whose
    /// processes may have lived on, it calls `on_waiting`, and waits for them.
    pub fn resume(
        Unfinished { folder, .. }: &Unfinished,
        on_waiting: impl FnOnce(),
    ) -> Result<Self, Problem> {
        let resume = || {
            let (log, header, tree, doing) = Log::open(folder)?;
            let killed_at = Some(log.last_written()? + LAST_GASP);
            let journal = Self { killed_at, doing, ..Self::new(folder, log, &header, tree)? };
            if matches!(journal.doing, Some(Doing::Before)) {
                journal.store.await_stdin_of_before(on_waiting)?;
            }
            Ok(journal)
        };
        resume().map_err(|error: io::Error| {
            problem!(UnfinishedUndo, "cannot read the journal {}: {error}", folder.display())
                .help("Its originals are in the folder `saved`. To drop it, run `assay-diff undo --forget`.")
        })
    }

    fn new(folder: &Path, log: Log, header: &Header, tree: Tree) -> io::Result<Self> {
        let kept = header.kept.iter().map(|glob| Glob::new(glob, Strictness::Strict));
        let store = Store { folder: folder.to_owned() };
        std::fs::create_dir_all(store.drawer(Drawer::Saved))?;
        Ok(Self {
            store,
            shelf: path_text(folder.parent().unwrap_or(folder)),
            log,
            began: header.began,
            shared_folders: header.shared_folders.clone(),
            kept: kept.collect::<Result<_, _>>().map_err(io::Error::other)?,
            tree,
            doing: None,
            by_file: HashMap::new(),
            handles: HashMap::new(),
            writers: Writers::default(),
            killed_at: None,
            refusals: Vec::new(),
            has_guarded_itself: false,
            untested: Untested::default(),
        })
    }

    /// Returns the folder of the user's journals, if this path is in it.
    pub fn shelf_holding(&self, path: &str) -> Option<&str> {
        inside(&self.shelf, path).map(|_| self.shelf.as_str())
    }

    /// Returns whether the run's changes to this path are to stay.
    fn keeps(&self, path: &str) -> bool {
        let covering = || ancestors(path).chain([database_of(path)]);
        let claim = || self.tree.find(path).map(|spot| self.tree.name(&spot).claim);
        self.kept.iter().any(|glob| covering().any(|path| glob.matches(path)))
            && claim() != Some(Claim::ReplayedLogin)
    }

    /// Returns whether every change of the run is to stay, so that none needs watching.
    pub fn keeps_everything(&self) -> bool {
        self.kept.iter().any(|glob| glob.matches("/"))
    }

    fn write_log(&mut self) -> io::Result<()> {
        self.log.append(&mut self.tree, &self.doing)
    }

    /// Shows that we are alive, and that the files which have been closed are whole.
    pub fn tick(&mut self) {
        self.note_closes();
        // The next change is refused if it cannot be logged.
        let _ = if self.tree.has_news() { self.write_log() } else { self.log.touch() };
    }

    /// Takes note of a path that the run has tried to read.
    pub fn note_read(&mut self, path: &str) {
        self.untested.note_open(path);
    }

    /// Takes note of a call that was refused. `cause` completes "a call was refused: ...".
    pub fn note_refusal(&mut self, cause: String) {
        if !self.refusals.contains(&cause) {
            self.refusals.push(cause);
        }
    }

    /// Returns how undoing kept the run from being a true test.
    pub fn shortfalls(&self) -> Vec<Shortfall> {
        let mut shortfalls = Vec::new();
        if let Some(first) = self.refusals.first() {
            let detail = match self.refusals.len() - 1 {
                0 => format!("a call was refused: {first}"),
                more => {
                    format!("a call was refused: {first}; and so for {}", plural(more, "other"))
                }
            };
            shortfalls.push(Shortfall { cause: ShortfallCause::CannotUndo, detail });
        }
        let untested = self.untested.files(|file| self.keeps(&path_text(file)));
        if !untested.is_empty() {
            let names = first_few(10, untested.into_iter().map(path_text)).join(", ");
            let detail = format!("`before` undid the uncommitted changes to {names}");
            shortfalls.push(Shortfall { cause: ShortfallCause::EditsUndone, detail });
        }
        shortfalls
    }
}

/// Returns a glob with the links in its plain start followed, since the run's paths are all real.
fn through_links(glob: &str) -> String {
    let followed = ancestors(glob).find_map(|start| {
        let real = path_text(&Path::new(start).canonicalize().ok()?);
        Some(escape_glob(&real) + &glob[start.len()..])
    });
    followed.filter(|_| glob.starts_with('/')).unwrap_or(glob.to_owned())
}
