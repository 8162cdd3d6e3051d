"""Each rule of the check `state`. ../fake_nvml.cpp lists the answers that a made-up card can give."""

import os

import pytest
from cards import alone, expect_properties, expect_refusal, fails, is_unchecked, is_undecided, passes, run_case, warns
from harness import results

pytestmark = pytest.mark.slow


def rule(name, answers="", options="--tier health", **variables):
    return run_case(f"State.Holds/{name}", options, FAKE_NVML=answers, **variables)


def test_the_memorys_records_are_judged():
    passes(rule("remapped_rows", "0:rows=3"))
    fails(rule("remapped_rows", "0:rows_failed=1"), "failed to remap")
    fails(rule("remapped_rows", "0:rows_pending=1"), "waits to be remapped")
    passes(rule("spare_rows"))
    warns(rule("spare_rows", "0:banks_with_none=2"), "2 banks of memory have none")
    warns(rule("spare_rows", "0:banks_with_one=1"), "and 1 have one")
    passes(rule("retired_pages", "0:pages=14"))
    warns(rule("retired_pages", "0:pages=14 0:corrected_pages=1"), "retired 15 pages")
    warns(rule("retired_pages", "0:pages=59"), "retired 59 pages")
    fails(rule("retired_pages", "0:pages=30 0:corrected_pages=30"), "retired 60 pages")
    fails(rule("retired_pages", "0:pages_pending=1"), "waits to be retired")
    passes(rule("uncorrected_errors", "0:corrected=500"))
    fails(rule("uncorrected_errors", "0:uncorrected=1"), "1 uncorrected ECC error")
    passes(rule("corrected_errors", "0:corrected=500"))
    warns(rule("corrected_errors", "0:corrected_step=100"), "100 corrected ECC errors")
    fails(rule("corrected_errors", "0:corrected_step=101"), "101 corrected ECC errors")
    fails(rule("corrected_errors", "0:uncorrected_step=1"), "an uncorrected ECC error during the test")
    passes(rule("ecc_mode"))
    warns(rule("ecc_mode", "0:ecc=0"), "ECC turned off")
    is_unchecked(rule("ecc_mode", "0:ecc=0 0:ecc_by_default=0"), "ECC")
    passes(rule("inforom"))
    fails(rule("inforom", "0:inforom=0"), "corrupt InfoROM")


def test_the_drivers_own_verdicts_fail_the_card():
    for name, answer, fault in (
        ("gpu_lost", "status=15", "is lost"),
        ("gpu_lost", "handle_status=16", "needs a reset"),
        ("remapped_rows", "status=16", "needs a reset"),
        ("recovery_action", "recovery=1", "needs a reset"),
        ("recovery_action", "recovery=2", "needs a reboot"),
        ("recovery_action", "recovery=99", "needs recovery action 99"),
        ("sram_threshold", "sram_threshold=1", "SRAM errors than NVIDIA's threshold"),
        ("pending_repairs", "channel_repair=1", "bad memory channel"),
        ("pending_repairs", "tpc_repair=1", "bad pair of multiprocessors"),
        ("pending_repairs", "unrepairable=1", "cannot be repaired"),
        ("fabric", "fabric_error=27", "failed to join"),
        ("fabric", "fabric_health=0xa9", "has lost bandwidth"),
        ("fabric", "fabric_health=0x5aa", "has lost bandwidth"),
        ("fabric", "fabric_health=0x9a", "has a bad route"),
        ("memory_temperature", "memory_temperature=96", "at 96 °C, above its limit of 95 °C"),
    ):
        passes(rule(name))
        fails(rule(name, f"0:{answer}"), fault)
    is_undecided(rule("fabric", "0:fabric_health=0x4aa"), "set up wrongly")
    fails(rule("memory_temperature", "0:memory_limit=no 0:memory_temperature=120"), "limit of 110 °C")
    for name, answers in (("fabric", "0:fabric=0"), ("fabric", "0:fabric_error=3"), ("c2c_link", "")):
        absent = rule(name, answers)
        assert (absent.status, absent.properties.get("not_checked")) == ("skipped", None)


