_target_: crc3d.ESRC
lam: 0.003
