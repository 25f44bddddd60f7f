// A SYCL program whose kernel reaches unified memory directly, through a structure, and through a table of rows.
#include <iostream>
#include <sycl/sycl.hpp>

struct Matrix {
  float** rows;
  int count;
};

int main() {
  constexpr int length = 1024;
  sycl::queue queue(sycl::cpu_selector_v);
  const Matrix matrix{sycl::malloc_shared<float*>(3, queue), 3};
  for (int row = 0; row < matrix.count; ++row) {
    matrix.rows[row] = sycl::malloc_device<float>(length, queue);
    queue.fill(matrix.rows[row], 0.5F + static_cast<float>(row), length).wait();
  }
  float* sums = sycl::malloc_shared<float>(length, queue);
  queue
      .parallel_for<class SumOfRows>(length,
                                     [=](sycl::id<1> i) {
                                       sums[i] = static_cast<float>(i[0]);
                                       for (int row = 0; row < matrix.count; ++row) sums[i] += matrix.rows[row][i];
                                     })
      .wait();
  std::cout << "result " << sums[length - 1] << '\n';
}
