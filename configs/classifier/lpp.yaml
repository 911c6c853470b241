_target_: crc3d.LPP
dimensions: null
energy: 1.0
