"""`netsel agent` and `netsel keys`."""

from pathlib import Path
from typing import Annotated

import typer

from netsel.cli.options import Keys


def agent(
    policy: Annotated[str, typer.Option(help="NAME, or NAME,KEY=VALUE,... See `netsel list`.")],
    listen: Annotated[
        str, typer.Option(metavar="ENDPOINT", help="ipc://PATH or tcp://ADDRESS:PORT.")
    ],
    keys: Keys = None,
) -> None:
    """Decide the flows of one `netsel run --agent ENDPOINT`."""
    from netsel.simulate.deciders import LocalDecider, problem_in
    from netsel.simulate.session import Session, steer
    from netsel_agent.registry import parse_policy
    from netsel_bridge.server import Server

    spec = parse_policy(policy)
    with Server(listen, keys) as server:
        typer.echo(f"Listening at {listen}", err=True)
        hello = server.accept()
        decider = LocalDecider(spec, hello)
        server.welcome(decider.label)
        session = Session(server, problem_in(hello))
        steer(session, decider, hello.flows * hello.users)
    typer.echo(f"Decided {(session.log.column('chosen') >= 0).sum()} flows.")


def keys(folder: Annotated[Path, typer.Argument(help="A new folder for the keys.")]) -> None:
    """Make the CURVE keys that an endpoint beyond loopback needs."""
    from netsel_bridge.sockets import make_keys

    make_keys(folder)
    typer.echo(
        f"Wrote the keys to {folder}. The agent needs agent.key_secret and simulator.key; "
        "the run needs simulator.key_secret and agent.key."
    )
