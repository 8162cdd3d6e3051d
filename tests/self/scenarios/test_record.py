"""A card's record: it holds a lone card to its own past, and keeps a wrong result until someone clears it."""

import json
import os
from pathlib import Path

import pytest
from burn_in import burn
from cards import FAKE, alone, fails, is_unchecked, is_undecided, passes, run_case, warns
from harness import read, run, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("healthy_node")]
RECORD = Path("my state/GPU-10000000.json")


@pytest.fixture(autouse=True)
def state(scratch):
    os.environ["ASSAY_STATE"] = "my state"


def health(status, options="", **variables):
    return run(f"assay-health {options}", status, **variables).splitlines()[-1]


def flag():
    return run_case("State.Holds/earlier_faults")


def test_a_wrong_result_stays_in_the_verdict_and_the_metrics_until_it_is_cleared():
    health(1, FAKE_GPUS=2, FAKE_FAULTS="gpu1/Silicon*fp16=hashwrong")
    line = health(1, "--prometheus card.prom", FAKE_GPUS=2)
    assert line.startswith("FAILED: gpu1 (GPU-10000001) is flagged since 2")
    assert line.endswith("multiprocessor 1 computes fp16 wrongly")
    assert "assay_health_status 1\n" in read("card.prom")
    fails(run_case("State.Holds/earlier_faults", "--tier quick", FAKE_GPUS=2, FAKE_VISIBLE=1), "is flagged")
    assert "is flagged" in health(1, FAKE_GPUS="broken", FAKE_NVML="0:cards=2")
    assert "computes fp16 wrongly" in health(0, "--clear gpu-10000001")
    health(0, FAKE_GPUS=2)


def test_each_kind_of_wrong_result_flags_the_card_and_no_other_fault_does():
    for name, options, fault in (
        ("Memory*", "", {"FAKE_FAULTS": "*=stuck"}),
        ("Silicon*fp32", "", {"FAKE_FAULTS": "*=allwrong"}),
        ("Floors*fp32", "", {"FAKE_FAULTS": "*=wrong"}),
        ("*/upload", "--routine links", {"FAKE_LINKS": "host-gpu0=corrupt"}),
        ("*/all_reduce", "--routine links", {"FAKE_NCCL": "wrong0"}),
    ):
        assert run_case(name, f"--tier health {options}", **fault).properties["wrong_result"] == "1"
        fails(flag(), "is flagged", "assay-health --clear GPU-10000000 --state '")
        health(0, "--clear GPU-10000000")
    alone("--tier health --routine links", FAKE_GPUS=3, FAKE_LINKS="g*-gpu2=corrupt")
    assert [bool(json.loads(read(file))["wrong_results"]) for file in sorted(RECORD.parent.iterdir())] == [0, 0, 1]

    health(1, "--fault fp32:1:0", FAKE_NVML="0:rows_pending=1")
    burn(1, "gpu0*pow_d", "-N 48 --flip 1:3:0", ASSAY_RESULTS="results")
    assert "bit 0 flipped" in read("results/gpu0.xml")
    alone("--routine add -N 8", FAKE_FAULTS="*=wrong")
    passes(flag())
    burn(1, "gpu0*pow_d", "-N 48", ASSAY_RESULTS="results", FAKE_FAULTS="gpu0/stress=wronglater")
    fails(flag(), "gave wrong results under the load pow_d")


def test_a_lone_card_is_held_to_its_own_link_and_memory():
    for name, before, after, fault in (
        ("link", {"FAKE_NVML": "0:width=8"}, {"FAKE_NVML": "0:width=4"}, "in place of 5x8, which it had before"),
        ("link", {}, {"FAKE_NVML": "0:best_generation=4"}, "in place of 5x16"),
        ("sole_use", {}, {"FAKE_GPU_BYTES": 30e9, "FAKE_GPU_TOTAL": 80e9}, "is in use by another process"),
    ):
        passes(run_case(f"State.Holds/{name}", **before))
        for _ in range(2):
            fails(run_case(f"State.Holds/{name}", **after), fault)
        passes(run_case(f"State.Holds/{name}", **after, FAKE_BUSES=7))  # in another slot
        RECORD.unlink()
    passes(run_case("*/nvlink", "--tier health --routine links"))
    fails(run_case("*/nvlink", "--tier health --routine links", FAKE_NVML="0:nvlinks_down=1"), "earlier it had 18")
    is_unchecked(run_case("*/nvlink", "--tier health --routine links", FAKE_NVML="0:nvlinks=no"), "NVLink")


