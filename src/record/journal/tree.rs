//! Two trees in one: the files as they were, and as the run has left them.
//!
//! A name belongs to its folder's node, so moving a folder changes two names, whatever is in it.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

use super::disk::{Attributes, Stamp, Status, Time};

pub type NodeId = usize;
pub const ROOT: NodeId = 0;

/// One file, folder or link, under whatever names.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Node {
    /// As the run left it. It is out of date while the run has the file open.
    pub stamp: Stamp,
    /// `None` if the run made it.
    pub original: Option<Box<Original>>,
    /// Whether the run has it open for writing.
    pub is_open: bool,
    /// Whether someone else has had it open for writing.
    pub has_other_writer: bool,
}

/// What a node is to go back to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Original {
    /// Where it was first seen.
    pub path: String,
    pub stamp: Stamp,
    pub accessed: Time,
    pub stands_for: u64,
    /// These two are read only before a change that needs them.
    pub attributes: Option<Attributes>,
    pub link_text: Option<String>,
    /// Whether the store has a copy of its contents, and a hard link to it.
    pub has_copy: bool,
    pub has_link: bool,
    pub was_moved: bool,
    pub was_removed: bool,
    pub was_changed_by_before: bool,
    /// Whether it is back in its place, or its change was meant to stay. If not, it is kept for good.
    pub is_settled: bool,
}

impl Node {
    pub fn made(stamp: Stamp) -> Self {
        Self { stamp, original: None, is_open: false, has_other_writer: false }
    }

    pub fn found(path: &str, status: &Status) -> Self {
        let original = Original {
            path: path.to_owned(),
            stamp: status.stamp,
            accessed: status.accessed,
            stands_for: status.stands_for,
            attributes: None,
            link_text: None,
            has_copy: false,
            has_link: false,
            was_moved: false,
            was_removed: false,
            was_changed_by_before: false,
            is_settled: false,
        };
        Self { original: Some(original.into()), ..Self::made(status.stamp) }
    }

    pub fn is_made(&self) -> bool {
        self.original.is_none()
    }

    pub fn is_folder(&self) -> bool {
        self.stamp.is_folder()
    }

    /// Returns whether it is an original of which this is true.
    pub fn is(&self, test: impl Fn(&Original) -> bool) -> bool {
        self.original.as_deref().is_some_and(test)
    }

    /// Returns whether the run has changed it. A folder's entries do not count.
    pub fn is_altered(&self) -> bool {
        let now = self.stamp;
        self.is(|Original { stamp: was, .. }| {
            if self.is_folder() {
                (was.mode, was.owner) != (now.mode, now.owner)
            } else {
                self.is_open || was.of_file(&now) != now
            }
        })
    }
}

/// Who has changed a name, as far as that decides whether the change is left.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    #[default]
    Untouched,
    /// Only the program whose cache or state it is, and outside any tool call.
    Owner,
    /// Only a live run, and it is a credential that no tool call names.
    Login,
    /// A replay wrote a login, whose token may be made up. It is put back even if changes are kept.
    ReplayedLogin,
    Run,
}

/// What has happened to a name that keeps it from going back to how it was before the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Overtaken {
    Made,
    Changed,
    /// Someone else has, or had, it open for writing.
    Opened,
    Removed,
    /// It is Git's index, and `before` has checked out another commit.
    OtherCommit,
}

/// One name in a folder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Name {
    /// What is to be there in the end.
    pub was: Option<NodeId>,
    pub now: Option<NodeId>,
    pub claim: Claim,
    /// Whether someone else changed it after the run had touched it.
    pub is_contested: bool,
    pub overtaken: Option<Overtaken>,
    /// Whether it stays as it is.
    pub is_left: bool,
}

/// Where a name is: its folder, and its text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Spot(pub NodeId, pub String);

impl Spot {
    pub fn path_in(&self, folder: &str) -> String {
        format!("{}/{}", folder.trim_end_matches('/'), self.1)
    }
}

