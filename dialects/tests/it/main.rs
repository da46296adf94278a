mod cir;
mod index;
mod llvm;
