"""Look-ups by indices that only the device sees."""

import numpy as np
import pytest
from command import given, op, seeded, seeds


def entries(rng, table):
    axis = int(rng.integers(table.ndim))
    indices = rng.integers(-table.shape[axis], table.shape[axis], rng.integers(1, 9, rng.integers(3)))
    return "gather", indices, {"axis": axis}, np.take(table, indices, axis)


def elements(rng, table):
    axis = int(rng.integers(table.ndim))
    shape = [*table.shape[:axis], rng.integers(1, 9), *table.shape[axis + 1 :]]
    indices = rng.integers(-table.shape[axis], table.shape[axis], shape)
    return "gather_elements", indices, {"axis": axis}, np.take_along_axis(table, indices, axis)


def coordinates(rng, table):
    depth = rng.integers(1, table.ndim + 1)
    indices = rng.integers(0, table.shape[:depth], (rng.integers(1, 30), depth))
    return "gather_nd", indices, {}, table[tuple(indices.T)]


def random_gather(tilesim, rng, form):
    dtype = str(rng.choice(["float32", "float16", "int32"]))
    table = rng.integers(-999, 999, rng.integers(1, 30, rng.integers(1, 4))).astype(dtype)
    kind, indices, attributes, want = form(rng, table)
    tensors = {
        "table": given(table, dtype, role=str(rng.choice(["input", "constant"]))),
        "ids": given(np.asarray(indices), str(rng.choice(["int32", "int64"]))),
    }
    return tilesim.workload(tensors, [op(kind, "y", "table", "ids", **attributes)]), want


@pytest.mark.parametrize("form", [entries, elements, coordinates])
@pytest.mark.parametrize("seed", seeds(8))
def test_a_gather_equals_numpy(tilesim, form, seed):
    rng = np.random.default_rng(seed)
    path, want = random_gather(tilesim, rng, form)
    assert tilesim.run(path, ("c600", "mini", "hbm", "vanilla")[seed % 4]).output().tolist() == want.tolist()
    for run in tilesim.runs_short_of_sram(path, rng):
        assert run.output().tolist() == want.tolist()


@pytest.fixture(params=[("mini", "sram"), ("hbm", "dram"), ("vanilla", "dram")], ids="-".join)
def embedding(request, tilesim):
    arch, memory = request.param
    tensors = {"table": seeded("float16", 5000, 32, memory=memory), "ids": {"shape": [4], "dtype": "int64"}}
    return tilesim.workload(tensors, [op("gather", "y", "table", "ids")]), arch


def test_the_indices_change_neither_the_program_nor_its_cost(tilesim, embedding):
    def program_and_total(*flags):
        program = tilesim.path(".txt")
        total = tilesim.run(*embedding, "--dump-program", program, *flags).total
        return program.read_text(), total

    unknown = program_and_total("--timing-only")
    for ids in ([0, 0, 0, 0], [4999, -5000, 17, 2500]):
        assert program_and_total(*tilesim.inputs(np.array(ids))) == unknown


@pytest.mark.parametrize("index", [5000, -5001, 2**32])
def test_an_index_out_of_range_is_a_fault(tilesim, embedding, index):
    message = tilesim.refusal(*embedding, *tilesim.inputs(np.array([1, index, 2, 3])), status=3)
    assert f"index {index}" in message
    assert "'y'" in message


def test_only_the_chosen_entries_leave_dram(tilesim):
    tensors = {"ids": {"shape": [8, 5], "dtype": "int32"}}
    path = tilesim.workload(tensors, [op("embedding_bag", "y", "ids", entries=10**7, features=64)])
    total = tilesim.run(path, "hbm", "--timing-only").total
    assert 8 * 5 * 64 * 4 <= total["dram_read_bytes"] <= 2 * 8 * 5 * 64 * 4


@pytest.mark.parametrize(("mode", "pool"), [("sum", np.sum), ("mean", np.mean), ("max", np.max)])
def test_an_embedding_bag_pools_each_row_of_ids(tilesim, mode, pool):
    rng = np.random.default_rng(0)
    table, ids = rng.integers(-9, 9, (50, 6)).astype(np.float32), rng.integers(0, 50, (7, 4))
    path = tilesim.workload({"ids": ids, "table": table}, [op("embedding_bag", "y", "ids", "table", mode=mode)])
    np.testing.assert_array_equal(tilesim.run(path, "mini").output(), pool(table[ids], axis=1))
