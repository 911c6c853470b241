_target_: crc3d.Fisherfaces
dimensions: null
energy: 0.9
