"""crc3d check"""

from pathlib import Path
from typing import Annotated

import typer

from crc3d.cli.options import Options, names_and_keys
from crc3d.errors import Crc3dError, UsageError, unknown
from crc3d.storage.files import bundled, user_path


def check(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[DATASET]... [KEY=VALUE]...")
    ] = None,
    update: Annotated[bool, typer.Option("--update", help="Record what is measured.")] = False,
    record: Annotated[Path | None, typer.Option(help="Default: the package's record.")] = None,
) -> None:
    """Recompute accuracies from the pixels, and compare them with the record. Exit 1 on a drift.

    It checks ORL, and a short slice of each other set that is present. It reads no stored run,
    view or landmark from the cache, and downloads no data set.
    """
    from crc3d.cli.terminal import progress_bar
    from crc3d.config.compose import check_keys, dataset_spec
    from crc3d.data.loading import is_present
    from crc3d.experiments import check as regression
    from crc3d.experiments.cluster import connected
    from crc3d.experiments.runner import Runner
    from crc3d.runtime.workers import Workers

    asked, arguments = names_and_keys(words)
    options = Options.parse(arguments, refused=["output"])
    check_keys(options.keys)
    if update and options.keys:
        raise UsageError("The record holds the default settings. Leave out the keys, or --update.")
    known = {name.casefold(): name for name in regression.check_slices()}
    for name in asked:
        if name.casefold() not in known:
            raise unknown("data set", name, known.values())
    path = user_path(record) if record else bundled("record.json")
    recorded = regression.read_record(path)
    faults = 0
    for name in [known[name.casefold()] for name in asked] or known.values():
        spec = dataset_spec(name)
        if not (asked or is_present(spec)):
            typer.echo(f"{name}: not present, skipped.")
            continue
        trials = regression.slice_trials(name, options.keys)
        fingerprint = trials[0].faces.fingerprint
        if not (update or fingerprint in recorded):
            faults += bool(asked or spec.packaged)
            typer.echo(f"{name}: the record does not know this copy. Add it with --update.")
            continue
        with connected(options.cluster) as cluster, progress_bar() as progress:
            results = Runner(Workers(options.jobs, progress), cluster).run(trials)
        measured = regression.counts(results)
        if update:
            recorded[fingerprint] = measured
            regression.write_record(path, recorded)
            typer.echo(f"{name}: recorded {len(measured)} accuracies.")
            continue
        drifts = list(regression.drifts(results, recorded[fingerprint]))
        faults += len(drifts)
        for drift in drifts:
            typer.echo(drift)
        typer.echo(f"{name}: {len(measured) - len(drifts)} of {len(measured)} accuracies hold.")
    if faults:
        raise Crc3dError(
            "The accuracies do not match the record. If the change is meant, run crc3d reproduce "
            "and crc3d check --update."
        )
