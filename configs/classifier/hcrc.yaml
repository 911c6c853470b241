_target_: crc3d.HCRC
mu: 0.001
keep: 0.1
