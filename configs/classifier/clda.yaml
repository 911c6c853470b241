_target_: crc3d.CLDA
dimensions: null
energy: 1.0
