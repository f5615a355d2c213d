/* Casts eight numbers to FP8, and sums their products as a MAC unit with bfloat16 partials does. With tilesim
 * installed:
 *
 *   cc dot.c $(pkg-config --cflags --libs tilesim) -o dot
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <tilesim.h>

static int failure(void) {
  fprintf(stderr, "%s\n", tilesim_error());
  return 1;
}

int main(void) {
  const float numbers[8] = {1, 2, 3, 1000, 0.5F, 0.25F, -1, 0.3F};
  TilesimCast* cast = tilesim_cast_open("{from: float32, to: float8_e4m3fn, overflow: saturate}");
  TilesimDot* dot = tilesim_dot_open("{format: float8_e4m3fn, partials: bfloat16, mac: ieee}");
  if (cast == NULL || dot == NULL) return failure();

  uint64_t codes[8];
  for (int i = 0; i < 8; ++i) {
    uint32_t bits = 0;
    memcpy(&bits, &numbers[i], sizeof bits);
    if (tilesim_cast(cast, bits, 0, 0, &codes[i], NULL) != 0) return failure();
  }
  uint64_t sum = 0;
  uint32_t flags = 0;
  if (tilesim_dot(dot, codes, codes + 4, 4, 0, 0, &sum, &flags) != 0) return failure();
  printf("0x%04" PRIx64 ", %s\n", sum, (flags & TILESIM_INEXACT) != 0 ? "inexact" : "exact");

  tilesim_cast_close(cast);
  tilesim_dot_close(dot);
  return 0;
}
