mod address;
mod files;
mod generator;
mod index;
mod interpreter;
mod limits;
mod nests;
mod random_programs;
