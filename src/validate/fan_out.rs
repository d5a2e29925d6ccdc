//! Counts the ways in which a schema can fault one value.
//!
//! Forty `allOf`s that each refer twice to the next make a trillion errors without a second look at
//! the document. Its meter cannot stop that, so such a schema is not asked for its errors.

use std::collections::HashMap;
use std::ptr;

use referencing::{Draft, Registry, Retrieve, uri};
use serde_json::Value;

use crate::document::Thoroughness;
use crate::json::Json;

/// How many errors may follow once the meter has run out.
const MAX_LATE_ERRORS: usize = 500_000;
/// A longer chain of subschemas on one value is taken for a loop.
const MAX_CHAIN: usize = 1000;

/// The most keywords that a schema applies to one value.
pub struct FanOut(usize);

impl FanOut {
    pub fn of(schema: &Value, draft: Draft, base: &str, files: impl Retrieve + 'static) -> Self {
        let widest = || {
            let registry =
                Registry::new().retriever(files).draft(draft).skip_ignored_conditionals();
            let registry =
                registry.add(base, draft.create_resource_ref(schema)).ok()?.prepare().ok()?;
            let graph = Graph::of(&registry, base)?;
            let mut counts = HashMap::new();
            graph.subschemas.iter().map(|schema| graph.count(schema, 0, &mut counts)).max()
        };
        Self(widest().unwrap_or(usize::MAX))
    }

    /// When the meter runs out, the validator still finishes one value at each level.
    pub fn affordable_detail(&self, document: &Json) -> Thoroughness {
        if self.0.saturating_mul(document.depth()) <= MAX_LATE_ERRORS {
            Thoroughness::Violations
        } else {
            Thoroughness::OnlyThatItIsInvalid
        }
    }
}

#[derive(Default)]
struct Graph<'r> {
    subschemas: Vec<&'r Value>,
    /// What the references of each subschema name.
    targets: HashMap<*const Value, Vec<&'r Value>>,
    /// Where else a dynamic reference may land, by its fragment.
    anchors: HashMap<&'r str, Vec<&'r Value>>,
}

impl<'r> Graph<'r> {
    fn of(registry: &'r Registry, base: &str) -> Option<Self> {
        let mut graph = Self::default();
        let (root, resolver, draft) =
            registry.resolver(uri::from_str(base).ok()?).lookup("").ok()?.into_inner();
        let resolver = resolver.in_subresource(draft.create_resource_ref(root)).ok()?;
        let mut unvisited = vec![(root, resolver, draft)];
        while let Some((schema, resolver, draft)) = unvisited.pop() {
            if graph.targets.contains_key(&ptr::from_ref(schema)) {
                continue;
            }
            let look_up = |reference| Some(resolver.lookup(reference).ok()?.into_inner());
            let references =
                ["$ref", "$dynamicRef", "$recursiveRef"].map(|key| schema[key].as_str());
            let targets: Vec<_> = references.into_iter().flatten().filter_map(look_up).collect();
            graph.subschemas.push(schema);
            graph.targets.insert(schema, targets.iter().map(|(target, ..)| *target).collect());
            let recursive = (schema["$recursiveAnchor"] == true).then_some("");
            if let Some(name) = schema["$dynamicAnchor"].as_str().or(recursive) {
                graph.anchors.entry(name).or_default().push(schema);
            }
            // An anchor can be anywhere in a resource that a reference has entered.
            unvisited.extend(targets.into_iter().chain(look_up("")));
            for child in draft.subresources_of(schema) {
                let draft = draft.detect(child);
                let resolver = resolver.in_subresource(draft.create_resource_ref(child));
                unvisited.extend(resolver.map(|resolver| (child, resolver, draft)));
            }
        }
        Some(graph)
    }

    fn count(
        &self,
        schema: &Value,
        chain: usize,
        counts: &mut HashMap<*const Value, usize>,
    ) -> usize {
        let Some(keywords) = schema.as_object() else {
            return schema.as_array().map_or(1, Vec::len);
        };
        if let Some(&count) = counts.get(&ptr::from_ref(schema)) {
            return count;
        }
        if chain == MAX_CHAIN {
            return usize::MAX;
        }
        // Only a loop finds this here.
        counts.insert(schema, usize::MAX);
        let lists = ["allOf", "anyOf", "oneOf"].iter().filter_map(|key| schema[key].as_array());
        let maps = ["dependencies", "dependentRequired", "dependentSchemas"]
            .iter()
            .filter_map(|key| schema[key].as_object());
        let single = ["then", "else", "required"].iter().filter_map(|key| schema.get(key));
        let dynamic = ["$dynamicRef", "$recursiveRef"]
            .iter()
            .filter_map(|key| self.anchors.get(schema[key].as_str()?.split_once('#')?.1));
        let referenced = dynamic.chain(self.targets.get(&ptr::from_ref(schema))).flatten().copied();
        let count = (lists.flatten().chain(maps.flat_map(|map| map.values())))
            .chain(single)
            .chain(referenced.filter(|target| !ptr::eq(*target, schema)))
            .map(|inner| self.count(inner, chain + 1, counts))
            .fold(keywords.len(), usize::saturating_add);
        counts.insert(schema, count);
        count
    }
}
