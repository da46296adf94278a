mod files;
mod generator;
mod interpreter;
mod limits;
mod random_programs;
