// Boost.Compute, clFFT and ViennaCL. It prints what jobs.py does, and takes the same argument.
#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <chrono>
#include <clFFT.h>
#include <complex>
#include <numeric>
#include <random>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>

namespace compute = boost::compute;

static double budget;

static void job(const char *name, std::function<void()> call, std::function<bool()> is_right) {
    using clock = std::chrono::steady_clock;
    bool was_right = false;
    std::vector<double> samples;
    for (double spent = 0; samples.size() < 3 || spent < budget;) {
        auto start = clock::now();
        call();
        samples.push_back(std::chrono::duration<double>(clock::now() - start).count());
        if (samples.size() == 1)
            was_right = is_right();
        else
            spent += samples.back();
    }
    std::sort(samples.begin() + 1, samples.end());
    printf("{\"job\": \"%s\", \"first\": %g, \"warm\": %g, \"is_right\": %d}\n", name,
           samples[0], samples[(samples.size() + 1) / 2], was_right && is_right());
}

static void algorithms(compute::command_queue &queue) {
    std::vector<unsigned> numbers(1 << 20), expected(numbers.size());
    std::generate(numbers.begin(), numbers.end(), std::mt19937(1));
    compute::vector<unsigned> in(numbers.begin(), numbers.end(), queue);
    compute::vector<unsigned> out(numbers.size(), queue.get_context());
    auto is_expected = [&] {
        std::vector<unsigned> result(numbers.size());
        compute::copy(out.begin(), out.end(), result.begin(), queue);
        return result == expected;
    };

    std::partial_sort_copy(numbers.begin(), numbers.end(), expected.begin(), expected.end());
    auto sort = [&] {
        compute::copy(in.begin(), in.end(), out.begin(), queue);
        compute::sort(out.begin(), out.end(), queue);
        queue.finish();
    };
    job("Boost sort", sort, is_expected);

    std::partial_sum(numbers.begin(), numbers.end(), expected.begin());
    auto scan = [&] {
        compute::inclusive_scan(in.begin(), in.end(), out.begin(), queue);
        queue.finish();
    };
    job("Boost scan", scan, is_expected);

    unsigned sum;
    auto reduce = [&] { compute::reduce(in.begin(), in.end(), &sum, queue); };
    job("Boost reduce", reduce, [&] { return sum == expected.back(); });
}

// The transform of one pulse is a plane wave.
static void transform(compute::command_queue &queue) {
    const size_t side = 512, sides[] = {side, side}, bytes = 8 * side * side;
    std::vector<std::complex<float>> values(side * side);
    values[side + 2] = 1;
    clfftSetupData setup;
    clfftInitSetupData(&setup);
    clfftSetup(&setup);
    clfftPlanHandle plan;
    clfftCreateDefaultPlan(&plan, queue.get_context().get(), CLFFT_2D, sides);
    clfftSetResultLocation(plan, CLFFT_OUTOFPLACE);
    compute::buffer in(queue.get_context(), bytes), out(queue.get_context(), bytes);
    queue.enqueue_write_buffer(in, 0, bytes, values.data());
    auto call = [&] {
        clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue.get(), 0, 0, 0, &in.get(), &out.get(), 0);
        queue.finish();
    };
    job("clFFT", call, [&] {
        queue.enqueue_read_buffer(out, 0, bytes, values.data());
        for (size_t i = 0; i < values.size(); i++) {
            double turns = double((i / side + 2 * (i % side)) % side) / side;
            if (!(std::abs(values[i] - std::polar<float>(1, -2 * M_PI * turns)) < 1e-4))
                return false;
        }
        return true;
    });
}

// Conjugate gradients on a grid's Laplacian.
static void solve() {
    const unsigned side = 128, count = side * side;
    std::vector<std::map<unsigned, double>> rows(count);
    for (unsigned i = 0; i < count; i++) {
        rows[i][i] = 4.1;
        if (i % side)
            rows[i][i - 1] = rows[i - 1][i] = -1;
        if (i >= side)
            rows[i][i - side] = rows[i - side][i] = -1;
    }
    viennacl::compressed_matrix<double> matrix;
    std::vector<double> ones(count, 1), x(count);
    auto call = [&] {
        if (matrix.size1() == 0)
            viennacl::copy(rows, matrix);
        viennacl::vector<double> right(count);
        viennacl::copy(ones, right);
        viennacl::vector<double> solution =
            viennacl::linalg::solve(matrix, right, viennacl::linalg::cg_tag(1e-8, 200));
        viennacl::copy(solution, x);
    };
    job("ViennaCL solver", call, [&] {
        return std::all_of(rows.begin(), rows.end(), [&](auto &row) {
            double sum = 0;
            for (auto [column, value] : row)
                sum += value * x[column];
            return fabs(sum - 1) < 1e-5;
        });
    });
}

int main(int, char **arguments) {
    budget = atof(arguments[1]);
    auto queue = compute::system::default_queue();
    algorithms(queue);
    transform(queue);
    solve();
    // The libraries release their objects after the driver has gone.
    fflush(stdout);
    _exit(0);
}
