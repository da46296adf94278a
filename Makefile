# Each target installs what it needs and does not find, and says so.
.PHONY: demo test bench

# Draw a picture with Kiln, and time it against the driver's compiler.
demo:
	@scripts/demo.sh

# Run every lint and test.
test:
	@scripts/test.sh

# Time kernels/ on Kiln, pocl 7.1 and Intel's runtime.
bench:
	@scripts/bench.sh
