//! How Mirror's stores are read.

mod entries;
mod generated;
mod store;
mod stores;
mod windows;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use protox::prost_reflect::DescriptorPool;

fn in_workspace(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// `proto/mirror.proto`, compiled.
fn descriptors() -> &'static DescriptorPool {
    static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
        let mut compiler = protox::Compiler::new([in_workspace("proto")]).unwrap();
        compiler.open_file("mirror.proto").unwrap().descriptor_pool()
    });
    &POOL
}