def test_a_lone_card_is_held_to_its_first_rates_and_a_slow_decline_does_not_move_them():
    def fp32(rate, **variables):
        return run_case("Floors.Holds/fp32", FAKE_PEAK=1000, FAKE_RATES=f"*/fp32={rate}", **variables)

    for rate in (900, 890, 910, 900, 900, 850, 800, 750, 730, 725):
        passes(fp32(rate))
    fails(fp32(700), "below its floor of 0.72 TFLOP/s", "--clear", floor_source="record")
    passes(fp32(700, FAKE_NVML="0:milliwatts=400000"))
    fails(fp32(700), "below its floor of 0.72 TFLOP/s")
    RECORD.unlink()
    for rate, status in ((400, "passed"), (900, "passed"), (400, "failed")):  # it was unwell at first
        assert fp32(rate).status == status
    for rate, status in ((55, "passed"), (26, "passed"), (10, "failed")):
        assert run_case("Floors.Holds/upload", FAKE_LINKS=f"*host*=rate{rate}").status == status
    assert run_case("Floors.Holds/upload", FAKE_LINKS="*host*=rate4", FAKE_NVML="0:confidential=1").status == "skipped"


def test_a_counter_that_rises_between_runs_fails():
    def counters(replays):
        return run_case("State.Holds/lifetime_counters", FAKE_NVML=f"0:replays={replays}")

    warns(counters(5_000_000), "5000000 PCIe replays")
    passes(counters(150))  # the driver was loaded again
    new_error = run_case("State.Holds/lifetime_counters", FAKE_NVML="0:replays=150 0:lifetime_uncorrected=1")
    warns(new_error, "1 more uncorrected ECC errors")
    for _ in range(2):
        fails(counters(200_150), "200000 more PCIe replays since it last passed")


def test_a_record_that_cannot_be_read_is_no_pass_and_is_not_overwritten():
    for text, cause in (("", "is damaged"), ('{"format": 1}', "is damaged"), ('{"format": 2}', "a later version")):
        write(RECORD, text)
        is_undecided(flag(), cause)
        assert "--clear GPU-10000000" in health(3)
        assert read(RECORD) == text
    RECORD.unlink()
    os.mkfifo(RECORD)
    is_undecided(flag(), "not a plain file")
    Path("loop").symlink_to("loop")
    assert "record cannot be read" in health(3, "--state loop")
    health(0, "--clear 10000000")
    health(0)


def test_a_record_that_cannot_be_written_is_named_and_a_bad_setting_is_refused():
    write("file", "")
    assert "record could not be written in" in health(0, "--state file/state")
    assert "a later run will not know" in health(1, "--state file/state", FAKE_FAULTS="*/Memory*=stuck")
    assert "it is not a folder" in health(2, "--state file")
    health(0, FAKE_GPUS=2)
    for words, cause in (("0", "give a card's UUID"), ("GPU-99999999", "no record"), ("GPU-10000000 1", "not also 1")):
        assert cause in health(2, f"--clear {words}")
    assert len(list(RECORD.parent.iterdir())) == 2


def test_by_default_it_is_in_the_users_state_folder_and_a_healthy_quick_tier_writes_none():
    del os.environ["ASSAY_STATE"]
    run(f"{FAKE} --routine state --routine floors", XDG_STATE_HOME=Path("own").resolve())
    assert not Path("own").exists()
    health(0, XDG_STATE_HOME=Path("own").resolve())
    assert [file.name for file in Path("own/assay").iterdir()] == [RECORD.name]
