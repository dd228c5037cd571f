"""The ledger's figures in Prometheus's text format. They are read at each scrape, so every worker reports the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

from edibatch.interfaces.web.app_state import AppState

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def exposition(state: AppState) -> str:
    return "".join(f"{line}\n" for line in _lines(state))


def _lines(state: AppState) -> Iterator[str]:
    status, reports, now = state.workspace.status(), state.workspace.reports, state.workspace.now()
    batches, traffic = {each.name: each for each in status.batches}, reports.traffic_by_partner()
    undelivered = Counter(dict.fromkeys(reports.configuration.settings.ports, 0))
    for queue in status.deliveries:
        undelivered[queue.port] += queue.count

    waiting = {name: each.waiting for name, each in batches.items()}
    yield from _family("waiting_documents", "Documents that wait in a batch.", "batch", waiting)
    ages = {name: (now - (each.oldest or now)).total_seconds() for name, each in batches.items()}
    yield from _family("oldest_waiting_seconds", "How long a batch's oldest document has waited.", "batch", ages)
    active = {name: int(each.state == "active") for name, each in batches.items()}
    yield from _family("batch_active", "1 if a batch may release.", "batch", active)
    causes = reports.count_by_cause()
    yield from _family("suspended_documents", "Suspended documents, by their first problem.", "cause", causes)
    yield from _family("undelivered_interchanges", "Interchanges that wait at a port.", "port", undelivered)
    attention = Counter(each.code for each in status.attention)
    yield from _family("attention", "Matters that need a person.", "code", attention)
    sent = {name: each.sent for name, each in traffic.items()}
    yield from _family("released_documents_total", "Documents released.", "partner", sent)
    # Gauges, since a later acknowledgment can overturn an earlier one.
    for verdict in ("accepted", "rejected"):
        counts = {name: getattr(each, verdict) for name, each in traffic.items()}
        yield from _family(f"{verdict}_documents", f"Documents that the partner {verdict}.", "partner", counts)
    yield from _family("received_documents_total", "Documents received.", "partner", reports.received_by_partner())
    unrouted = {each.map: each.waiting for each in status.inbound if each.ports}
    yield from _family("received_waiting_documents", "Documents whose rows no port has been given.", "map", unrouted)
    refused = {each.map: each.rejected for each in status.inbound}
    yield from _family(
        "received_rejected_documents", "Documents that we rejected, and that have not come again.", "map", refused
    )
    responses = {str(code): count for code, count in state.response_counts.copy().items()}
    yield from _family("http_requests_total", "Requests that this process has answered.", "status", responses)


def _family(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Iterator[str]:
    yield f"# HELP edibatch_{name} {meaning}"
    yield f"# TYPE edibatch_{name} {'counter' if name.endswith('_total') else 'gauge'}"
    for key, value in values.items():
        yield f'edibatch_{name}{{{label}="{key.translate(_ESCAPES)}"}} {value}'
