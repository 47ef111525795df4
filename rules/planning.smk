# Where the rules meet Snakemake's planning: the run claims its folder, and jobs that are not current are forced to run.
# All of it is derived from the rules, so it holds for a user's own rules too.

import functools
import importlib.util
import re

from motionscape.core.layout import column_stage_of
from motionscape.outputs.exports.check import check_filter, check_formats
from motionscape.outputs.report.scripts import link_experiments
from motionscape.run.job_records import JobRecords
from motionscape.run.losses import refuse_losses
from motionscape.run.schedule import Schedule
from motionscape.run.summary import print_failures, print_summary

RECORDS = JobRecords(LAYOUT, list(SOURCES))
WATCHED = set()  # rules
PLANNED = {}  # by script, in the order of the rules, the wildcards of each job


def recipe_of(rule):
    return next((each for each in rule.params if isinstance(each, Recipe)), None)


def column_stages():
    """The names under which the user's own rules write columns."""
    return sorted(filter(None, (column_stage_of(path) for each in workflow.rules for path in each.output)))


def check_caption_service(schedule):
    """Called on start. As a rule, it would either let the long jobs run beside it or make them all rerun."""
    will_ask = not IS_LOCAL and "captions" in schedule.stages and schedule.stages["captions"].to_run
    if will_ask and SETTINGS.caption.check_first and SETTINGS.caption.max_requests != 0:
        from motionscape.stages.captions.remote import check_service, settings_and_gate

        check_service(*settings_and_gate(LAYOUT))


def check_exports():
    check_formats(SETTINGS)
    # Only the filter's grammar can be checked on a host that leaves the libraries to conda, or with unknown columns.
    has_libraries = all(map(importlib.util.find_spec, ["pyarrow", "cv2", "av", "scipy"]))
    if SETTINGS.export.filter and has_libraries and not column_stages():
        check_filter(SETTINGS.export.filter, PLAN.run.sources)


def force_unless_current(rule, wildcards):
    """An input function that adds no input. It is Snakemake's one call for each job before it decides what to run."""
    begin_planning()
    recipe = recipe_of(rule)
    PLANNED[recipe.name].add(tuple(wildcards.items()))
    is_current = RECORDS.is_current(recipe.name, dict(wildcards.items()), recipe.key(wildcards))
    if not is_current or (recipe.redo and recipe.redo(wildcards)):
        workflow.dag.forcefiles.update(path.apply_wildcards(wildcards) for path in rule.output)
    return []


def watch_rules():
    for each in workflow.rules:
        if workflow.is_main_process and recipe_of(each) and each not in WATCHED:
            WATCHED.add(each)
            PLANNED.setdefault(recipe_of(each).name, set())
            each.set_input(lambda wildcards, *, _rule=each: force_unless_current(_rule, wildcards))


@functools.cache
def begin_planning():
    """Called as the first job is planned: only then are all rules known, and whether this is a real run."""
    watch_rules()
    if workflow.is_main_process and workflow.executor_plugin:  # and so not --dag, --report and the like
        with stopping_on_run_error(), PLAN.claiming(LAYOUT, dry_run=workflow.dryrun):
            refuse_losses(PLAN, LAYOUT, column_stages())
            check_exports()


watch_rules()

# With the rules hidden, "3 of 40 steps done" and the closing summary say all that these lines would.
NOISE = re.compile(r"Select jobs|Execute |Finished jobid|Touching |RuleException.*MOTIONSCAPE_LAUNCH", re.DOTALL)
if {"--quiet", "rules"} <= {*sys.argv}:
    logger.addFilter(lambda record: not NOISE.match(str(record.msg)))


onstart:
    jobs = [(recipe_of(each.rule), dict(each.wildcards.items())) for each in workflow.dag.needrun_jobs()]
    totals = {script: len(planned) for script, planned in PLANNED.items() if planned}
    schedule = Schedule.of(PLAN.run.id, totals, [(recipe.name, wildcards) for recipe, wildcards in jobs if recipe])
    with stopping_on_run_error():
        check_caption_service(schedule)
    schedule.save(LAYOUT)


onsuccess:
    link_experiments(LAYOUT)
    print_summary(LAYOUT)


onerror:
    print_failures(LAYOUT)
