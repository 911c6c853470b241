_target_: crc3d.SFRC
mu: 0.01
keep: 0.2
weight: 0.75
