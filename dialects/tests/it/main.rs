mod cir;
mod index;
