"""A page for each grow lineage."""

from collections.abc import Iterator
from functools import partial

from evalfolio.reports.experiments.document import INDEX_LABEL
from evalfolio.reports.experiments.lineage.document import lineage_document, lineage_page
from evalfolio.run_format.models import Lineage
from evalfolio.site.plan import PageJob, Site
from evalfolio.site.writer import Writer


def jobs(site: Site) -> Iterator[PageJob]:
    for lineage in site.library.lineages:
        yield PageJob(lineage_page(lineage), lineage.model_dump(), partial(_write_lineage, lineage))


def _write_lineage(lineage: Lineage, writer: Writer) -> None:
    writer.page(lineage_page(lineage), lineage_document(lineage), tab=INDEX_LABEL)
