"""Our own walk over the file's framing, as a tool with a verdict."""

from fits_wrappers import formats, structure
from fits_wrappers.report import Claim, Profile, Report
from fits_wrappers.source import Source

# Formats whose extensions have no other use, and whose files always start with a signature.
_SIGNED = (
    *(formats.PDF, formats.ZIP, "image/jpeg", "image/png", "image/gif", "image/tiff", "image/webp"),
    *("image/jp2", "audio/x-wav", "audio/x-aiff", "audio/flac", "video/mp4", "video/x-matroska"),
)


def _lost_signature(source: Source) -> str | None:
    """The format that a file which no tool recognises was evidently meant to be."""
    promised = formats.promised(source.extension) or formats.UNKNOWN
    if formats.is_a(promised, formats.OLE):  # many programs wrote .doc, so look for more
        evident = source.data.find("Root Entry".encode("utf-16-le")) % 128 == 0
    else:
        evident = formats.is_a(promised, *_SIGNED, "audio/mpeg")
    return formats.name(promised) if evident else None


def read(source: Source, mime: str, profile: Profile) -> Report:
    report = Report()
    layout = source.layout
    if layout.mime is None:
        if mime == formats.UNKNOWN and (lost := _lost_signature(source)):
            report.reject(f"the header is damaged or missing: it does not start as {lost} does")
        return report
    if mime == formats.UNKNOWN and formats.related(
        layout.mime, formats.promised(source.extension) or mime
    ):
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
