//! Reads a crate's modules, and every path that their code spells outside tests.

use std::collections::BTreeMap;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Meta, UseTree};

/// The names between the `::`s.
pub type Path = Vec<String>;

#[derive(Default)]
pub struct Module {
    /// Each name that a `use` brings in, and what it stands for.
    pub imports: Vec<(String, Path)>,
    /// A glob ends in `*`.
    pub paths: Vec<Path>,
}

/// Each module, by its path from the root. `read` takes a file's path under `src/`.
pub fn modules(read: &dyn Fn(&str) -> Option<String>) -> BTreeMap<Path, Module> {
    let mut reader = Reader { read, modules: BTreeMap::new(), at: Vec::new() };
    reader.read_file(&["lib.rs".to_owned()]);
    reader.modules
}

struct Reader<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    modules: BTreeMap<Path, Module>,
    at: Path,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.at.clone()).or_default()
    }

    fn read_file(&mut self, candidates: &[String]) {
        let text = candidates.iter().find_map(|name| (self.read)(name));
        let text = text.unwrap_or_else(|| panic!("there is none of {candidates:?}"));
        self.module();
        self.visit_file(&syn::parse_file(&text).unwrap());
    }

    fn read_use(&mut self, mut path: Path, tree: &UseTree) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(path, &step.tree);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(path.clone(), tree));
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), None),
            UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        if last != "self" {
            path.push(last);
        }
        let name = name.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().imports.push((name, path.clone()));
        self.module().paths.push(path);
    }

    /// What a macro or an attribute holds has no grammar. In an attribute, a string can be a path.
    fn read_tokens(&mut self, prefix: &[String], tokens: TokenStream, reads_strings: bool) {
        let (mut path, mut colons) = (prefix.to_vec(), 2);
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 || matches!(token, TokenTree::Punct(_)) {
                self.note(std::mem::replace(&mut path, prefix.to_vec()));
            }
            colons = 0;
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.read_tokens(&path, group.stream(), reads_strings),
                TokenTree::Literal(text) if reads_strings => {
                    let inner = text.to_string().trim_matches('"').parse().unwrap_or_default();
                    self.read_tokens(&[], inner, false);
                }
                _ => {}
            }
        }
        self.note(path);
    }

    /// A name alone is local, or was brought in by a `use`.
    fn note(&mut self, path: Path) {
        if path.len() > 1 {
            self.module().paths.push(path);
        }
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    attributes.iter().any(|attribute| {
        matches!(&attribute.meta, Meta::List(list)
            if list.path.is_ident("cfg") && list.tokens.to_string() == "test")
    })
}

macro_rules! skip_if_for_tests {
    ($($method:ident($node:ident)),+) => {$(
        fn $method(&mut self, node: &syn::$node) {
            if !is_for_tests(&node.attrs) {
                visit::$method(self, node);
            }
        }
    )+};
}

impl Visit<'_> for Reader<'_> {
    skip_if_for_tests! {
        visit_item_fn(ItemFn), visit_item_impl(ItemImpl), visit_impl_item_fn(ImplItemFn),
        visit_item_const(ItemConst), visit_item_struct(ItemStruct), visit_item_macro(ItemMacro)
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if is_for_tests(&module.attrs) {
            return;
        }
        self.at.push(module.ident.to_string());
        self.module();
        visit::visit_item_mod(self, module);
        if module.content.is_none() {
            let stem = self.at.join("/");
            self.read_file(&[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
        }
        self.at.pop();
    }

    fn visit_item_use(&mut self, import: &syn::ItemUse) {
        if !is_for_tests(&import.attrs) {
            self.read_use(Vec::new(), &import.tree);
        }
    }

    fn visit_item_extern_crate(&mut self, import: &syn::ItemExternCrate) {
        assert!(import.ident != "self", "{:?} gives the crate a second name", self.at);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.note(path.segments.iter().map(|step| step.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        // What `build.rs` writes is only a list of data files.
        let is_unread =
            call.path.is_ident("include") && !call.tokens.to_string().contains("OUT_DIR");
        assert!(!is_unread, "{:?} includes code that is not read", self.at);
        self.visit_path(&call.path);
        self.read_tokens(&[], call.tokens.clone(), false);
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        assert!(!attribute.path().is_ident("path"), "{:?} is not where its name says", self.at);
        if let Meta::List(list) = &attribute.meta {
            self.read_tokens(&[], list.tokens.clone(), true);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}
