"""The check `links` on made-up nodes. ../fake_transport.cpp, ../fake_nvml.cpp and ../fake_nccl.cpp list the faults."""

import itertools
import os

import pytest
from cards import FAKE, alone, expect_failed_run, expect_failures, expect_properties, locks, number, warns
from harness import read, read_devices, run, run_failing, write

NO_NVLINK = "*:nvlinks=no"
ALL = " ".join(f"gpu{index}" for index in range(8))


class Node:
    """A run of the check alone. `faults` has the first fault of each card that failed."""

    def __init__(self, links="", options="", gpus=8, nvml="", program=f"{FAKE} --routine links --tier health", **more):
        status, self.output = alone(options, program, FAKE_GPUS=gpus, FAKE_LINKS=links, FAKE_NVML=nvml, **more)
        self.cards, self.faults = read_devices("out.xml"), {}
        for label, card in self.cards.items():
            for name, message in card.failures().items():
                self.faults.setdefault(label, card.cases[name].properties.get("fault", message))
        assert (status != 0) == bool(self.faults)

    def blames(self, cards, cause=""):
        """These cards must have failed, each for this cause, and no others."""
        assert sorted(self.faults) == cards.split()
        assert all(cause in fault for fault in self.faults.values()), self.faults
        return self

    def passes(self):
        return self.blames("")

    def case(self, card, name):
        return self.cards[card].cases[f"Links.Holds/{name}"]


def test_every_ordered_pair_of_a_healthy_node_is_measured_alone_and_together():
    node = Node().passes()
    assert "warning" not in node.output
    assert "2.27.7" in read("out.xml")  # NCCL's version
    for card, peer in itertools.permutations(ALL.split(), 2):
        pair = node.case(card, f"to_{peer}")
        expect_properties(pair, peer=peer, topology="nvswitch")
        for rate in ("gbytes_per_s", "together_gbytes_per_s"):
            assert number(pair, rate) == pytest.approx(370, abs=0.01)
    for card in ALL.split():
        assert node.cards[card].count("passed") == 12
        expect_properties(node.case(card, "upload"), topology="host 5x16")
        expect_properties(node.case(card, "nvlink"), nvlinks_up=18)
        expect_properties(node.case(card, "all_reduce"), wrong_words=0)


@pytest.mark.slow
def test_every_transfer_is_verified_and_one_bad_pair_fails_its_sender_and_names_both():
    for link, copy in itertools.product(("gpu1-gpu0", "host-gpu1", "gpu1-host"), range(1, 7)):
        Node(f"{link}=corrupt{copy}", gpus=2).blames("gpu1", "corrupt link")
    message = Node("gpu2-gpu6=corrupt").blames("gpu2", "corrupt link to gpu6").case("gpu2", "to_gpu6").message
    assert all(text in message for text in ("1 wrong word: word 100 is", "either card", "GPU-10000006"))
    Node("gpu0-gpu1=rate200", gpus=2, nvml="1:nvlinks_down=8").blames("gpu1", "has 10 NVLinks up, and gpu0 has 18")


@pytest.mark.slow
def test_the_card_that_the_bad_pairs_have_in_common_fails_alone():
    kinds = {"corrupt": "corrupt", "drop": "corrupt", "rate280": "slow", "missing": "missing", "throw": "missing"}
    for fault, kind in kinds.items():
        for links in (f"gpu3-g*={fault}", f"g*-gpu3={fault}", f"gpu3-g*={fault} g*-gpu3={fault}"):
            pair = Node(links).blames("gpu3", f"{kind} links with 7 cards").case("gpu0", "to_gpu3")
        expect_properties(pair, link_fault=kind)
        assert "have gpu3 in common" in pair.properties["warning"]
    Node("g*-gpu[25]=corrupt").blames("gpu2 gpu5", "with 7 cards")
    Node("g*-gpu1=rate200 gpu1-g*=rate200", gpus=3).blames("gpu1", "slow links with 2 cards")
    Node("g*-g*=corrupt").blames(ALL)
    # A failure moves only to a case that is selected.
    Node("g*-gpu3=rate100", "--gtest_filter='gpu0/*to_gpu3'").blames("gpu0", "slow link to gpu3")


