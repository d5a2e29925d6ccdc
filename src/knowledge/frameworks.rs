//! `knowledge/frameworks.toml`: which agent framework a run loaded, by the code that it reads.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::load;
use crate::path::inside;

static FRAMEWORKS: LazyLock<BTreeMap<String, Packages>> = load!("frameworks.toml");

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Packages {
    python: Vec<String>,
    npm: Vec<String>,
}

/// Returns the framework whose code this file is.
pub fn framework_of(path: &str) -> Option<&'static str> {
    let (is_python, (_, within)) = match path.rsplit_once('.')?.1 {
        "py" | "pyc" => (true, path.rsplit_once("-packages/")?),
        "js" | "mjs" | "cjs" => (false, path.rsplit_once("/node_modules/")?),
        _ => return None,
    };
    let found = FRAMEWORKS.iter().find(|(_, packages)| {
        let folders = if is_python { &packages.python } else { &packages.npm };
        folders.iter().any(|folder| inside(folder, within).is_some())
    });
    found.map(|(name, _)| name.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_code_of_a_package_names_its_framework() {
        let cases = [
            (
                "/v/site-packages/langgraph/graph/__pycache__/state.cpython-312.pyc",
                Some("langgraph"),
            ),
            ("/usr/lib/python3/dist-packages/google/adk/__init__.py", Some("google-adk")),
            ("/w/node_modules/.pnpm/ai@6/node_modules/ai/dist/index.mjs", Some("vercel-ai-sdk")),
            ("/v/site-packages/langgraph-1.0.dist-info/METADATA", None),
            ("/v/site-packages/openai_helper/x.py", None),
            ("/w/node_modules/ai/package.json", None),
            ("/w/agents/main.py", None),
        ];
        for (path, expected) in cases {
            assert_eq!(framework_of(path), expected, "{path}");
        }
    }
}
