"""The command line of the chaos test: `python -m bench.chaos`."""

import json
import sys

import click

from bench import chaos


@click.command(help=chaos.__doc__)
@click.option(
    "--database", "databases", type=click.Choice(["sqlite", "postgres"]), multiple=True, help="Default: both."
)
@click.option("--tasks", type=click.IntRange(1), default=2000, show_default=True)
@click.option("--faults", type=click.IntRange(1), default=50, show_default=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--log", type=click.File("w"), help="Keep the server's log in this file.")
def main(databases, tasks, faults, seed, log):
    clean = True
    for database in databases or ("sqlite", "postgres"):
        counts, server_log = chaos.run(database, tasks, faults, seed)
        if log:
            log.write(server_log)
        click.echo(json.dumps(counts))
        clean &= not (counts["lost"] or counts["doubled"] or counts["stuck"])
    sys.exit(0 if clean else 1)


main()
