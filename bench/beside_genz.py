"""Times tilesim beside GenZ, an analytical model of language models, in one run, on one thread.

Both give the time to the first token and for each further one. Prints a Markdown table, and exits with 1 if a goal is
missed.
"""

import sys
from pathlib import Path

from measure import Row, process_cost, run_benchmark

PROMPT_TOKENS, NEW_TOKENS = 2048, 128
# The chip has the peak rate, the capacity and the bandwidth of the preset `hbm`.
PEER = f"""
from GenZ import decode_moddeling, prefill_moddeling
chip = {{"Flops": 786, "Memory_size": 192, "Memory_BW": 2000, "ICN": 300, "real_values": True}}
case = {{"model": "meta-llama/llama-3.1-8b", "input_tokens": {PROMPT_TOKENS}, "system_name": chip, "bits": "bf16"}}
print(prefill_moddeling(**case)["Latency"], decode_moddeling(**case, output_tokens={NEW_TOKENS}, Bb=1)["Latency"])
"""


def measure(tilesim: Path, _folder: Path) -> list[Row]:
    flags = f"--arch hbm --timing-only --threads 1 --tokens {PROMPT_TOKENS} --new-tokens {NEW_TOKENS}".split()
    peer_s, peer_mb = process_cost([sys.executable, "-c", PEER])
    peer = f"GenZ on the 8B model, {peer_s:.1f} s and {peer_mb:.0f} MB"
    rows = []
    for name, times in (("llama3_8b", 1), ("llama3_70b", 3)):
        seconds, megabytes = process_cost([tilesim, "run", name, *flags])
        rows.append(Row(f"`{name}`, CPU time", f"{seconds:.1f} s", peer, seconds / peer_s, at_most=times))
        rows.append(Row(f"`{name}`, memory", f"{megabytes:.0f} MB", "500 MB", megabytes / 500, at_most=times))
    return rows


if __name__ == "__main__":
    sys.exit(run_benchmark(measure, __doc__))
