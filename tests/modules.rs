//! No top-level module of a crate depends on itself by way of others.
#![allow(clippy::panic, clippy::unwrap_used)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// For each top-level module, the others that it names.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// A crate's files, by their paths under `src`.
type Files = BTreeMap<String, String>;

#[test]
fn the_modules_of_the_library_form_no_circle() {
    assert_eq!(circle(&graph(&read("src"))), None);
}

#[test]
fn the_modules_of_the_parsers_form_no_circle() {
    assert_eq!(circle(&graph(&read("parsers/src"))), None);
}

#[test]
fn a_circle_is_found_through_re_exports_globs_root_items_and_super() {
    let mut files = Files::from(
        [
            ("lib.rs", "mod a; mod b; mod c; mod d;\npub use b::{B as Bee};\npub use c::*;\nstatic ALL: u8 = d::D;"),
            ("a.rs", "use crate::{Bee, b::{self, Other}};"),
            ("b/mod.rs", "fn make() -> crate::Sea {}"),
            ("c.rs", "pub struct Sea; use crate::ALL;"),
            ("d/deep.rs", "use super::super::a::A;"),
        ]
        .map(|(path, text)| (path.to_owned(), text.to_owned())),
    );
    assert_eq!(circle(&graph(&files)).unwrap(), "a -> b -> c -> lib -> d -> a");
    files.insert("d/deep.rs".into(), "use super::a; // Unlike crate::a::A.".into());
    assert_eq!(circle(&graph(&files)), None);
}

fn read(folder: &str) -> Files {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let paths = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    let file = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/");
        (name, std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"))
    };
    paths.filter(|path| path.extension().is_some_and(|own| own == "rs")).map(file).collect()
}

/// Items that `lib.rs` itself defines count as the module `lib`.
fn graph(files: &Files) -> Graph {
    let regex = |pattern| Regex::new(pattern).unwrap();
    let not_code = regex(r"(?m)(^|\s)//.*|^#\[cfg\(test\)\]\n.*mod \w+ \{(?s:.*?)\n\}");
    let (word, outward) = (regex(r"\w+"), regex(r"\bcrate::|(?:\bsuper::)+"));
    let code = |path: &str| not_code.replace_all(&files[path], "").into_owned();
    let words =
        |text: &str| Vec::from_iter(word.find_iter(text).map(|own| own.as_str().to_owned()));

    let root = code("lib.rs");
    let modules =
        Vec::from_iter(regex(r"\bmod (\w+);").captures_iter(&root).map(|own| own[1].to_owned()));
    let imports = regex(r"\buse (?:self::|crate::)?(\w+)([^;]*);");
    let exports = regex(r"(?m)^pub\S* (use [^;]*|\w+ \w+)");
    let mut homes = BTreeMap::new();
    for (_, [module, names]) in imports.captures_iter(&root).map(|own| own.extract()) {
        let front = [format!("{module}.rs"), format!("{module}/mod.rs")];
        let globbed = front.iter().filter(|path| names.contains('*') && files.contains_key(*path));
        let code: String = globbed.map(|path| code(path)).collect();
        for name in exports.find_iter(&code).flat_map(|export| words(export.as_str())) {
            homes.entry(name).or_insert(module);
        }
        homes.extend(words(names).into_iter().map(|name| (name, module)));
    }
    let home = |name: &str| match homes.get(name) {
        _ if modules.iter().any(|module| module == name) => name.to_owned(),
        Some(&module) => module.to_owned(),
        None if words(&root).iter().any(|own| own == name) => "lib".to_owned(),
        None => panic!("cannot tell which module `crate::{name}` is from"),
    };

    let own_items = imports.replace_all(&root, "");
    let named =
        regex(r"\b(\w+)::").captures_iter(&own_items).map(|own| own[1].to_owned()).collect();
    let mut graph = Graph::from([("lib".to_owned(), named)]);
    for path in files.keys().filter(|path| *path != "lib.rs") {
        let module = path.split(['/', '.']).next().unwrap();
        let (code, depth) = (code(path), path.trim_end_matches("/mod.rs").split('/').count());
        let to_root = |start: &str| start == "crate::" || start.matches("::").count() == depth;
        let starts = outward.find_iter(&code).filter(|start| to_root(start.as_str()));
        let named = starts.flat_map(|start| first_segments(&code[start.end()..])).map(home);
        graph.entry(module.to_owned()).or_default().extend(named.filter(|own| own != module));
    }
    graph
}

/// The `a` of `a::b`, or the `a` and `c` of `{a::{b}, c}`.
fn first_segments(tree: &str) -> Vec<&str> {
    let segment = |at: usize| {
        let rest = tree[at..].trim_start();
        assert!(!rest.starts_with('*'), "a glob of the crate's root hides what is used");
        rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().filter(|own| !own.is_empty())
    };
    let (mut segments, mut depth) = (Vec::from_iter(segment(0)), 0);
    for (at, c) in tree.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') => segments.extend(segment(at + 1)),
            _ => {}
        }
    }
    segments
}

/// Some circle, as `a -> b -> a`.
fn circle(graph: &Graph) -> Option<String> {
    // Modules that lead to no circle are dropped, until every one that is left leads to one.
    let mut left = graph.clone();
    while let Some(leaf) =
        left.keys().find(|own| left[*own].iter().all(|next| !left.contains_key(next))).cloned()
    {
        left.remove(&leaf);
    }
    let (mut walk, mut module) = (Vec::<&str>::new(), left.keys().next()?.as_str());
    while !walk.contains(&module) {
        walk.push(module);
        module = left[module].iter().find(|next| left.contains_key(*next))?;
    }
    let start = walk.iter().position(|own| *own == module)?;
    Some(format!("{} -> {module}", walk[start..].join(" -> ")))
}
