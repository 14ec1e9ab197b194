//! Reads each output format back as its consumer would.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use boon::{Compiler, SchemaIndex, Schemas};
use serde_json::Value;

use crate::sandbox::Run;

/// The SARIF 2.1.0 schema, from the copy that the serde-sarif crate ships.
static SARIF: LazyLock<(Schemas, SchemaIndex)> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--filter-platform=host-tuple"]);
    let metadata = Run::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR")), "").exits(0).json();
    let packages = metadata["packages"].as_array().unwrap();
    let package = packages.iter().find(|package| package["name"] == "serde-sarif").unwrap();
    let path =
        Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json");
    let schema = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    compile(schema)
});

fn compile(schema: Value) -> (Schemas, SchemaIndex) {
    let (mut compiler, mut schemas) = (Compiler::new(), Schemas::new());
    compiler.enable_format_assertions();
    compiler.add_resource("urn:schema:own", schema).unwrap();
    let index = compiler.compile("urn:schema:own", &mut schemas).unwrap();
    (schemas, index)
}

#[track_caller]
pub fn assert_fits(schema: &Value, document: &Value) {
    let (schemas, index) = compile(schema.clone());
    if let Err(error) = schemas.validate(document, index) {
        panic!("{error:#}");
    }
}

/// The one run of a SARIF log, which must be valid.
#[track_caller]
pub fn sarif(run: &Run) -> Value {
    let (mut log, (schemas, index)) = (run.json(), &*SARIF);
    if let Err(error) = schemas.validate(&log, *index) {
        panic!("{error:#}");
    }
    log["runs"][0].take()
}

/// Each JUnit test's name, and its child element: `failure`, `error`, `skipped` or none.
pub fn junit(run: &Run) -> Vec<[String; 2]> {
    let document = roxmltree::Document::parse(&run.stdout).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    let case = |case: roxmltree::Node<'_, '_>| {
        let outcome = case.first_element_child().map_or("", |child| child.tag_name().name());
        [case.attribute("name").unwrap(), outcome].map(str::to_owned)
    };
    cases.map(case).collect()
}

/// The records of a CSV file, the header first.
pub fn csv(run: &Run) -> Vec<Vec<String>> {
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).from_reader(run.stdout.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

pub fn json_lines(run: &Run) -> Vec<Value> {
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
