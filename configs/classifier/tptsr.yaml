_target_: crc3d.TPTSR
mu: 0.01
keep: 0.1
