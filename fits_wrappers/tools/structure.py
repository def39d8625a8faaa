"""Our own walk over the file's framing, as a tool with a verdict."""

from fits_wrappers import formats, structure
from fits_wrappers.report import Claim, Profile, Report
from fits_wrappers.source import Source


def read(source: Source, mime: str, profile: Profile) -> Report:
    report = Report()
    layout = source.layout
    if layout.mime is None:
        return report
    if mime == formats.UNKNOWN and layout.mime == formats.promised(source.extension):
        mime = layout.mime
    if mime == formats.UNKNOWN and layout.mime == "audio/x-wavpack":  # the others do not know it
        mime = layout.mime
    # A few bytes chose the walker, so its findings count only for a file of that family.
    if not formats.related(mime, layout.mime) or mime in formats.CAMERA_RAW:
        return report
    if profile == "full":
        layout = structure.survey(source.data, deep=True)
    report.claims.append(Claim(layout.mime))
    report.add("audio", **layout.values)
    if layout.damage:
        return report.reject(layout.damage)
    return report.accept() if layout.checked else report
