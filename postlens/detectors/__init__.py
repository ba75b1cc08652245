"""A detector combines encoders, a network and a calibration. A checkpoint stores one detector."""
