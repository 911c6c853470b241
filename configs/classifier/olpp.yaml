_target_: crc3d.OLPP
dimensions: null
energy: 1.0
