/* Runs one convolution on the simulated array. From the top folder, after a build:
 *
 *   cc examples/conv2d.c -Isim/c_api -Lbuild -ltilesim_vanilla -Wl,-rpath,"$PWD/build" -o build/conv2d
 *   TILESIM_ARCH=systolic build/conv2d
 */
#include <inttypes.h>
#include <stdio.h>
#include <tilesim_vanilla.h>

int main(void) {
  float image[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float kernel[3][3] = {{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  float result[2][3];

  /* The image's width comes before its height, and the kernel's height before its width. */
  if (my_ai_hw_conv2dnchw(image[0], kernel[0], result[0], 1, 3, 2, 1, 3, 3) != 0) return 1;

  for (int row = 0; row < 2; ++row) printf("%g %g %g\n", result[row][0], result[row][1], result[row][2]);
  printf("%" PRId64 " cycles\n", tilesim_vanilla_cycles());
  return 0;
}
