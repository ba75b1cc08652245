"""Encoders, a network and a calibration make a detector; a checkpoint stores one."""
