//! The two crates as Rust code: their public items, and how their modules depend on each other.
//!
//! The `release_1` modules are checked by the compiler: they build only while a program that was
//! written against release 1 would. Never change or remove a line in them.
#![allow(clippy::panic, clippy::type_complexity, clippy::unwrap_used)]

/// The type has those traits, and can be shared between threads.
macro_rules! implements {
    ($name:ty: $($bound:path),*) => {
        const _: fn() = || {
            fn check<T: Send + Sync $(+ $bound)*>() {}
            check::<$name>();
        };
    };
}

/// The struct has those traits, and public fields of exactly those types.
macro_rules! structure {
    ($name:ty: [$($bound:path),*] $($field:ident: $kind:ty),* $(,)?) => {
        implements!($name: $($bound),*);
        $(const _: fn(&mut $name) -> *mut $kind = |value| &raw mut value.$field;)*
    };
}

/// The enum has those traits, and variants whose fields have exactly those types.
macro_rules! enumeration {
    ($name:ty: [$($bound:path),*] $($variant:ident $({ $($field:tt: $kind:ty),* })?),* $(,)?) => {
        implements!($name: $($bound),*);
        const _: fn(&mut $name) = |value| {
            type Enum = $name;
            $(
                if let Enum::$variant { $($($field: _),*)? } = value {}
                $($(if let Enum::$variant { $field: field, .. } = value {
                    let _: *mut $kind = &raw mut *field;
                })*)?
            )*
        };
    };
}

/// Each function or constant has that type.
macro_rules! signatures {
    ($($item:expr => $kind:ty;)*) => { $(const _: $kind = $item;)* };
}

mod modules;
mod release_1;
mod release_1_parsers;
