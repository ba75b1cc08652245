"""The baseline detectors: MCAN and MVAE, which the papers compare with, and a linear probe."""
