//! An OpenCL kernel compiler and runtime.
