/* The registers of the vanilla accelerator's TLM-2.0 block, for its driver. This header needs no library.
 *
 * Each register has 64 bits and is little-endian. It takes aligned accesses of 8 bytes, or of 4 bytes to
 * either half. Signed values are two's complement in all 64 bits. The values below are byte offsets.
 */
#ifndef TILESIM_VANILLA_REGISTERS_H
#define TILESIM_VANILLA_REGISTERS_H

/* A job is a convolution: for each group, a product [pixels, terms] x [terms, filters]. Pixels count through
 * the batch and the output's rows and columns, and terms through the channels and the kernel's rows and
 * columns. Strides are signed, and in bytes. While a job runs, a write to any of these is refused.
 */
enum {
  TILESIM_VANILLA_CONTROL = 0x000, /* Writing 1 starts the job. It reads as 1 until the job ends. */

  TILESIM_VANILLA_GROUPS = 0x008,
  TILESIM_VANILLA_BATCH = 0x010,
  TILESIM_VANILLA_CHANNELS = 0x018, /* The channels and the filters are those of one group. */
  TILESIM_VANILLA_FILTERS = 0x020,

  /* Tap t of output o reads input o * stride + t * dilation - padding, or zero outside the image. */
  TILESIM_VANILLA_ROW_INPUTS = 0x028,
  TILESIM_VANILLA_ROW_OUTPUTS = 0x030,
  TILESIM_VANILLA_ROW_TAPS = 0x038,
  TILESIM_VANILLA_ROW_STRIDE = 0x040,
  TILESIM_VANILLA_ROW_DILATION = 0x048,
  TILESIM_VANILLA_ROW_PADDING = 0x050,
  TILESIM_VANILLA_COLUMN_INPUTS = 0x058,
  TILESIM_VANILLA_COLUMN_OUTPUTS = 0x060,
  TILESIM_VANILLA_COLUMN_TAPS = 0x068,
  TILESIM_VANILLA_COLUMN_STRIDE = 0x070,
  TILESIM_VANILLA_COLUMN_DILATION = 0x078,
  TILESIM_VANILLA_COLUMN_PADDING = 0x080,

  TILESIM_VANILLA_INPUT_FORMAT = 0x088,
  TILESIM_VANILLA_INPUT_ADDRESS = 0x090,
  TILESIM_VANILLA_INPUT_GROUP_STRIDE = 0x098,
  TILESIM_VANILLA_INPUT_IMAGE_STRIDE = 0x0a0,
  TILESIM_VANILLA_INPUT_CHANNEL_STRIDE = 0x0a8,
  TILESIM_VANILLA_INPUT_PIXEL_STRIDE = 0x0b0, /* An image's pixels are numbered row by row. */

  TILESIM_VANILLA_FILTER_FORMAT = 0x0b8,
  TILESIM_VANILLA_FILTER_ADDRESS = 0x0c0,
  TILESIM_VANILLA_FILTER_GROUP_STRIDE = 0x0c8,
  TILESIM_VANILLA_FILTER_FILTER_STRIDE = 0x0d0,
  TILESIM_VANILLA_FILTER_TERM_STRIDE = 0x0d8,

  /* Integer operands need int32 results, and floats a float of up to 32 bits. */
  TILESIM_VANILLA_RESULT_FORMAT = 0x0e0,
  TILESIM_VANILLA_RESULT_ADDRESS = 0x0e8,
  TILESIM_VANILLA_RESULT_GROUP_STRIDE = 0x0f0,
  TILESIM_VANILLA_RESULT_IMAGE_STRIDE = 0x0f8,
  TILESIM_VANILLA_RESULT_CHANNEL_STRIDE = 0x100,
  TILESIM_VANILLA_RESULT_PIXEL_STRIDE = 0x108,

  TILESIM_VANILLA_INPUT_ZERO_POINT = 0x110, /* From -128 to 127. It is subtracted from integer inputs. */
  TILESIM_VANILLA_LOG2_SCALE = 0x118, /* From -32 to 31. It scales float sums before they are rounded. */

  /* Each block must fit the banks. With E bytes to an element of the operand:
   *   pixels * filters * 4                 <= RESULT_BANK_BYTES
   *   filters * terms * E                  <= FILTER_BANK_BYTES
   *   input channels * input pixels * E    <= INPUT_BANK_BYTES
   * If the terms are c * ROW_TAPS * COLUMN_TAPS, the block reads c input channels. If the pixels are
   * r * COLUMN_OUTPUTS and r divides ROW_OUTPUTS, it reads at most
   * ((r - 1) * ROW_STRIDE + (ROW_TAPS - 1) * ROW_DILATION + 1) * COLUMN_INPUTS input pixels.
   */
  TILESIM_VANILLA_BLOCK_PIXELS = 0x120,
  TILESIM_VANILLA_BLOCK_FILTERS = 0x128,
  TILESIM_VANILLA_BLOCK_TERMS = 0x130,
  TILESIM_VANILLA_FILTERS_OUTERMOST = 0x138, /* 0 or 1 */