def test_the_link_is_read_under_load_and_held_to_a_sibling_or_to_the_users_word():
    passes(rule("link"), pcie_generation=5, pcie_width=16, caveat=None)
    for answers, variables in (("0:width=8", {}), ("*:width=8", {"FAKE_GPUS": 2}), ("0:generation=3", {})):
        passes(rule("link", answers, **variables))
    passes(rule("link", "0:width=8", FAKE_GPUS=2, FAKE_MODEL="Model #"))
    passes(rule("link", "0:best_generation=4", FAKE_GPUS=2))
    fails(rule("link", "0:width=8", FAKE_GPUS=2), "5x8 under load, in place of 5x16, which another card")
    fails(rule("link", "0:generation=3", FAKE_GPUS=2), "3x16 under load")
    warns(rule("link", "0:width=8", "--tier quick", FAKE_GPUS=2), "x8 under load")
    passes(rule("link", "0:width=8 0:generation=4", "--tier health --link 4x8", FAKE_GPUS=2), caveat=None)
    fails(rule("link", "0:width=4", "--tier health --link 4X8"), "in place of 4x8, which --link")
    expect_refusal("--link 8", "such as 4x8")
    passes(rule("replays", "0:replays=1000"))
    warns(rule("replays", "0:replays_step=8"), "sent 8 PCIe packets again")
    fails(rule("replays", "0:replays_step=9"), "sent 9 PCIe packets again")


def test_lowered_settings_warn_and_a_slowdown_fails_only_if_it_lasts_and_costs():
    passes(rule("power_limit", "0:milliwatts=750000"))
    warns(rule("power_limit", "0:milliwatts=400000"), "lowered to 400 W")
    passes(rule("clocks"))
    warns(rule("clocks", "0:sm_clock=1000 0:memory_clock=no"), "SM clock lowered")
    warns(rule("clocks", "0:memory_clock=1593"), "memory clock lowered")
    passes(rule("slowdown", "0:throttle=0x4"), temperature_max_c=60)
    passes(rule("slowdown", "0:throttle_once=0x48"), throttle_reasons="hardware hardware_thermal")
    passes(rule("slowdown", "0:throttle=0x20 0:clock=1700"))
    passes(rule("slowdown", "0:throttle=0x4 0:clock=1000"))
    fails(rule("slowdown", "0:throttle=0x20 0:clock=1400"), "lost 20% of its clock to heat, at 60 °C")
    fails(rule("slowdown", "0:throttle=0x20 0:clock=900 0:power_milliwatts=640000"), "of its clock to heat")
    fails(rule("slowdown", "0:throttle=0x88"), "keeps slowing its clocks (hardware power_brake)")


def test_another_process_shows_in_the_list_or_in_memory_that_a_sibling_has_free():
    passes(rule("sole_use", FAKE_GPU_BYTES=78e9, FAKE_GPU_TOTAL=80e9))
    passes(rule("sole_use", FAKE_GPU_BYTES=2.5e9, FAKE_GPU_TOTAL=4e9))
    passes(rule("sole_use", "0:mig=1 0:processes=7"))
    memory = {"FAKE_GPU_BYTES": 30e9, "FAKE_GPU_TOTAL": 80e9}
    for sign in (memory, memory | {"FAKE_GPUS": 2}, {"FAKE_FAULTS": "*=sliced"}):
        passes(rule("sole_use", **sign))
    for sign in ({"answers": "0:processes=2"}, memory | {"FAKE_GPUS": 2, "answers": "1:free_gb=79"}):
        fails(rule("sole_use", **sign), "is in use by another process")
        warns(rule("sole_use", options="--tier health --shared", **sign), "is in use")
        warns(rule("sole_use", options="--tier full", **sign), "is in use")


