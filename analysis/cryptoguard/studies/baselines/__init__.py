"""Every scheme, beside the papers that the field compares against."""
