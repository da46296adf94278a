mod files;
mod generator;
mod interpreter;
mod limits;
mod nests;
mod random_programs;
