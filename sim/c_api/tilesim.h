/* Bit-exact casts and dot products, as a golden model for a test bench. Link with -ltilesim, which needs no
 * SystemC. The manual's embedding.md lists the keys of a description.
 *
 * Open a unit once, from a description in YAML, and call it as often as you like. Any number of threads may
 * use these functions, and share units. They print nothing and never exit. One that fails returns NULL or -1
 * and writes no result, and tilesim_error() then says why.
 *
 * A code is a number's bit pattern, in the low bits of a uint64_t. The other bits must be zero, also for a
 * negative integer. In a format with block scales, each code holds its element in bits 0 to 7, the code of
 * its block's scale from bit 8, and any float32 scale of the tensor in bits 32 to 63.
 */
#ifndef TILESIM_H
#define TILESIM_H

/* NOLINTBEGIN(modernize-*): this header is C too. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These are IEEE 754's exception flags, in the bits that RISC-V's fflags gives them. */
enum { TILESIM_INEXACT = 1, TILESIM_UNDERFLOW = 2, TILESIM_OVERFLOW = 4, TILESIM_INVALID = 16 };

typedef struct TilesimCast TilesimCast;
typedef struct TilesimDot TilesimDot;

/* Says why this thread's last failed call failed. The text lasts until the next one fails. */
const char* tilesim_error(void);

/* A description is such as "{from: float32, to: float8_e4m3fn, overflow: saturate}". */
TilesimCast* tilesim_cast_open(const char* description);
void tilesim_cast_close(TilesimCast* cast);

/* Rounds code * 2^log2_scale once, and returns 0. The scale is from -32 to 31. `index` selects the random
 * bits of stochastic rounding, as an element's place does in `tilesim cast`. `flags` may be NULL.
 */
int tilesim_cast(const TilesimCast* cast, uint64_t code, int log2_scale, int64_t index, uint64_t* result,
                 uint32_t* flags);

/* Casts a row of codes, the first of which has `index`. Only this function casts to a format with block
 * scales. The row is then a whole tensor, and its blocks start at its first code.
 */
int tilesim_cast_row(const TilesimCast* cast, const uint64_t* codes, int64_t count, int log2_scale,
                     int64_t index, uint64_t* results);

/* A description is such as "{format: float8_e4m3fn, partials: float32, mac: h100}". */
TilesimDot* tilesim_dot_open(const char* description);
void tilesim_dot_close(TilesimDot* dot);

/* Computes c + 2^log2_scale * (a . b) as the MAC unit does, and returns 0. `flags` may be NULL. */
int tilesim_dot(const TilesimDot* dot, const uint64_t* a, const uint64_t* b, int64_t count, uint64_t c,
                int log2_scale, uint64_t* result, uint32_t* flags);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
