mod adaptors;
mod cir;
mod llvm;
