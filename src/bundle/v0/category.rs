//! The five categories of a v0 capability surface. They are frozen.

use std::ops::{Index, IndexMut};

use serde::{Serialize, Serializer};

use strum::VariantArray;

use crate::kind::Kind;
use crate::run::EventKind;
use crate::text::Word;

/// A kind of value that an agent can touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(into = "&str")]
pub enum Category {
    /// Files that were opened.
    #[strum(serialize = "filesystem_paths")]
    Files,
    /// Addresses and ports that were contacted.
    #[strum(serialize = "network_endpoints")]
    Endpoints,
    /// Programs that were started.
    #[strum(serialize = "process_execs")]
    Programs,
    /// Tools that went through the policy layer.
    #[strum(serialize = "mcp_tools")]
    Tools,
    /// What the policy layer decided, as `decision:tool`.
    #[strum(serialize = "policy_decisions")]
    Decisions,
}

impl Category {
    /// Returns where the surface lists the value of such an event.
    pub fn of(event: EventKind) -> Self {
        let category = Self::all().find(|category| category.plain_kind() == event.plain_kind());
        category.expect("the v0 events are of the v0 categories")
    }

    /// Returns the kind of this category's values when nothing says that they were written.
    pub fn plain_kind(self) -> Kind {
        match self {
            Self::Files => Kind::Read,
            Self::Endpoints => Kind::Endpoint,
            Self::Programs => Kind::Exec,
            Self::Tools => Kind::Tool,
            Self::Decisions => Kind::Decision,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Files => "Files",
            Self::Endpoints => "Endpoints",
            Self::Programs => "Programs",
            Self::Tools => "Tools",
            Self::Decisions => "Policy decisions",
        }
    }
}

/// One `T` for each category, serialized as an object in the contract's key order.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ByCategory<T>([T; Category::VARIANTS.len()]);

impl<T> ByCategory<T> {
    pub fn new(mut make: impl FnMut(Category) -> T) -> Self {
        Self(std::array::from_fn(|index| make(Category::VARIANTS[index])))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Category, &T)> {
        Category::all().zip(&self.0)
    }
}

impl<T> Index<Category> for ByCategory<T> {
    type Output = T;

    fn index(&self, category: Category) -> &T {
        &self.0[category as usize]
    }
}

impl<T> IndexMut<Category> for ByCategory<T> {
    fn index_mut(&mut self, category: Category) -> &mut T {
        &mut self.0[category as usize]
    }
}

impl<T: Serialize> Serialize for ByCategory<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}
