"""Checks that the scale benchmark refers only to routes and commands that exist."""

from bench.scale import commands, recipes
from webapp.app import create_app
from webapp.infra.process.config import Settings


def test_the_scale_benchmark_names_only_routes_that_exist(tmp_path):
    app = create_app(Settings(data=tmp_path))
    assert {*recipes.READS, *recipes.WRITES, *recipes.SKIPPED} <= app.view_functions.keys()


def test_the_scale_benchmark_names_only_commands_that_exist():
    assert {*commands.ARGUMENTS, *commands.GROWS, *commands.SKIPPED} <= set(commands.list_commands())
