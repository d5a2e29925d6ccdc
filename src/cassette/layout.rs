//! Lays a live run's turns out as conversations, in an order that no timing and no request decides.

use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A turn, by the number of its request.
pub struct Node {
    pub parent: Option<usize>,
    pub is_side: bool,
    /// Its reply, as text to sort by.
    pub said: String,
}

/// Returns the conversations, each as the numbers of its turns. Where several turns go on from one,
/// the longest way stays in its conversation, and each other is a conversation that comes after it.
pub fn conversations(nodes: &BTreeMap<usize, Node>) -> Vec<Vec<usize>> {
    let mut children = BTreeMap::<Option<usize>, Vec<usize>>::new();
    let mut ways = BTreeMap::<usize, (usize, Option<usize>)>::new();
    // A parent has a lower number, so a turn's children are all known by the time it is reached.
    for (&number, node) in nodes.iter().rev() {
        let next = children.get_mut(&Some(number)).map(|next| {
            sort(next, nodes, &ways);
            next[0]
        });
        ways.insert(number, (next.map_or(1, |next| ways[&next].0 + 1), next));
        children.entry(node.parent).or_default().push(number);
    }
    let mut waiting = children.remove(&None).unwrap_or_default();
    sort(&mut waiting, nodes, &ways);
    waiting.reverse();
    let mut conversations = Vec::new();
    while let Some(first) = waiting.pop() {
        let turns = Vec::from_iter(way_from(first, &ways));
        let branches = turns.iter().filter_map(|turn| children.get(&Some(*turn)));
        waiting.extend(branches.flat_map(|next| &next[1..]).rev());
        conversations.push(turns);
    }
    conversations
}

/// For each turn, the length of the longest way on from it, and the next turn of that.
type Ways = BTreeMap<usize, (usize, Option<usize>)>;

fn way_from(first: usize, ways: &Ways) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |turn| ways[turn].1)
}

fn sort(turns: &mut [usize], nodes: &BTreeMap<usize, Node>, ways: &Ways) {
    let said = |first| way_from(first, ways).map(|turn| &nodes[&turn].said);
    let rank = |turn: &usize| (nodes[turn].is_side, Reverse(ways[turn].0));
    turns.sort_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| said(*a).cmp(said(*b))).then(a.cmp(b)));
}
