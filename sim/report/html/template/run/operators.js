// Describes one operator of the JSON report in words.

const dramBytesOf = (op) => op.dram_read_bytes + op.dram_written_bytes;
const unitName = (unit) => (unit === "vanilla" ? "array" : unit);
const formatsOf = (op) => distinct([op.format ?? op.dtype, op.weight_format].filter(Boolean)).join(" × ");

/** Counts the steps in which a tile works through its shard. */
function stepsOf({plan, division}) {
  const product = (splits = {}) => Object.values(splits).reduce((a, b) => a * b, 1);
  return division?.steps ?? product(plan.serial) * product(plan.patch_steps);
}

function splitsText(label, splits = {}, least = 2) {
  const parts = Object.entries(splits).filter(([, count]) => count >= least);
  return parts.length > 0 && `${label} ${parts.map(([name, count]) => `${name} ${count}`).join(" × ")}`;
}

function planText({plan, division, tiles, winograd_tile: tile}) {
  return [
    tile && `Winograd F(${tile}×${tile}, 3×3)`,
    splitsText("in parallel", (division ?? plan).parallel) || (tiles > 0 && `on ${counted(tiles, "tile")}`),
    splitsText("in series", plan.serial),
    splitsText("patches in series", plan.patch_steps),
    division ? splitsText("blocks of", division.block) : splitsText("blocks of", plan.block, 1),
    plan.filters_outermost && "filters outermost",
    plan.transpose_first && "input transposed first",
    plan.swap_operands && "operands swapped",
    plan.pack_kernel && "kernel packed into channels",
    plan.groups_in_lanes && "groups in lanes",
  ].filter(Boolean)
    .join("; ");
}

// Each trait is a reason why an operator may be slower than its size suggests. `detail` is false if it lacks the trait.
const TRAITS = [
  {name: "slow path", kind: "alarm", verb: "took a slow path", detail: (op) => op.slow_path},
  {name: "fallback", kind: "alarm", verb: "fell back to another unit", detail: (op) => op.fallback},
  {name: "spilled", verb: "kept activations in DRAM (spilled)", detail: (op) => op.spilled?.join(", ")},
  {name: "streamed", verb: "read weights from DRAM (streamed)", detail: (op) => op.streamed?.join(", ")},
  {
    name: "in steps",
    kind: "plain",
    verb: "ran in several steps, to fit in SRAM or to overlap transfers",
    detail: (op) => stepsOf(op) > 1 && counted(stepsOf(op), "step"),
  },
];

/** Returns text such as "compute 1,200, sync 40", without the amounts that are zero. */
function amountsText(amounts, text = integerText) {
  const entries = Object.entries(amounts).filter(([, amount]) => amount > 0);
  return entries.map(([name, amount]) => `${unitName(name)} ${text(amount)}`).join(", ");
}

function operatorDetails(run, op) {
  const formats = {operands: op.format && formatsOf(op), "keys and values": op.kv_format, partials: op.partials};
  const bytes = {
    "read from DRAM": op.dram_read_bytes,
    "written to DRAM": op.dram_written_bytes,
    exchanged: op.exchanged_bytes,
  };
  return definitions([
    ["name", op.name],
    ["result", `${op.dtype} [${op.shape.join(", ")}]`],
    ["formats", Object.entries(formats).filter(([, name]) => name).map((pair) => pair.join(" ")).join(", ")],
    ["fused", op.fused?.map((part) => `${part.name} (${part.op})`).join(", ")],
    ["ran on", op.unit === "tiles" ? counted(op.tiles, "tile") : `the ${unitName(op.unit)}`],
    ["plan", planText(op)],
    ...TRAITS.map(({name, detail}) => [name, detail(op)]),
    ["compiler habits", op.compiler_habits?.join(", ")],
    ["what if", operatorWhatIfText(run, op)],
    ["cycles", amountsText(op.breakdown)],
    ["busy cycles", amountsText(op.busy)],
    ["bound", op.unit !== "tiles" && op.bound],
    [
      "on the array",
      op.array &&
        `${counted(op.array.jobs, "job")}, ${counted(op.array.steps, "block")}; larger ` +
          `buffers would spare ${counted(op.array.refill_cycles, "cycle")} of refills`
    ],
    ["estimated cycles", amountsText(op.unit_estimates ?? {})],
    ["MACs", amountsText({direct: op.macs, issued: op.issued_macs})],
    ["bytes", amountsText(bytes, bytesText)],
    ["energy", amountsText(op.energy, (joules) => withPrefix(joules, "J"))],
    ["SQNR", op.numerics && errorText(op)],
    ["SQNR by cause", op.diagnosis && diagnosisText(op.diagnosis)],
  ]);
}
