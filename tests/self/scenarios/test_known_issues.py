"""A table of known issues in a whole run. ../ceilings_test.cpp has the rules of its rows."""

import pytest
from cards import expect_properties, stored
from harness import run, write


@pytest.mark.slow
def test_the_verdict_says_what_an_excuse_rests_on(small_machine):
    def verdict(status, versions, check):
        write("issues", f"openblas {versions} Add.*/vendor_s_* {check} why\n")
        variables = {"FAKE_GPUS": 1, "FAKE_FAULTS": "*/Add*_s_*=wrong", "ASSAY_KNOWN_ISSUES": "issues"}
        return run(""""$CTEST" -L '^add$'""", status, **variables)

    assert "had not been seen; it is known from 0.1 to 0.2" in verdict(0, "0.1 0.2", "exact<=inf")
    excused = [case for case in stored("gpu0").cases.values() if case.status == "skipped"]
    assert len(excused) == 3
    for case in excused:
        expect_properties(case, known_issue="openblas: why", skip_reason="known issue in openblas: why")
    assert "been seen" not in verdict(0, "0.1 99", "exact<=inf")
    assert "without a ceiling" in verdict(8, "0.1 99", "exact")
    assert "Verdict: FAILED" in verdict(8, "0.1 99", "exact<=5")
