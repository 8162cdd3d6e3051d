"""The reports in the programs that will read them: Chromium, junitparser, and Python's CSV and JSON parsers."""

import csv
import json
import re
import shutil

import pytest
from harness import Case, read, run, write
from made_up import checked, report, store_card, timed

HOSTILE = "=1+1 </script><img src=x onerror=\"document.title='taken'\"> <!-- ``` | & \\ é"


@pytest.fixture(autouse=True)
def old_and_new_results(machine):
    cases = {
        f"Gemm.{HOSTILE}": Case("failed", f"{HOSTILE}\x1b\nreplay: assay --again"),
        "Gemm.s": Case("skipped", HOSTILE),
    }
    rates = {"gbytes_per_s": 1500, "cpu_time_us": 900, "error_ratio": 3, "error_limit": 30}
    for implementation in ("vendor", "native"):
        for size in (8, 16, 32, 4096, 128):
            cases[f"Potrf.Matches/{implementation}_d_L_n{size}_b100"] = timed("potrf", 100, gflops=size, **rates)
    scan = {"routine": "scan", "time_us": 70, "gbytes_per_s": 5.5, "series_rate": "0:5 1:6"}
    cases["Scan.Holds/bf16"] = Case(properties=scan)
    card = {"gpu_name": HOSTILE, "copy_gbytes_per_s": 3000, "series_power_w": "0:100 1:700"}
    store_card("raw", "node", 0, cases, **card)
    store_card("old", "node", 0, {"Potrf.Matches/native_d_L_n8_b100": timed("potrf", 50)}, **card)
    # A message also gets a byte that is no UTF-8. assay then writes the file in its own way.
    run(r"LC_ALL=C sed -i 's/\x1b/&\xff/' raw/gpu0.xml && { assay-report merge raw -o new; test -s new/gpu0.xml; }")


def chromium(arguments):
    if not shutil.which("chromium"):
        pytest.skip("it needs chromium")
    return run(f"""HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile 2>log {arguments}""")


def shown(path):
    """What the page's scripts have built. The path may end in a fragment."""
    dom = chromium(f'--dump-dom "file://$PWD/{path}"')
    assert 'data-ready="yes"' in dom, read("log")
    page = dom.partition("<main>")[2].partition("</main>")[0]
    assert [slip for slip in ("<img", "NaN", "undefined") if slip in page] == []
    return page


def first_sheet(page):
    return page.partition("<article")[2].partition("</article>")[0]


def lacking(page, *parts):
    return [part for part in parts if part not in page]


def test_chromium_shows_every_section_and_names_as_text():
    report("html new --baseline old -o report.html")
    page = shown("report.html")
    assert page.startswith('<h1 class="failed">FAILED on 1 GPU.</h1>')
    parts = [">assay --again</pre>", "Cases by device", ">✗ 1<", "slower: 50 us -&gt; 100 us"]
    parts += ['aria-label="Power"', "700 W at 1", 'aria-label="Scan.Holds/bf16"', "6 GB/s at 1"]
    parts += ["native: 128 GFLOP/s at 128", "vendor: 8 GFLOP/s at 8", "vendor: 4,100 GFLOP/s at 4,096"]
    parts += ["host: 14.2 GFLOP/s at 128", "<td>Scan.Holds/bf16</td>", "<td>50%</td><td>10%</td>"]
    assert not lacking(page, *parts, "&lt;/script&gt;&lt;img src=x")


def test_the_page_plots_where_a_hunt_looked_and_what_it_found():
    def hunt(precision, cells):
        return Case(properties={"routine": "gemmex", "implementation": "vendor", "precision": precision, "searched": f"k:m,n {cells}"})

    hunts = {"Gemmex.Hunt/vendor_a": hunt("a", "8:1:5:0:0 8192:8:7:2:0"), "Gemmex.Hunt/vendor_b": hunt("b", "8:1:4:0:1")}
    store_card("hunted", "node", 0, hunts)
    report("html hunted -o report.html")
    parts = ["k from 8192, m,n from 8: 7 trials, 2 failed, 0 known", "k from 8, m,n from 1: 9 trials, 0 failed, 1 known"]
    assert not lacking(shown("report.html"), 'aria-label="gemmex, vendor"', 'class="bad-dot"', *parts)


def test_the_page_maps_the_error_of_an_operation():
    properties = {"routine": "softmax", "implementation": "mine", "precision": "f32", "error_map": "out 4 300 012 025"}
    store_card("mapped", "node", 0, {"Softmax.Matches/mine_f32": Case("failed", "wrong", properties)})
    report("html mapped -o report.html")
    page = shown("report.html")
    assert re.findall(r"rows \d.*?limit", page) == ["rows 2 to 3, columns 200 to 299: over 16 times the limit"]


@pytest.fixture
def fleet_with_suspects():
    """b gpu1 is slow. c gpu1 computes wrongly, and its link from c gpu0 is corrupt."""

    def burnt(degrees, time=100):
        sensors = {"series_rate": "0:5 1:6", "temperature_max_c": degrees, "power_mean_w": 690}
        return [("Stress.Holds/bf16", checked("stress", load="bf16", time_us=time, gflops=1e5 / time, **sensors))]

    def link(peer, **more):
        return "Links.Holds/anyhow", checked("links", peer=peer, gbytes_per_s=371, together_gbytes_per_s=352, **more)

    # The first card has so many series that no later card's are kept as the files are read.
    store_card("nodes/a", "a", 0, burnt(61) * 2001)
    store_card("nodes/a", "a", 1, burnt(62))
    store_card("nodes/b", "b", 0, burnt(63))
    store_card("nodes/b", "b", 1, burnt(88, time=200), series_power_w="0:100 1:432")
    store_card("nodes/c", "c", 0, [*burnt(64), link("gpu1", link_fault="corrupt")])
    wrong = "Silicon.Holds/fp16", checked("silicon", fault="computes <b>badly</b>", faulty_sms="5,77")
    slow = "Silicon.Holds/fp64", checked("silicon", slow_sms=9)
    store_card("nodes/c", "c", 1, [wrong, slow, link("gpu0")], multiprocessors=132, gpu_serial="0165")
    report("peers nodes -o fleet", 1)