/// The nodes and names that have changed, each as it is now.
#[derive(Serialize, Deserialize)]
pub struct News {
    nodes: Vec<(NodeId, Node)>,
    names: Vec<(Spot, Name)>,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<(Node, BTreeMap<String, Name>)>,
    changed_nodes: BTreeSet<NodeId>,
    changed_names: BTreeSet<Spot>,
}

impl Tree {
    pub fn new() -> io::Result<Self> {
        let root = Status::of_existing("/".as_ref())?;
        let mut tree = Self::default();
        tree.add(Node::found("/", &root));
        Ok(tree)
    }

    pub fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push((node, BTreeMap::new()));
        self.changed_nodes.insert(self.nodes.len() - 1);
        self.nodes.len() - 1
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len()
    }

    /// Changes a node's original, if it has one.
    pub fn update(&mut self, node: NodeId, change: impl FnOnce(&mut Original)) {
        if let Some(original) = &mut self[node].original {
            change(original);
        }
    }

    pub fn name(&self, Spot(folder, name): &Spot) -> Name {
        self.nodes[*folder].1.get(name).copied().unwrap_or_default()
    }

    pub fn name_mut(&mut self, spot: &Spot) -> &mut Name {
        self.changed_names.insert(spot.clone());
        self.nodes[spot.0].1.entry(spot.1.clone()).or_default()
    }

    /// Returns each known name in a folder, with its path.
    pub fn entries(&self, folder: NodeId, path: &str) -> Vec<(Spot, String)> {
        let spots = self.nodes[folder].1.keys().map(|name| Spot(folder, name.clone()));
        spots.map(|spot| (spot.clone(), spot.path_in(path))).collect()
    }

    /// Returns the folder that now has this name.
    pub fn subfolder(&self, folder: NodeId, name: &str) -> Option<NodeId> {
        self.nodes[folder].1.get(name)?.now.filter(|&node| self[node].is_folder())
    }

    /// Returns where a path now leads, if the folders on its way are known.
    pub fn find(&self, path: &str) -> Option<Spot> {
        let (above, name) = path.rsplit_once('/').filter(|(_, name)| !name.is_empty())?;
        let folder =
            above.split('/').skip(1).try_fold(ROOT, |at, name| self.subfolder(at, name))?;
        Some(Spot(folder, name.to_owned()))
    }

    pub fn node_at(&self, path: &str) -> Option<NodeId> {
        self.name(&self.find(path)?).now
    }

    /// Returns whether there is anything to undo at this name.
    pub fn is_changed(&self, name: Name) -> bool {
        name.was != name.now || name.now.is_some_and(|node| self[node].is_altered())
    }

    pub fn is_removed_folder(&self, node: NodeId) -> bool {
        self[node].is_folder() && self[node].is(|original| original.was_removed)
    }

    pub fn has_news(&self) -> bool {
        !(self.changed_nodes.is_empty() && self.changed_names.is_empty())
    }

    pub fn news(&self) -> News {
        News {
            nodes: self.changed_nodes.iter().map(|&id| (id, self[id].clone())).collect(),
            names: self.changed_names.iter().map(|spot| (spot.clone(), self.name(spot))).collect(),
        }
    }

    pub fn forget_news(&mut self) {
        self.changed_nodes.clear();
        self.changed_names.clear();
    }

    /// Takes in logged news. Returns `None` if they speak of a node that there is not.
    pub fn replay(&mut self, News { nodes, names }: News) -> Option<()> {
        for (id, node) in nodes {
            if id == self.nodes.len() {
                self.nodes.push((node, BTreeMap::new()));
            } else {
                self.nodes.get_mut(id)?.0 = node;
            }
        }
        for (Spot(folder, text), name) in names {
            self.nodes.get(name.was.max(name.now).unwrap_or(ROOT))?;
            self.nodes.get_mut(folder)?.1.insert(text, name);
        }
        Some(())
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node].0
    }
}

impl IndexMut<NodeId> for Tree {
    fn index_mut(&mut self, node: NodeId) -> &mut Node {
        self.changed_nodes.insert(node);
        &mut self.nodes[node].0
    }
}
