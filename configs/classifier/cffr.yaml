_target_: crc3d.CFFR
mu: 0.01
keep: 0.1
