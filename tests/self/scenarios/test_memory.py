"""The check `memory`."""

import pytest
from cards import fails, number, passes, run_case


def patterns(**variables):
    return run_case("Memory.Holds/patterns", **variables)


def test_it_takes_all_that_is_free_unless_the_card_or_its_memory_is_shared():
    sole = patterns()
    passes(sole, caveat=None)
    assert number(sole, "tested_bytes") == pytest.approx(1e6, abs=1e3)
    assert number(patterns(FAKE_INTEGRATED=1), "tested_bytes") == pytest.approx(5e5, abs=1e3)
    assert patterns(FAKE_NVML="0:processes=2").properties["caveat"] == "Only 50% of a card's memory was tested."


def test_a_bad_bit_is_located_and_a_card_that_skips_the_work_or_repairs_its_errors_does_not_pass():
    fails(patterns(FAKE_FAULTS="*=stuck"), "4 wrong reads", "offset 0x4e20", "wrong bits 0x00000200")
    fails(patterns(FAKE_FAULTS="*=leaking"), "wrong read", "solid pattern", wrong_words=1)  # No other pattern shows it.
    fails(patterns(FAKE_FAULTS="*=idle"), "wrong reads")
    fails(patterns(FAKE_NVML="0:corrected_step=5000"), "5000 corrected ECC errors")
    assert "not even half" in patterns(FAKE_FAULTS="*=noalloc").message
