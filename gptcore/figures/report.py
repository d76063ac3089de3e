"""A diagnosis, for a notebook."""

from html import escape

from gptcore.figures.theme import INK, PAPER, SANS, VERDICT
from gptcore.results import Report, Verdict


def _tile(verdict: Verdict, inside: str, style: str) -> str:
    ink, fill = VERDICT[verdict]
    return (
        f'<div style="background:{fill};border-left:4px solid {ink};padding:4px 10px;{style}">'
        f"{inside}</div>"
    )


def report_html(report: Report) -> str:
    chip, card = "display:inline-block;margin:0 6px 6px 0", "margin-top:8px"
    parts = [f"<p><b>{report.verdict.value}.</b> {report.summary}</p>"]
    parts += [_tile(p.verdict, f"{p.verdict.value[0]} {p.name}", chip) for p in report.probes]
    for finding in report.findings:
        details = (f"<br><i>{label}:</i> {escape(text)}" for label, text in finding.details.items())
        inside = f"<b>{finding.mark} {escape(finding.problem)}</b>{''.join(details)}"
        parts.append(_tile(Verdict.WARNING if finding.deliberate else Verdict.FAIL, inside, card))
    for probe in report.undecided:
        inside = f"<b>? {probe.name} could not tell:</b> {escape(probe.could_not_tell)}"
        parts.append(_tile(Verdict.INCONCLUSIVE, inside, card))
    style = f"font:14px/1.5 {SANS};color:{INK};background:{PAPER};padding:4px 12px 12px"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(parts)}</div>'
