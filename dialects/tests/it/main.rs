mod adaptors;
mod aliases;
mod cir;
mod llvm;
