"""What the four Vs are: the measures as data, and the step from totals to figures. No I/O."""
