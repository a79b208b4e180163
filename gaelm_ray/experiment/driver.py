"""A job from start to end: read, plan, run, store, export."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gaelm_ray.atomic import is_among, remove_partial_files
from gaelm_ray.execution.backlog import Backlog
from gaelm_ray.execution.executor import Executor
from gaelm_ray.execution.machine import cores
from gaelm_ray.execution.memory import check_memory
from gaelm_ray.execution.orders import Order
from gaelm_ray.experiment.drafts import Drafts
from gaelm_ray.experiment.exports import (
    LONG_TABLES,
    REPORT_FILES,
    export,
    is_export_due,
    names_in,
    wanted_files,
    write_report,
)
from gaelm_ray.experiment.folder import Folder
from gaelm_ray.experiment.job import Job, load_job
from gaelm_ray.experiment.loading import JobTable, load_table
from gaelm_ray.experiment.plan import Plan, check_job, count_runs
from gaelm_ray.experiment.preview import preview
from gaelm_ray.experiment.recorder import Recorder
from gaelm_ray.experiment.results import Results
from gaelm_ray.experiment.terminal import Terminal
from gaelm_ray.experiment.unused import unused_settings
from gaelm_ray.language import speaking
from gaelm_ray.report.painters import Painters
from gaelm_ray.settings.custom import in_use
from gaelm_ray.stored.store import FolderInUse, Store, locked
from gaelm_ray.streams import show


def run(source: Any, **settings: Any) -> Results | None:
    """Run a job, or what is missing of it, and return the results that it asks for.

    `source` is a job file; a table's path, a glob, `iris`, `wine` or `openml:ID`; a DataFrame or `(X, y)`;
    a list of these; or a dict from names to them. `settings` are the command's flags, with `_` for `-`.
    Runs that fail are listed in the results' `failures`. With `dry_run`, it prints the plan and returns None.
    """
    return run_job(load_job(source, settings))


def run_job(job: Job) -> Results | None:
    terminal, loud = Terminal(job.execution.quiet), Terminal(quiet=False)
    tables = {name: load_table(name, source, job.protocol) for name, source in job.sources.items()}
    check_job(job, tables)
    if job.execution.dry_run or not Store(job.out).exists():
        plan, *_ = _prepare(job, tables)  # so that a refusal leaves nothing behind
    with speaking(job.execution.language or "en"):
        for name, table in tables.items():
            terminal.say(f"{name}: " + "\n  ".join(table.info.said_notes()))
    for note in unused_settings(job, [table.info.splitter for table in tables.values()]):
        loud.say(note)
    if job.execution.dry_run:
        show(preview(plan) + "\n")
        return None
    with locked(job.out):
        plan, folder, files = _prepare(job, tables)
        with Painters.if_useful(cores() if "report.html" in files else 0) as painters, Drafts() as drafts:
            remove_partial_files(job.out, {*folder.stamps, *names_in(files, plan.models())} if plan.resumed else ())
            plan.register()
            folder.save_stamps({})
            with in_use(value for settings in job.methods.values() for value in settings.customs):
                _work(plan, files, drafts, terminal)
            results = _export(plan, files, painters, drafts, terminal)
    if len(results.failures):
        first = results.failures.iloc[0]
        loud.say(
            f"{len(results.failures):,} failed, and will be tried again by the same command; failures.csv lists them. "
            f"The first, {first.method} on {first.data}: {first.cause}"
        )
    terminal.say(f"The results are in {job.out}.")
    return results


def rebuild(path: Path, repeat: int | None = None, overwrite: bool = False, language: str | None = None) -> None:
    """Make the report again, and those other files that are ours too unless a job is still writing them."""
    results, folder = Results(path), Folder(path, overwrite)
    folder.check(REPORT_FILES)
    results.store.set_language(language)
    results.language = results.store.language()
    with Painters.if_useful(cores()) as painters:
        try:
            with locked(path):
                models = [(entry.data, entry.label) for entry in results.entries]
                files = wanted_files(folder, lambda name: name == "report")
                remove_partial_files(path, {*folder.stamps, *names_in(files, models)})
                files = [file for file in files if not any(map(folder.objection, names_in([file], models)))]
                export(results, folder, files, painters, Drafts(), repeat)
        except FolderInUse:
            write_report(results, folder, painters, repeat)


def _prepare(job: Job, tables: dict[str, JobTable]) -> tuple[Plan, Folder, list[str]]:
    """The plan, and the files to export. It refuses what would not fit in memory or would cost the user a file."""
    plan, folder = Plan(job, tables, job.out), Folder(job.out, job.execution.overwrite, job.inputs)
    needs = {cell[:2]: need for cell in plan.cells if (need := plan.largest_run(cell)) is not None}
    held = sum(table.dataset.inputs.nbytes for table in tables.values())
    for (data, label), need in needs.items():
        check_memory(held + need, job.execution, f"a run of {label} on {data}")
    files = wanted_files(folder, job.execution.saves)
    if job.file and is_among(job.out / "job.toml", [job.file]) and not folder.is_current("job.toml"):
        files.remove("job.toml")  # the user's own job, or their edit of ours
    if needs or plan.adds_labels or plan.changes_language or is_export_due(folder, files):
        folder.check(names_in(files, plan.models()))
    return plan, folder, files


def _export(plan: Plan, files: list[str], painters: Painters, drafts: Drafts, terminal: Terminal) -> Results:
    job = plan.job
    results = Results(job.out, {(cell.data, cell.label): job.protocol.repeats for cell in plan.cells})
    folder = Folder(job.out, job.execution.overwrite, job.inputs)
    if not is_export_due(folder, files, terminal.say):
        return results
    whole = Results(job.out)
    export(whole, folder, files, painters, drafts)
    same = [entry.repeats for entry in whole.entries] == [entry.repeats for entry in results.entries]
    return whole if same else results  # the first is already read


def _work(plan: Plan, files: list[str], drafts: Drafts, terminal: Terminal) -> None:
    with _collector_paused():
        job, orders = plan.job, plan.runs()
    total = count_runs(job, plan.tables)
    under_way = sum(order.progress is not None for order in orders)
    if plan.found or under_way:
        partly = f", and {under_way:,} under way" if under_way else ""
        terminal.say(f"Found {plan.found:,} of {total:,} runs in {job.out}{partly}; {total - plan.found:,} to do.")
    swept = Results(job.out)  # its runs are read on first use
    long_tables = [table for table in LONG_TABLES if f"{table}.csv" in files]
    drafts.begin(job.out, swept.entries, long_tables, [order.key for order in orders])
    recorder = Recorder(plan.store, drafts.stored)
    with Executor({name: table.dataset for name, table in plan.tables.items()}, job.execution, terminal.say) as pool:

        def carry_out(orders: list[Order], noun: str) -> None:
            backlog = Backlog(orders)
            orders.clear()
            try:
                for events in terminal.track(backlog, pool.run(backlog), noun):
                    recorder.add(events)
                    drafts.advance()
            finally:
                recorder.commit()

        carry_out(orders, "fits")
        carry_out(plan.refits(lambda data, label: swept.entry_of(data, label).chosen_size), "refits")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """While many lasting objects are made, Python would spend most of its time searching them for garbage."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
