mod generator;
mod interpreter;
mod random_programs;
