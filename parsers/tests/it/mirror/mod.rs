//! How Mirror's stores are read.

mod entries;
mod generated;
mod store;
mod stores;
mod windows;

use std::sync::LazyLock;

use protox::prost_reflect::DescriptorPool;

use crate::testdata::in_workspace;

/// `proto/mirror.proto`, compiled.
fn descriptors() -> &'static DescriptorPool {
    static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
        let mut compiler = protox::Compiler::new([in_workspace("proto")]).unwrap();
        compiler.open_file("mirror.proto").unwrap().descriptor_pool()
    });
    &POOL
}
