"""crc3d reproduce"""

import time
from pathlib import Path
from typing import Annotated

import typer

from crc3d.cli.options import Options, names_and_keys
from crc3d.errors import Crc3dError, UsageError, note


def reproduce(
    words: Annotated[list[str] | None, typer.Argument(metavar="[TABLE]... [KEY=VALUE]...")] = None,
) -> None:
    """Measure the papers' tables and figures, and the ablations. With no TABLE, all of them.

    \b
    I ... VIII, fig4, fig6              paper A
    B1 ... B8, B-fig7, B-fig12, B-fig20 paper B
    ours, robustness                    our methods against the best published, and under damage
    ablation-stages, ablation-pca, ...  what the papers lack
    mine.yaml                           a table file of your own
    output=FOLDER jobs=2                default: results, and all cores
    cluster=tcp://HOST:8786             compute the runs on a Dask cluster
    repeats=2, face_model=surrey, ...   any key of `run`; then the default is outputs/reproduce
    """
    from crc3d.cli.terminal import print_table, progress_bar
    from crc3d.config.compose import check_keys
    from crc3d.experiments import table_specs
    from crc3d.experiments.cluster import ClusterError, connected
    from crc3d.experiments.reproduce import Reproducer, residual_example
    from crc3d.experiments.runner import Runner
    from crc3d.reports.output import loss_from, reproduction_files, write_reproduction
    from crc3d.reports.tables import reproduced_tables
    from crc3d.runtime.workers import Workers
    from crc3d.storage.ownership import require_replaceable, writing_results

    asked, arguments = names_and_keys(words)
    names, options = table_specs.table_names(asked), Options.parse(arguments)
    check_keys(options.keys)
    figure = table_specs.RESIDUAL_FIGURE
    specs = [table_specs.load_table_spec(name) for name in names if name != figure]
    # results/ holds our tables alone, at the default settings.
    is_other = options.keys or any(spec.is_users for spec in specs)
    output = options.output or Path("outputs/reproduce" if is_other else "results")
    files = [file for spec in specs for file in reproduction_files(spec)]
    given = [Path(argument.partition("=")[2]) for argument in arguments]
    require_replaceable(output, files + [f"{figure}.png"] * (figure in names), given)
    missing, used, failures = [], set(), []
    with connected(options.cluster) as cluster, progress_bar() as progress:
        runner = Runner(Workers(options.jobs, progress), cluster).storing(spare=output)
        reproducer = Reproducer(runner, options.keys)
        for spec in specs:
            start = time.perf_counter()
            try:
                done = reproducer.reproduce(spec)
            except UsageError, ClusterError:
                raise
            except Crc3dError as error:
                # A model that one table needs should not stop the others.
                failures.append(f"{spec.name}: {error}")
                continue
            missing += done.missing
            used |= done.used
            for table in reproduced_tables(done):
                print_table(table)
            if not done.panels:
                outcome = "not written, since data or a model is missing"
            elif loss := loss_from(output, done):
                outcome = f"not written, since the one in {output} {loss}. For both, use output=."
            else:
                write_reproduction(output, done)
                outcome = f"written in {time.perf_counter() - start:.0f} s"
            typer.echo(f"{spec.name}: {outcome}", err=True)
    if figure in names:
        from crc3d.reports.figures import save_residual_figure

        with writing_results(output) as new:
            save_residual_figure(residual_example(), new / f"{figure}.png")
    for argument in arguments:
        if (key := argument.partition("=")[0]) in options.keys and key.lstrip("+") not in used:
            note(f"{argument} was not used: these tables set that key, or have no use for it.")
    for message in dict.fromkeys(missing):
        typer.echo(f"Missing: {message}", err=True)
    if failures:
        raise Crc3dError("\n".join(failures))
    typer.echo(f"Written to {output}. To view it: crc3d report {output}", err=True)
