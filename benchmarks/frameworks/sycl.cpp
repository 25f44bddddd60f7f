// A SYCL program with a specialisation constant and a device_global. It builds its kernel once for each value.
#include <iostream>
#include <sycl/sycl.hpp>

constexpr sycl::specialization_id<int> factor(1);
sycl::ext::oneapi::experimental::device_global<int> offset;

int main() {
  sycl::queue queue(sycl::cpu_selector_v);
  int* values = sycl::malloc_shared<int>(64, queue);
  for (const int chosen : {3, 5, 3}) {
    const int start = 100 * chosen;
    queue.copy(&start, offset).wait();
    queue
        .submit([&](sycl::handler& handler) {
          handler.set_specialization_constant<factor>(chosen);
          handler.parallel_for(64, [=](sycl::item<1> i, sycl::kernel_handler kernel) {
            values[i] = offset + kernel.get_specialization_constant<factor>() * static_cast<int>(i[0]);
          });
        })
        .wait();
    std::cout << "result " << values[0] << ' ' << values[63] << '\n';
  }
  sycl::free(values, queue);
}
