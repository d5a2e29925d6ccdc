//! Finds what runs upward or in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::source::{Module, Path};

/// What only `cli` may use.
const SURROUNDINGS: [[&str; 2]; 4] =
    [["std", "env"], ["Timestamp", "now"], ["Zoned", "now"], ["SystemTime", "now"]];

type Modules = BTreeMap<Path, Module>;
/// For each module, the siblings that it uses, and one place where it does.
type Uses = BTreeMap<Path, BTreeMap<Path, String>>;

pub fn faults(modules: &Modules, layers: &[&[&str]]) -> BTreeSet<String> {
    let layer = |module: &[String]| {
        let name = module.first().map_or("lib", String::as_str);
        let layer = layers.iter().position(|row| row.contains(&name));
        layer.unwrap_or_else(|| panic!("{name} has no layer"))
    };
    let (mut faults, mut uses) = (BTreeSet::new(), Uses::new());
    for (user, module) in modules {
        for path in &module.paths {
            let place = format!("{} uses {}", user.join("::"), path.join("::"));
            let Route { through, end } = Route::of(modules, user, path);
            let is_cli = user.first().is_some_and(|top| top == "cli");
            if !is_cli && end.windows(2).any(|pair| SURROUNDINGS.iter().any(|own| own == pair)) {
                faults.insert(format!("surroundings: {place}"));
            }
            if end
                .split_last()
                .is_some_and(|(last, rest)| last == "*" && modules.contains_key(rest))
            {
                faults.insert(format!("a glob hides what is used: {place}"));
            }
            for used in through {
                let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                if user.first() != used.first() && layer(&used) >= layer(user) {
                    faults.insert(format!("upward: {place}"));
                } else if shared < user.len().min(used.len()) {
                    let siblings = uses.entry(user[..=shared].to_vec()).or_default();
                    siblings.entry(used[..=shared].to_vec()).or_insert_with(|| place.clone());
                }
            }
        }
    }
    faults.extend(uses.keys().filter_map(|start| shortest_circle(&uses, start)));
    faults
}

/// Where a path leads.
struct Route {
    /// The modules that it takes a name from.
    through: Vec<Path>,
    /// The path from our root, or from another crate's name.
    end: Path,
}

impl Route {
    fn of(modules: &Modules, from: &Path, path: &[String]) -> Self {
        let mut at = from.clone();
        for (index, name) in path.iter().enumerate() {
            let rest = &path[index + 1..];
            let child = [&at[..], std::slice::from_ref(name)].concat();
            // In `use memchr::memchr`, the first name is not the one that the second brings in.
            let mut imports = modules[&at].imports.iter().filter(|(_, path)| path[0] != *name);
            let import = imports.find(|(alias, _)| alias == name && name != "*");
            match (name.as_str(), import) {
                ("crate", _) => at.clear(),
                ("super", _) => drop(at.pop()),
                ("self", _) => {}
                _ if modules.contains_key(&child) => at = child,
                (_, Some((_, target))) => {
                    let mut route = Self::of(modules, &at, &[target, rest].concat());
                    route.through.push(at);
                    return route;
                }
                _ if index == 0 => return Self { through: Vec::new(), end: path.to_vec() },
                _ => return Self { through: vec![at], end: [&child[..], rest].concat() },
            }
        }
        Self { through: vec![at.clone()], end: at }
    }
}

fn shortest_circle(uses: &Uses, start: &Path) -> Option<String> {
    let mut ways = VecDeque::from([(start, Vec::new())]);
    let mut seen = BTreeSet::new();
    while let Some((at, way)) = ways.pop_front() {
        for (next, place) in uses.get(at).into_iter().flatten() {
            let mut way = [&way[..], &[place.as_str()]].concat();
            if next == start {
                way.sort_unstable();
                return Some(format!("circle: {}", way.join("; ")));
            }
            if seen.insert(next) {
                ways.push_back((next, way));
            }
        }
    }
    None
}
