import pytest

from bench.scale import commands, recipes


@pytest.mark.sqlite_only
def test_the_scale_benchmark_names_only_routes_that_exist(app):
    assert {*recipes.READS, *recipes.WRITES, *recipes.SKIPPED} <= app.view_functions.keys()


def test_the_scale_benchmark_names_only_commands_that_exist():
    assert {*commands.ARGUMENTS, *commands.GROWS, *commands.SKIPPED} <= set(commands.listed())
