"""The reports in the programs that will read them: Chromium, junitparser, and Python's CSV and JSON parsers."""

import csv
import json
import shutil

import pytest
from harness import Case, read, run, write
from made_up import store_card, timed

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


@pytest.mark.skipif(not shutil.which("chromium"), reason="it needs chromium")
def test_chromium_shows_every_section_and_names_as_text():
    run("assay-report html new --baseline old -o report.html")
    dom = run("""HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir=profile --dump-dom "file://$PWD/report.html" 2>log""")
    assert 'data-ready="yes"' in dom, read("log")
    page = dom.partition("<main>")[2].partition("</main>")[0]
    assert page.startswith('<h1 class="failed">FAILED on 1 GPU.</h1>')
    parts = [">assay --again</pre>", "Cases by device", ">✗ 1<", "slower: 50 us -&gt; 100 us"]
    parts += ['aria-label="Power"', "700 W at 1", 'aria-label="Scan.Holds/bf16"', "6 GB/s at 1"]
    parts += ["native: 128 GFLOP/s at 128", "vendor: 8 GFLOP/s at 8", "vendor: 4,100 GFLOP/s at 4,096"]
    parts += ["host: 14.2 GFLOP/s at 128", "<td>Scan.Holds/bf16</td>", "<td>50%</td><td>10%</td>"]
    assert [part for part in [*parts, "&lt;/script&gt;&lt;img src=x"] if part not in page] == []
    assert [slip for slip in ("<img", "NaN", "undefined") if slip in page] == []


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
        for command, left in {
            "html": "new/gpu1.xml: ",
            "markdown": "new/gpu1.xml: ",
            "csv": "kept",
            "json": "kept",
        }.items():
            write("out", "kept")
            assert "new/gpu1.xml: " in run(f"assay-report {command} -o out new", 1)
            assert left in read("out")
    assert "is one of the inputs" in run("assay-report csv old/gpu0.xml -o old/gpu0.xml", 1)
