_target_: crc3d.DSRL2
gamma: 0.001
