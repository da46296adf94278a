//! Translates modules in the llvm dialect, and has `spirv-val` judge what comes out.

mod builtins;
mod modules;
mod refusals;
mod support;