  /* These are for packed or block-scaled operands, and otherwise stay 0. Starting a job clears them. */
  TILESIM_VANILLA_INPUT_ENCODING = 0x140,
  TILESIM_VANILLA_FILTER_ENCODING = 0x1f0
};

/* These are offsets within an encoding. Each of the three tables has a format, an address and four strides.
 * In an encoding a format is its number plus 1, and 0 is none.
 */
enum {
  TILESIM_VANILLA_ENCODING_ELEMENT = 0x00,
  TILESIM_VANILLA_ENCODING_PACKED = 0x08,
  TILESIM_VANILLA_ENCODING_BLOCK_ROWS = 0x10,
  TILESIM_VANILLA_ENCODING_BLOCK_LENGTH = 0x18,
  TILESIM_VANILLA_ENCODING_SCALES = 0x20,
  TILESIM_VANILLA_ENCODING_ZERO_POINTS = 0x50,
  TILESIM_VANILLA_ENCODING_TENSOR_SCALE = 0x80
};

/* Only the first two of these can be written, and that also while a job runs. */
enum {
  TILESIM_VANILLA_INTERRUPT = 0x400,        /* It becomes 1 when a job ends. Writing 1 acknowledges that. */
  TILESIM_VANILLA_INTERRUPT_ENABLE = 0x408, /* The interrupt port is high while this and the above are 1. */
  TILESIM_VANILLA_STATUS = 0x410,
  TILESIM_VANILLA_CYCLES = 0x418,        /* The job's cycles if the status is DONE, and otherwise 0. */
  TILESIM_VANILLA_FAULT_ADDRESS = 0x420, /* The refused transaction's address, after a BUS_ERROR. */
  TILESIM_VANILLA_ARRAY_ROWS = 0x428,
  TILESIM_VANILLA_ARRAY_COLUMNS = 0x430,
  TILESIM_VANILLA_INPUT_BANK_BYTES = 0x438,
  TILESIM_VANILLA_FILTER_BANK_BYTES = 0x440,
  TILESIM_VANILLA_RESULT_BANK_BYTES = 0x448,

  TILESIM_VANILLA_REGISTER_SPACE_BYTES = 0x1000 /* Map so many bytes to the block. */
};

/* These are the values of STATUS. */
enum {
  TILESIM_VANILLA_IDLE = 0, /* No job has started since the last reset. */
  TILESIM_VANILLA_RUNNING = 1,
  TILESIM_VANILLA_DONE = 2,
  TILESIM_VANILLA_INVALID_JOB = 3, /* The array cannot run the job, and has not touched memory. */
  TILESIM_VANILLA_BUS_ERROR = 4,   /* Memory refused a transaction. The result is incomplete. */
  TILESIM_VANILLA_MODEL_ERROR = 5  /* The simulation failed, as when the computer's memory is full. */
};

/* These are the formats' numbers. The architecture's `vanilla.operands` says which the array multiplies. */
enum {
  TILESIM_VANILLA_FLOAT32 = 1,
  TILESIM_VANILLA_FLOAT16 = 2,
  TILESIM_VANILLA_BFLOAT16 = 3,
  TILESIM_VANILLA_FLOAT8_143 = 4,
  TILESIM_VANILLA_FLOAT8_152 = 5,
  TILESIM_VANILLA_FLOAT8_E4M3B11FNUZ = 6,
  TILESIM_VANILLA_FLOAT8_E4M3FN = 7,
  TILESIM_VANILLA_FLOAT8_E5M2 = 8,
  TILESIM_VANILLA_FLOAT8_E3M4 = 9,
  TILESIM_VANILLA_BINARY8P3 = 10,
  TILESIM_VANILLA_BINARY8P4 = 11,
  TILESIM_VANILLA_FLOAT6_E2M3FN = 12,
  TILESIM_VANILLA_FLOAT6_E3M2FN = 13,
  TILESIM_VANILLA_FLOAT4_E2M1FN = 14,
  TILESIM_VANILLA_INT8 = 20,
  TILESIM_VANILLA_E8M0 = 20, /* A table of scales with this format holds biased exponents. */
  TILESIM_VANILLA_INT32 = 22,
  TILESIM_VANILLA_INT4 = 24,
  TILESIM_VANILLA_TF32 = 25
};

#endif
