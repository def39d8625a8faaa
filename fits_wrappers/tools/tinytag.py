"""tinytag: the common audio formats, at a twentieth of MediaInfo's cost."""

from tinytag import TinyTag

from fits_wrappers.report import Profile, Report
from fits_wrappers.source import Source


def read(source: Source, mime: str, profile: Profile) -> Report:
    if source.layout.video:
        raise ValueError("it has a picture track, which is left to MediaInfo")
    tag = TinyTag.get(file_obj=source.stream())
    if tag.duration is None:
        raise ValueError("found no audio stream")
    report = Report(streams="audio")
    report.add(
        "audio",
        duration=tag.duration * 1000,
        bitRate=tag.bitrate and tag.bitrate * 1000,
        sampleRate=tag.samplerate,
        channels=tag.channels,
        bitDepth=tag.bitdepth,
        title=tag.title,
        author=tag.artist,
        album=tag.album,
        genre=tag.genre,
        description=tag.comment,
        date=tag.year,
    )
    return report
