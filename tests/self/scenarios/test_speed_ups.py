"""bench/speed_ups.py, from which the manual takes its claims of speed."""

from harness import run, run_failing, write

H100 = "NVIDIA H100 80GB HBM3"
SCRIPT = '"$SOURCE/bench/speed_ups.py" --stored stored.csv <results.csv'


def rows_printed(card, *cases):
    """Each case is a routine, an implementation, a shape and a time. Returns the tables' rows by their first cells."""
    stored = [f"{H100},potrf,s,L_n8_b100,MAGMA,30", f"{H100},inverse,s,n8_b100,NVIDIA,90"]
    write("stored.csv", "\n".join(["card,routine,precision,shape,peer,time_us", *stored]))
    lines = ["gpu_name,case,status,routine,implementation,precision,time_us"]
    for routine, name, shape, time in cases:
        status = "passed" if time else "failed"
        lines.append(f"{card},{routine.title()}.Matches/{name}_s_{shape},{status},{routine},{name},s,{time or ''}")
    write("results.csv", "\n".join(lines))
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in run(SCRIPT).splitlines() if "|" in line]
    return {row[0]: row[1:] for row in rows}


def test_the_fastest_peer_comes_first():
    potrf = [("potrf", "native", "L_n8_b100", 20), ("potrf", "vendor", "L_n8_b100", 100)]
    uncontested = [("potrf", "native", "L_n9_b100", 1), ("potrf", "vendor", "L_n9_b100", 50)]
    wrong = [("potrf", "native", "L_n7_b100", None), ("potrf", "cusolverdx", "L_n7_b100", 5)]
    rows = rows_printed(H100, *potrf, *uncontested, *wrong)
    assert rows["potrf s L_n8_b100"] == ["20.0", "1.50", "MAGMA (stored)", "5.00"]
    assert rows["potrf below order 64"] == ["1", "1.50", "1.50 to 1.50", "5.00", "5.00 to 5.00"]
    assert rows["inverse"] == ["s_n8_b100"], "a stored shape that was not run is named"

    assert rows_printed("NVIDIA H200", *potrf)["potrf s L_n8_b100"][1:3] == ["5.00", "vendor"]
    rival = ("potrf", "cusolverdx", "L_n8_b100", 10)
    assert rows_printed(H100, *potrf, rival)["potrf s L_n8_b100"][1:3] == ["0.50", "cusolverdx"]

    inverse = [("getrf", "native", "n8_b100", 10), ("getri", "native", "n8_b100", 20)]
    fft2 = [("fft2", "native", "F_m8_n8", 10), ("fft2", "vendor", "F_m8_n8", 15), ("fft", "vendor", "F_m8_n8_k1", 11)]
    rows = rows_printed(H100, *inverse, *fft2)
    assert rows["inverse s n8_b100"][:2] == ["30.0", "3.00"]
    assert rows["fft2 s F_m8_n8"][1:] == ["1.10", "cuFFT's real transform", "1.50"]

    write("results.csv", "<testsuites/>")
    assert "assay-report csv" in run_failing(SCRIPT)
