//! Bounds what a validator may spend on explaining why a document is invalid.
//!
//! jsonschema decides validity in bounded time, but then gathers every error before it returns one,
//! and has no limit to set. A long list, or a schema whose `$ref`s multiply, makes billions. It asks
//! the document for a value once for each error, so this view of the document counts them there.
//! Past the limit it has no more members or elements, so the validator soon runs out of work.

use std::borrow::Cow;
use std::cell::Cell;

use jsonschema::JsonType;
use jsonschema::json::{Array, Json, JsonText, JsonTextNode, Node, NodeIdentity, Object};
use jsonschema_value::LazyInstance;
use serde_json::Value;

const MAX_ERRORS: usize = 100_000;

thread_local! {
    static ERRORS: Cell<usize> = const { Cell::new(0) };
}

/// Returns what `explain` returns, unless it makes too many errors, and so saw only part of the
/// document.
pub fn within_limit<T>(explain: impl FnOnce() -> T) -> Option<T> {
    let explained = explain();
    (ERRORS.take() <= MAX_ERRORS).then_some(explained)
}

fn unless_spent<T>(look: impl FnOnce() -> Option<T>) -> Option<T> {
    if ERRORS.get() <= MAX_ERRORS { look() } else { None }
}

/// `Metered` is the representation, and `Metered<T>` one of its nodes, objects or lists.
#[derive(Clone, Copy)]
pub struct Metered<T = JsonText>(pub T);

pub type MeteredNode<'a> = Metered<JsonTextNode<'a>>;
type TextObject<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Object;
type TextArray<'a> = <JsonTextNode<'a> as Node<'a, JsonText>>::Array;

impl Json for Metered {
    type Node<'a> = MeteredNode<'a>;
    type PreparedKey = <JsonText as Json>::PreparedKey;
    type StringBuffer = <JsonText as Json>::StringBuffer;
    const KEYS_PER_LOOKUP: usize = JsonText::KEYS_PER_LOOKUP;
    const MEMBERS_PER_PROPERTY: usize = JsonText::MEMBERS_PER_PROPERTY;
    const ACYCLIC: bool = JsonText::ACYCLIC;

    fn prepare_key(key: &str) -> Self::PreparedKey {
        JsonText::prepare_key(key)
    }

    fn with_string_node<T>(
        buffer: &mut Self::StringBuffer,
        string: &str,
        visit: impl FnOnce(MeteredNode) -> T,
    ) -> T {
        JsonText::with_string_node(buffer, string, |node| visit(Metered(node)))
    }
}

macro_rules! delegate {
    ($($method:ident($($argument:ident: $type:ty)?) -> $result:ty;)+) => {$(
        fn $method(&self $(, $argument: $type)?) -> $result {
            self.0.$method($($argument)?)
        }
    )+};
}

impl<'a> Node<'a, Metered> for MeteredNode<'a> {
    type Object = Metered<TextObject<'a>>;
    type Array = Metered<TextArray<'a>>;
    type Number = serde_json::Number;

    fn lazy_value(&self) -> LazyInstance<'a> {
        ERRORS.set(ERRORS.get() + 1);
        self.0.lazy_value()
    }

    fn as_object(&self) -> Option<Self::Object> {
        unless_spent(|| self.0.as_object()).map(Metered)
    }

    fn as_array(&self) -> Option<Self::Array> {
        unless_spent(|| self.0.as_array()).map(Metered)
    }

    delegate! {
        as_string() -> Option<Cow<'a, str>>;
        as_number() -> Option<Self::Number>;
        as_boolean() -> Option<bool>;
        is_null() -> bool;
        is_number() -> bool;
        is_string() -> bool;
        json_type() -> JsonType;
        string_length() -> Option<u64>;
        equals_value(expected: &Value) -> bool;
        to_value() -> Cow<'a, Value>;
        identity() -> Option<NodeIdentity>;
    }
}

impl<'a> Object<'a, Metered> for Metered<TextObject<'a>> {
    type Node = MeteredNode<'a>;
    type MemberName = Cow<'a, str>;
    type MembersIter = Members<'a>;

    fn get(&self, key: &String) -> Option<Self::Node> {
        unless_spent(|| self.0.get(key)).map(Metered)
    }

    fn members(&self) -> Self::MembersIter {
        Members(self.0.members())
    }

    delegate! { len() -> usize; }
}

impl<'a> Array<'a, Metered> for Metered<TextArray<'a>> {
    type Node = MeteredNode<'a>;
    type ElementsIter = Elements<'a>;

    fn elements(&self) -> Self::ElementsIter {
        Elements(self.0.elements())
    }

    delegate! {
        len() -> usize;
        is_unique() -> bool;
    }
}

pub struct Members<'a>(<TextObject<'a> as Object<'a, JsonText>>::MembersIter);
pub struct Elements<'a>(<TextArray<'a> as Array<'a, JsonText>>::ElementsIter);

impl<'a> Iterator for Members<'a> {
    type Item = (Cow<'a, str>, MeteredNode<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        unless_spent(|| self.0.next()).map(|(name, node)| (name, Metered(node)))
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = MeteredNode<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        unless_spent(|| self.0.next()).map(Metered)
    }
}
