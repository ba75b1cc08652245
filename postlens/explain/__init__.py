"""Why a detector said what it said, and whether that account is true to the model."""
