"""`netsel validate`."""

import typer

from netsel_bridge.errors import NetselError


def validate() -> None:
    """Check the LTE and 802.11ax cells and TCP against known figures. Takes under a minute."""
    from netsel.checks.validate import run_checks

    typer.echo(f"{'Check':56}{'Expected':>14}{'Measured':>10}")
    misses = 0
    for row in run_checks():
        measured = "none" if row.measured is None else f"{row.measured:.3f}"
        typer.echo(
            f"{row.check:56}{row.expected:>14}{measured:>10}  {'ok' if row.passed else 'MISS'}"
        )
        misses += not row.passed
    if misses:
        raise NetselError(f"{misses} checks missed")
