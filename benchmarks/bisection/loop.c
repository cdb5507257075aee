// Takes the place of kernel.cu on a machine without a GPU.

#include <stdio.h>
#include <time.h>

#include "rounds.h"

int main(void) {
  volatile float value = 0;
  for (int sample = 0; sample < 9; ++sample) {
    const clock_t start = clock();
    for (int i = 0; i < ROUNDS * 400; ++i) value = value * 0.999f + 0.5f;
    printf("%s took %.5f ms\n", VERSION, 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC);
  }
}
