_target_: crc3d.CRC
mu: 0.01
rule: plain
step: 0.0