@pytest.mark.slow
def test_a_card_that_hangs_or_is_lost_fails_and_leaves_the_others_tested():
    Node("g*-gpu3=hang", "--timeout 6s").blames("gpu3", "hung links with 2 cards")
    node = Node("gpu3-g*=hang", "--timeout 6s").blames("gpu3", "hung link to gpu0")
    statuses = [node.case("gpu0", name).status for name in ("to_gpu3", "to_gpu7", "all_reduce")]
    assert statuses == ["skipped", "passed", "skipped"]
    node = Node(FAKE_FAULTS="gpu4/open=throw").blames("gpu4", "made-up error")
    assert [node.case("gpu0", name).status for name in ("to_gpu7", "incoming")] == ["passed", "skipped"]
    Node("host-gpu4=poison").blames("gpu4", "missing link from the host")
    Node(FAKE_FAULTS="gpu4/stress=noclock").blames("gpu4", "link")


@pytest.mark.slow
def test_a_links_rate_is_held_to_those_like_it_and_to_a_floor_unless_the_card_is_busy():
    slow = "gpu5-host=rate15 *host*=rate50"
    Node(slow).blames("gpu5", "slow link to the host")
    Node(slow, nvml="5:width=8").passes()
    full = Node(slow, program=f"{FAKE} --routine links --tier full").passes()
    warns(full.case("gpu5", "download"), "15 GB/s, against 50 GB/s")
    Node("gpu5-host=rate26 *host*=rate55").passes()  # from the other socket

    assert "below its floor of 144 GB/s" in Node("g*-g*=rate100").blames(ALL).case("gpu0", "to_gpu1").message
    write("rates", "nvlink 21 GB/s Made-up GPU\n")
    Node("g*-g*=rate200").passes()
    Node("g*-g*=rate200", "--floors rates").blames(ALL)

    Node("gpu2-g*=rate100", nvml="2:processes=2").blames("gpu2", "in use by another process")
    shared = Node("gpu2-g*=rate100", "--shared", nvml="2:processes=2").passes()
    expect_properties(shared.case("gpu2", "to_gpu0"), not_checked="speed")
    Node("gpu2-g*=rate100 gpu4-host=drop", "--no-timing").blames("gpu4", "corrupt link to the host")


@pytest.mark.slow
def test_nodes_of_other_builds_pass_unless_a_link_is_bad():
    node = Node(gpus=1).passes()
    expect_properties(node.case("gpu0", "to_gpu0"), topology="itself")
    assert node.case("gpu0", "all_reduce").status == "passed"
    Node("gpu0-gpu0=corrupt", gpus=1).blames("gpu0", "corrupt link to gpu0")

    two_sockets = "gpu[0-3]-gpu[0-3]=pcie gpu[4-7]-gpu[4-7]=pcie"
    node = Node(f"{two_sockets} g*-g*=rate6", nvml=NO_NVLINK).passes()
    expect_properties(node.case("gpu0", "to_gpu1"), topology="pcie PXB")
    expect_properties(node.case("gpu0", "nvlink"), not_checked="NVLink")
    node = Node(f"{two_sockets} g*-g*=missing", nvml=NO_NVLINK).passes()
    expect_properties(node.case("gpu0", "to_gpu4"), topology="pcie SYS, through the host")
    Node("g*-g*=missing", nvml=NO_NVLINK).passes()
    Node("gpu1-gpu2=missing", nvml=NO_NVLINK).blames("gpu1", "missing link to gpu2")
    Node("gpu6-g*=missing g*-gpu6=missing", nvml=NO_NVLINK).blames("gpu6", "missing links with 7 cards")
    Node("gpu2-gpu[013]=rate10 g*-g*=pcie", nvml=NO_NVLINK).blames("gpu2", "slow links with 3 cards")

    one_bridge = "*:bridged=1 *:nvlinks=12 2:nvlinks_down=12"
    node = Node("gpu2-g*=pcie g*-gpu2=pcie", gpus=3, nvml=one_bridge).passes()
    expect_properties(node.case("gpu1", "to_gpu0"), topology="nvlink x12")
    expect_properties(node.case("gpu2", "nvlink"), warning=None, not_checked="NVLink")
    node = Node("gpu[23]-g*=pcie g*-gpu[23]=pcie", gpus=4, nvml=f"{one_bridge} 3:nvlinks_down=12").passes()
    warns(node.case("gpu2", "nvlink"), "no bridge")


