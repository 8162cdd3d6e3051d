"""Result files: how they are written, which properties they have, how old ones are migrated, and the speed table."""

import json
import re
from pathlib import Path

import pytest
from harness import SOURCE, Case, read, read_devices, results, run, write
from made_up import checked, report, store_card, tally, timed

pytestmark = pytest.mark.usefixtures("small_machine")
IDENTITY = ["routine", "implementation", "precision", "variant", "sizes", "batch", "layout", "inputs"]
ROWS = re.findall(r"^  ROW\((\w+), +(\w+), +(\w+),", read(SOURCE / "common/property_table.hpp"), re.MULTILINE)
TYPES = {name: kind for name, _, kind in ROWS}
OF_CASE = [name for name, owner, _ in ROWS if owner != "file"]
OF_FILE = [name for name, owner, _ in ROWS if owner != "test_case"]


def rewritten(file, device="gpu0"):
    """A file's results, after assay has read and written them."""
    report(f"merge {file} -o merged")
    return results(f"merged/{device}.xml")


def exported_devices(file):
    return {one["device"]: one for one in json.loads(report(f"json {file}"))["devices"]}


def test_results_survive_a_file_that_has_one_element_a_line():
    cases = {"Potrf.x": Case(properties={"time_us": "1.75"}), "Add.y": Case("skipped", "why")}
    store_card("in", "a", 3, cases)
    assert rewritten("in", "gpu3").cases == cases
    lines = read("merged/gpu3.xml").splitlines()
    assert all(re.fullmatch("<[^<>]*[^ ]>", line) for line in lines)
    assert '<property name="time_us" value="1.75"/>' in lines

    store_card("in", "a", 3, cases | {"Add.x": Case("failed", 'a <b> & "c"\nsecond\x01')}, gpu_name="A & B")
    device = rewritten("in", "gpu3")
    assert device.properties["gpu_name"] == "A & B" and device.failures() == {"Add.x": 'a <b> & "c"\nsecond?'}
    assert 'tests="3" failures="1" errors="0" skipped="1"' in read("merged/gpu3.xml")
    assert exported_devices("merged")["gpu3"]["cases"][2]["message"] == 'a <b> & "c"\nsecond?'


def test_a_case_goes_to_the_device_that_its_property_names():
    devices = {"gpu1/Links.a": "gpu1", "gpu2/Links.b": None, "Links.c": "../gpu1"}
    cases = {name: Case(properties={"on_device": device}) for name, device in devices.items()}
    store_card("in", "a", "run", cases, gpu_name=None, **{"gpu1.gpu_name": "X200"})
    parts = exported_devices("in")
    assert {device: len(part["cases"]) for device, part in parts.items()} == {"run": 2, "gpu1": 1}
    assert (parts["gpu1"]["cases"][0]["name"], parts["gpu1"]["properties"]["gpu_name"]) == ("Links.a", "X200")


def test_the_tool_merges_and_summarises_what_assay_writes():
    for routine in ("add", "pow"):
        run(f'"$BUILD/assay" --dev cpu --routine {routine} -N 4 --gtest_output=xml:{routine}.xml', ASSAY_RESULTS="")
    assert "4 passed, 0 failed, 0 skipped" in report("merge add.xml pow.xml -o merged && assay-report summary merged")


def test_the_manual_lists_exactly_the_table_of_properties():
    documented = {}
    for section in read(SOURCE / "docs/reference.md").split("\n## "):
        if section.startswith("Properties"):
            first_column = "".join(re.findall(r"^\| [^|]*", section, re.MULTILINE))
            documented[section.partition("\n")[0]] = set(re.findall("`([^`]*)`", first_column))
    assert set().union(*documented.values()) == set(TYPES)
    assert documented["Properties of a case"] <= set(OF_CASE) and documented["Properties of a file"] <= set(OF_FILE)


@pytest.mark.slow
def test_runs_write_only_declared_properties():
    run('"$CTEST" -j 16 --no-tests=error', FAKE_GPUS=1)
    run("""export FAKE_GPUS=1 ASSAY_RESULTS=
        "$BUILD/assay" --dev cpu --tier perf --routine gemm -N 4 --batchCount 2 --gtest_output=xml:perf.xml &&
        "$BUILD/assay-fake" --tier stress -N 8 --workers 1 --duration 1s --gtest_output=xml:stress.xml""")
    real = r"-?\d+(\.\d*)?(e[-+]?\d+)?"
    patterns = {"text": "(?s).*", "integer": r"-?\d+", "real": real, "series": f"( *{real}:{real})* *"}
    seen = set()
    for file in [*Path("results").glob("*.xml"), "perf.xml", "stress.xml"]:
        for label, device in read_devices(file).items():
            owners = [(case, OF_CASE) for case in device.cases.values()] + [(device, OF_FILE)] * (label != "run")
            for owner, declared in owners:
                seen |= set(owner.properties)
                for name, value in owner.properties.items():
                    assert name in declared and re.fullmatch(patterns[TYPES[name]], value), (file, name, value)
    assert seen >= {"time_us", "speedup", "layout", "upload_gbytes_per_s", "iterations", "series_power_w"}


