//! Lists the files in the folders of `knowledge/`, so that a new one is built in with no change to the source.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=knowledge");
    let presets = list("PRESET_FILES", &["agents", "presets", "toolchains"])?;
    let commands = list("COMMAND_FILES", &["commands"])?;
    let out = env::var_os("OUT_DIR").expect("Cargo sets it");
    fs::write(Path::new(&out).join("knowledge.rs"), presets + &commands)
}

/// Returns a constant that has the name and the text of each TOML file in these folders.
fn list(constant: &str, folders: &[&str]) -> io::Result<String> {
    let mut entries = Vec::new();
    for folder in folders {
        for entry in fs::read_dir(Path::new("knowledge").join(folder))? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            if let Some(name) = file.strip_suffix(".toml") {
                let path = format!("/knowledge/{folder}/{file}");
                let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))");
                entries.push(format!("({name:?}, {text})"));
            }
        }
    }
    entries.sort();
    Ok(format!("const {constant}: &[(&str, &str)] = &[{}];\n", entries.join(", ")))
}
