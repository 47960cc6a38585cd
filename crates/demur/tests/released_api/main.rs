//! Every public item of version 0.1.0, as its rustdoc listed them. There is nothing to run: if this compiles,
//! so does a program written against that version. An error here is a broken promise, so fix the library
//! and leave these files alone. Items that were hidden from the docs were not promised.

#![recursion_limit = "256"]
#![allow(dead_code, reason = "the checks are only compiled")]

use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};

/// All the auto traits, which a type loses without a word when it gains a private field that lacks one.
trait Plain: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe {}

impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe> Plain for T {}

/// A value's exact type. Assigning the value itself would let a coercion hide a change.
fn type_of<T>(_: &T) -> PhantomData<T> {
    PhantomData
}

/// Stands for a value of any type, in code that never runs.
fn any<T>() -> T {
    unreachable!()
}

/// Turns a list of declarations into code that uses each of them.
///
/// Generics and `where` clauses come first, in brackets. `impl Type: [Traits]` lists what a type implements.
/// A struct or enum that ends in `..` may grow, and any other must stay as it is.
macro_rules! released {
    () => {};
    (use $path:path; $($rest:tt)*) => {
        const _: () = {
            #[allow(unused_imports, reason = "the path only has to exist")]
            use $path;
        };
        released!($($rest)*);
    };
    (const $($name:ident)::+: $type:ty; $($rest:tt)*) => {
        const _: $type = $($name)::+;
        released!($($rest)*);
    };
    (struct $name:ident $fields:tt; $($rest:tt)*) => {
        const _: fn(&$name) = |value| fields!(value, [$name] $fields);
        released!($($rest)*);
    };
    (enum $name:ident { $($variant:ident $(($($tuple:ty),*))? $({$($fields:tt)*})?),* $(,)? }; $($rest:tt)*) => {
        const _: fn(&$name) = |value| match value {
            $($name::$variant { .. } => {})*
        };
        released!(enum $name { $($variant $(($($tuple),*))? $({$($fields)*})?,)* .. }; $($rest)*);
    };
    (enum $name:ident { $($variant:ident $(($($tuple:ty),*))? $({$($fields:tt)*})?,)* .. }; $($rest:tt)*) => {
        $(const _: fn(&$name) = variant!($name::$variant $(($($tuple),*))? $({$($fields)*})?);)*
        released!($($rest)*);
    };
    (for $generics:tt where $bounds:tt $($rest:tt)*) => { released!(@ $generics $bounds $($rest)*); };
    (for $generics:tt $($rest:tt)*) => { released!(@ $generics [] $($rest)*); };
    (@ [$($generics:tt)*] [$($bounds:tt)*] impl $type:ty: [$($traits:tt)*]; $($rest:tt)*) => {
        const _: () = {
            #[allow(clippy::implied_bounds_in_impls, reason = "each trait is listed")]
            fn implements<$($generics)*>(value: $type) -> impl $($traits)* where $($bounds)* {
                value
            }
        };
        released!($($rest)*);
    };
    (@ [$($generics:tt)*] [] type $alias:ty = $type:ty; $($rest:tt)*) => {
        const _: () = {
            fn same<$($generics)*>(value: ($alias,)) -> ($type,) {
                value
            }
        };
        released!($($rest)*);
    };
    (@ $generics:tt $bounds:tt const fn $($rest:tt)*) => { released!(@ $generics $bounds [const] $($rest)*); };
    (@ $generics:tt $bounds:tt fn $($rest:tt)*) => { released!(@ $generics $bounds [] $($rest)*); };
    (
        @ [$($generics:tt)*] [$($bounds:tt)*] [$($constness:tt)?]
        $($name:ident)::+($($argument:ident: $type:ty),*) $(-> $result:ty)?; $($rest:tt)*
    ) => {
        const _: () = {
            // The result is wrapped before it is returned, so that it is not coerced.
            #[allow(clippy::all, unused_parens, reason = "the signature is the released one")]
            $($constness)? fn call<$($generics)*>($($argument: $type),*) -> (($($result)?),) where $($bounds)* {
                let result = ($($name)::+($($argument),*),);
                result
            }
        };
        released!($($rest)*);
    };
    (@ $($unknown:tt)*) => { compile_error!("not a declaration"); };
    ($($rest:tt)*) => { released!(@ [] [] $($rest)*); };
}

/// A closure that uses one variant: it builds those without named fields, and takes the others apart.
macro_rules! variant {
    ($name:ident::$variant:ident) => {
        |_| { let _: $name = $name::$variant; }
    };
    ($name:ident::$variant:ident($($type:ty),*)) => {
        |_| { let _ = $name::$variant($(crate::any::<$type>()),*); }
    };
    ($name:ident::$variant:ident $fields:tt) => {
        |value| fields!(value, [$name::$variant] $fields)
    };
}

/// Takes a struct or variant apart. Without `..` that compiles only while users can also build it.
macro_rules! fields {
    ($value:ident, [$($name:tt)*] { $($field:ident: $type:ty),* }) => {
        fields!($value, [$($name)*] { $($field: $type,)* } [])
    };
    ($value:ident, [$($name:tt)*] { $($field:ident: $type:ty,)* .. }) => {
        fields!($value, [$($name)*] { $($field: $type,)* } [..])
    };
    ($value:ident, [$($name:tt)*] { $($field:ident: $type:ty,)* } [$($others:tt)?]) => {{
        #[allow(irrefutable_let_patterns, reason = "a struct always matches")]
        if let $($name)* { $($field,)* $($others)? } = $value {
            $(
                let found = crate::type_of($field);
                let _: std::marker::PhantomData<$type> = found;
            )*
        }
    }};
}

mod arff;
mod core;
mod credal;
mod data;
mod decide;
mod experiment;
mod learn;
mod model;
mod report;
mod review;
mod vision;
