from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aste.extraction.engine import plan_batches


def engine(pads):
    return SimpleNamespace(pads=pads, batch_size=lambda pieces: 12 // pieces)


@pytest.mark.parametrize("pads", [False, True])
@given(lengths=st.lists(st.integers(1, 14), max_size=60))
def test_each_sentence_is_in_one_batch_that_the_engine_can_run(pads, lengths):
    batches = list(plan_batches(lengths, engine(pads)))

    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    for batch in batches:
        sizes = {lengths[index] for index in batch}
        assert len(batch) == 1 or len(batch) * max(sizes) <= 12
        assert pads or len(sizes) == 1


def test_a_full_batch_does_not_wait_for_later_sentences():
    lengths = iter([6, 4, 6, 5])

    assert next(plan_batches(lengths, engine(pads=False))) == [0, 2]
    assert list(lengths) == [5]
