"""The experiments of Zhang et al. 2021, run again, beside what they published."""
