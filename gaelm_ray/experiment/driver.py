"""A job from start to end: read, plan, run, store, export."""

from pathlib import Path
from typing import Any

from gaelm_ray.atomic import remove_partial_files
from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.executor import Executor
from gaelm_ray.execution.machine import cores
from gaelm_ray.execution.orders import Order
from gaelm_ray.experiment.exports import export, up_to_date, wanted_files, write_report
from gaelm_ray.experiment.job import Job, load_job
from gaelm_ray.experiment.plan import Plan, check_job, count_runs
from gaelm_ray.experiment.preview import preview
from gaelm_ray.experiment.recorder import Recorder
from gaelm_ray.experiment.results import Results
from gaelm_ray.experiment.store import FolderInUse, locked
from gaelm_ray.experiment.tables import read_table
from gaelm_ray.experiment.terminal import Terminal
from gaelm_ray.report.painters import Painters
from gaelm_ray.settings.custom import in_use


def run(source: Any, **settings: Any) -> Results | None:
    """Run a job, or what is missing of it, and return the results that it asks for.

    `source` is a job file; a table's path, a glob, `iris`, `wine` or `openml:ID`; a DataFrame or `(X, y)`;
    a list of these; or a dict from names to them. `settings` are the command's flags, with `_` for `-`.
    Runs that fail are listed in the results' `failures`. With `dry_run`, it prints the plan and returns None.
    """
    return run_job(load_job(source, settings))


def run_job(job: Job) -> Results | None:
    terminal = Terminal(job.execution.quiet)
    tables = {name: read_table(name, source, job.protocol) for name, source in job.sources.items()}
    check_job(job, tables)
    for name, table in tables.items():
        terminal.say(f"{name}: " + "\n  ".join(table.info.notes))
    if job.unused:
        terminal.say(f"No method of this job takes {', '.join(job.unused)}.")
    if job.execution.dry_run:
        print(preview(Plan(job, tables, job.out)))
        return None
    files = wanted_files(job.out, job.execution.saves)
    with locked(job.out), Painters.if_useful(cores() if "report.html" in files else 0) as painters:
        plan = Plan(job, tables, job.out)
        plan.register()
        remove_partial_files(job.out)
        with in_use(value for settings in job.methods.values() for value in (settings.loss, settings.search)):
            _work(plan, terminal)
        results = Results(job.out, {(cell.data, cell.label): job.protocol.repeats for cell in plan.cells})
        if not up_to_date(job.out, files):
            whole = Results(job.out)
            export(whole, files, painters)
            if [s.repeats for s in whole.series] == [s.repeats for s in results.series]:
                results = whole  # already read
    if len(results.failures):
        first = results.failures.iloc[0]
        Terminal(quiet=False).say(
            f"{len(results.failures):,} failed, and will be tried again by the same command; failures.csv lists them. "
            f"The first, {first.method} on {first.data}: {first.cause}"
        )
    terminal.say(f"The results are in {job.out}.")
    return results


def rebuild(folder: Path, repeat: int | None = None) -> None:
    """Make the report again, and the other files too unless a job is still writing them."""
    results = Results(folder)
    with Painters.if_useful(cores()) as painters:
        try:
            with locked(folder):
                export(results, wanted_files(folder, lambda name: name == "report"), painters, repeat)
        except FolderInUse:
            write_report(results, folder / "report.html", painters, repeat)


def _work(plan: Plan, terminal: Terminal) -> None:
    job, orders = plan.job, plan.runs()
    total = count_runs(job, plan.tables)
    under_way = sum(order.progress is not None for order in orders)
    if plan.found or under_way:
        partly = f", and {under_way:,} under way" if under_way else ""
        terminal.say(f"Found {plan.found:,} of {total:,} runs in {job.out}{partly}; {total - plan.found:,} to do.")
    recorder = Recorder(plan.store)
    with Executor({name: table.dataset for name, table in plan.tables.items()}, job.execution, terminal.say) as pool:

        def carry_out(orders: list[Order], noun: str) -> None:
            backlog = Backlog(orders)
            orders.clear()
            try:
                for events in terminal.track(backlog, pool.run(backlog), noun):
                    recorder.add(events)
            finally:
                recorder.commit()

        carry_out(orders, "fits")
        swept = Results(job.out)
        carry_out(plan.refits(lambda data, label: swept.series_of(data, label).chosen_size), "refits")
