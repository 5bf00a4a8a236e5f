"""The report and evaluation."""