def test_the_exports_follow_the_table_of_properties():
    declared = {name: str(place) for place, name in enumerate(OF_CASE)}
    own = {"tile": 1.5, "tile_name": "16", "mode": "fast"}
    store_card("in", "a", 0, {"Outside.x": Case(properties=declared | own)}, mine_version="2.10", filter=1)
    heads, fields, _ = report("csv in").split("\r\n")
    assert heads.endswith(",message," + ",".join(declared)) and fields.endswith(
        ",passed,," + ",".join(declared.values())
    )
    device = exported_devices("in")["gpu0"]
    assert device["properties"].items() >= {"filter": "1", "mine_version": "2.10"}.items()
    typed = {"routine": "0", "seed": "3", "batch": 4, "time_us": 7}
    assert device["cases"][0]["properties"].items() >= (typed | own).items()


def identity(case):
    return {name: case.properties[name] for name in IDENTITY if name in case.properties}


def unpack(name):
    run(f'gzip -dc "$SOURCE/tests/self/format_1/results/{name}.xml.gz" >old.xml')
    return "old.xml"


def test_a_crashed_case_of_the_first_format_gets_everything_from_its_name():
    names = ["Gemm.Matches/my2_z_NC_m3_n0_k50_b7_scattered_two_words", "Gemm.RanToTheEnd"]
    names += ["Baseline.Keeps/Add.Matches/host_s_m1_n1", "Outside.Matches/0"]
    store_card("in", "a", 0, dict.fromkeys(names, Case("failed", "why")))
    crashed, *others = rewritten("in").cases.values()
    assert identity(crashed) == dict(
        zip(IDENTITY, ["gemm", "my2", "z", "NC", "m=3 n=0 k=50", "7", "scattered", "two_words"])
    )
    assert [case.properties for case in others] == [{}, {}, {}]


@pytest.mark.slow
def test_the_migrated_properties_of_the_full_tier_spell_each_name():
    cases = rewritten(unpack("full-gpu0")).cases
    assert len(cases) == 11612
    for name, case in cases.items():
        has = identity(case)
        words = [has["implementation"], has["precision"], has.get("variant"), *has["sizes"].replace("=", "").split()]
        words += ["b" + has["batch"] if "batch" in has else None, has.get("inputs")]
        assert name.partition(".")[2] == "Matches/" + "_".join(filter(None, words))
        assert int(case.properties["n"]) > 0 and has.get("inputs") in (None, "well", "uniform", "twoexp")


def test_migration_gives_what_a_run_records_now():
    run(
        "\"$BUILD/assay\" --dev cpu --routine gemm --gtest_filter='*_d_*_b7_*' --gtest_output=xml:new.xml",
        ASSAY_RESULTS="",
    )
    recorded = results("new.xml").cases
    lacked = ["m", "n", "k", "sizes", "variant", "layout", "inputs"]
    assert all(any(name in case.properties for case in recorded.values()) for name in lacked)
    write("old.xml", re.sub(f'<property name="({"|".join(lacked)})".*', "", read("new.xml")))
    migrated = rewritten("old.xml", "cpu").cases
    assert list(map(identity, migrated.values())) == list(map(identity, recorded.values()))


def test_a_stored_burn_in_is_split_by_device_and_is_a_baseline_for_a_filtered_run():
    parts = exported_devices(unpack("raw-stress"))
    assert {device: len(part["cases"]) for device, part in parts.items()} == {"cpu": 1, "gpu0": 5, "gpu1": 5, "run": 0}
    for device, part in parts.items():
        assert all(
            one["name"].startswith("Stress.") and one["properties"]["on_device"] == device for one in part["cases"]
        )

    card = {"gpu_name": "NVIDIA H100 80GB HBM3", "tier": "stress", "filter": "gpu1/*pow_d:gpu1/*matmul*"}
    store_card("new", "a", 1, {"Stress.Holds/pow_d": checked("stress", time_us=30091)}, **card)
    assert tally(report(f"compare {unpack('stress-gpu0')} new", 1)) == {"same": 1, "missing": 2}


def potrf(implementation, time, n=1, batch=100, **more):
    """All have one name, so only their properties tell them apart."""
    return "Potrf.x", timed("potrf", time, implementation=implementation, sizes=f"n={n}", batch=batch, **more)


def test_speed_is_a_geometric_mean_per_kind_of_batch():
    cases = [potrf("vendor", 8), potrf("native", 1), potrf("vendor", 1, n=2), potrf("native", 2, n=2)]
    cases += [potrf("native", 1, n=3), potrf("vendor", 3, n=2, batch=512), potrf("native", 1, n=2, batch=512)]
    store_card("run", "a", 0, cases)
    assert re.findall(r"\| potrf \| (.*) \|", report("speed run")) == [
        "100 | 2 | 2.00 | 0.50 | n2_b100",
        "other | 1 | 3.00 | 3.00 | n2_b512",
    ]


def test_speed_takes_the_cpus_time_and_says_when_it_took_an_excused_one():
    name, excused = potrf("vendor", 0, excused_time_us=6)
    excused.status = "skipped"
    store_card("run", "a", 0, [(name, excused), potrf("native", 2, cpu_time_us=50)])
    table = report("speed run")
    assert "| 3.00 |" in table and "In 1 of these cases vendor fails a check" in table
    assert "| 25.00 |" in report("speed run --over host")
    assert "no case was timed for both" in report("speed run --of vendor --over native", 1)


def test_names_stay_text_in_the_speed_table():
    cases = {f"<img>|.{name}": timed("<img>|", 100, implementation=name, inputs="<img>|") for name in ("<img>", "a|b")}
    store_card("run", "a", 0, cases, gpu_name="<img>")
    for flag in ("", "--cases"):
        table = report(f"speed run --of '<img>' --over 'a|b' {flag}")
        assert "| ` <img>¦ ` |" in table and not re.search(r"(^|[^`] |\()<img|>\||a\|b", table)
