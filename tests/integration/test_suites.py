"""A dataset's expectations are the user's to tighten, relax and extend."""

import json

import pandas as pd
import pytest

from footfall import Client, DataError, UsageError
from footfall.data.simulations import crowd
from footfall.data.validation import expectations
from support.inputs import simulated, walk


def test_cyclists_pass_once_the_suite_is_relaxed_and_their_model_answers_for_them(served, tmp_path):
    import great_expectations as gx

    client = Client(served.root)
    crowd.save(file := tmp_path / "<b>cyclists.txt", crowd.simulate(300, seed=0) * [1, 1, 4, 4])
    with pytest.raises(DataError, match=r"(?s)median_speed is from 0 to 3\.5.*gx/expectations/lane\.json"):
        client.add_data("lane", file, format="ethucy")
    page = served.validation_page("lane").read_text()
    assert ("was refused" in page, "<b>cyclists" in page, "http" in page, "<script" in page) == (
        True,
        False,
        False,
        False,
    )

    suite = gx.get_context(mode="file", project_root_dir=served.root).suites.get("lane")
    (speed,) = (e for e in suite.expectations if getattr(e, "max_value", None) == 3.5)
    speed.max_value = 9
    speed.save()
    client.add_data("lane", file, format="ethucy")
    try:
        settings = {"epochs": 1, "pooling": "none", "hidden": 8}
        version = client.run("social-lstm", "lane", settings).version
        riders = pd.DataFrame(
            [row for n in range(9) for row in walk(n, 8, speed=6, y=n)], columns=["id", "time", "x", "y"]
        )
        assert client.predict(f"lane-forecast@{version}", riders)["id"].nunique() == 9
        with pytest.raises(DataError, match=r"median_speed is 10\.5.*from 0 to 9"):
            client.predict(f"lane-forecast@{version}", riders.eval("x = x * 1.75"))

        suite.add_expectation(gx.expectations.ExpectColumnMeanToBeBetween(column="speed", max_value=1))
        with pytest.raises(DataError, match=r"(?s)column mean to be between.*The value is"):
            client.run("social-lstm", "lane", settings)
    finally:
        client.remove_data("lane")


@pytest.fixture
def suite(tmp_path):
    """Call it with expectations to add, or a function that edits their list. It gives the findings that fail."""
    expectations.Validator(file := tmp_path / "hall.json").validate(simulated("crowd"))

    def validate(*added, edit=list):
        document = json.loads(file.read_bytes())
        document["expectations"] = [*edit(document["expectations"]), *added]
        file.write_text(json.dumps(document))
        findings = (validator := expectations.Validator(file)).validate(simulated("crowd"))
        validate.limits = validator.limits
        return [finding for finding in findings if not finding.passed]

    validate.file = file
    return validate


def test_a_deleted_expectation_stays_away(suite):
    assert suite(edit=lambda own: [each for each in own if each["kwargs"].get("column") != "briskest"]) == []
    assert "briskest" not in suite.file.read_text()
    assert list(suite.limits) == ["briskest"]


def test_an_added_expectation_sees_the_rows_or_the_table_that_it_names(suite):
    on_rows = {"type": "expect_column_values_to_be_between", "kwargs": {"column": "x", "max_value": 0}}
    (finding,) = suite(on_rows)
    assert (finding.rule, finding.unexpected) == ("x is at most 0", (simulated("crowd").table["x"] > 0).sum())
    named = {
        "type": "expect_table_row_count_to_equal",
        "kwargs": {"value": 99},
        "meta": {"table": "recordings"},
    }
    (finding,) = suite(named, edit=lambda own: own[:-1])
    assert (finding.table, finding.examples) == ("recordings", ("The value is 2.",))


def test_a_missing_column_is_named(suite):
    (finding,) = suite(
        {"type": "expect_column_values_to_be_between", "kwargs": {"column": "z", "max_value": 0}}
    )
    assert '"z"' in finding.examples[0]
    assert "has recording, agent, time, x, y" in finding.cause


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"type": "expect_miracles", "kwargs": {}}, "expect_miracles is not a valid expectation"),
        (
            {"type": "expect_column_values_to_be_between", "kwargs": {"column": "x", "max_valu": 3}},
            "max_valu",
        ),
        (
            {"type": "expect_table_row_count_to_equal", "kwargs": {"value": 1}, "meta": {"table": "rows"}},
            "Choose from tracks",
        ),
    ],
)
def test_a_mistake_in_the_suite_is_never_skipped(suite, entry, message):
    with pytest.raises(UsageError, match=message):
        suite(entry)


def test_an_expectation_that_needs_scipy_runs_in_an_ingest(workspace):
    (client := Client(workspace.root)).add_data("hall", simulated("crowd").to_frame()[:3000], format="tracks")
    document = json.loads(workspace.suite("hall").read_bytes())
    even = {"values": ["train", "validation", "test"], "weights": [0.05, 0.05, 0.9]}
    kwargs = {"column": "split", "partition_object": even, "threshold": 0.1}
    document["expectations"].append({"type": "expect_column_kl_divergence_to_be_less_than", "kwargs": kwargs})
    workspace.suite("hall").write_text(json.dumps(document))
    with pytest.raises(DataError, match=r"(?s)kl divergence.*The value is 1\."):
        client.add_data("hall")
