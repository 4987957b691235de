import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tapeline.cli.options import SHOWN_HOME, Config, Home
from tapeline.progress import say

if TYPE_CHECKING:
    from tapeline.packet.verify import Verification

app = typer.Typer()


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")] = Path("tapeline-packet"),
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="prices,factors",
            help="Input files that you may pass on: prices, factors, membership, links, breaches, dictionaries, "
            "fundamentals, lawsuits, gold, events, or all.",
        ),
    ] = None,
    as_is: Annotated[bool, typer.Option("--as-is", help="Export a home that is out of date, marked so.")] = False,
    config: Config = None,
    home: Home = SHOWN_HOME,
) -> None:
    """Write a replication packet, and print its path. Inputs that may be licensed are only named by hash."""
    from tapeline.packet.contents import MANIFEST
    from tapeline.packet.export import export
    from tapeline.packet.manifest import Digest
    from tapeline.project import open_project

    kinds = [kind for given in include or () for kind in given.lower().replace(",", " ").split()]
    manifest = export(open_project(home, config), out, kinds, as_is=as_is)
    if manifest.out_of_date:
        say(f"warning: {len(manifest.out_of_date)} assets are out of date, so the packet may not verify")
    if manifest.withheld:
        say(f"Left out, and named by hash: {', '.join(manifest.withheld)}.")
    say(f"To cite it, the manifest's SHA-256 is {Digest.of(out.expanduser() / MANIFEST).sha256}")
    print(out)


@app.command()
def verify(
    packet: Annotated[Path, typer.Argument(help="The packet's folder.")],
    supplied: Annotated[
        list[Path] | None,
        typer.Option("--with", metavar="PATH", help="A file or folder with inputs that the packet lacks. Repeatable."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="X", help="The relative difference that passes. Default: 1e-6."),
    ] = None,
) -> None:
    """Check a packet's hashes and compute its tables again, with no network and no LLM. Exits 1 if anything differs."""
    from tapeline.packet.compare import TOLERANCE
    from tapeline.packet.verify import verify

    tolerance = TOLERANCE if tolerance is None else tolerance
    done = verify(packet, [path.expanduser() for path in supplied or ()], tolerance)
    _describe(done)
    if done.faults:
        print("Differences:", *(f"  {fault}" for fault in done.faults), "NOT VERIFIED.", sep="\n")
        raise typer.Exit(1)
    print(
        f"Verified: {len(done.manifest.files):,} files have their hashes, and {len(done.recomputed)} tables were "
        f"recomputed, with a tolerance of {tolerance:g}. {len(done.given)} were taken as given."
    )


def _describe(done: Verification) -> None:
    def listed(heading: str, names: list[str]) -> None:
        if names:
            lines = textwrap.wrap(", ".join(names), 116, initial_indent="  ", subsequent_indent="  ")
            print(f"{heading}:", *lines, sep="\n")

    print(f"Manifest SHA-256: {done.fingerprint}", *done.notes, sep="\n")
    listed("Recomputed", [f"{name} (but for {', '.join(c)})" if c else name for name, c in done.recomputed.items()])
    for reason in sorted(set(done.given.values())):
        listed(f"Taken as given, {reason}", [name for name, why in done.given.items() if why == reason])
