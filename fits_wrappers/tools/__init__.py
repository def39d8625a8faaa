"""One module per tool. Each follows `fits_wrappers.report.Wrapper`."""
