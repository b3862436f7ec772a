"""`netsel doctor`."""

import typer


def doctor() -> None:
    """Check the install with a tiny simulation, and say how to mend what fails."""
    from netsel.checks.doctor import diagnose

    failed = False
    for finding in diagnose():
        typer.echo(f"{finding.status:<8}{finding.check:<12}{finding.detail}")
        if finding.status == "failed":
            failed = True
            typer.echo(f"{'':<8}{'remedy':<12}{finding.remedy}")
    raise typer.Exit(int(failed))