@pytest.mark.slow
def test_it_opens_on_the_worst_suspect_with_its_multiprocessors_and_links(fleet_with_suspects):
    page = shown("fleet/report.html")
    assert not lacking(page, ">FAILED on 2 of 3 nodes and 2 of 6 GPUs.</h1>", "c gpu0 has no failure of its own")
    assert not lacking(page, "b gpu1: 88 °C", "a gpu1: 690 W", "b gpu1: 500 GFLOP/s")
    sheet = first_sheet(page)
    assert not lacking(sheet, ">c gpu1 computes &lt;b&gt;badly", "<dd>0165</dd>", "the evidence")
    assert 'class="bad" title="Multiprocessor 77: wrong in fp16"' in sheet
    assert 'class="slow" title="Multiprocessor 9: slow in fp64"' in sheet
    assert "Multiprocessor 131:" in sheet and "Multiprocessor 132:" not in sheet
    assert {("bad", "corrupt"), ("good", "352")} <= set(re.findall(r'<td class="(\w+)"[^>]*>371<small>(\w+)<', sheet))


@pytest.mark.slow
def test_a_late_suspect_has_its_charts_and_each_prints_on_one_page(fleet_with_suspects):
    sheet = first_sheet(shown("fleet/report.html#b%20gpu1"))
    assert not lacking(sheet, ">b gpu1 is slow", "432 W at 1", "6 GFLOP/s at 1", "<td>-50%</td>")
    chromium("--print-to-pdf=out.pdf fleet/report.html")
    assert read("out.pdf").count("/Type /Page\n") == 2


@pytest.mark.slow
def test_the_plots_name_their_outliers_and_mark_the_moment_of_a_failure():
    for node in range(12):
        for card in range(2):
            load = {"load": "bf16", "gflops": 955 if (node, card) == (3, 1) else 1000, "series_rate": "0:5 60:6"}
            load |= {"fault": "gave wrong bits", "failed_at_seconds": 41} if (node, card) == (7, 0) else {}
            all_reduce = checked("links", together_gbytes_per_s=10 if node == 5 else 200)
            cases = {"Stress.Holds/bf16": checked("stress", **load), "Links.Holds/all_reduce": all_reduce}
            store_card(f"nodes/n{node}", f"n{node}", card, cases, gpu_uuid=f"GPU-{node}-{card}", series_power_w="0:1 60:7")
    report("peers nodes -o fleet", 1)
    page = shown("fleet/report.html")
    labels = re.findall(r'class="(\w+)-label">([^<]*)<', page)
    assert {("watched", "n3 gpu1"), ("bad", "n5 gpu0")} <= set(labels) and ("bad", "n7 gpu0") not in labels
    assert first_sheet(page).count(">failed at 41 s<") == 2
    assert 'class="slow" title="n3 gpu1 stands out' in page


@pytest.mark.slow
def test_a_plot_with_one_point_is_left_out():
    cases = {"Stress.Holds/brief": checked("stress", gflops=5, series_rate="0:5")}
    for suite, size in [("Add", 8), ("Potrf", 8), ("Potrf", 16)]:
        cases[f"{suite}.Matches/native_d_n{size}"] = timed(suite.lower(), 100, gflops=size)
    store_card("run", "a", 0, cases, series_power_w="0:100")
    report("html run -o report.html")
    page = shown("report.html")
    absent = ['aria-label="add"', "Over time", "side by side", "Multiprocessors", "Links"]
    assert lacking(page, 'aria-label="potrf"', *absent) == absent


def test_junitparser_counts_what_the_file_states():
    xml = pytest.importorskip("junitparser").JUnitXml.fromfile("new/gpu0.xml")
    stated = xml.tests, xml.failures, xml.skipped
    xml.update_statistics()
    assert stated == (xml.tests, xml.failures, xml.skipped) == (13, 1, 1)


def test_csv_json_and_markdown_keep_text_as_text():
    run("assay-report csv new >out.csv")
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["status"], rows[0]["gpu_name"], rows[2]["time_us"]) == (
        13,
        "failed",
        "'" + HOSTILE,
        "100",
    )
    cases = json.loads(run("assay-report json new"))["devices"][0]["cases"]
    assert (len(cases), cases[1]["message"], cases[2]["properties"]["time_us"]) == (13, HOSTILE, 100)
    page = run("assay-report markdown raw --baseline old")
    assert page.startswith("## assay: FAILED")
    assert "replay: assay --again\n``````" in page and "+100.0%" in page and "\x1b" not in page


def test_a_bad_file_is_named_and_fails_every_command():
    good = read("old/gpu0.xml")
    newer = good.replace('"format_version" value="1"', '"format_version" value="2"')
    for bad in (good[: len(good) // 2], '<testsuites tests="0" failures="0"/>', newer):
        write("new/gpu1.xml", bad)
        for command in ("summary", "peers", "speed", "compare old"):
            assert "new/gpu1.xml: " in run(f"assay-report {command} new", 1)
        for command in ("html", "markdown", "csv", "json"):
            write("out", "an earlier pass")
            assert "new/gpu1.xml: " in run(f"assay-report {command} -o out new", 1)
            assert "new/gpu1.xml: " in read("out")
    assert "is one of the inputs" in run("assay-report csv old/gpu0.xml -o old/gpu0.xml", 1)
