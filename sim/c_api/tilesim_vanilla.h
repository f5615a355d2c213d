/* Runs convolutions on the simulated MAC array, as TVM's UMA calls them. Link with -ltilesim_vanilla.
 *
 * The environment variable TILESIM_ARCH names the architecture, as a preset or a file. It is read by the
 * first call that succeeds in loading it. Calls from several threads take turns.
 */
#ifndef TILESIM_VANILLA_H
#define TILESIM_VANILLA_H

#include <stdint.h> /* NOLINT(modernize-deprecated-headers): this header is C too. */

#ifdef __cplusplus
extern "C" {
#endif

/* ifmap [ic, ih, iw] and weights [oc, ic, kh, kw] give result [oc, ih, iw], all row-major. The stride is 1,
 * and a kernel of size k has k / 2 zeros before the image and (k - 1) / 2 after it.
 *
 * Returns 0. If a pointer is null, a size is not positive, the architecture cannot run the convolution, or
 * the process has a SystemC model of its own, it says why on stderr, writes no result and returns -1.
 */
int my_ai_hw_conv2dnchw(float* ifmap, float* weights, float* result, int oc, int iw, int ih, int ic, int kh,
                        int kw);

/* Runs the same convolution on int8, with exact int32 sums. The caller must apply any zero points. */
int my_ai_hw_conv2dnchw_int8(int8_t* ifmap, int8_t* weights, int32_t* result, int oc, int iw, int ih, int ic,
                             int kh, int kw);

/* Returns the cycles of all calls so far, at the architecture's clock_mhz. */
int64_t tilesim_vanilla_cycles(void); /* NOLINT(modernize-redundant-void-arg) */

#ifdef __cplusplus
}
#endif

#endif
