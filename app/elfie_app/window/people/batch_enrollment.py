"""Runs the library's batch enrollment and summarizes its results for the banner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from elfie.errors import Cancelled, ElfieError
from elfie.formatting import format_count
from elfie.gallery.batch import enroll_people
from elfie.gallery.gallery import Gallery
from elfie.gallery.results import EnrollmentResult
from elfie_app.window.session.notifications import Notification, log_and_format_error
from elfie_app.window.session.workers import Job


@dataclass
class BatchReport:
    """`notes` name the files that the directory listing left out. `error_message` is that of an aborted batch."""

    notes: Sequence[str] = ()
    results: list[EnrollmentResult] = field(default_factory=list)
    is_cancelled: bool = False
    error_message: str = ""

    def create_notification(self) -> Notification:
        results = self.results
        photos = format_count(sum(len(result.added) for result in results), "photo")
        people = format_count(sum(bool(result.added) for result in results), "person", "people")
        skipped_lines = [*(line for result in results for line in result.skipped), *self.notes]
        warning_lines = [describe_duplicate(result) for result in results if result.duplicate_name]
        warning_lines += [line for result in results for line in result.warnings]
        sentences = [f"Added {photos} of {people}."]
        if self.is_cancelled:
            sentences.append("The rest were cancelled.")
        if self.error_message:
            sentences.append(f"The rest could not be added: {self.error_message.rstrip('.')}.")
        if skipped_lines:
            sentences.append(f"{len(skipped_lines):,} could not be used.")
        if warning_lines:
            sentences.append(f"Details has {format_count(len(warning_lines), 'warning')}.")
        details = "\n".join(skipped_lines + warning_lines)
        return Notification(" ".join(sentences), is_warning=bool(details or self.error_message), details=details)


def describe_duplicate(result: EnrollmentResult) -> str:
    return f"{result.name} looks like {result.duplicate_name}."


def run_batch_enrollment(
    photos_by_name: Mapping[str, Sequence[Path]], notes: Sequence[str], gallery: Gallery, job: Job
) -> BatchReport:
    """Enroll `photos_by_name` on a worker thread. After a cancellation or an error, report the people already saved."""
    report = BatchReport(notes)
    try:
        for result in enroll_people(gallery, photos_by_name, job.report_progress):
            report.results.append(result)
    except Cancelled:
        report.is_cancelled = True
    except ElfieError as error:
        report.error_message = log_and_format_error(error)
    return report
