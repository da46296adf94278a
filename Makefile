# Each target installs what it needs and does not find, and says so.
.PHONY: fuzz install uninstall dist demo test conformance bench gpu-test gpu-bundle

# Draw a picture with Kiln, and time it against the driver's compiler.
demo:
	@scripts/demo.sh

# Install Kiln in PREFIX, which is /usr/local by default, and register its driver; or undo both.
install uninstall:
	@scripts/package.sh $@

# Pack Kiln as an archive, a Debian package and a wheel, in target/dist.
dist:
	@scripts/package.sh dist

# Run every lint and test.
test:
	@scripts/test.sh

# Run the outside suites and the long sweeps whole. SUITES="piglit random" picks some.
conformance:
	@scripts/conformance.sh $(SUITES)

# Time Kiln against pocl 7.1, Intel's runtime and OpenBLAS. PARTS="kernels sgemm" picks parts.
bench:
	@scripts/bench.sh $(PARTS)

# Run the kernel tests and the benchmark on this machine's GPU, or on pocl if it has none.
gpu-test:
	@scripts/gpu-test.sh

# Pack that run for a machine with no network, Rust or LLVM.
gpu-bundle:
	@scripts/bundle.sh

# Fuzz the preprocessor, the parser, the IR's text, launch files and SPIR-V, for 15 minutes each.
fuzz:
	@scripts/fuzz.sh
