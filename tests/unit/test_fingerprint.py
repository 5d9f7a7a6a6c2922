"""The fingerprint covers what changes a result, and no more."""

from dataclasses import replace

import pytest

from footfall.pipeline.jobs import Job
from footfall.plugins import code_fingerprint, imports


def fingerprint(data="a", **settings):
    return str(Job(model="social-lstm", dataset="d", settings=settings).fingerprint(data))


def test_it_follows_the_data_and_the_resolved_settings():
    assert fingerprint() == fingerprint(seed="0", preset="default")
    assert (
        len({fingerprint(), fingerprint("b"), fingerprint(seed=1), fingerprint(**{"task.horizon": 8})}) == 4
    )


@pytest.mark.parametrize(
    ("module", "addition", "matters"),
    [
        ("models.social_lstm.social_pooling", "changed = True", True),
        ("tasks.forecast.examples", "changed = True", True),
        ("training.loop", "changed = True", True),
        ("models.social_lstm.social_pooling", "\n\n# A comment.", False),
        ("models.social_lstm", "changed = True", True),
        ("tasks.forecast.plots", "changed = True", False),
        ("tasks.forecast.inference", "changed = True", False),
        ("models.graph_vrnn.network", "changed = True", False),
        ("registry.gate", "changed = True", False),
        ("system.files", "changed = True", False),
    ],
)
def test_it_follows_the_code_that_trains(monkeypatch, module, addition, matters):
    before, read = fingerprint(), imports.read

    def edited(name):
        own = read(name)
        if name != f"footfall.{module}":
            return own
        return replace(own, source=f"{own.source}{addition}\n".replace('"""', '"""Reworded. ', 1))

    monkeypatch.setattr(imports, "read", edited)
    assert (fingerprint() != before) == matters


def test_libraries_that_only_draw_or_parse_settings_are_left_out():
    modules = Job(model="social-lstm", dataset="d").modules()
    requirements = code_fingerprint.code_that_matters(*modules, "footfall.training.trainer").requirements
    assert {requirement.partition("==")[0] for requirement in requirements} == {
        "numpy",
        "pandas",
        "scipy",
        "torch",
    }
