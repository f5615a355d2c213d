#include "isa/text/text.hpp"

#include "tests/helpers/matchers.hpp"

namespace tilesim::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view every_instruction = R"(tilesim-program 1
tensor "x \"quoted\"\x0a" format=float16 shape=[2,3] address=64

section load
sync tiles=0-15
load live=1 element_bytes=4 source=0 destination=8

section op "y"
sync tiles=0,2,5-8,10-16/3
transfer live=0 element_bytes=2 source=0 destination=64 axis=0>0,0@0>0@0*1,0@0>8@0*1 axis=2>4,1@-2>3@6*5
fill tiles=3 element_bytes=1 shape=[4,2] destination=8[-2,1]
copy tiles=0-1 element_bytes=8 shape=[] source=0[] destination=8[]
cast tiles=1 from=float32 to=float8_152 count=9 source=0 destination=64 rounding=up overflow=saturate log2_scale=@4[] checked=0
reduce tiles=1 from=float32 to=float16 depth=2 shape=[3] source=0[12,4] destination=32[2] bias_format=bfloat16 bias=48[0]
map tiles=1 shape=[3] source=float16:0[2] source=int64:8[0] step=float64:add($0,-0.1) step=int32:select($1,%0,1e+30) destination=int8:64[1]
fold tiles=1 function=maximum running=1 shape=[2] terms=[3] source=int8:0[3,1] destination=float32:8[12,4]
lookup tiles=1 search=1 entries=9 shape=[2] keys=float32:0[4] table=float64:8[8,0] destination=96[4]
transform tiles=1 arithmetic=float16 outputs=1 inputs=2 coefficients=[1,-0.25] shape=[3] source=float8_143:0[6,3,1] destination=float16:16[0,0,2] source_scales=[1,2,3,-40] destination_scales=[] checked=0 headroom=2 bias=float32:32[4]
matrix tiles=2 input_format=float8_143 weight_format=float8_152 partials_format=float16 block_inputs=32 block_outputs=16 groups=1 batch=2 rows=3 columns=4 kernel_rows=5 kernel_columns=6 in_blocks=7 out_blocks=8 input=0[1,2,3,4,5,6] weights=8[1,2,3,4] partials=16[5,6,7,8] accumulate=1 log2_scale=-3 checked=1
result element_bytes=2 source=0 destination=0 axis=2>2,0@0>0@0*6

section store
store live=0 element_bytes=1 source=0 destination=0
)";

std::string program_refusal(const std::string& instructions) {
  return message_of<InputError>([&] { section_of(instructions); });
}

TEST(ProgramText, IsWrittenAsItWasRead) {
  const Program program = parse_program(every_instruction, "p.txt");
  std::string text = header_text(program.tensors);
  for (const Section& section : program.sections) text += to_text(section);
  EXPECT_EQ(text, every_instruction);
  EXPECT_EQ(program.tensors.front().name, "x \"quoted\"\n");
  EXPECT_THAT(program.sections[1].instructions[0].tiles, testing::ElementsAre(0, 2, 5, 6, 7, 8, 10, 13, 16));
}

TEST(ProgramText, AnySetOfTilesSurvives) {
  Random random(4);
  for (int trial = 0; trial < 200; ++trial) {
    TileSet tiles{static_cast<TileId>(random.between(0, 2))};
    while (random.between(0, 9) > 0) {
      tiles.push_back(tiles.back() + static_cast<TileId>(random.between(1, 3)));
    }
    const std::string text = to_text({.instructions = {{Sync(), tiles}}});
    EXPECT_EQ(parse_program(header_text({}) + text, "p.txt").sections[0].instructions[0].tiles, tiles)
        << text;
  }
}

TEST(ProgramText, TakesCommentsAndIndents) {
  const Program program =
      parse_program("# mine\ntilesim-program 1\nsection load\n  sync\ttiles=1 # all\n", "p.txt");
  EXPECT_THAT(program.sections.at(0).instructions.at(0).tiles, testing::ElementsAre(1));
}

TEST(ProgramText, MistakesAreNamedWithTheirLine) {
  EXPECT_THAT(program_refusal("\nsynk tiles=0"),
              HasSubstr("p.txt:4: unknown instruction 'synk'; did you mean 'sync'?"));
  EXPECT_THAT(program_refusal("sync"), HasSubstr("the field 'tiles' is missing"));
  EXPECT_THAT(program_refusal("sync tiles=0 tiles=1"), HasSubstr("given twice"));
  EXPECT_THAT(program_refusal("sync tiles=3,1"), HasSubstr("in tiles: expected a number from 4"));
  EXPECT_THAT(program_refusal("fill tiles=0 element_bytes=3 shape=[] destination=0[]"),
              HasSubstr("1, 2, 4 or 8"));
  EXPECT_THAT(program_refusal("fill tiles=0 element_bytes=1 shape=[2] destination=0[1,1]"),
              HasSubstr("expected 1 strides"));
  EXPECT_THAT(message_of<InputError>([] { parse_program("tilesim-program 2", "p.txt"); }),
              HasSubstr("p.txt:1: not a program"));
}

TEST(ProgramText, DamageIsRefusedOrRead) {
  Random random(5);
  int refused = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::string text(every_instruction);
    text.erase(random.between(0, std::ssize(text) - 1), random.between(1, 4));
    const std::string message = message_of<InputError>([&] { parse_program(text, "p.txt"); });
    refused += message.starts_with("p.txt:") ? 1 : 0;
  }
  EXPECT_GT(refused, 800);
}

}  // namespace
}  // namespace tilesim::test