@pytest.mark.slow
def test_nvlinks_that_are_down_or_count_errors_fail_their_card():
    for answer, cause in (
        ("nvlinks_down=1", "has 17 NVLinks up, and gpu0 has 18"),
        ("nvlinks_down=18", "has 0 NVLinks up"),
        ("nvlinks=no", "has 0 NVLinks up"),
        ("nvlinks_lost=2", "lost 2 of its NVLinks"),
        ("nvlink_recoveries=1", "had to retrain an NVLink"),
        ("nvlink_replays=101", "counted 101 NVLink packet errors"),
        ("nvlink_crc=102", "counted 102 NVLink packet errors"),
    ):
        Node(nvml=f"6:{answer}").blames("gpu6", cause)
    node = Node(nvml="6:nvlink_replays=3 7:nvlink_replays=no").passes()
    warns(node.case("gpu6", "nvlink"), "counted 3")
    expect_properties(node.case("gpu7", "nvlink"), not_checked="NVLink errors")
    none_up = Node("g*-g*=missing", gpus=2, nvml="*:nvlinks_down=18").passes().case("gpu1", "nvlink")
    expect_properties(none_up, warning=None, not_checked="NVLink")


@pytest.mark.slow
def test_the_all_reduce_must_give_each_rank_the_exact_sum():
    for fault in ("wrong5", "idle5"):
        Node(FAKE_NCCL=fault).blames("gpu5", "wrong sum from an NCCL all-reduce")
    node = Node(FAKE_NCCL="error5").blames("gpu5", "failed in an NCCL all-reduce")
    assert node.case("gpu0", "all_reduce").status == "skipped"
    Node("", "--timeout 2s", gpus=2, FAKE_NCCL="hang1").blames("gpu0 gpu1", "hung in an NCCL all-reduce")


@pytest.mark.slow
def test_an_nccl_that_is_absent_or_does_not_start_is_no_fault_of_a_card():
    run(f"cp {FAKE} . && mkdir fake-nccl && : >fake-nccl/libnccl.so.2")
    case = Node(program="./assay-fake --routine links --tier health").passes().case("gpu0", "all_reduce")
    expect_properties(case, not_checked="NCCL")
    assert "libnccl.so.2" in case.message
    for fault in ("noinit", "noconnect0", "hangconnect0"):
        Node("", "--timeout 1s", gpus=1, FAKE_NCCL=fault).passes()
        node = Node("", "--timeout 1s", gpus=3, FAKE_NCCL=fault)
        assert {"did not start" in fault for fault in node.faults.values()} == {True}
        expect_properties(node.case("gpu1", "all_reduce"), undecided=1)


@pytest.mark.slow
def test_assay_health_names_the_card_in_one_line(healthy_node):
    def verdict(status, **variables):
        return run("assay-health --link 5x16", status, FAKE_GPUS=3, **variables).splitlines()[-1]

    assert verdict(1, FAKE_LINKS="g*-gpu2=corrupt") == "FAILED: gpu2 (GPU-10000002) has corrupt links with 2 cards"
    assert verdict(0, FAKE_LINKS="g*-gpu2=corrupt", ASSAY_DEV="0,1").startswith("PASSED: gpu0, gpu1")
    line = verdict(3, FAKE_NCCL="noinit")
    assert line.startswith("UNKNOWN")
    assert "NCCL did not start" in line
    assert "gpu1 (GPU-10000001) has slow links" in verdict(1, FAKE_NCCL="abort0", FAKE_LINKS="gpu1-g*=rate200")


@pytest.mark.slow
def test_under_ctest_it_holds_all_cards_and_one_cards_label_does_not_start_it(machine):
    os.environ.update(ASSAY_TIER="health", FAKE_GPUS="3")
    output = run_failing('"$CTEST" -L links', FAKE_LINKS="g*-gpu1=corrupt")
    expect_failed_run(output, "gpu1", "has corrupt links with 2 cards")
    expect_failures("gpu0", 0)
    assert {"gpu0", "gpu1", "gpu2"} <= set(locks("-L '^gpu$'")["links"])
    assert "links" not in locks("-L '^gpu1$'")
    assert "links" not in locks(FAKE_GPUS=0)


@pytest.mark.slow
def test_the_burn_ins_load_blames_the_same_way():
    def burn(links="", **variables):
        return Node(links, "--tier stress --duration 0.3s --gtest_filter='*/links'", 4, program=FAKE, **variables)

    burn().passes()
    burn("g*-gpu2=corrupt").blames("gpu2")
    burn("gpu1-g*=drop").blames("gpu1")
    assert "gpu0 to gpu3 and back: 1 wrong" in burn("gpu0-gpu3=corrupt2").blames("gpu0 gpu3").output
    burn("gpu3-host=corrupt2").blames("gpu3")
    burn(FAKE_FAULTS="gpu1/open=throw").blames("gpu1")
    node = burn("gpu0-gpu2=throw")
    assert "gpu0" in node.faults
    assert "a copy to gpu2 or back failed" in node.output