def test_a_card_that_cuda_or_mig_hides_is_named_and_fails_unless_the_user_hid_it():
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    for answers, gpus in (("", 1), ("0:mig=1", 1), ("", 2)):
        passes(rule("all_cards", answers, FAKE_GPUS=gpus))
        expect_properties(results("out.xml"), hidden_gpus=None)
    names = "GPU-10000001, one that does not answer"
    fails(rule("all_cards", "0:cards=3 2:lost=1"), "CUDA hides 2 of the driver's 3 cards", names)
    fails(rule("all_cards", "0:cards=2 1:lost=1", CUDA_VISIBLE_DEVICES="0,1"), "CUDA hides 1")
    fails(rule("all_cards", "0:cards=3 1:mig_mode=1"), "CUDA hides 2")
    fails(rule("all_cards", "0:cards=2 0:mig=1 1:lost=1"), "CUDA hides 1")
    for tier in ("health", "quick", "full"):
        is_undecided(rule("all_cards", "0:cards=3 0:mig=1", f"--tier {tier}"), "MIG mode hides 2 of the driver's 3")
        expect_properties(results("out.xml"), hidden_gpus="GPU-10000001, GPU-10000002")
    is_undecided(rule("all_cards", "0:cards=3 0:mig=1", CUDA_VISIBLE_DEVICES="0,1,2"), "MIG mode hides 2")
    is_undecided(rule("all_cards", "0:cards=2 1:mig_mode=1"), "MIG mode hides 1")
    fails(rule("all_cards", "0:cards=3 0:mig=1", FAKE_GPUS=2), "CUDA hides 1")  # this driver offers whole cards too
    hid = "CUDA_VISIBLE_DEVICES hid some cards, which were not tested."
    passes(rule("all_cards", "0:cards=2", CUDA_VISIBLE_DEVICES=0), caveat=hid)
    for chosen, mode in (("MIG-10000000", "0:mig=1"), ("0", "1:mig_mode=1")):
        passes(rule("all_cards", f"0:cards=2 {mode}", CUDA_VISIBLE_DEVICES=chosen))
        expect_properties(results("out.xml"), hidden_gpus="GPU-10000001")


def test_what_a_card_does_not_report_is_not_checked():
    for name, answer, what in (
        ("recovery_action", "recovery", "recovery action"),
        ("sram_threshold", "sram_threshold", "SRAM errors"),
        ("pending_repairs", "tpc_repair", "pending repairs"),
        ("fabric", "fabric", "fabric"),
        ("memory_temperature", "memory_temperature", "memory temperature"),
        ("remapped_rows", "rows", "remapped rows"),
        ("spare_rows", "banks_with_one", "spare rows"),
        ("retired_pages", "pages", "retired pages"),
        ("ecc_mode", "ecc", "ECC"),
        ("uncorrected_errors", "ecc", "ECC"),
        ("corrected_errors", "ecc", "ECC"),
        ("inforom", "inforom", "InfoROM"),
        ("link", "width", "PCIe link"),
        ("replays", "replays", "PCIe replays"),
        ("power_limit", "milliwatts", "power limit"),
        ("clocks", "sm_clock", "clock settings"),
        ("slowdown", "throttle", "slowdowns"),
        ("xid_events", "xid", "Xid events"),
    ):
        is_unchecked(rule(name, f"0:{answer}=no"), what)
    expect_properties(rule("sole_use", "0:processes=no"), not_checked="the driver's list of processes")
    is_unchecked(rule("inforom", "0:absent=1", "--tier quick"), "the driver's records")
    is_undecided(rule("inforom", "0:absent=1"), "NVML did not start")


def test_an_xid_fails_the_case_during_which_it_came_in_any_tier():
    for options in ("--routine add -N 8", "--tier stress --duration 1s --workers 0", "--tier health --routine state"):
        alone(options, FAKE_NVML="0:xid=79")
        assert results("out.xml").count("failed") == 1
        fails(list(results("out.xml").cases.values())[1], "reported Xid 79")
