"""Finding files by place and time."""

from sadm.errors import check_extra

check_extra("geo", "shapely", "scipy", "dateutil")
