"""Commands that train an event's detector, run it on files, and manage its labels and versions."""

from collections.abc import Sequence
from pathlib import Path

import click

from pressgauge import jobs
from pressgauge.cli.app import pass_workspace
from pressgauge.cli.options import INPUT_FILE, json_option
from pressgauge.cli.output import print_json, print_json_lines, print_table, replace_control_characters
from pressgauge.features.events import jobs as event_jobs
from pressgauge.features.events.cli.commands import DEFAULT_EVENT_NAME, manage_events, optional_event_argument
from pressgauge.serialization import to_record

# Repeats `DetectorVariant`, since importing it would slow the start of every command.
VARIANT_NAMES = ["default", "lemmas", "no-names", "corpus-vectors", "general-vectors", "compounds"]
_event_argument = click.argument("name")


@manage_events.command("train")
@_event_argument
@click.argument("file", type=INPUT_FILE, required=False)
@click.option(
    "--variant",
    type=click.Choice(VARIANT_NAMES),
    default="default",
    help="One of the ProtestNews paper's five runs.",
)
@click.option(
    "--level",
    type=click.Choice(["article", "sentence"]),
    help="The unit that one of the paper's variants classifies. Default: that of most labels.",
)
@json_option
@pass_workspace
def train_event(
    workspace: jobs.workspace.Workspace,
    name: str,
    file: Path | None,
    variant: str,
    level: str | None,
    as_json: bool,
) -> None:
    """Learn an event from FILE and its earlier labels, and flag the stored articles.

    FILE has articles or sentences in `title` or `text`, and yes or no in `label`.
    Give sentences of one article the same `doc`.
    """
    if level and variant == "default":
        raise click.UsageError("The default learns from both levels at once; drop --level, or add --variant.")
    result = event_jobs.versions.train_event(workspace, name, file, variant, level)
    if as_json:
        print_json(result)
        return
    click.echo(
        f"Version {result.version} of {name} ({variant}) learned from "
        f"{result.positive_count:,} yes and {result.negative_count:,} no."
    )
    if accuracy := result.cross_validated_accuracy:
        lower_bound, upper_bound = accuracy.roc_auc_interval
        click.echo(
            f"Cross-validated: F1 {accuracy.f1:.2f}, precision {accuracy.precision:.2f}, recall {accuracy.recall:.2f}, "
            f"AUC {accuracy.roc_auc:.2f} ({lower_bound:.2f}–{upper_bound:.2f})."
        )
    else:
        click.echo("To be measured, it needs five documents labelled yes and five labelled no.")
    click.echo(f"It flags {result.flagged_article_count:,} stored articles.")


@manage_events.command("detect")
@_event_argument
@click.argument("file", type=INPUT_FILE)
@pass_workspace
def detect_events(workspace: jobs.workspace.Workspace, name: str, file: Path) -> None:
    """Detect the event in the rows of FILE without storing them. Prints a JSON line for each, in order."""
    print_json_lines(event_jobs.file_detection.detect_in_file(workspace, name, file))


@manage_events.command("table")
@click.argument("files", metavar="FILE...", type=INPUT_FILE, nargs=-1, required=True)
@click.option(
    "--abroad",
    type=INPUT_FILE,
    multiple=True,
    help="Labels from another country. Once, or once for each FILE.",
)
@click.option(
    "--event",
    default=DEFAULT_EVENT_NAME,
    show_default=True,
    metavar="NAME",
    help="The event whose description the default variant is trained on.",
)
@json_option
@pass_workspace
def compare_variants(
    workspace: jobs.workspace.Workspace,
    files: Sequence[Path],
    abroad: Sequence[Path],
    event: str,
    as_json: bool,
) -> None:
    """Compare the paper's five variants and the default by F1, on labelled articles, sentences or both."""
    results = event_jobs.file_detection.compare_variants(workspace, event, files, abroad)
    if as_json:
        print_json(results)
        return
    f1_keys = ["home", "abroad", "average"] if abroad else ["home"]  # JSON keys of `TaskResult`
    has_several_tasks = len(files) > 1
    headers = [
        "variant",
        *(f"{task_result.level}s {key}" for task_result in results[0].task_results for key in f1_keys),
        *(["average"] if has_several_tasks else []),
    ]
    rows = [
        (
            result.variant,
            *(to_record(task_result)[key] for task_result in result.task_results for key in f1_keys),
            *([result.average_f1] if has_several_tasks else []),
        )
        for result in results
    ]
    print_table(headers, rows)


@manage_events.command("label")
@_event_argument
@click.argument("id")
@click.argument("answer", type=click.Choice(["yes", "no"], case_sensitive=False))
@pass_workspace
def label_article(workspace: jobs.workspace.Workspace, name: str, id: str, answer: str) -> None:
    """Say whether a stored article reports the event. ID may be a prefix of its id, or its URL."""
    event_jobs.labels.save_article_label(workspace, name, id, reports_event=answer == "yes")
    click.echo(f"Kept. The next night learns from it, or `pressgauge events train {name}` now.")


@manage_events.command("forget")
@_event_argument
@click.argument("id", required=False)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@pass_workspace
def delete_labels(workspace: jobs.workspace.Workspace, name: str, id: str | None, yes: bool) -> None:
    """Delete an event's labels, or only those of one stored article, and train again."""
    if not (id or yes):
        click.confirm(
            replace_control_characters(f"Drop every label of {name} for good?"), abort=True, err=True
        )
    click.echo(f"Labels dropped: {event_jobs.versions.delete_event_labels(workspace, name, id):,}.")


@manage_events.command("versions")
@optional_event_argument
@json_option
@pass_workspace
def list_versions(workspace: jobs.workspace.Workspace, name: str, as_json: bool) -> None:
    """List the versions of an event's detector."""
    versions = event_jobs.queries.list_detector_versions(workspace, name)
    if as_json:
        print_json(versions)
        return
    rows = [
        (
            version.number,
            f"{version.trained_at:%Y-%m-%d %H:%M}",
            version.variant,
            version.label_count,
            version.f1,
            version.encoder_name or None,
        )
        for version in versions
    ]
    print_table(["version", "trained (UTC)", "variant", "labels", "F1", "encoder"], rows)


@manage_events.command("use")
@_event_argument
@click.argument("version", type=int)
@pass_workspace
def activate_version(workspace: jobs.workspace.Workspace, name: str, version: int) -> None:
    """Activate a stored version, until the labels or the description next change."""
    event_jobs.versions.activate_stored_version(workspace, name, version)
    click.echo(f"{name} now uses version {version}.")


@manage_events.command("on")
@_event_argument
@pass_workspace
def enable_event(workspace: jobs.workspace.Workspace, name: str) -> None:
    """Detect an event again, in the stored articles too."""
    event_jobs.versions.set_event_enabled(workspace, name, enabled=True)
    click.echo(f"{name} is on.")


@manage_events.command("off")
@_event_argument
@pass_workspace
def disable_event(workspace: jobs.workspace.Workspace, name: str) -> None:
    """Stop detecting an event, and clear its flags. Its labels and detectors are kept."""
    event_jobs.versions.set_event_enabled(workspace, name, enabled=False)
    click.echo(f"{name} is off.")
